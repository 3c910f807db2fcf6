package simulate

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/seed-agents/seed-agents/exec/feedmatch"
	"github.com/seed-agents/seed-agents/jobs/feed"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

// A scan of the feed ends at any of these.
const (
	pageSize = 50
	maxPages = 200
	scanTime = 30 * time.Second
	// maxText cuts what comes from the site, so that an answer stays small.
	maxText = 600
)

// feedTrial tries a rule on events of the feed.
type feedTrial struct {
	*trial
	// contacts are nil until the site has been asked for them.
	contacts map[string]map[string]string
	events   []tested // newest first
}

func (tr *trial) feedEvents(ctx context.Context) ([]tested, error) {
	f := &feedTrial{trial: tr}
	if !tr.replays {
		event, err := madeUp(tr.Event, tr.now)
		if err == nil {
			err = f.try(ctx, event, tr.now)
		}
		return f.events, err
	}
	err := f.scan(ctx)
	slices.Reverse(f.events)
	return f.events, err
}

func (f *feedTrial) scan(ctx context.Context) error {
	select {
	case f.scans <- struct{}{}:
		defer func() { <-f.scans }()
	case <-ctx.Done():
		return ctx.Err()
	}
	limit, client, began := f.limit(defaultEvents), feed.WithTimeout(f.Site), time.Now()
	query, reached := site.EventQuery{PageSize: pageSize, Observed: true}, f.now
	for pages := 0; pages < maxPages && time.Since(began) < scanTime; pages++ {
		page, err := client.ListEvents(ctx, query)
		if err != nil {
			return api.Errorf(http.StatusBadGateway, "The activity feed could not be read: %v", err)
		}
		passed := len(page.Events) > 0
		for _, sent := range page.Events {
			event := feedmatch.Read(sent)
			if event.Before(f.From) {
				continue
			}
			if passed, reached = false, event.At; f.Until != 0 && event.At > f.Until {
				continue
			}
			if len(f.events) == limit {
				if f.From != 0 {
					f.note("The range holds more than %d events. These are its latest.", limit)
				}
				return nil
			}
			if err := f.try(ctx, event, event.At); err != nil {
				return err
			}
		}
		if passed || page.NextPageToken == "" || page.NextPageToken == query.PageToken || len(f.events) == limit && f.From == 0 {
			return nil
		}
		query.PageToken = page.NextPageToken
	}
	f.note("The feed is long or slow, and was read back only to %s.", time.UnixMilli(reached).UTC().Format(time.RFC3339))
	return nil
}

func (f *feedTrial) try(ctx context.Context, event feedmatch.Event, at int64) error {
	if source := f.rule.Source; feedmatch.NeedsContacts(source, feedmatch.Source(&event, source, nil)) {
		if f.contacts == nil {
			if f.contacts = feed.ContactNames(ctx, f.Site, f.rule.Account); len(f.contacts) == 0 {
				f.note("The site did not list the owner's contacts, so authors were tested only by their profiles.")
			}
		}
		event.ContactName = f.contacts[f.rule.Account][event.Author]
	}
	return f.DB.Read(ctx, func(q database.Reader) error {
		verdict, firing, err := feed.Judge(q, f.Vault, &f.rule, &event, at)
		result := tested{firing: firing, SimulatedEvent: api.SimulatedEvent{
			At: at, EventType: clip(event.Type), Author: clip(event.Author), AuthorName: clip(cmp.Or(event.ContactName, event.AuthorName)), Resource: clip(event.Resource),
		}}
		for i := 0; i < len(verdict.Failures) && !verdict.Matched; i++ {
			failed := verdict.Failures[i]
			result.Failed = append(result.Failed, api.FailedCondition{ConditionID: failed.ConditionID, Field: failed.Field, Reason: clip(failed.Reason())})
		}
		f.events = append(f.events, result)
		return err
	})
}

func clip(text string) string { return cliptext.Headline(text, maxText) }
