package triggers

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/seed-agents/seed-agents/exec/triggerbook"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

const (
	// maxOpen bounds a trigger's firings that wait or whose runs are live.
	maxOpen = 10_000
	// maxChain is how many triggers in a row may fire on the end of the last one's run.
	maxChain = 8
	// shortKeyLife is how long a key is kept whose event cannot come again much later.
	shortKeyLife  = 30 * 24 * time.Hour
	summaryLength = 160
	// slotLeeway keeps the lateness of one firing from making a schedule miss the time at which
	// its cooldown or budget ends. It is under the shortest gap between two times.
	slotLeeway = 30 * time.Second
)

// Event is something that a trigger has matched.
type Event struct {
	// Key is the same whenever the event comes again.
	Key     string
	Summary string
	// JSON is the object that the continuation gets.
	JSON json.RawMessage
	// Matched are the conditions of an activity source that it meets.
	Matched []api.TriggerCondition
	// Loops says that it continues an exchange that has gone on too long.
	Loops bool

	// unrepeatable spares storing the key, and keyLife limits how long it is kept.
	unrepeatable bool
	keyLife      time.Duration
	// digest is a webhook's. Its sender is told of a pause and comes again, so that spends no key.
	digest []byte
	// slot is a schedule's time.
	slot int64
	// chain is that of a run that has ended.
	chain []string
}

// After returns e as the work of a run to which a chain of triggers led.
func (e Event) After(chain []string) Event {
	e.chain = chain
	return e
}

// Outcome is what came of an event. One of its fields is set.
type Outcome struct {
	Firing *store.Firing
	// Duplicate says that the trigger has had the key before.
	Duplicate bool
	// Missed is one of the api.Miss reasons.
	Missed string
}

// Fire fires t, as read in tx, for an event that it matches, unless it has had the key or one of
// its settings says no. It stores t's new state.
func (s *Service) Fire(tx *database.Tx, t *store.Trigger, e Event) (Outcome, error) {
	outcome, err := s.admit(tx, t, e)
	if err != nil || outcome.Duplicate {
		return outcome, err
	}
	return outcome, s.save(tx, t)
}

// admit is Fire without storing t.
func (s *Service) admit(tx *database.Tx, t *store.Trigger, e Event) (outcome Outcome, err error) {
	if !e.unrepeatable {
		if outcome.Duplicate, _, err = store.FindTriggerKey(tx, t.ID, e.Key); err != nil || outcome.Duplicate {
			return outcome, err
		}
	}
	outcome.Missed = Obstacle(t, e, tx.Now)
	if !e.unrepeatable && (e.digest == nil || !isRefusal(outcome.Missed)) {
		var expiresAt int64
		if e.keyLife > 0 {
			expiresAt = tx.Now + e.keyLife.Milliseconds()
		}
		if err := store.AddTriggerKey(tx, t.ID, e.Key, e.digest, expiresAt); err != nil {
			return outcome, err
		}
	}
	if outcome.Missed == "" {
		outcome.Firing, err = s.record(tx, t, e)
		return outcome, err
	}
	at := cmp.Or(e.slot, tx.Now)
	t.LastMatch = matchOf(e, tx.Now)
	s.miss(tx, t, api.TriggerMiss{Reason: outcome.Missed, Count: 1, FirstAt: at, LastAt: at, ActivityKey: e.Key})
	return outcome, nil
}

// Obstacle returns the reason for which t would not fire at a time for a new event that it matches, or "".
func Obstacle(t *store.Trigger, e Event, now int64) string {
	if e.slot != 0 {
		now += slotLeeway.Milliseconds()
	}
	hasRuns, open := t.Does().Kind != api.ContinueWake, t.Waiting+t.Active
	switch {
	case len(e.chain) > maxChain || e.Loops:
		return api.MissLoop
	case t.Paused(now):
		return t.PausedFor
	case hasRuns && t.Overlap == api.OverlapSkip && open > 0:
		return api.MissOverlap
	case hasRuns && t.Overlap == api.OverlapQueue && e.slot != 0 && t.Waiting >= catchUps(t):
		return api.MissOverlap // one time is as good as the next, so they do not pile up
	case open >= maxOpen:
		return api.MissBacklog
	}
	return ""
}

// record stores a waiting firing.
func (s *Service) record(tx *database.Tx, t *store.Trigger, e Event) (*store.Firing, error) {
	t.FiredCount++
	t.Waiting++
	t.LastFiredAt, t.LastError, t.LastMatch = tx.Now, "", matchOf(e, tx.Now)
	f := &store.Firing{TriggerID: t.ID, Number: t.FiredCount, Version: t.Version, Phase: store.PhaseWaiting, Event: e.JSON}
	f.Chain, f.TriggerFiringInfo = e.chain, api.TriggerFiringInfo{
		ID: store.NewID(), Status: api.FiringCreated, ActivityKey: e.Key, ActivitySummary: t.LastMatch.ActivitySummary,
		CID: t.CID, MatchedConditions: e.Matched, CreatedAt: tx.Now,
	}
	err := cmp.Or(store.AddFiring(tx, f), triggerbook.Pause(tx, t))
	if t.PausedFor == api.MissBudget && t.Paused(tx.Now) {
		hint(tx, t)
	}
	tx.AfterCommit(func() { s.engine.Count("trigger.fired") })
	return f, err
}

func matchOf(e Event, now int64) *api.TriggerMatch {
	return &api.TriggerMatch{At: now, ActivityKey: e.Key, ActivitySummary: cliptext.Headline(e.Summary, summaryLength)}
}

func (s *Service) miss(tx *database.Tx, t *store.Trigger, miss api.TriggerMiss) {
	t.Miss(miss)
	tx.AfterCommit(func() { s.engine.Count("trigger.missed") })
}

// save stores t's state, with a job if one of its firings can start and none is on its way.
func (s *Service) save(tx *database.Tx, t *store.Trigger) error {
	if !t.Starting && canStart(t) {
		t.Starting = true
		if err := s.engine.Queue.Add(tx, starting{t.ID}); err != nil {
			return err
		}
	}
	return store.SaveTriggerState(tx, t)
}

func canStart(t *store.Trigger) bool {
	return t.Waiting > 0 && (t.Overlap != api.OverlapQueue || t.Active == 0)
}

// hint is for a change that a person should see. Each firing would be too many, as clients refetch on any.
func hint(tx *database.Tx, t *store.Trigger) {
	store.HintAgent(tx, t.Account, t.AgentID, api.HintTriggerUpdated)
}
