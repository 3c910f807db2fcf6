package crash

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"
)

// Each class of effect also names a moment: while its receiver holds such a call.
const (
	atWork       = "work"
	atTime       = "time"
	atUpload     = "upload"
	atUpkeep     = "upkeep"
	atOutage     = "outage"
	atLongOutage = "long-outage"
	atRefusal    = "write-in-outage"
	atScriptCall = "script-call"
	atScriptWork = "script-work"
	atReserved   = "reserved-request"
)

// A moment is a state of the running server. reach brings it about and calls
// strike while it lasts.
type moment struct {
	reach      func(w *world, strike func() error) error
	needsStore bool
	// workload is the one that brings it about, if only one does.
	workload string
}

var moments = map[string]moment{
	atWork:     {reach: afterWork},
	atTime:     {reach: afterTime},
	repeatable: {reach: duringEffect(turnsWorkload, repeatable), workload: turnsWorkload},
	keyed:      {reach: duringEffect(turnsWorkload, keyed), workload: turnsWorkload},
	unsafe:     {reach: duringEffect(turnsWorkload, unsafe), workload: turnsWorkload},

	atScriptCall: {reach: duringScriptCall, workload: treesWorkload},
	atScriptWork: {reach: amidScripts, workload: treesWorkload},
	atReserved:   {reach: duringReservedRequest, workload: budgetsWorkload},
	atCode:       {reach: duringCode, workload: executeWorkload},

	atUpload: {reach: duringRequest("an upload", isUpload), needsStore: true},
	atUpkeep: {reach: duringRequest("a merge or an expiry", isUpkeep), needsStore: true},
	atOutage: {reach: duringOutage(func(w *world) { pause(w.ctx, upTo(w.rng, 300*time.Millisecond)) }), needsStore: true},
	// Half of these outlast the lease and the wait for an acknowledgement.
	atLongOutage: {reach: duringOutage(func(w *world) { pause(w.ctx, upTo(w.rng, 2*time.Second)) }), needsStore: true},
	// A write that the store never saw has been acknowledged or refused by then.
	atRefusal: {reach: duringOutage(func(w *world) { w.witness.write() }), needsStore: true},
}

// afterWork counts writes, not time, so that a slow machine gets as much done between faults.
func afterWork(w *world, strike func() error) error {
	for range 1 + w.rng.IntN(20) {
		if err := w.await("an acknowledgement", w.progress); err != nil {
			return err
		}
	}
	pause(w.ctx, upTo(w.rng, 10*time.Millisecond)) // out of step with the uploads
	return strike()
}

// afterTime spreads evenly over one interval between uploads.
func afterTime(w *world, strike func() error) error {
	pause(w.ctx, time.Second+upTo(w.rng, time.Second))
	return strike()
}

// duringEffect holds a call of a workload whose calls nothing else cuts short.
func duringEffect(workload, class string) func(*world, func() error) error {
	return func(w *world, strike func() error) error {
		h := w.receiver.hold(func(d delivery) bool { return d.class == class && strings.HasPrefix(d.label, workload) })
		defer h.release()
		if err := w.await("a call of class "+class, h.arrived); err != nil {
			return err
		}
		if err := strike(); err != nil {
			return err
		}
		return w.poll(time.Millisecond, func() bool { return h.held.Load() == 0 })
	}
}

// duringScriptCall holds a ctx.call that must not be made twice, or not in two ways.
func duringScriptCall(w *world, strike func() error) error {
	h := w.receiver.hold(func(d delivery) bool { return d.class != repeatable && isOfScript(d.label) })
	defer h.release()
	if err := w.forScripts(func() error { return w.await("a script's call", h.arrived) }); err != nil {
		return err
	}
	return strike()
}

// amidScripts comes at a random time, soon after a script has been seen at work.
func amidScripts(w *world, strike func() error) error {
	h := w.receiver.hold(func(d delivery) bool { return isOfScript(d.label) })
	err := w.forScripts(func() error { return w.await("a script's call", h.arrived) })
	if h.release(); err != nil {
		return err
	}
	pause(w.ctx, upTo(w.rng, 20*time.Millisecond))
	return strike()
}

// duringReservedRequest holds a model request that the provider has billed, and
// for which the server has only a reservation.
func duringReservedRequest(w *world, strike func() error) error {
	h := &hold{arrived: make(chan struct{}, 1), released: make(chan struct{})}
	w.player.hold.Store(h)
	defer close(h.released)
	defer w.player.hold.Store(nil)
	if err := w.await("a request under a cap", h.arrived); err != nil {
		return err
	}
	return strike()
}

func isUpload(r *http.Request) bool {
	return r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, ".ltx")
}

// isUpkeep matches the upload of a merge or a snapshot, and the deletion of old files.
func isUpkeep(r *http.Request) bool {
	return isUpload(r) && !strings.Contains(r.URL.Path, "/0000/") || r.URL.Query().Has("delete")
}

// duringRequest strikes while a request to the store has no answer. The store may
// or may not have carried it out.
func duringRequest(what string, match func(*http.Request) bool) func(*world, func() error) error {
	return func(w *world, strike func() error) error {
		arrived, struck, carriedOut := make(chan struct{}), make(chan struct{}), w.rng.IntN(3) > 0
		announce := sync.OnceFunc(func() { close(arrived) })
		w.Store.Intercept(func(response http.ResponseWriter, r *http.Request, store http.Handler) {
			if !match(r) {
				store.ServeHTTP(response, r)
				return
			}
			if carriedOut {
				store.ServeHTTP(httptest.NewRecorder(), r)
			}
			announce()
			<-struck
			panic(http.ErrAbortHandler)
		})
		defer close(struck)
		defer w.Store.Intercept(nil)
		if err := w.await(what, arrived); err != nil {
			return err
		}
		return strike()
	}
}

func duringOutage(wait func(*world)) func(*world, func() error) error {
	return func(w *world, strike func() error) error {
		return afterWork(w, func() error {
			w.count("store outages", 1)
			w.Store.SetDown(true)
			defer w.Store.SetDown(false)
			wait(w)
			return strike()
		})
	}
}
