package feed

import (
	"cmp"
	"errors"

	"github.com/seed-agents/seed-agents/exec/feedmatch"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// deliverBatch bounds the deliveries of one transaction.
const deliverBatch = 64

// deliver gives some of the backlog to its listeners, once the walk that fills it has arrived.
func (p *Poller) deliver(tx *database.Tx) (done bool, err error) {
	if state, err := store.GetFeedState(tx); err != nil || state.Walk != nil {
		return true, err
	}
	for room := deliverBatch; room > 0; {
		next, err := store.FirstUndelivered(tx)
		if err != nil || len(next.Listeners) == 0 {
			return true, err
		}
		event, count := feedmatch.Parse(next.Event), min(room, len(next.Listeners))
		for _, listener := range next.Listeners[:count] {
			if err := p.deliverTo(tx, listener, event); err != nil {
				return false, err
			}
		}
		room, next.Listeners = room-count, next.Listeners[count:]
		if err := store.SaveUndelivered(tx, next); err != nil {
			return false, err
		}
	}
	return false, nil
}

// deliverTo keeps a fault with one listener from holding up the feed of all.
func (p *Poller) deliverTo(tx *database.Tx, listener store.FeedListener, event feedmatch.Event) error {
	undone, err := tx.Attempt(func() error {
		if listener.TriggerID == "" {
			return p.endWait(tx, listener, &event)
		}
		return p.fire(tx, listener, &event)
	})
	if undone == nil || err != nil || database.IsStorageFailure(undone) {
		return cmp.Or(err, undone)
	}
	p.Engine.Log.Error("an event of the feed could not be delivered", "event", event.FeedKey, "trigger", listener.TriggerID, "run", listener.RunID, "error", undone)
	if t, err := store.GetTrigger(tx, listener.TriggerID); err == nil {
		return warn(tx, &t, "The event "+event.Key+" could not fire it, for a fault inside the server.")
	}
	return nil
}

func (p *Poller) endWait(tx *database.Tx, listener store.FeedListener, event *feedmatch.Event) error {
	wait, err := store.FindWait(tx, listener.RunID, listener.Number)
	if err != nil || wait.Match == nil {
		return err
	}
	run, err := store.GetRun(tx, wait.RunID)
	if err != nil {
		return err
	}
	own, err := ownAccounts(tx, run.AgentID)
	if err != nil || !feedmatch.Wait(event, feedmatch.WaitRule(*wait.Match), own) {
		return err
	}
	return p.Engine.DeliverActivity(tx, wait, event.Payload())
}

// fire tests the event again, since the trigger may have been edited.
func (p *Poller) fire(tx *database.Tx, listener store.FeedListener, event *feedmatch.Event) error {
	t, err := store.GetTrigger(tx, listener.TriggerID)
	if err == nil && t.MergedInto != "" {
		t, err = store.GetTrigger(tx, t.MergedInto)
	}
	if errors.Is(err, store.ErrNoTrigger) || err == nil && !t.Enabled {
		return nil
	}
	if err != nil {
		return err
	}
	event.ContactName = listener.ContactName
	verdict, firing, err := Judge(tx, p.Engine.Vault, &t, event, tx.Now)
	switch {
	case err != nil:
	case verdict.Matched:
		firing.JSON = event.Payload()
		_, err = p.Triggers.Fire(tx, &t, firing)
	case listener.NoContacts && feedmatch.NeedsContacts(t.Source, verdict):
		err = warn(tx, &t, "The site did not list your contacts, so the author of "+event.Key+" was tested only by their profile. An account's id as author needs no contacts.")
	}
	return err
}

func warn(tx *database.Tx, t *store.Trigger, message string) error {
	t.LastError = message
	store.HintAgent(tx, t.Account, t.AgentID, api.HintTriggerUpdated)
	return store.SaveTriggerState(tx, t)
}
