// Package feed follows the site's activity feed, for the triggers and waits of all accounts at once.
//
//	poll ──nothing new──▶ no write
//	  └──▶ feed job: watermark, backlog and firings commit together
//
// A poll only reads, so a crash loses nothing with it. What it finds is committed by a
// heartbeat job, of which there is one at a time. The site gives its newest events first,
// so those that someone listens for wait in a backlog until the polls have got back to the
// watermark, and are then delivered oldest first.
//
// Not for import outside this module.
package feed

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/jobs/alarm"
	"github.com/seed-agents/seed-agents/jobs/housekeeping"
	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/jobs/runs"
	"github.com/seed-agents/seed-agents/jobs/triggers"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

// catchUpPause is the most time between two polls of one walk.
const catchUpPause = 100 * time.Millisecond

// Config is what a Poller needs.
type Config struct {
	Engine   *runs.Engine
	Triggers *triggers.Service
	Site     *site.Client
	Interval time.Duration
	// PageSize and MaxPages bound one poll.
	PageSize, MaxPages int
	// Held keeps it from polling and delivering.
	Held bool
}

// Poller follows the feed.
type Poller struct {
	Config
	db     *database.DB
	alarm  *alarm.Alarm
	reader reader

	mu sync.Mutex
	// due is the time of the next poll.
	due time.Time
	// found is the last poll's, until its job takes it.
	found  *reading
	health api.FeedHealth
}

// heartbeat is the job that commits what a poll found, and delivers the backlog.
type heartbeat struct{}

func (heartbeat) Kind() string  { return "feed" }
func (heartbeat) Queue() string { return housekeeping.Queue }

// Start registers the job, and begins to poll whenever something listens.
func Start(ctx context.Context, config Config) *Poller {
	p := &Poller{Config: config, db: config.Engine.DB, alarm: alarm.New(), health: api.FeedHealth{State: api.FeedIdle}}
	p.reader = reader{list: WithTimeout(config.Site).ListEvents, pageSize: config.PageSize, maxPages: config.MaxPages, earliest: p.earliestListener}
	queue.Register(p.Engine.Queue, queue.Kind[heartbeat]{Work: p.work, Abandon: p.abandon})
	if !p.Held {
		p.alarm.Start(ctx, p.Engine.Log, p.ring)
	}
	return p
}

// Close ends the polling.
func (p *Poller) Close() { p.alarm.Close() }

// Health says how the polls are going.
func (p *Poller) Health() api.FeedHealth {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.health
}

func (p *Poller) locked(fn func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fn()
}

func (p *Poller) ring(ctx context.Context) (sleep time.Duration, err error) {
	if p.locked(func() { sleep = time.Until(p.due) }); sleep > 0 {
		return sleep, nil
	}
	var state store.FeedState
	var busy, listening, undelivered bool
	err = p.db.Read(ctx, func(q database.Reader) error {
		var errs [4]error
		busy, errs[0] = queue.Has(q, heartbeat{})
		listening, errs[1] = store.AnyFeedListener(q, triggerrule.FeedTypes())
		undelivered, errs[2] = store.HasUndelivered(q)
		state, errs[3] = store.GetFeedState(q)
		return errors.Join(errs[:]...)
	})
	if err != nil || busy {
		return p.Interval, err // a job resets the alarm when it ends
	}
	p.locked(func() { p.due = time.Now().Add(p.Interval) })

	var found *reading
	switch {
	case undelivered && state.Walk == nil: // a job was abandoned
	case listening:
		if found = p.poll(ctx, state); found == nil {
			return 0, nil
		}
	case state.Walk != nil:
		found = giveUp(state)
	default:
		p.locked(func() { p.health.State, p.health.Error = api.FeedIdle, "" })
		return 0, nil
	}
	p.locked(func() { p.found = found })
	return 0, p.db.Write(ctx, func(tx *database.Tx) error { return p.Engine.Queue.Add(tx, heartbeat{}) })
}

// poll returns nil if there is nothing to commit.
func (p *Poller) poll(ctx context.Context, state store.FeedState) *reading {
	began := time.Now()
	found, err := p.reader.read(ctx, state, began.UnixMilli())
	if ctx.Err() != nil {
		return nil
	}
	p.Engine.Observe("feed.poll", time.Since(began))
	p.locked(func() { p.health.LastPollAt = began.UnixMilli() })
	switch {
	case err != nil:
		p.fail(err)
	case found == nil:
		p.succeed(api.FeedListening, began.UnixMilli())
	}
	if found != nil {
		found.failed = err != nil
	}
	return found
}

func (p *Poller) fail(cause error) {
	p.Engine.Count("feed.failed")
	p.locked(func() {
		if p.health.State != api.FeedFailing {
			p.Engine.Log.Warn("the activity feed cannot be followed; it will be caught up with", "error", cause)
		}
		p.health.State, p.health.Error = api.FeedFailing, "this server failed; its log has the cause"
		if _, fromSite := errors.AsType[*site.Error](cause); fromSite {
			p.health.Error = cause.Error()
		}
	})
}

func (p *Poller) succeed(state string, caughtUpAt int64) {
	p.locked(func() {
		if p.health.State == api.FeedFailing {
			p.Engine.Log.Info("the activity feed answers again")
		}
		p.health.State, p.health.Error, p.health.CaughtUpAt = state, "", max(p.health.CaughtUpAt, caughtUpAt)
	})
}

// work finds no reading after a restart. The next poll then reads those pages again.
func (p *Poller) work(ctx context.Context, job *queue.Job[heartbeat]) error {
	if p.Held {
		return job.Finish(ctx, func(*database.Tx) error { return nil })
	}
	defer p.alarm.Reset()
	var found *reading
	p.locked(func() { found, p.found = p.found, nil })
	commit, err := p.prepare(ctx, found)
	for done := false; !done && err == nil; commit = p.deliver {
		if done, err = job.WriteOrFinish(ctx, commit); !done && err == nil {
			err = ctx.Err()
		}
	}
	switch {
	case err != nil || found == nil || found.failed:
	case found.state.Walk == nil:
		p.succeed(api.FeedListening, found.state.Mark.At)
	default:
		p.succeed(api.FeedCatchingUp, found.state.Mark.At)
		p.locked(func() { p.due = time.Now().Add(min(p.Interval, catchUpPause)) })
	}
	return err
}

// prepare returns the job's first write.
func (p *Poller) prepare(ctx context.Context, found *reading) (func(*database.Tx) (done bool, err error), error) {
	if found == nil {
		return p.deliver, nil
	}
	wanted, err := p.sift(ctx, found)
	return func(tx *database.Tx) (done bool, err error) {
		if found.restarts {
			err = store.DropUndelivered(tx)
		}
		for i := 0; i < len(wanted) && err == nil; i++ {
			err = store.AddUndelivered(tx, wanted[i])
		}
		if err = errors.Join(err, store.SaveFeedState(tx, found.state)); err != nil {
			return false, err
		}
		return p.deliver(tx)
	}, err
}

// abandon leaves the watermark and the backlog as they are, for the next poll.
func (p *Poller) abandon(tx *database.Tx, _ heartbeat, cause error) error {
	tx.AfterCommit(func() { p.fail(cause) })
	return nil
}
