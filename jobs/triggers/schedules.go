package triggers

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/seed-agents/seed-agents/exec/schedule"
	"github.com/seed-agents/seed-agents/exec/triggerbook"
	"github.com/seed-agents/seed-agents/jobs/alarm"
	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/jobs/runs"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	ringBatch = 256
	// maxCatchUps is how many times catchUp: all makes up for.
	maxCatchUps = 100
	// retryDelay is the pause before a time whose job failed is tried again.
	retryDelay = time.Minute
)

// due is the job of a schedule whose time has come. It commits the firing with the next time.
type due struct {
	TriggerID string `json:"trigger"`
}

func (due) Kind() string { return "schedule" }

// Queue is not that of firings, whose look-ups can be slow.
func (due) Queue() string { return runs.WakeQueue }

func (s *Service) ring(ctx context.Context) (time.Duration, error) {
	next, err := database.Get(ctx, s.db, store.NextSchedule)
	if err != nil || next == 0 {
		return alarm.LongestSleep, err
	}
	if sleep := time.Until(time.UnixMilli(next)); sleep > 0 {
		return sleep, nil
	}
	return 0, s.db.Write(ctx, func(tx *database.Tx) error {
		ids, err := store.TakeDueSchedules(tx, ringBatch)
		for i := 0; i < len(ids) && err == nil; i++ {
			err = s.engine.Queue.Add(tx, due{ids[i]})
		}
		return err
	})
}

// passed is what a schedule does about its times up to now.
type passed struct {
	fire    []int64
	skipped api.TriggerMiss
	// last is the latest of those times, and next the one after.
	last, next int64
}

func catchUps(t *store.Trigger) int {
	if t.CatchUp == api.CatchUpAll {
		return maxCatchUps
	}
	return 1
}

func timesUpTo(t *store.Trigger, now int64) (p passed, err error) {
	times, err := triggerbook.Times(t)
	p.last, p.skipped = t.LastSlot, api.TriggerMiss{Reason: api.MissDowntime, FirstAt: t.NextFireAt}
	skipFirst := func() {
		p.skipped.Count++
		p.skipped.LastAt, p.fire = p.fire[0], p.fire[1:]
	}
	for p.next = t.NextFireAt; err == nil && p.next != 0 && p.next <= now; p.next = times.Next(p.next) {
		if p.last, p.fire = p.next, append(p.fire, p.next); len(p.fire) > catchUps(t) {
			skipFirst()
		}
	}
	if t.CatchUp == api.CatchUpNone && len(p.fire) > 0 && now-p.last >= triggerbook.OnTime.Milliseconds() {
		skipFirst()
	}
	p.skipped.ActivityKey = triggerbook.SlotKey(t.ID, p.skipped.LastAt)
	return p, err
}

func (s *Service) workDue(ctx context.Context, job *queue.Job[due]) error {
	read, err := database.Get(ctx, s.db, func(q database.Reader) (store.Trigger, error) { return store.GetTrigger(q, job.Args.TriggerID) })
	var p passed
	if read.NextFireAt != 0 {
		p, err = timesUpTo(&read, time.Now().UnixMilli()) // off the writer, since downtime can leave very many
	}
	if err != nil && !errors.Is(err, store.ErrNoTrigger) {
		return err
	}
	return job.Finish(ctx, ifPresent(job.Args.TriggerID, func(tx *database.Tx, t *store.Trigger) error {
		if t.NextFireAt == 0 || t.NextFireAt != read.NextFireAt || t.UpdatedAt != read.UpdatedAt {
			return nil // whatever changed it has set the alarm again
		}
		return s.advance(tx, t, p)
	}))
}

func (s *Service) advance(tx *database.Tx, t *store.Trigger, p passed) error {
	if p.skipped.Count > 0 {
		s.miss(tx, t, p.skipped)
		hint(tx, t)
	}
	for _, slot := range p.fire {
		if _, err := s.admit(tx, t, SlotEvent(t, slot, tx.Now)); err != nil {
			return err
		}
	}
	t.LastSlot, t.NextFireAt, t.LastCheckedAt = p.last, p.next, tx.Now
	tx.AfterCommit(s.alarm.Reset)
	if err := s.save(tx, t); err != nil || t.NextFireAt != 0 {
		return errors.Join(err, store.ArmSchedule(tx, t))
	}
	t.Enabled = false // it has had its one time
	return store.SaveTrigger(tx, t, "", "")
}

// abandonDue leaves the time to be tried again in a while, and says why.
func (s *Service) abandonDue(tx *database.Tx, args due, cause error) error {
	return ifPresent(args.TriggerID, func(tx *database.Tx, t *store.Trigger) error {
		t.LastError = "The schedule failed inside the server: " + cause.Error()
		hint(tx, t)
		return errors.Join(store.SaveTriggerState(tx, t), s.engine.Queue.AddAfter(tx, args, retryDelay))
	})(tx)
}

// SlotEvent is the event of a schedule's time.
func SlotEvent(t *store.Trigger, slot, firedAt int64) Event {
	times := *t.Source.Schedule
	event, _ := store.JSON(struct { // text and numbers always encode
		Type        string `json:"type"`
		Kind        string `json:"scheduleKind"`
		ScheduledAt int64  `json:"scheduledAt"`
		FiredAt     int64  `json:"firedAt"`
		Timezone    string `json:"timezone,omitempty"`
	}{api.SourceSchedule, times.Kind, slot, firedAt, times.Timezone})
	// A recurring schedule only moves forward. A single time can be set again by an edit.
	return Event{
		Key: triggerbook.SlotKey(t.ID, slot), Summary: "Scheduled for " + schedule.Local(times, slot), JSON: event,
		slot: slot, unrepeatable: times.Kind != api.ScheduleOnce,
	}
}

// PrepareNow does the look-ups for a firing that a person asks for, and returns the write that
// starts it at once, whatever the trigger's overlap setting.
func (s *Service) PrepareNow(ctx context.Context, triggerID string) (func(*database.Tx) (api.TriggerFiringInfo, error), error) {
	read, err := database.Get(ctx, s.db, func(q database.Reader) (store.Trigger, error) { return store.GetTrigger(q, triggerID) })
	if err != nil {
		return nil, err
	}
	found := ready{rule: read.TriggerDocument}
	if read.Source.Schedule != nil {
		s.lookUp(ctx, &found)
	}
	return func(tx *database.Tx) (info api.TriggerFiringInfo, err error) {
		t, err := store.GetTrigger(tx, triggerID)
		switch {
		case err != nil:
			return info, err
		case t.Source.Schedule == nil || t.Does().Kind == api.ContinueWake:
			return info, api.Errorf(http.StatusBadRequest, "Only a schedule that does not wake a run can be run now")
		case t.Paused(tx.Now) || t.Waiting+t.Active >= maxOpen:
			return info, refusalOf(&t, tx.Now)
		}
		event := SlotEvent(&t, tx.Now, tx.Now)
		event.Key, event.Summary = "manual:"+store.NewID(), "Run by hand"
		f, err := s.record(tx, &t, event)
		if err != nil {
			return info, err
		}
		r := ready{Firing: *f, rule: t.TriggerDocument}
		if t.CID == read.CID {
			r.Additions = found.Additions
		}
		hint(tx, &t)
		if err := s.start(tx, &t, &r); err != nil {
			return info, err
		}
		return r.TriggerFiringInfo, s.save(tx, &t)
	}, nil
}
