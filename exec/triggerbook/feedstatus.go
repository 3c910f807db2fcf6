package triggerbook

import (
	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/schema/store"
)

// ShowFeed adds to a trigger that is about to be shown how the polls of its feed are going.
// That is not stored with it, since it would be a write for every poll.
func (b *Book) ShowFeed(t *store.Trigger) {
	if !t.Enabled || !triggerrule.FromFeed(t.Source) {
		return
	}
	feed := b.Feed()
	if feed.CaughtUpAt > t.ListeningSince {
		t.LastCheckedAt = feed.CaughtUpAt
	}
	if feed.Error != "" {
		t.LastError = "The activity feed cannot be read, and will be caught up with: " + feed.Error
	}
}
