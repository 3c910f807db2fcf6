package triggers

import (
	"cmp"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
)

// Adopt sets going a trigger that has come from another server without its jobs.
func (s *Service) Adopt(tx *database.Tx, t *store.Trigger) error {
	t.Starting = false
	return cmp.Or(s.save(tx, t), store.ArmSchedule(tx, t))
}

// Retire disables a trigger that has gone to another server, which starts its waiting firings.
func (s *Service) Retire(tx *database.Tx, t *store.Trigger) error {
	t.Enabled, t.NextFireAt, t.WithdrawnThrough = false, 0, t.FiredCount
	return store.SaveTrigger(tx, t, "", "")
}
