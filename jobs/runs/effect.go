package runs

import (
	"context"
	"errors"
	"time"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
)

// effectGrace is how long an outside effect may go on once the server is
// stopping. Cutting it short would leave its outcome unknown.
const effectGrace = 2 * time.Second

// attempt is one try of a call, under the rules of its class.
type attempt struct {
	*Engine
	job       *queue.Job[toolCall]
	call      store.ToolCall
	operation tool.Operation
	// atLeastOnce lets an unsafe call run again.
	atLeastOnce bool
}

// perform does the part of a call that lies outside its transaction. serverCtx
// ends at shutdown, and liveCtx when the run is stopped.
func (a *attempt) perform(serverCtx, liveCtx context.Context) (any, error) {
	if a.mayHaveActed() && !a.atLeastOnce {
		return nil, interrupted(a.call, errors.New("the server restarted during this call"))
	}
	if a.operation.Perform == nil {
		return nil, nil
	}
	ctx, cancel := endingAfter(liveCtx, serverCtx, 0)
	defer cancel()
	if a.operation.Class == tool.Atomic || a.operation.Class == tool.Repeatable {
		return a.operation.Perform(ctx, nil)
	}

	first := a.call.Class == ""
	if err := a.storeIntent(ctx); err != nil {
		return nil, err
	}
	if err := a.BeforeEffect(ctx); err != nil {
		if first {
			err = errors.Join(err, a.withdrawIntent(ctx))
		}
		// A lost lease ends the server too. Waiting for that keeps the call open for
		// the next start, where returning now would store it as failed.
		<-ctx.Done()
		return nil, err
	}
	effectCtx, cancelEffect := endingAfter(liveCtx, serverCtx, effectGrace)
	defer cancelEffect()
	return a.operation.Perform(effectCtx, a.call.Intent)
}

// mayHaveActed reports whether an earlier attempt began what cannot be repeated.
// A tool's class can change between attempts, with its server or the server's flags.
func (a *attempt) mayHaveActed() bool {
	return a.call.Class == string(tool.Unsafe) || a.call.Class != "" && a.operation.Class == tool.Unsafe
}

// storeIntent records that the effect may start, with a keyed call's bytes. An
// earlier attempt's record stands.
func (a *attempt) storeIntent(ctx context.Context) (err error) {
	if a.call.Class != "" {
		return nil
	}
	if a.operation.Prepare != nil {
		if a.call.Intent, err = a.operation.Prepare(ctx); err != nil {
			return err
		}
	}
	a.call.Class = string(a.operation.Class)
	return a.job.Write(ctx, func(tx *database.Tx) error {
		if err := store.SaveIntent(tx, a.call); err != nil || a.operation.Pin == nil {
			return err
		}
		return a.operation.Pin(tx)
	})
}

// withdrawIntent lets an unsafe call that is known not to have started run after
// the restart. A keyed one keeps its bytes, which an earlier attempt may have sent.
func (a *attempt) withdrawIntent(ctx context.Context) error {
	if a.operation.Class != tool.Unsafe {
		return nil
	}
	a.call.Class = ""
	return a.job.Write(ctx, func(tx *database.Tx) error { return store.SaveIntent(tx, a.call) })
}

// endingAfter returns a child of parent that also ends grace after other does.
func endingAfter(parent, other context.Context, grace time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancel(parent)
	stop := context.AfterFunc(other, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}
