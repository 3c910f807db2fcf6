package runs

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// patience is how a run retries a transient failure.
type patience struct {
	retries int
	// firstBackoff doubles with each retry.
	firstBackoff, maxRetryAfter time.Duration
}

var (
	// A person is waiting for a chat turn, so its retries are few and quick.
	inChat = patience{3, 500 * time.Millisecond, time.Minute}
	// A child's failure wastes its siblings' work, so it holds out for half a minute.
	inBackground = patience{6, 500 * time.Millisecond, 5 * time.Minute}
)

// retryOrFail handles a failed request. A run that will try again gives up its
// slot meanwhile, but not its session.
func (s step) retryOrFail(r *request, failure *llm.Error) error {
	p := inBackground
	if s.run.Origin == api.OriginUser {
		p = inChat
	}
	switch {
	case !failure.Transient:
		return s.fail(CodeProvider, failure.Error())
	case failure.RetryAfter > p.maxRetryAfter:
		return s.fail(CodeProvider, fmt.Sprintf("%v (the provider asks to wait %v)", failure, failure.RetryAfter.Round(time.Second)))
	case s.run.Failures >= p.retries:
		return s.fail(CodeProvider, fmt.Sprintf("%v (tried %d times)", failure, s.run.Failures+1))
	}
	backoff := p.firstBackoff << s.run.Failures
	delay := max(backoff+rand.N(backoff/4), failure.RetryAfter)
	s.run.Failures++
	s.Count("provider.retry")
	s.Log.Info("a provider request failed and will be retried", "run", s.run.ID, "status", failure.Status, "delay", delay)
	s.show(api.Patch{Activity: &api.Activity{Phase: api.PhaseThinking, Detail: "The model provider failed; trying again"}})
	if err := cmp.Or(s.noteRetry(r, failure, delay), s.yieldSlot(store.GateResting)); err != nil {
		return err
	}
	return s.Queue.AddAfter(s.tx, wake{RunID: s.run.ID}, delay)
}

// wake is the job that returns a resting run to admission, or that ends the
// waits of a run whose Deadline has come.
type wake struct {
	RunID    string `json:"run"`
	Deadline bool   `json:"deadline,omitempty"`
}

func (wake) Kind() string  { return "wake" }
func (wake) Queue() string { return WakeQueue }

func (e *Engine) workWake(ctx context.Context, job *queue.Job[wake]) error {
	return job.Finish(ctx, e.ifLive(job.Args.RunID, func(s step) error {
		if job.Args.Deadline {
			return s.expireWaits()
		}
		return s.yieldSlot(store.GateReady)
	}))
}

func (e *Engine) abandonWake(tx *database.Tx, args wake, cause error) error {
	return e.abandonRun(tx, args.RunID, cause)
}
