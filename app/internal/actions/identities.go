package actions

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"slices"
	"time"

	"github.com/seed-agents/seed-agents/exec/publish"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/principal"
)

func listSigningIdentities(c *call, q database.Reader, r *api.ListSigningIdentities) (*api.ListSigningIdentitiesResponse, error) {
	list, err := secrets.Identities(q, c.access.Owner)
	if err != nil || c.access.Owner == c.AccountID {
		return &api.ListSigningIdentitiesResponse{Identities: list}, err
	}
	agent, err := store.GetAgent(q, r.AgentID)
	granted := agent.Definition.AllSigningKeys()
	list = slices.DeleteFunc(list, func(i api.SigningIdentity) bool { return !slices.Contains(granted, i.Name) })
	return &api.ListSigningIdentitiesResponse{Identities: list}, err
}

// createSigningIdentity is a keyed effect. The key is stored, out of sight, before
// anything is published, so a retry of the request publishes the same account.
func createSigningIdentity(c *call, r *api.CreateSigningIdentity) (mutation, error) {
	keys, err := c.receiptKeys()
	if err != nil {
		return nil, err
	}
	request := hex.EncodeToString(c.Signature)
	if r.ClientRequestID != "" {
		request = r.ClientRequestID + " " + hex.EncodeToString(keys.fingerprint)
	}
	var key principal.Key
	var made time.Time
	var done *store.Receipt
	err = c.DB.Write(c.ctx, func(tx *database.Tx) (err error) {
		if done, err = keys.authorizeOrFind(tx); err != nil || done != nil {
			return err
		}
		count, err := secrets.Count(tx, c.AccountID)
		if err = within(count+1, maxSecrets, err, tooManySecrets); err == nil {
			key, made, err = c.Vault.PendingKey(tx, c.AccountID, request)
		}
		return err
	})
	if err != nil || done != nil { // a twin has finished, and the dispatcher will find its receipt
		return func(*database.Tx) (any, error) { return nil, errIDReused }, err
	}
	label := labelOr(r.Label, key)
	err = c.onSite("publish the new account", func(ctx context.Context) error { return publish.NewAccount(ctx, c.Site, key, label, made) })
	return func(tx *database.Tx) (any, error) {
		identity, err := c.addIdentity(tx, key, label)
		return &api.CreateSigningIdentityResponse{Identity: identity}, cmp.Or(err, secrets.DropPendingKey(tx, c.AccountID, request))
	}, err
}

func importSigningIdentity(c *call, tx *database.Tx, r *api.ImportSigningIdentity) (*api.ImportSigningIdentityResponse, error) {
	key, err := principal.KeyFromSeed(r.Seed)
	if err != nil {
		return nil, invalid("seed must be exactly 32 bytes, and has %d", len(r.Seed))
	}
	identity, err := c.addIdentity(tx, key, labelOr(r.Label, key))
	return &api.ImportSigningIdentityResponse{Identity: identity}, err
}

func labelOr(label string, key principal.Key) string {
	return cmp.Or(label, "Agent account "+key.String()[:10])
}

func (c *call) addIdentity(tx *database.Tx, key principal.Key, label string) (api.SigningIdentity, error) {
	identity, err := c.Vault.AddIdentity(tx, c.AccountID, key, label, c.Site.URL)
	if err != nil {
		return identity, err
	}
	return identity, c.record(tx, identity.Name, map[string]string{"accountId": identity.AccountID, "label": label})
}

func updateSigningIdentity(c *call, r *api.UpdateSigningIdentity) (mutation, error) {
	var identity api.SigningIdentity
	key, err := database.Get(c.ctx, c.DB, func(q database.Reader) (_ principal.Key, err error) {
		if identity, err = secrets.Identity(q, c.AccountID, r.Name); err != nil {
			return principal.Key{}, err
		}
		return c.Vault.SigningKey(q, c.AccountID, r.Name)
	})
	if err != nil {
		return nil, err
	}
	identity.AccountID, identity.Label, identity.ServerURL = key.String(), r.Label, c.Site.URL
	err = c.onSite("publish the profile", func(ctx context.Context) (err error) {
		newIcon := ""
		if r.Icon != nil {
			root, _, err := c.Site.PublishFile(ctx, bytes.NewReader(r.Icon.Data))
			if err != nil {
				return err
			}
			newIcon = "ipfs://" + root.String()
		}
		identity.Icon, err = publish.Rename(ctx, c.Site, key, r.Label, newIcon)
		return err
	})
	return func(tx *database.Tx) (any, error) {
		if err := secrets.RelabelIdentity(tx, c.AccountID, identity); err != nil {
			return nil, err
		}
		stored, err := secrets.Identity(tx, c.AccountID, r.Name)
		return &api.UpdateSigningIdentityResponse{Identity: stored}, err
	}, err
}

func deleteSigningIdentity(c *call, tx *database.Tx, r *api.DeleteSigningIdentity) (*api.DeleteSigningIdentityResponse, error) {
	return &api.DeleteSigningIdentityResponse{Name: r.Name}, deleteIdentity(tx, c.AccountID, r.Name)
}

// deleteIdentity also takes the identity from every agent.
func deleteIdentity(tx *database.Tx, account, name string) error {
	if err := secrets.DeleteIdentity(tx, account, name); err != nil {
		return err
	}
	agents, err := store.OwnedAgents(tx, account)
	for _, agent := range agents {
		if err == nil && slices.Contains(agent.Definition.AllSigningKeys(), name) {
			setSigningKeys(&agent.Definition, []string{name})
			err = store.SaveDefinition(tx, agent)
		}
	}
	return err
}
