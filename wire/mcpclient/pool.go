package mcpclient

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

var (
	errPoolClosed = errors.New("this server is stopping")
	errPoolBusy   = errors.New("all the connections that it may have are busy")
)

// Slot names a connection in a pool.
type Slot struct {
	// Key is equal for the users of one connection.
	Key string
	// At most Limit connections of one Group are open.
	Group string
	Limit int
}

// Pool shares connections. It closes one that has been idle for a while, or sooner
// if another needs its place; when none is idle, the other waits.
type Pool struct {
	limit int
	idle  time.Duration
	life  context.Context
	stop  context.CancelFunc
	tasks sync.WaitGroup

	mu sync.Mutex
	// entries holds every connection until it has closed, the least recently used first.
	entries []*entry
	// changed is closed and replaced when a place may have come free.
	changed chan struct{}
}

type entry struct {
	Slot
	// conn and err are set before ready closes.
	ready chan struct{}
	conn  *Conn
	err   error

	users int
	// retired takes no new users. evict closes it.
	retired bool
	evict   context.CancelFunc
	timer   *time.Timer
}

// NewPool returns a pool of at most limit connections.
func NewPool(limit int, idle time.Duration) *Pool {
	p := &Pool{limit: limit, idle: idle, changed: make(chan struct{})}
	p.life, p.stop = context.WithCancel(context.Background())
	return p
}

// Opener makes a pool's connections.
type Opener interface {
	// Open may serve several callers, so its context is none of theirs.
	Open(ctx context.Context) (*Conn, error)
	// Changed is called, one at a time, when the server says that its tools changed.
	Changed(ctx context.Context, conn *Conn)
}

// Use calls fn with slot's connection. If that finds the session ended, it is called
// once more, with a new one.
func (p *Pool) Use(ctx context.Context, slot Slot, opener Opener, fn func(*Conn) error) error {
	err := p.use(ctx, slot, opener, fn)
	if errors.Is(err, ErrStale) {
		err = p.use(ctx, slot, opener, fn)
	}
	return err
}

func (p *Pool) use(ctx context.Context, slot Slot, opener Opener, fn func(*Conn) error) error {
	e, err := p.join(ctx, slot, opener)
	if err != nil {
		return err
	}
	defer p.leave(e)
	select {
	case <-e.ready:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if e.err != nil {
		return e.err
	}
	return fn(e.conn)
}

func (p *Pool) join(ctx context.Context, slot Slot, opener Opener) (*entry, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, connectTimeout, errPoolBusy)
	defer cancel()
	for {
		p.mu.Lock()
		e, changed := p.findLocked(slot, opener), p.changed
		if e != nil {
			e.users++
		}
		p.mu.Unlock()
		if e != nil {
			return e, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-p.life.Done():
			return nil, errPoolClosed
		}
	}
}

// findLocked returns nil if slot has to wait for a place, which it then starts to free.
func (p *Pool) findLocked(slot Slot, opener Opener) *entry {
	var group []*entry
	for _, e := range p.entries {
		if e.Key == slot.Key && !e.retired {
			if e.conn == nil || e.conn.usable() {
				return e
			}
			e.retireLocked()
		}
		if e.Group == slot.Group {
			group = append(group, e)
		}
	}
	switch {
	case p.life.Err() != nil:
	case len(group) >= slot.Limit:
		freeOneLocked(group)
	case len(p.entries) >= p.limit:
		freeOneLocked(p.entries)
	default:
		ctx, evict := context.WithCancel(p.life)
		e := &entry{Slot: slot, ready: make(chan struct{}), evict: evict}
		p.entries = append(p.entries, e)
		p.tasks.Go(func() { p.run(ctx, e, opener) })
		return e
	}
	return nil
}

func freeOneLocked(entries []*entry) {
	if slices.ContainsFunc(entries, func(e *entry) bool { return e.retired && e.users == 0 }) {
		return // it is closing
	}
	if at := slices.IndexFunc(entries, func(e *entry) bool { return e.users == 0 }); at >= 0 {
		entries[at].retireLocked()
	}
}

func (e *entry) retireLocked() {
	if e.retired = true; e.users == 0 {
		e.evict()
	}
}

// changeInterval spaces the walks that a talkative server causes.
const changeInterval = time.Second

// run is a connection's life.
func (p *Pool) run(ctx context.Context, e *entry, opener Opener) {
	conn, err := opener.Open(ctx)
	p.change(func() { e.conn, e.err, e.retired = conn, err, e.retired || err != nil })
	close(e.ready)
	for open := err == nil; open; {
		select {
		case <-conn.Changes():
			opener.Changed(ctx, conn)
			closesWithin(ctx.Done(), changeInterval)
		case <-conn.Done():
			open = false
		case <-ctx.Done():
			open = false
		}
	}
	if err == nil {
		conn.Close()
	}
	p.change(func() {
		e.retireLocked()
		e.stopTimer()
		p.entries = slices.DeleteFunc(p.entries, func(other *entry) bool { return other == e })
	})
}

func (p *Pool) leave(e *entry) {
	p.change(func() {
		e.stopTimer()
		if e.users--; e.retired {
			e.retireLocked()
			return
		}
		p.entries = append(slices.DeleteFunc(p.entries, func(other *entry) bool { return other == e }), e)
		e.timer = time.AfterFunc(p.idle, func() {
			p.change(func() {
				if e.users == 0 {
					e.retireLocked()
				}
			})
		})
	})
}

func (e *entry) stopTimer() {
	if e.timer != nil {
		e.timer.Stop()
	}
}

func (p *Pool) change(fn func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fn()
	close(p.changed)
	p.changed = make(chan struct{})
}

// Retire closes the connections that match, each once its calls have ended.
func (p *Pool) Retire(matches func(Slot) bool) {
	p.change(func() {
		for _, e := range p.entries {
			if matches(e.Slot) {
				e.retireLocked()
			}
		}
	})
}

// Go runs a task that Close ends and waits for.
func (p *Pool) Go(task func(context.Context)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() == nil {
		p.tasks.Go(func() { task(p.life) })
	}
}

// Close closes every connection, and waits for that until ctx ends.
func (p *Pool) Close(ctx context.Context) {
	p.change(p.stop)
	closed := make(chan struct{})
	go func() {
		p.tasks.Wait()
		close(closed)
	}()
	select {
	case <-closed:
	case <-ctx.Done():
	}
}
