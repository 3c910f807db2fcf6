package lease

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

var (
	// ErrLost means that the lease has passed to another server, or was removed.
	ErrLost = errors.New("lost the replica's lease")
	// ErrExpired means that the lease is overdue for renewal, and may yet be renewed.
	ErrExpired = errors.New("the replica's lease could not be renewed in time")
	// ErrUnconditional means that the store cannot keep two writers apart.
	ErrUnconditional = errors.New("the store does not honour conditional writes (If-Match and If-None-Match), so it cannot keep two servers from ruining the replica")
)

const (
	firstPoll = 25 * time.Millisecond
	maxPoll   = 2 * time.Second
)

// Lease is one server's claim on a replica. Set the exported fields, then call Acquire or Resume.
type Lease struct {
	Store store.Store
	Owner Owner
	TTL   time.Duration
	// Lock is the lock file of a folder replica. Holding it stands in for waiting out a lease.
	Lock *os.File

	deadline atomic.Pointer[Deadline]

	mu      sync.Mutex // Held across a write, so that writes do not race each other.
	version string
	marker  Marker
}

// Margin is how long before anyone may take over the holder stops acting. It
// leaves requests under way time to arrive.
func Margin(ttl time.Duration) time.Duration { return ttl / 5 }

// Deadline returns when the holder must stop acting.
func (l *Lease) Deadline() Deadline {
	if d := l.deadline.Load(); d != nil {
		return *d
	}
	return Deadline{}
}

func (l *Lease) validity() time.Duration { return l.TTL - Margin(l.TTL) }

// Check returns nil while it is safe to write.
func (l *Lease) Check() error {
	if l.Deadline().Left() <= 0 {
		return ErrExpired
	}
	return nil
}

// Due reports whether the lease is held and a third of its time has passed.
func (l *Lease) Due() bool {
	d := l.deadline.Load()
	return d != nil && d.Left() <= l.validity()-l.TTL/3
}

// Marker returns what the record says the replica holds.
func (l *Lease) Marker() Marker {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.marker
}

// Acquire waits until the lease is ours, calling standby after each look at
// another holder. It fails if the store cannot be read at first; once it has
// seen a holder, it waits through outages and passes their errors to standby.
func (l *Lease) Acquire(ctx context.Context, standby func(Record, error)) error {
	var seen sighting
	for poll := firstPoll; ; poll = min(2*poll, l.TTL/10, maxPoll) {
		taken, err := l.try(ctx, &seen)
		switch {
		case taken:
			return l.checkConditional(ctx)
		case errors.Is(err, store.ErrConflict):
		case err != nil && !seen.waited:
			return err
		default:
			seen.waited = true
			standby(seen.record, err)
		}
		wait := poll
		if left := time.Until(seen.lapses); left > 0 {
			wait = min(wait, left)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

// sighting is the newest record that a standby has seen, and when it lapses.
type sighting struct {
	record  Record
	version string
	lapses  time.Time
	waited  bool
}

func (l *Lease) try(ctx context.Context, seen *sighting) (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	locked := false
	if l.Lock != nil {
		err := syscall.Flock(int(l.Lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err != nil && !errors.Is(err, syscall.EWOULDBLOCK) {
			return false, fmt.Errorf("lock the replica folder: %w", err)
		}
		locked = err == nil
	}
	record, doc, err := Read(ctx, l.Store)
	if err != nil {
		return false, err
	}
	if doc.Version != seen.version {
		seen.record, seen.version, seen.lapses = record, doc.Version, time.Now().Add(record.TTL()-doc.Age)
	}
	free := locked
	if l.Lock == nil {
		free = doc.Version == "" || record.Released || l.Owner.outlived(record.Owner) || time.Now().After(seen.lapses)
	}
	if !free {
		return false, nil
	}
	l.version, l.marker = doc.Version, record.Marker
	if err := l.write(ctx, false); err != nil {
		return false, fmt.Errorf("take the replica's lease: %w", err)
	}
	return true, nil
}

// checkConditional rewrites our own record under a condition that must fail.
func (l *Lease) checkConditional(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch _, err := l.Store.Swap(ctx, Object, l.encode(false), wrongVersion); {
	case errors.Is(err, store.ErrConflict):
		return nil
	case err != nil:
		return fmt.Errorf("test the store's conditional writes: %w", err)
	}
	return ErrUnconditional
}

const wrongVersion = `"00000000000000000000000000000000"`

// Probe tests both kinds of conditional write on an object of its own, which it removes.
func Probe(ctx context.Context, s store.Store) (err error) {
	name := "probe-" + rand.Text()
	version, err := s.Swap(ctx, name, []byte("first"), "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Remove(ctx, name)) }()
	for _, stale := range []string{"", wrongVersion} {
		if _, err := s.Swap(ctx, name, []byte("stale"), stale); err == nil {
			return ErrUnconditional
		} else if !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
	_, err = s.Swap(ctx, name, []byte("second"), version)
	return err
}

// Resume takes up the lease that an earlier replicator of this server held.
func (l *Lease) Resume(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	record, err := l.reread(ctx)
	if err != nil {
		return err
	}
	l.marker = record.Marker
	return l.write(ctx, false)
}

// Renew extends the lease and stores the marker as edit leaves it. It also
// works after the deadline, provided that nobody else has held the lease since.
func (l *Lease) Renew(ctx context.Context, edit func(*Marker)) error {
	return l.update(ctx, edit, false)
}

// Release ends the lease, so that a standby need not wait. It does nothing if the lease is not held.
func (l *Lease) Release(ctx context.Context, edit func(*Marker)) error {
	if l.deadline.Load() == nil {
		return nil
	}
	return l.update(ctx, edit, true)
}

func (l *Lease) update(ctx context.Context, edit func(*Marker), release bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.deadline.Load() == nil {
		return ErrLost
	}
	if release {
		l.deadline.Store(nil)
	}
	edit(&l.marker)
	err := l.write(ctx, release)
	if !errors.Is(err, store.ErrConflict) {
		return err
	}
	// A write of ours that seemed to fail may have arrived.
	if _, err := l.reread(ctx); err != nil {
		return err
	}
	return l.write(ctx, release)
}

// reread learns the record's version, provided that the record is still ours.
func (l *Lease) reread(ctx context.Context) (Record, error) {
	ctx, cancel := context.WithTimeout(ctx, l.requestTimeout())
	defer cancel()
	record, doc, err := Read(ctx, l.Store)
	if err != nil {
		return record, err
	}
	if record.Session == l.Owner.Session {
		l.version = doc.Version
		return record, nil
	}
	l.deadline.Store(nil)
	if doc.Version == "" {
		return record, fmt.Errorf("%w: %s was removed from the replica", ErrLost, Object)
	}
	return record, fmt.Errorf("%w: %s has taken over", ErrLost, record.Holder)
}

// requestTimeout leaves time for a second try before the deadline.
func (l *Lease) requestTimeout() time.Duration { return max(l.TTL/6, 2*time.Second) }

func (l *Lease) write(ctx context.Context, release bool) error {
	ctx, cancel := context.WithTimeout(ctx, l.requestTimeout())
	defer cancel()
	deadline := After(l.validity())
	version, err := l.Store.Swap(ctx, Object, l.encode(release), l.version)
	if err != nil {
		return err
	}
	l.version = version
	if !release {
		l.deadline.Store(&deadline)
	}
	return nil
}

func (l *Lease) encode(release bool) []byte {
	record := Record{Owner: l.Owner, TTLMillis: l.TTL.Milliseconds(), RenewedAt: time.Now().UTC(), Released: release, Marker: l.marker}
	data, _ := json.Marshal(record) // Plain strings and numbers always encode.
	return data
}
