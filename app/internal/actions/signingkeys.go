package actions

import (
	"net/http"
	"slices"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/wire/api"
)

// setSigningKeys leaves d naming each of its keys once, apart from those dropped.
// A list, even an empty one, decides, and signingKey is its first for older clients.
func setSigningKeys(d *api.AgentDefinition, dropped []string) {
	keys := d.SigningKeys
	if keys == nil {
		keys = d.AllSigningKeys()
	}
	keys = append([]string{}, slices.DeleteFunc(distinct(keys), func(name string) bool { return slices.Contains(dropped, name) })...)
	if d.SigningKey = ""; len(keys) > 0 {
		d.SigningKey = keys[0]
	}
	if d.SigningKeys != nil {
		d.SigningKeys = keys
	}
}

// checkSigningKeys refuses a key that d adds and that its owner lacks. One that it
// carries over from before is dropped instead, so that a stale form can be saved.
func (c *call) checkSigningKeys(q database.Reader, d *api.AgentDefinition, before api.AgentDefinition) error {
	had, wanted := before.AllSigningKeys(), d.AllSigningKeys()
	held, err := secrets.UsableIdentities(q, c.access.Owner, api.AgentDefinition{SigningKeys: slices.Concat(had, wanted)}, api.RunPolicy{})
	if err != nil {
		return err
	}
	isGone := func(name string) bool {
		return !slices.ContainsFunc(held, func(i api.SigningIdentity) bool { return i.Name == name })
	}
	setSigningKeys(d, slices.DeleteFunc(slices.Clone(had), func(name string) bool { return !isGone(name) }))
	wanted = d.AllSigningKeys()
	if c.access.Owner != c.AccountID && !slices.Equal(slices.DeleteFunc(had, isGone), wanted) {
		return api.Errorf(http.StatusForbidden, "Only the agent owner can change its signing keys")
	}
	if missing := slices.IndexFunc(wanted, isGone); missing >= 0 {
		return invalid("Signing key not found: %s", wanted[missing])
	}
	return nil
}
