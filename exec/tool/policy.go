package tool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/wire/api"
)

// covers reports whether a policy's entry names permission or a group above it,
// as "read" is above "read.memory".
func covers(entry, permission string) bool {
	return entry == permission || strings.HasPrefix(permission, entry+".")
}

func permits(policy api.ToolPolicy, permission string) bool {
	matches := func(entry string) bool { return covers(entry, permission) }
	return !slices.ContainsFunc(policy.Deny, matches) && (policy.Allow == nil || slices.ContainsFunc(*policy.Allow, matches))
}

func (t Tool) planUnder(policy api.ToolPolicy, call Call) (Operation, error) {
	operation, err := t.Plan(call)
	if err != nil {
		return Operation{}, err
	}
	permission := cmp.Or(operation.Permission, t.Name)
	if !permits(policy, permission) {
		return Operation{}, fmt.Errorf("the account's tool policy does not permit %s; only the agent's owner can change that", permission)
	}
	return operation, nil
}

// Permissions lists what a policy can name.
func (s Set) Permissions() []string {
	var all []string
	for _, tool := range s {
		all = append(all, tool.permissions()...)
	}
	return all
}

func (t Tool) permissions() []string {
	if len(t.Permissions) == 0 {
		return []string{t.Name}
	}
	return t.Permissions
}

// Permitted lists the permissions that policy leaves.
func (s Set) Permitted(policy api.ToolPolicy) []string {
	return slices.DeleteFunc(s.Permissions(), func(permission string) bool { return !permits(policy, permission) })
}

// Offered returns the tools of which policy leaves some use.
func (s Set) Offered(policy api.ToolPolicy) Set {
	return slices.DeleteFunc(slices.Clone(s), func(tool Tool) bool {
		return !slices.ContainsFunc(tool.permissions(), func(permission string) bool { return permits(policy, permission) })
	})
}

// CheckPolicy refuses an entry that names nothing, since a mistyped one would
// leave open what its author believes closed.
func (s Set) CheckPolicy(policy api.ToolPolicy) error {
	known, entries := s.Permissions(), policy.Deny
	if policy.Allow != nil {
		entries = slices.Concat(entries, *policy.Allow)
	}
	for _, entry := range entries {
		if !slices.ContainsFunc(known, func(permission string) bool { return covers(entry, permission) }) {
			return fmt.Errorf("%q names no tool; use one of %s, or the start of one up to a dot", entry, strings.Join(known, ", "))
		}
	}
	return nil
}
