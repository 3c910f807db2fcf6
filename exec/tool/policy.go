package tool

import (
	"cmp"
	"errors"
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

// Names reports whether one of entries covers permission.
func Names(entries []string, permission string) bool { return within(&entries, permission, covers) }

func permits(policy api.ToolPolicy, permission string) bool {
	return !Names(policy.Deny, permission) && within(policy.Allow, permission, covers)
}

// Permits reports whether both an account's policy and a run's leave a permission.
func Permits(policy api.ToolPolicy, run api.RunPolicy, permission string) bool {
	return permits(policy, permission) && within(run.Tools, permission, covers)
}

func (t Tool) planUnder(call Call, plan func(Call) (Operation, error)) (Operation, error) {
	operation, err := plan(call)
	if _, coded := errors.AsType[*Refusal](err); coded || errors.Is(err, ErrNoSuchTool) {
		return Operation{}, err
	}
	if err != nil {
		return Operation{}, &Refusal{CodeInvalidInput, err.Error()}
	}
	operation.Permission = cmp.Or(operation.Permission, t.Name)
	switch {
	case t.Exempt || operation.Exempt:
	case !permits(call.ToolPolicy, operation.Permission):
		return Operation{}, Refusef(CodeUnknownTool, "the account's tool policy does not permit %s; only the agent's owner can change that", operation.Permission)
	case !within(call.Policy.Tools, operation.Permission, covers):
		return Operation{}, Refusef(CodeUnknownTool, "this run was delegated without %s; it has only %q", operation.Permission, *call.Policy.Tools)
	}
	return operation, nil
}

// Permissions lists what a policy can name, with the members of families that lists name.
func (s Set) Permissions(lists ...*[]string) []string {
	var all []string
	for _, tool := range s {
		all = append(all, tool.permissions(lists...)...)
	}
	return all
}

func (t Tool) permissions(lists ...*[]string) []string {
	if len(t.Permissions) == 0 {
		return []string{t.Name}
	}
	all := slices.Clip(t.Permissions)
	for _, list := range lists {
		for _, entry := range *cmp.Or(list, new([]string)) {
			if Names(t.Families, entry) && !slices.Contains(all, entry) {
				all = append(all, entry)
			}
		}
	}
	return all
}

// Permitted lists the permissions that policy leaves.
func (s Set) Permitted(policy api.ToolPolicy) []string {
	return slices.DeleteFunc(s.Permissions(policy.Allow), func(permission string) bool { return !permits(policy, permission) })
}

// Offered returns the tools of which an account's policy and a run's leave some use.
func (s Set) Offered(policy api.ToolPolicy, run api.RunPolicy) Set {
	return slices.DeleteFunc(slices.Clone(s), func(tool Tool) bool {
		return !tool.Exempt && !slices.ContainsFunc(tool.permissions(policy.Allow, run.Tools), func(permission string) bool {
			return Permits(policy, run, permission)
		})
	})
}

// Narrow returns the permissions that every list covers, or nil if all are nil.
func (s Set) Narrow(lists ...*[]string) *[]string {
	if cmp.Or(lists...) == nil {
		return nil
	}
	return new(slices.DeleteFunc(s.Permissions(lists...), func(permission string) bool {
		return slices.ContainsFunc(lists, func(list *[]string) bool { return !within(list, permission, covers) })
	}))
}

// CheckPolicy is CheckEntries for both of a policy's lists.
func (s Set) CheckPolicy(policy api.ToolPolicy) error {
	return cmp.Or(s.CheckEntries(&policy.Deny), s.CheckEntries(policy.Allow))
}

// CheckEntries refuses an entry that names nothing, since a mistyped one would
// leave open what its author believes closed.
func (s Set) CheckEntries(entries *[]string) error {
	if entries == nil {
		return nil
	}
	known := s.Permissions(entries)
	for _, entry := range *entries {
		if !slices.ContainsFunc(known, func(permission string) bool { return covers(entry, permission) }) {
			return fmt.Errorf("%q names no tool; use one of %s, or the start of one up to a dot", entry, strings.Join(known, ", "))
		}
	}
	return nil
}
