package workspace

import (
	"context"
	"sync"
)

// turns is a semaphore for each key, first come first served. A key that nobody
// holds or waits for takes no memory.
type turns struct {
	mu    sync.Mutex
	lines map[string]*line
}

type line struct {
	places  chan struct{}
	members int
}

func (t *turns) take(ctx context.Context, key string, atOnce int) (end func(), err error) {
	t.mu.Lock()
	if t.lines == nil {
		t.lines = map[string]*line{}
	}
	l := t.lines[key]
	if l == nil {
		l = &line{places: make(chan struct{}, atOnce)}
		t.lines[key] = l
	}
	l.members++
	t.mu.Unlock()

	leave := func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if l.members--; l.members == 0 {
			delete(t.lines, key)
		}
	}
	select {
	case l.places <- struct{}{}:
		return func() {
			<-l.places
			leave()
		}, nil
	case <-ctx.Done():
		leave()
		return nil, context.Cause(ctx)
	}
}
