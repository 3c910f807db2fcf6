// Package crash checks the server's promises under failure. It runs a seeded
// workload against the real binary while it kills processes, wipes machines and
// cuts off the store. Then it audits what the server holds against what clients
// were told and what the receiver of its effects counted.
//
// The seed fixes what each actor asks and the order of the faults. Timing is the
// machine's, so two runs of one seed interleave differently.
//
// A feature joins by registering a workload from a file of its own.
//
// Not for import outside this module.
package crash

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakes3"
)

// BuildTag gives the server the tools that the workloads call.
const BuildTag = "testeffects"

// Config describes a run.
type Config struct {
	// Binary is the server, built with BuildTag.
	Binary string
	// Dir receives the machines' data and server.log.
	Dir string
	// Store holds the replica. Nil means a folder, which has no outages.
	Store *fakes3.Server
	// Durability is the server's mode. Promise is the mode that it is audited
	// against: replica or effects.
	Durability, Promise string
	Seed                uint64
	// Outages counts those without a kill. Restarts are orderly.
	Kills, Wipes, Outages, Restarts int
	// KillAt and WipeAt name the moments to strike at. Nil means the usual mix.
	KillAt, WipeAt []string
	// Workloads names the workloads to run. Nil means all.
	Workloads []string
}

// The rules that a run can break.
const (
	ruleLost      = "lost"
	ruleDoubled   = "doubled"
	ruleStuck     = "stuck"
	ruleLog       = "log"
	ruleEffect    = "effect"
	ruleJournal   = "journal"
	ruleBudget    = "budget"
	ruleRefused   = "refused"
	ruleServer    = "server"
	ruleFile      = "file"
	ruleTooLittle = "too little"
)

// Report is what a run did and found. It is safe for concurrent use.
type Report struct {
	mu         sync.Mutex
	counts     map[string]int
	violations []string
	// lossWindows holds, for each wipe at a random time, the age of the oldest
	// acknowledged write that it lost, or zero.
	lossWindows []time.Duration
}

// Run returns an error if it could not get as far as the audit. The report is
// never nil.
func Run(ctx context.Context, config Config) (*Report, error) {
	w, err := newWorld(ctx, config)
	if err != nil {
		return &Report{}, err
	}
	defer w.close()
	if err = w.run(); err != nil {
		err = errors.Join(err, context.Cause(w.ctx))
	}
	return w.Report, err
}

func (w *world) run() error {
	if err := w.start(); err != nil {
		return err
	}
	routines, err := w.cast()
	if err != nil {
		return err
	}
	// An orderly stop uploads everything, so every mode keeps the actors' agents.
	if err := errors.Join(w.strike(orderly), w.start()); err != nil {
		return err
	}
	faults, err := w.schedule()
	if err != nil {
		return err
	}

	acting, finish := context.WithCancel(w.ctx)
	var actors sync.WaitGroup
	for _, r := range routines {
		actors.Go(func() {
			_, runsScripts := r.(*trees)
			for acting.Err() == nil {
				if !runsScripts {
					w.awaitTurn()
				}
				r.step()
			}
		})
	}
	if err = w.inflict(faults); err != nil {
		w.abort(err)
	}
	finish()
	actors.Wait()
	if w.ctx.Err() != nil {
		return errors.New("the run was cut short")
	}
	return w.audit(routines)
}

func (r *Report) count(name string, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts[name] += n
}

func (r *Report) counted(name string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts[name]
}

func (r *Report) violate(rule, format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.violations = append(r.violations, rule+": "+fmt.Sprintf(format, args...))
}

// require fails a run that never did what it set out to test.
func (r *Report) require(names ...string) {
	for _, name := range names {
		if r.counted(name) == 0 {
			r.violate(ruleTooLittle, "the run has no %q", name)
		}
	}
}

// Violations lists each broken promise once, as "rule: detail".
func (r *Report) Violations() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(r.violations)))
}

// String is the summary of counts.
func (r *Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%7d  violations\n", len(r.Violations()))
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(r.counts)) {
		fmt.Fprintf(&text, "%7d  %s\n", r.counts[name], name)
	}
	if windows := slices.Sorted(slices.Values(r.lossWindows)); len(windows) > 0 {
		fmt.Fprintf(&text, "loss window over %d wipes: median %v, max %v\n", len(windows),
			windows[len(windows)/2].Round(time.Millisecond), windows[len(windows)-1].Round(time.Millisecond))
	}
	return text.String()
}
