package script

import (
	"context"
	"errors"
	"log/slog"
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
	// places holds a token for each open VM.
	places   chan struct{}
	lifetime context.Context
	end      context.CancelFunc
	children sync.WaitGroup

	mu     sync.Mutex
	spares []*spare // The most lately used is last.
	// spared is closed and replaced whenever a spare is added.
	spared chan struct{}
	// launching is the one child that is starting, so only the first of several compiles the engine.
	launching *launch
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
		options: options,
		fuel:    fuel,
		linger:  linger,
		places:  make(chan struct{}, options.MaxProcesses),
		spared:  make(chan struct{}),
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

// Lint loads a script's module, and returns the failure with which every run of it would end, if there is one.
func (h *Host) Lint(ctx context.Context, source string) (*Failure, error) {
	vm, step, err := h.Start(ctx, Program{Source: source, LoadOnly: true})
	vm.Close()
	return step.Failure, err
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
