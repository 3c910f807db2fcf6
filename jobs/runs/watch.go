package runs

import (
	"context"
	"slices"
	"sync"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// watchers calls functions when they are told of a run. A watcher registers before it
// reads the run, so that it cannot miss an end that commits in between.
type watchers struct {
	mu    sync.Mutex
	byRun map[string][]*func(store.Run)
}

func (w *watchers) add(runID string, fn func(store.Run)) (remove func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byRun == nil {
		w.byRun = map[string][]*func(store.Run){}
	}
	w.byRun[runID] = append(w.byRun[runID], &fn)
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.byRun[runID] = slices.DeleteFunc(w.byRun[runID], func(other *func(store.Run)) bool { return other == &fn })
		if len(w.byRun[runID]) == 0 {
			delete(w.byRun, runID)
		}
	}
}

func (w *watchers) tell(run store.Run) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, fn := range w.byRun[run.ID] {
		(*fn)(run)
	}
	delete(w.byRun, run.ID)
}

// whileLive returns a context that also ends when the run does, as on a stop.
func (e *Engine) whileLive(ctx context.Context, runID string) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	remove := e.workers.add(runID, func(store.Run) { cancel() })
	return ctx, func() {
		remove()
		cancel()
	}
}

// Wait returns the run once it has finished or parked, when ctx ends, or at once
// if this server executes none.
func (e *Engine) Wait(ctx context.Context, runID string) (store.Run, error) {
	done := make(chan store.Run, 1)
	defer e.waiters.add(runID, func(run store.Run) { done <- run })()

	run, err := database.Get(context.WithoutCancel(ctx), e.DB, func(q database.Reader) (store.Run, error) { return store.GetRun(q, runID) })
	if err != nil || !run.Live() || run.Status == api.RunWaiting || e.Slots == 0 {
		return run, err
	}
	select {
	case run = <-done:
	case <-ctx.Done():
	}
	return run, nil
}
