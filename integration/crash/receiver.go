package crash

import (
	"context"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// The classes of call. All but atomic go to the receiver.
const (
	atomicClass = "atomic"
	repeatable  = "repeatable"
	keyed       = "keyed"
	unsafe      = "unsafe"
)

var classes = []string{repeatable, keyed, unsafe}

// delivery is one arrival of an effect.
type delivery struct {
	class string
	// label is the call as the model meant it, and key as the server knows it.
	label, key string
	body       string
	// receipt is the answer, and is different for each delivery.
	receipt string
	// cut says that the sender went away before the answer.
	cut bool
}

// receiver is the outside world. It counts every arrival and drops no repeat.
type receiver struct {
	server *httptest.Server

	mu      sync.Mutex
	byLabel map[string][]*delivery
	total   int
	holds   []*hold
}

// hold keeps matching calls unanswered until it is released.
type hold struct {
	match func(delivery) bool
	// arrived is offered one value for each call held.
	arrived  chan struct{}
	held     atomic.Int64
	released chan struct{}
	release  func()
}

// keep holds a request, whose context is ctx, and announces it.
func (h *hold) keep(ctx context.Context) {
	select {
	case h.arrived <- struct{}{}:
	default:
	}
	select {
	case <-h.released:
	case <-ctx.Done():
	}
}

func startReceiver() *receiver {
	r := &receiver{byLabel: map[string][]*delivery{}}
	r.server = httptest.NewServer(r)
	return r
}

func (r *receiver) port() string { return strconv.Itoa(r.server.Listener.Addr().(*net.TCPAddr).Port) }

func (r *receiver) close() {
	r.server.CloseClientConnections()
	r.server.Close()
}

func (r *receiver) hold(match func(delivery) bool) *hold {
	h := &hold{match: match, arrived: make(chan struct{}, 16), released: make(chan struct{})}
	h.release = sync.OnceFunc(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.holds = slices.DeleteFunc(r.holds, func(other *hold) bool { return other == h })
		close(h.released)
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.holds = append(r.holds, h)
	return h
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // half a request has no effect
	}
	query := request.URL.Query()
	d := &delivery{class: query.Get("class"), label: query.Get("label"), key: query.Get("key"), body: string(body)}
	r.take(request.Context(), d)
	_, _ = io.WriteString(w, d.receipt)
}

// take records d, and returns when it may be answered. ctx ends when its sender goes away.
func (r *receiver) take(ctx context.Context, d *delivery) {
	if h := r.record(d); h == nil {
		pause(ctx, rand.N(20*time.Millisecond)) // room for a kill
	} else {
		defer h.held.Add(-1)
		h.keep(ctx)
	}
	r.mu.Lock()
	d.cut = ctx.Err() != nil
	r.mu.Unlock()
}

// record returns the hold that d falls under, if any.
func (r *receiver) record(d *delivery) *hold {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.total++
	d.receipt = "receipt-" + strconv.Itoa(r.total)
	r.byLabel[d.label] = append(r.byLabel[d.label], d)
	i := slices.IndexFunc(r.holds, func(h *hold) bool { return h.match(*d) })
	if i < 0 {
		return nil
	}
	r.holds[i].held.Add(1)
	return r.holds[i]
}

// deliveries returns a call's arrivals, oldest first.
func (r *receiver) deliveries(label string) []delivery {
	r.mu.Lock()
	defer r.mu.Unlock()
	var copies []delivery
	for _, d := range r.byLabel[label] {
		copies = append(copies, *d)
	}
	return copies
}

// audit checks what the outside world saw, whatever has become of the sessions.
func (r *receiver) audit(report *Report) {
	r.mu.Lock()
	defer r.mu.Unlock()
	labelOf := map[string]string{}
	for label, all := range r.byLabel {
		first := all[0]
		report.count(first.class+" calls received", 1)
		report.count(first.class+" calls received again", len(all)-1)
		if first.class == unsafe && len(all) > 1 {
			report.violate(ruleDoubled, "the unsafe call %s arrived %d times", label, len(all))
		}
		for _, d := range all {
			if d.cut {
				report.count(d.class+" calls cut short", 1)
			}
			if d.class == repeatable {
				continue // nothing about it is stored first, so a wipe may give it another key
			}
			if d.key != first.key {
				report.violate(ruleDoubled, "the call %s arrived under the keys %s and %s", label, first.key, d.key)
			}
			if d.class == keyed && (d.body != first.body || d.body == "") {
				report.violate(ruleEffect, "the keyed call %s arrived as %q and as %q", label, first.body, d.body)
			}
			if other, taken := labelOf[d.key]; taken && other != label {
				report.violate(ruleEffect, "the calls %s and %s share the key %s", label, other, d.key)
			}
			labelOf[d.key] = label
		}
	}
}

// excuse leaves a script's calls out of the audit.
func (r *receiver) excuse(s script) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range slices.Concat(s.Rounds...) {
		delete(r.byLabel, c.Label)
	}
}
