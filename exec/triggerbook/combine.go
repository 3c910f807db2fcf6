package triggerbook

import (
	"cmp"
	"net/http"
	"reflect"
	"slices"

	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// CheckFresh refuses an edit that was made on an earlier state of t. Nil expects none.
func CheckFresh(t *store.Trigger, expectedUpdatedAt *int64) error {
	if expectedUpdatedAt == nil || *expectedUpdatedAt == t.UpdatedAt {
		return nil
	}
	return api.Errorf(http.StatusConflict, "The trigger %q has changed since it was read; read it again", t.Name)
}

// Combine gives t the conditions and keys of other, and retires that. fresh is the outcome of
// CheckFresh for both, which does not matter to a repeat of a merge.
func (b *Book) Combine(tx *database.Tx, t, other *store.Trigger, useOtherAction bool, fresh error, by Author) error {
	conditions, added := slices.Clone(triggerrule.Conditions(t.Source)), triggerrule.Conditions(other.Source)
	switch {
	case t.ID == other.ID || t.AgentID != other.AgentID:
		return invalid("Only two different triggers of one agent can be combined")
	case conditions == nil || added == nil:
		return invalid("Only triggers on comments, mentions and site updates can be combined")
	case other.MergedInto == t.ID:
		return nil
	case t.MergedInto != "" || other.MergedInto != "":
		return api.Errorf(http.StatusConflict, "One of these triggers has already been combined into %s", cmp.Or(t.MergedInto, other.MergedInto))
	case fresh != nil:
		return fresh
	}
	for _, condition := range added {
		if slices.ContainsFunc(conditions, func(c api.TriggerCondition) bool { return c.ID == condition.ID }) {
			condition.ID = ""
		}
		if !slices.ContainsFunc(conditions, func(c api.TriggerCondition) bool { return reflect.DeepEqual(c.Source, condition.Source) }) {
			conditions = append(conditions, condition)
		}
	}
	source, err := triggerrule.Source(api.TriggerSource{Type: api.SourceActivity, Conditions: conditions})
	if err != nil {
		return invalid("The combined trigger's %v", err)
	}

	before, otherBefore := *t, *other
	if t.Source = source; useOtherAction {
		t.Prompt, t.PromptText, t.Continuation, t.Authority = other.Prompt, other.PromptText, other.Continuation, other.Authority
	}
	if by.RunID != "" {
		t.Authority = by.Authority
	}
	if other.Enabled { // the events that it has yet to be given are t's now
		t.ListeningSince = min(t.ListeningSince, other.ListeningSince)
	}
	other.Enabled, other.MergedInto = false, t.ID
	if err := b.checkReach(tx, t, t.TriggerDocument, ""); err != nil {
		return err
	}
	action := api.Name(api.CombineAgentTriggers{})
	return cmp.Or(store.CopyTriggerKeys(tx, t.ID, other.ID), b.keep(tx, other, otherBefore, by, action), b.keep(tx, t, before, by, action))
}
