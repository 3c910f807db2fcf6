package actions

import (
	"cmp"

	"github.com/seed-agents/seed-agents/exec/triggerbook"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

func simulateTrigger(c *call, r *api.SimulateTrigger) (*api.SimulateTriggerResponse, error) {
	patch := *cmp.Or(r.Trigger, &api.TriggerPatch{})
	if r.TriggerID == "" && patch.Source == nil {
		return nil, invalid("triggerId or trigger.source is required")
	}
	patch.Exact = true
	edit, err := c.TriggerBook.Check(c.ctx, "trigger.", patch)
	if err != nil {
		return nil, err
	}
	t, err := database.Get(c.ctx, c.DB, func(q database.Reader) (t store.Trigger, err error) {
		if r.TriggerID == "" {
			t = triggerbook.New(c.access.Owner, r.AgentID)
			t.Enabled = true
		} else if t, err = store.GetTrigger(q, r.TriggerID); err != nil || r.Trigger == nil {
			return t, err
		}
		err = c.TriggerBook.Apply(q, &t, edit, c.triggerAuthor())
		return t, err
	})
	if err != nil {
		return nil, err
	}
	return c.TriggerBook.Simulate(c.ctx, t, r.Trial)
}
