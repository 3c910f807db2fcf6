package feed

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/seed-agents/seed-agents/exec/feedmatch"
	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
)

// listenerBatch is how many listeners are in memory at once.
const listenerBatch = 500

// each calls fn for every row of a list that comes in batches, each from a snapshot of its own.
func each[T any](ctx context.Context, db *database.DB, list func(q database.Reader, after T, limit int) ([]T, error), fn func(T)) error {
	var after T
	for {
		batch, err := database.Get(ctx, db, func(q database.Reader) ([]T, error) { return list(q, after, listenerBatch) })
		for _, after = range batch {
			fn(after)
		}
		if err != nil || len(batch) < listenerBatch {
			return err
		}
	}
}

func (p *Poller) eachListener(ctx context.Context, onWait func(store.FeedWait), onRule func(store.FeedRule)) error {
	rules := func(q database.Reader, after store.FeedRule, limit int) ([]store.FeedRule, error) {
		return store.FeedRules(q, triggerrule.FeedTypes(), after, limit)
	}
	return cmp.Or(each(ctx, p.db, store.FeedWaits, onWait), each(ctx, p.db, rules, onRule))
}

func (p *Poller) earliestListener(ctx context.Context) (int64, error) {
	since := time.Now().UnixMilli()
	err := p.eachListener(ctx,
		func(w store.FeedWait) { since = min(since, w.Since) },
		func(r store.FeedRule) { since = min(since, r.ListeningSince) })
	return since, err
}

// sift finds who each new event may be meant for: waits, then triggers in the order of their
// creation. It runs after the poll, so it sees every listener that began before an event.
func (p *Poller) sift(ctx context.Context, found *reading) ([]store.Undelivered, error) {
	if len(found.events) == 0 {
		return nil, nil
	}
	wanted := make([]store.Undelivered, len(found.events))
	type unnamed struct{ event, listener int }
	byOwner := map[string][]unnamed{}
	err := p.eachListener(ctx, func(w store.FeedWait) {
		rule := feedmatch.WaitRule(*w.Match)
		for i := range found.events {
			if e := &found.events[i]; e.isNewTo(w.Since) && feedmatch.Wait(&e.Event, rule, nil) {
				wanted[i].Listeners = append(wanted[i].Listeners, store.FeedListener{RunID: w.RunID, Number: w.Number})
			}
		}
	}, func(r store.FeedRule) {
		for i := range found.events {
			e := &found.events[i]
			if !e.isNewTo(r.ListeningSince) {
				continue
			}
			if verdict := feedmatch.Source(&e.Event, r.Source, nil); feedmatch.NeedsContacts(r.Source, verdict) {
				byOwner[r.Account] = append(byOwner[r.Account], unnamed{i, len(wanted[i].Listeners)})
			} else if !verdict.Matched {
				continue
			}
			wanted[i].Listeners = append(wanted[i].Listeners, store.FeedListener{TriggerID: r.ID})
		}
	})
	if err != nil {
		return nil, err
	}

	contacts := ContactNames(ctx, p.Site, slices.Collect(maps.Keys(byOwner))...)
	for owner, places := range byOwner {
		for _, at := range places {
			listener := &wanted[at.event].Listeners[at.listener]
			listener.ContactName, listener.NoContacts = contacts[owner][found.events[at.event].Author], contacts[owner] == nil
		}
	}
	for i, e := range found.events {
		wanted[i].Position, wanted[i].Event = e.position, e.Raw
	}
	return slices.DeleteFunc(wanted, func(u store.Undelivered) bool { return len(u.Listeners) == 0 }), ctx.Err()
}
