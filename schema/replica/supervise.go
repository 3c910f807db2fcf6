package replica

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/seed-agents/seed-agents/schema/replica/internal/child"
	"github.com/seed-agents/seed-agents/schema/replica/internal/lease"
)

const (
	maxTick = 250 * time.Millisecond
	// hangTime is below SQLite's busy timeout, so that a child frozen with the
	// write lock is gone before a commit fails. A new child gets startTime.
	hangTime  = 3 * time.Second
	startTime = 15 * time.Second

	firstRestart = 20 * time.Millisecond
	maxRestart   = 2 * time.Second
	// maxEarlyCrashes ends a start-up whose child keeps dying.
	maxEarlyCrashes = 5
)

// supervise runs one child after another until the Replicator ends.
func (r *Replicator) supervise(folderLock *os.File) {
	defer close(r.done)
	if folderLock != nil {
		defer func() { _ = folderLock.Close() }()
	}
	for delay := firstRestart; ; delay = min(2*delay, maxRestart) {
		cause := r.runChild(folderLock)
		worked, again := r.noteExit(cause)
		if !again {
			<-r.stop // The folder stays locked until the server has stopped acting.
			return
		}
		if worked {
			delay = firstRestart
		}
		select {
		case <-r.stop:
			return
		case <-time.After(delay):
		}
	}
}

// runChild returns why the child ended.
func (r *Replicator) runChild(folderLock *os.File) error {
	r.mu.Lock()
	setup := child.Setup{
		Location: r.loc, DBPath: r.cfg.DBPath, LeaseTTL: r.cfg.LeaseTTL, Policy: r.cfg.policy(),
		LogLevel: lowestLevel(r.cfg.Logger), Session: r.session, ServerPID: os.Getpid(), Resume: r.reached >= child.Acquired,
	}
	r.mu.Unlock()
	proc, err := spawn(folderLock, r.cfg.Logger)
	if err != nil {
		return err
	}
	r.mu.Lock()
	r.pid = proc.cmd.Process.Pid
	r.mu.Unlock()

	tick := min(maxTick, r.cfg.SyncInterval, r.cfg.LeaseTTL/10)
	proc.tasks.Go(func() { r.sendOrders(proc, setup, tick) })
	cause := r.watch(proc, tick)
	return cmp.Or(cause, proc.wait())
}

// watch takes reports until the child's output ends, or returns why the child
// must be killed. It counts silence in ticks, not by the clock, so that
// a server that was itself frozen does not blame the child.
func (r *Replicator) watch(proc *process, tick time.Duration) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for patience, stop := startTime, r.stop; ; {
		select {
		case <-stop:
			// A parting child gets no orders to answer; Close's context bounds it instead.
			patience, stop = startTime, nil
		case report, ok := <-proc.reports:
			if !ok {
				return nil
			}
			if stop != nil {
				patience = hangTime
			}
			if err := r.absorb(report); err != nil {
				return err
			}
		case <-ticker.C:
			if patience -= tick; patience <= 0 {
				return errors.New("it stopped answering")
			}
		case <-r.kill:
			return ErrClosed
		}
	}
}

func (r *Replicator) sendOrders(proc *process, setup child.Setup, tick time.Duration) {
	defer func() { _ = proc.stdin.Close() }()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for err := proc.send(setup); err == nil; {
		err = proc.send(r.nextOrder(tick))
		select {
		case <-r.ordered:
		case <-ticker.C:
		case <-r.stop:
			return
		case <-proc.exited:
			return
		}
	}
}

// nextOrder adds a request for an upload if one falls due before the next tick.
func (r *Replicator) nextOrder(tick time.Duration) child.Order {
	r.mu.Lock()
	defer r.mu.Unlock()
	touchDue := !r.touched.IsZero() && time.Since(r.touched)+tick >= r.cfg.SyncInterval
	if r.order.Begin && (touchDue || time.Since(r.requested) >= r.cfg.IdleInterval) {
		r.requestLocked()
	}
	return r.order
}

// absorb takes in a report. An error means that the child must be killed.
func (r *Replicator) absorb(report child.Report) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		return nil
	}
	if report.Phase == child.Waiting && report.Holder != "" && report.Holder != r.report.Holder {
		r.cfg.Logger.Info("waiting as a standby for the replica's lease", "holder", report.Holder)
	}
	r.report, r.reached = report, max(r.reached, report.Phase)
	if report.Deadline != (lease.Deadline{}) {
		r.deadline = report.Deadline
	}
	if report.Synced > r.synced {
		r.synced, r.lastSync, r.crash = report.Synced, report.SyncedAt, ""
		r.pending = time.Time{}
		if r.synced < r.order.Sync {
			r.pending = report.SyncedAt
		}
	}
	r.broadcastLocked()
	if report.Fatal == "" {
		r.logTroubleLocked()
		return nil
	}
	err := &childError{text: report.Fatal, kind: report.Kind}
	switch {
	case errors.Is(err, ErrLost):
		r.endLocked(err)
		r.lost <- err
	case r.reached < child.Replicating:
		// The child stays until Close, to release the lease.
		r.endLocked(err)
		return nil
	}
	return err
}

// logTroubleLocked logs when trouble starts and ends, not each retry.
func (r *Replicator) logTroubleLocked() {
	trouble := cmp.Or(r.report.LeaseErr, r.report.SyncErr, r.report.UpkeepErr)
	if trouble != "" && r.trouble == "" {
		r.cfg.Logger.Warn("replication is failing and will be retried", "error", trouble)
	} else if trouble == "" && r.trouble != "" {
		r.cfg.Logger.Info("replication has recovered")
	}
	r.trouble = trouble
}

// noteExit reports whether the child had uploaded, and whether another should start.
func (r *Replicator) noteExit(cause error) (worked, again bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	worked = r.report.Synced > 0 && r.report.Fatal == ""
	for kind, n := range r.report.Requests {
		r.pastRequests[kind] += n
	}
	r.pid, r.report = 0, child.Report{Holder: r.report.Holder}
	if r.err != nil {
		return worked, false
	}
	err := fmt.Errorf("the replicator ended: %w", cause)
	if r.reached < child.Replicating && r.restarts >= maxEarlyCrashes {
		r.endLocked(err)
		return worked, false
	}
	r.cfg.Logger.Warn("restarting the replicator", "cause", cause.Error())
	r.restarts++
	r.crash = err.Error()
	r.requestLocked()
	return worked, true
}

// childError is a failure that came over the pipe.
type childError struct{ text, kind string }

func (e *childError) Error() string { return e.text }

func (e *childError) Is(target error) bool { return e.kind != "" && target.Error() == e.kind }
