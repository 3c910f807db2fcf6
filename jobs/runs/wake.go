package runs

import (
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

// A person is waiting for a chat turn, so its retries are few and quick.
const (
	maxRetries    = 3
	firstBackoff  = 500 * time.Millisecond
	maxRetryAfter = time.Minute
)

// retryOrFail handles a failed request. A run that will try again gives up its
// slot meanwhile, but not its session.
func (s step) retryOrFail(failure *llm.Error, spent api.Usage) error {
	addUsage(s.run, spent)
	switch {
	case !failure.Transient:
		return s.fail(CodeProvider, failure.Error())
	case failure.RetryAfter > maxRetryAfter:
		return s.fail(CodeProvider, fmt.Sprintf("%v (the provider asks to wait %v)", failure, failure.RetryAfter.Round(time.Second)))
	case s.run.Failures >= maxRetries:
		return s.fail(CodeProvider, fmt.Sprintf("%v (tried %d times)", failure, s.run.Failures+1))
	}
	backoff := firstBackoff << s.run.Failures
	delay := max(backoff+rand.N(backoff/4), failure.RetryAfter)
	s.run.Failures++
	s.Count("provider.retry")
	s.Log.Info("a provider request failed and will be retried", "run", s.run.ID, "status", failure.Status, "delay", delay)
	s.show(api.Patch{Activity: &api.Activity{Phase: api.PhaseThinking, Detail: "The model provider failed; trying again"}})
	if err := store.MoveRun(s.tx, s.run, api.RunQueued, store.GateResting); err != nil {
		return err
	}
	if err := s.Queue.AddAfter(s.tx, wake{RunID: s.run.ID}, delay); err != nil {
		return err
	}
	return s.admit(s.tx)
}

// wake is the job that returns a resting run to admission.
type wake struct {
	RunID string `json:"run"`
}

func (wake) Kind() string  { return "wake" }
func (wake) Queue() string { return wakeQueue }

func (e *Engine) workWake(ctx context.Context, job *queue.Job[wake]) error {
	return job.Finish(ctx, e.ifLive(job.Args.RunID, func(s step) error {
		if err := store.MoveRun(s.tx, s.run, api.RunQueued, store.GateReady); err != nil {
			return err
		}
		return s.admit(s.tx)
	}))
}

func (e *Engine) abandonWake(tx *database.Tx, args wake, cause error) error {
	return e.abandonRun(tx, args.RunID, cause)
}
