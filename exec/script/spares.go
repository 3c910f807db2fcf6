package script

import (
	"context"
	"errors"
	"slices"
	"time"
)

// spare is a child without a script.
type spare struct {
	*process
	retire *time.Timer
}

// launch is the start of a child, which then becomes a spare.
type launch struct {
	failed chan struct{}
	err    error // Set before failed closes.
}

// Prepare has a spare child ready for a script that is about to start. It does not wait,
// and leaves a failure for Start to meet and report.
func (h *Host) Prepare() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if n := len(h.spares); n > 0 && h.spares[n-1].retire.Reset(h.linger) || len(h.places) == cap(h.places) {
		return
	}
	h.launchLocked()
}

// acquire takes a place and a child, which release gives back. Without a spare it takes
// whichever comes first, a new child or a released one: a start outlasts most scripts' steps.
func (h *Host) acquire(ctx context.Context) (p *process, wasSpare bool, err error) {
	if err := h.takePlace(ctx); err != nil {
		return nil, false, err
	}
	for wasSpare = true; err == nil; wasSpare = false {
		h.mu.Lock()
		if p := h.takeSpareLocked(); p != nil {
			h.mu.Unlock()
			return p, wasSpare, nil
		}
		launching, spared := h.launchLocked(), h.spared
		h.mu.Unlock()
		select {
		case <-spared:
		case <-launching.failed:
			err = launching.err
		case <-ctx.Done():
			err = ctx.Err()
		case <-h.lifetime.Done():
			err = ErrClosed
		}
	}
	<-h.places
	return nil, false, err
}

func (h *Host) takePlace(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case h.places <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-h.lifetime.Done():
		return ErrClosed
	}
}

// launchLocked starts a child unless one is starting.
func (h *Host) launchLocked() *launch {
	if h.launching != nil {
		return h.launching
	}
	l := &launch{failed: make(chan struct{})}
	h.launching = l
	if h.lifetime.Err() == nil { // Otherwise Close is already waiting for the children.
		h.children.Go(func() { h.runLaunch(l) })
	}
	return l
}

func (h *Host) runLaunch(l *launch) {
	p, err := h.spawn(h.lifetime, false)
	if errors.Is(err, errChildGone) && h.options.CacheDir != "" {
		h.options.Log.Warn("the script engine did not start; compiling it again", "error", err)
		p, err = h.spawn(h.lifetime, true)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.launching, l.err = nil, err; err != nil {
		close(l.failed)
		return
	}
	h.addSpareLocked(p)
}

func (h *Host) takeSpareLocked() *process {
	if len(h.spares) == 0 {
		return nil
	}
	s := h.spares[len(h.spares)-1]
	h.spares = slices.Delete(h.spares, len(h.spares)-1, len(h.spares))
	s.retire.Stop()
	return s.process
}

// release keeps a child that still works as a spare.
func (h *Host) release(p *process) {
	defer func() { <-h.places }()
	if p.send(request{}) != nil {
		p.kill()
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.addSpareLocked(p)
}

func (h *Host) addSpareLocked(p *process) {
	s := &spare{process: p}
	s.retire = time.AfterFunc(h.linger, func() { h.retire(s) })
	h.spares = append(h.spares, s)
	close(h.spared)
	h.spared = make(chan struct{})
}

func (h *Host) retire(s *spare) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := slices.Index(h.spares, s); i >= 0 {
		h.spares = slices.Delete(h.spares, i, i+1)
		s.kill()
	}
}
