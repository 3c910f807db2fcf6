package quickjs

import (
	"cmp"
	"maps"
	"slices"
)

// Awaits follows async functions as they stop at an await and resume.
type Awaits struct {
	// Scope is a number that an async function keeps across its awaits, as with Node's
	// AsyncLocalStorage.
	Scope int32
	// LastExit is where an async function of the script last returned or threw.
	LastExit Position

	running   []activation
	suspended map[uint32]suspension // By the address of the function's state.
	// abandoned were freed while they waited, since nothing could settle their promise.
	abandoned []suspension
	calls     int
	round     int // Counts Engine.Run.
}

type activation struct {
	call       int
	outerScope int32
}

type suspension struct {
	at          Position
	pc          uint32 // Known even where at is not.
	scope       int32
	call, round int
}

func (a *Awaits) resume(state, pc uint32) {
	a.calls++
	run := activation{call: a.calls, outerScope: a.Scope}
	if was, found := a.suspended[state]; found {
		delete(a.suspended, state)
		if pc != was.pc { // Another call has taken its address.
			a.abandoned = append(a.abandoned[max(0, len(a.abandoned)-maxFrames):], was)
		} else {
			run.call, a.Scope = was.call, was.scope
		}
	}
	a.running = append(a.running, run)
}

func (a *Awaits) suspend(state, pc uint32, at Position, awaiting bool) {
	run := a.running[len(a.running)-1]
	a.running = a.running[:len(a.running)-1]
	if awaiting {
		if a.suspended == nil {
			a.suspended = map[uint32]suspension{}
		}
		a.suspended[state] = suspension{at: at, pc: pc, scope: a.Scope, call: run.call, round: a.round}
	} else if at != (Position{}) {
		a.LastExit = at
	}
	a.Scope = run.outerScope
}

// Pending returns the awaits of the script that have not resumed. Those reached most lately
// come first, and among them the one in the innermost call.
func (a *Awaits) Pending() []Position {
	all := slices.AppendSeq(slices.Clone(a.abandoned), maps.Values(a.suspended))
	slices.SortFunc(all, func(x, y suspension) int { return cmp.Or(y.round-x.round, y.call-x.call) })
	var pending []Position
	for _, s := range all {
		if s.at != (Position{}) && len(pending) < maxFrames {
			pending = append(pending, s.at)
		}
	}
	return pending
}
