// Package replica copies the database to object storage, restores it from
// there, and keeps each replica to one writer. The replica is in Litestream's
// format, so the stock program can restore it too.
//
// Litestream runs in a child process, because its SQLite and the server's would
// corrupt the file if they shared one. A server holds the database's lock and
// then calls, in order:
//
//	New, Acquire, (open and check the database), Begin,
//	Touch, Sync and AwaitLease while it serves, (close the database), Close
//
// When Sync returns nil, every commit made before the call is in any later
// restore. An unreachable or damaged replica is never taken for an empty one,
// and a local database is never deleted.
//
// Not for import outside this module.
package replica

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/seed-agents/seed-agents/schema/replica/internal/child"
	"github.com/seed-agents/seed-agents/schema/replica/internal/history"
	"github.com/seed-agents/seed-agents/schema/replica/internal/lease"
	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

// ChildCommand is the argument with which the program is run as the replicator.
const ChildCommand = "replicator"

// RunChild is the replicator's main function; it returns the exit code. The
// program must call it first thing when os.Args[1] is ChildCommand.
func RunChild() int { return child.Run() }

// Errors that callers can test for with errors.Is.
var (
	// ErrLost means that another server has taken the lease.
	ErrLost = lease.ErrLost
	// ErrDamaged means that the replica has been used but cannot be restored in full.
	ErrDamaged = history.ErrDamaged
	// ErrUnrelated means that the local database and the replica have different histories.
	ErrUnrelated = child.ErrUnrelated
	// ErrRewound means that a database restored to a past time met a replica in use.
	ErrRewound = child.ErrRewound
	// ErrEmpty means that there is nothing to restore.
	ErrEmpty = errors.New("the replica is empty")
	// ErrClosed means that the Replicator has been closed.
	ErrClosed = errors.New("the replicator is closed")
)

// Replicator supervises the replication of one database. It is safe for concurrent use.
type Replicator struct {
	cfg     Config
	loc     store.Location
	session string
	lost    chan error
	ordered chan struct{} // Wakes the writer of orders.
	stop    chan struct{} // Closed to end the child in good order.
	kill    chan struct{} // Closed to end it now.
	done    chan struct{} // Closed when no child runs or will run.

	mu      sync.Mutex
	changed chan struct{} // Closed and replaced at each change below.
	started bool
	closing bool
	err     error // Why the Replicator has ended, if it has.
	order   child.Order
	// reached is the furthest phase of any child; report is from the current one.
	reached  child.Phase
	report   child.Report
	deadline lease.Deadline
	synced   uint64
	lastSync time.Time
	// touched is the oldest commit with no upload asked for, pending the oldest
	// with one asked for but not done, and requested the latest request.
	touched, pending, requested time.Time

	pid, restarts int
	crash         string            // Why the last child ended, until its successor has synced.
	trouble       string            // The last problem logged.
	pastRequests  map[string]uint64 // Counted by earlier children.
}

// New checks the configuration. It starts nothing.
func New(cfg Config) (*Replicator, error) {
	loc, err := cfg.location()
	if err != nil {
		return nil, err
	}
	if cfg, err = cfg.complete(); err != nil {
		return nil, err
	}
	if dataDir := filepath.Dir(cfg.DBPath); loc.Dir != "" && within(realPath(loc.Dir), dataDir) {
		cfg.Logger.Warn("the replica is inside the database's own folder and will be lost with it: put it on another disk", "replica", loc.String())
	}
	return &Replicator{
		cfg: cfg, loc: loc, session: rand.Text(),
		lost: make(chan error, 1), ordered: make(chan struct{}, 1),
		stop: make(chan struct{}), kill: make(chan struct{}), done: make(chan struct{}),
		changed: make(chan struct{}), pastRequests: map[string]uint64{},
	}, nil
}

// Acquire takes the lease, waiting as a standby for as long as ctx allows, and
// then leaves at DBPath either a database with everything that the replica has
// or, if both are new, nothing. After an error the Replicator is closed.
func (r *Replicator) Acquire(ctx context.Context) error {
	err := r.start()
	if err == nil {
		err = r.await(ctx, func() bool { return r.reached >= child.Acquired })
	}
	if err != nil {
		// Long enough to release the lease, so that the next attempt need not wait.
		closeCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = r.Close(closeCtx)
		return fmt.Errorf("replica %s: %w", r.loc, err)
	}
	return nil
}

func (r *Replicator) start() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.started || r.closing {
		return errors.New("a Replicator can acquire only once")
	}
	if err := os.MkdirAll(filepath.Dir(r.cfg.DBPath), 0o700); err != nil {
		return err
	}
	var folderLock *os.File
	if r.loc.Dir != "" {
		err := os.MkdirAll(r.loc.Dir, 0o700)
		if err == nil {
			folderLock, err = os.OpenFile(filepath.Join(r.loc.Dir, "lease.lock"), os.O_RDWR|os.O_CREATE, 0o600)
		}
		if err != nil {
			return fmt.Errorf("cannot reach the replica: %w", err)
		}
	}
	r.started = true
	go r.supervise(folderLock)
	return nil
}

// Begin starts replication of the database, which must exist by now, in WAL
// mode. It does not wait for the first upload. Until it is called, nothing but
// the lease is written to the replica.
func (r *Replicator) Begin(ctx context.Context) error {
	r.mu.Lock()
	if r.reached < child.Acquired {
		r.mu.Unlock()
		return errors.New("replication cannot begin before the lease is acquired")
	}
	r.order.Begin = true
	r.requestLocked()
	r.mu.Unlock()
	return r.await(ctx, func() bool { return r.reached == child.Replicating })
}

// Touch notes a commit that should be uploaded within SyncInterval. Commits
// without it go along with the next upload, after IdleInterval at the latest.
func (r *Replicator) Touch() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.touched.IsZero() {
		r.touched = time.Now()
	}
}

// Sync returns nil once every commit made before the call is in the replica
// and the lease is still ours. Concurrent callers share uploads. It waits
// through outages and restarts of the child until ctx ends.
func (r *Replicator) Sync(ctx context.Context) error {
	r.mu.Lock()
	want := r.requestLocked()
	r.mu.Unlock()
	return r.await(ctx, func() bool { return r.synced >= want && r.deadline.Left() > 0 })
}

func (r *Replicator) requestLocked() uint64 {
	r.requested = time.Now()
	r.pending = earliest(r.pending, r.touched, r.requested)
	r.touched = time.Time{}
	r.order.Sync++
	select {
	case r.ordered <- struct{}{}:
	default:
	}
	return r.order.Sync
}

// AwaitLease returns nil when no other server can take over for at least a
// fifth of the lease time. It reads only this process's clocks, so a frozen
// child cannot make it wrong.
func (r *Replicator) AwaitLease(ctx context.Context) error {
	return r.await(ctx, func() bool { return r.deadline.Left() > 0 })
}

// Lost receives one error if another server takes the lease. Nothing more is
// uploaded after that, and the server must exit.
func (r *Replicator) Lost() <-chan error { return r.lost }

// await returns nil when ready, which is called under the lock, is true.
func (r *Replicator) await(ctx context.Context, ready func() bool) error {
	for {
		r.mu.Lock()
		err, ok, changed := r.err, ready(), r.changed
		r.mu.Unlock()
		if err != nil || ok {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			if problem := r.Status().Err; problem != "" {
				return fmt.Errorf("%w: %s", ctx.Err(), problem)
			}
			return ctx.Err()
		}
	}
}

func (r *Replicator) broadcastLocked() {
	close(r.changed)
	r.changed = make(chan struct{})
}

// Close uploads what is left, releases the lease and stops the child, which it
// kills when ctx ends. It returns an error if the last upload did not finish.
//
// Close the database first. If the server's connection is the last to close,
// SQLite deletes the WAL, and the next start has to upload the whole file.
func (r *Replicator) Close(ctx context.Context) (err error) {
	r.mu.Lock()
	started, again, flush := r.started, r.closing, r.reached == child.Replicating && r.err == nil
	r.closing = true
	r.mu.Unlock()
	if again {
		return nil
	}
	if flush {
		if err = r.Sync(ctx); err != nil {
			err = fmt.Errorf("the last commits did not reach the replica: %w", err)
		}
	}
	r.mu.Lock()
	r.endLocked(ErrClosed)
	r.mu.Unlock()
	if !started {
		return nil
	}
	close(r.stop)
	select {
	case <-r.done:
	case <-ctx.Done():
		close(r.kill)
		<-r.done
	}
	return err
}

func (r *Replicator) endLocked(err error) {
	if r.err == nil {
		r.err, r.deadline = err, lease.Deadline{}
		r.broadcastLocked()
	}
}

// earliest returns the first of the times that are set.
func earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
