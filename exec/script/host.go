package script

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// ErrClosed is the error of a Host that was closed, and of a VM that was or whose script has ended.
var ErrClosed = errors.New("the script has been closed")

const defaultMaxProcesses = 8

// Options configures a Host.
type Options struct {
	// CacheDir keeps the compiled engine, and may be shared between servers. Without it each
	// child takes a second to start.
	CacheDir string
	// MaxProcesses is how many scripts can be open at once, 8 by default. Start waits for a place.
	MaxProcesses int
	Log          *slog.Logger
}

// Host runs scripts. It starts a child when a script needs one, and ends it soon after the last.
type Host struct {
	options      Options
	fuel, linger time.Duration
	// places holds a token for each open VM, and spawning one while a child starts, so that
	// only the first of several compiles the engine.
	places, spawning chan struct{}
	lifetime         context.Context
	end              context.CancelFunc
	children         sync.WaitGroup

	mu        sync.Mutex
	spares    []*spare // The most lately used is last.
	preparing bool
}

type spare struct {
	*process
	retire *time.Timer
}

// NewHost returns a Host. It starts nothing.
func NewHost(options Options) *Host {
	if options.MaxProcesses <= 0 {
		options.MaxProcesses = defaultMaxProcesses
	}
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	h := &Host{
		options:  options,
		fuel:     fuel,
		linger:   linger,
		places:   make(chan struct{}, options.MaxProcesses),
		spawning: make(chan struct{}, 1),
	}
	h.lifetime, h.end = context.WithCancel(context.Background())
	return h
}

// Close kills every child and waits for them. Calls in progress return an error.
func (h *Host) Close() {
	h.mu.Lock()
	h.end()
	h.mu.Unlock()
	h.children.Wait()
}

// Start runs a script's module and its default export until nothing more can run. Unless
// there is an error, the caller must Close the VM. It does not depend on ctx afterwards.
func (h *Host) Start(ctx context.Context, program Program) (*VM, Step, error) {
	vm := &VM{host: h, open: map[int]bool{}}
	vm.lifetime, vm.end = context.WithCancel(h.lifetime)
	if failure := refuse(program); failure != nil {
		vm.Close()
		return vm, Step{Failure: failure}, nil
	}
	for {
		p, isSpare, err := h.acquire(ctx)
		if err != nil {
			vm.Close()
			return nil, Step{}, err
		}
		vm.process = p
		step, err := vm.advance(ctx, request{Start: &program})
		if isSpare && errors.Is(err, errChildGone) {
			continue // It may have died long ago, and starting a script has no effects.
		}
		if err != nil {
			vm.Close()
			return nil, Step{}, err
		}
		return vm, step, nil
	}
}

// Prepare has a spare child ready for a script that is about to start. It does not wait.
func (h *Host) Prepare() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if n := len(h.spares); n > 0 && h.spares[n-1].retire.Reset(h.linger) || h.preparing {
		return
	}
	h.preparing = true
	go func() {
		// A failure is left for Start to meet and report.
		if p, _, err := h.acquire(h.lifetime); err == nil {
			h.release(p)
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		h.preparing = false
	}()
}

func refuse(program Program) *Failure {
	if err := Check(program.Source); err != nil {
		return &Failure{Code: CodeError, Message: err.Error()}
	}
	if how := excess(program.Input); how != "" {
		return &Failure{Code: CodeInvalidInput, Message: "the script's input " + how}
	}
	return nil
}

// acquire takes a place and a child, which release gives back.
func (h *Host) acquire(ctx context.Context) (p *process, isSpare bool, err error) {
	if err := h.take(ctx, h.places); err != nil {
		return nil, false, err
	}
	defer func() {
		if err != nil {
			<-h.places
		}
	}()
	if p := h.takeSpare(); p != nil {
		return p, true, nil
	}
	if err := h.take(ctx, h.spawning); err != nil {
		return nil, false, err
	}
	defer func() { <-h.spawning }()
	if p := h.takeSpare(); p != nil {
		return p, true, nil
	}
	p, err = h.spawn(ctx, false)
	if errors.Is(err, errChildGone) && h.options.CacheDir != "" {
		h.options.Log.Warn("the script engine did not start; compiling it again", "error", err)
		p, err = h.spawn(ctx, true)
	}
	return p, false, err
}

func (h *Host) take(ctx context.Context, tokens chan<- struct{}) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case tokens <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-h.lifetime.Done():
		return ErrClosed
	}
}

func (h *Host) takeSpare() *process {
	h.mu.Lock()
	defer h.mu.Unlock()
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
	s := &spare{process: p}
	s.retire = time.AfterFunc(h.linger, func() { h.retire(s) })
	h.spares = append(h.spares, s)
}

func (h *Host) retire(s *spare) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := slices.Index(h.spares, s); i >= 0 {
		h.spares = slices.Delete(h.spares, i, i+1)
		s.kill()
	}
}
