// Package simulate says what a trigger would fire for. It decides with the functions that
// production calls, and only reads.
//
// A made-up event and a schedule's coming times meet the trigger as it is now, with its
// pauses and spent keys. Past events meet it as if it were new.
//
// Not for import outside this module.
package simulate

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/seed-agents/seed-agents/exec/triggerbook"
	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/jobs/triggers"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

const (
	maxEvents     = 1000
	defaultEvents = 100
	scansAtOnce   = 4
)

// Simulator tries rules.
type Simulator struct {
	DB    *database.DB
	Vault *secrets.Vault
	Site  *site.Client

	// scans holds a value for each reading of the feed, so that callers cannot flood the site.
	scans chan struct{}
}

// New returns a simulator that reads a site's feed.
func New(db *database.DB, vault *secrets.Vault, from *site.Client) *Simulator {
	return &Simulator{DB: db, Vault: vault, Site: from, scans: make(chan struct{}, scansAtOnce)}
}

// trial is one simulation under way.
type trial struct {
	*Simulator
	api.Trial
	// rule is a copy, whose state follows the firings that would be.
	rule store.Trigger
	now  int64
	// replays says that the events are past ones.
	replays bool
	notes   []string
}

// tested is an event that the rule's source has been tried on.
type tested struct {
	api.SimulatedEvent
	firing triggers.Event
}

// Run tries a trigger, which need not be stored.
func (s *Simulator) Run(ctx context.Context, t store.Trigger, on api.Trial) (*api.SimulateTriggerResponse, error) {
	tr := &trial{Simulator: s, Trial: on, rule: t, now: time.Now().UnixMilli(), replays: on.Event.IsZero()}
	switch {
	case !on.Event.IsZero() && on.Recent+on.From+on.Until > 0:
		return nil, invalid("Give an event, or else recent, from and until, but not both")
	case on.Until != 0 && on.Until < on.From:
		return nil, invalid("until is before from")
	}
	gather := map[string]func(context.Context) ([]tested, error){
		api.SourceSchedule: tr.times, api.SourceWebhook: tr.delivery, api.SourceRunCompleted: tr.endedRuns,
	}[t.Source.Type]
	if gather == nil {
		gather = tr.feedEvents
	}
	events, err := gather(ctx)
	if err != nil {
		return nil, err
	}
	return database.Get(ctx, s.DB, func(q database.Reader) (*api.SimulateTriggerResponse, error) { return tr.play(q, events) })
}

// limit is how many events to try, given that of a trial without a range.
func (tr *trial) limit(usual int) int {
	if tr.From != 0 {
		usual = maxEvents
	}
	return cmp.Or(int(tr.Recent), usual)
}

func (tr *trial) note(format string, args ...any) {
	tr.notes = append(tr.notes, fmt.Sprintf(format, args...))
}

// play passes the matches through the trigger's keys and limits, oldest first.
func (tr *trial) play(q database.Reader, events []tested) (*api.SimulateTriggerResponse, error) {
	t, stored := &tr.rule, tr.rule.TriggerState
	if tr.replays {
		t.TriggerState = store.TriggerState{}
	} else if t.Source.Schedule != nil {
		t.Waiting, t.Active = 0, 0 // they may have ended by then
	}
	fired, spent := map[int64]int64{}, map[string]bool{}
	firedAt := func(number int64) (int64, error) {
		if at, simulated := fired[number]; simulated {
			return at, nil
		}
		return store.FiredAt(q, t.ID, number)
	}
	out := &api.SimulateTriggerResponse{Simulation: api.Simulation{
		When: triggerrule.When(t.Source), Does: triggerrule.Does(t.Does()), ScannedEvents: int64(len(events)), MatchesPerCondition: counters(t.Source),
	}}
	err := triggerbook.PauseBy(t, firedAt) // the rule may be an edit
	for i := 0; i < len(events) && err == nil; i++ {
		e := &events[i]
		e.ActivityKey, e.ActivitySummary = e.firing.Key, e.firing.Summary
		e.BeforeListening = tr.replays && e.At < stored.ListeningSince
		if e.Answered, _, err = store.FindTriggerKey(q, t.ID, e.ActivityKey); len(e.Failed) == 0 {
			count(out.MatchesPerCondition, t.Source, e)
			e.Failed = tr.obstacle(e, spent[e.ActivityKey])
			spent[e.ActivityKey] = true
		}
		if e.WouldFire = len(e.Failed) == 0; e.WouldFire && err == nil {
			out.WouldFire++
			t.FiredCount++
			t.LastFiredAt, fired[t.FiredCount] = e.At, e.At
			err = triggerbook.PauseBy(t, firedAt)
		}
		out.Events = append(out.Events, e.SimulatedEvent)
	}
	if !t.Enabled {
		tr.note("The trigger is disabled. This is what it would do if it were enabled.")
	}
	if t.Overlap != "" && len(events) > 1 {
		tr.note("overlap is %s, which depends on how long runs take. Each is taken to end before the next event.", t.Overlap)
	}
	out.Notes, out.Summary = tr.notes, fmt.Sprintf("Would fire for %d of %d events.", out.WouldFire, out.ScannedEvents)
	return out, err
}

func (tr *trial) obstacle(e *tested, repeated bool) []api.FailedCondition {
	switch {
	case repeated:
		return failure(api.FailedKey, "an earlier event has its key, as a comment and its citations do")
	case e.Answered && !tr.replays:
		return failure(api.FailedKey, "the trigger has already had its key")
	}
	reason := triggers.Obstacle(&tr.rule, e.firing, e.At)
	if reason == "" {
		return nil
	}
	return failure(reason, cmp.Or(map[string]string{
		api.MissLoop:    "it continues a loop of triggers or agents that answer each other",
		api.MissOverlap: "the run of an earlier firing is live",
		api.MissBacklog: "too many earlier firings are still open",
	}[reason], tr.rule.PausedReason))
}

func counters(source api.TriggerSource) map[string]int64 {
	if source.Type != api.SourceActivity {
		return map[string]int64{source.Type: 0}
	}
	counts := map[string]int64{}
	for _, condition := range source.Conditions {
		counts[condition.ID] = 0
	}
	return counts
}

func count(counts map[string]int64, source api.TriggerSource, e *tested) {
	if source.Type != api.SourceActivity {
		counts[source.Type]++
	}
	for _, condition := range e.firing.Matched {
		counts[condition.ID]++
		e.MatchedConditions = append(e.MatchedConditions, condition.ID)
	}
}

func failure(field, reason string) []api.FailedCondition {
	return []api.FailedCondition{{Field: field, Reason: reason}}
}

func invalid(format string, args ...any) error {
	return api.Errorf(http.StatusBadRequest, format, args...)
}
