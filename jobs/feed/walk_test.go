package feed

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

// world is a feed, one listener, and what a poller has stored for it.
type world struct {
	rng *rand.Rand
	now int64
	// skew is how far the site's clock is ahead.
	skew int64
	// entries are oldest first. One without a key gives no event.
	entries    []site.Event
	since      int64
	tokenEpoch int
	failing    bool
	requests   int

	state              store.FeedState
	backlog, delivered []string
}

func (w *world) add(visible bool) (key string) {
	if w.now += 1 + w.rng.Int64N(3000); visible {
		key = "blob-" + strconv.Itoa(len(w.entries))
	}
	w.entries = append(w.entries, site.Event{FeedEventID: key, EventAtMs: site.Int((w.now + w.skew) | 1)})
	w.now += 2
	return key
}

func (w *world) list(_ context.Context, q site.EventQuery) (page site.EventPage, _ error) {
	w.requests++
	epoch, end := w.tokenEpoch, len(w.entries)
	if q.PageToken != "" {
		_, _ = fmt.Sscanf(q.PageToken, "%d.%d", &epoch, &end)
	}
	if epoch != w.tokenEpoch || w.failing && w.rng.IntN(4) == 0 {
		return page, &site.Error{Status: 500}
	}
	start := max(0, end-q.PageSize)
	for _, entry := range slices.Backward(w.entries[start:end]) {
		if entry.FeedEventID != "" {
			page.Events = append(page.Events, entry)
		}
	}
	if start > 0 {
		page.NextPageToken = fmt.Sprintf("%d.%d", epoch, start)
	}
	return page, nil
}

func (w *world) restart() *reader {
	return &reader{list: w.list, pageSize: 4, maxPages: 3, earliest: func(context.Context) (int64, error) { return w.since, nil }}
}

// poll does what the poller and its job do, and reports whether that is a write.
func (w *world) poll(r *reader, commits bool) bool {
	w.now++
	found, _ := r.read(context.Background(), w.state, w.now)
	if found == nil || !commits {
		return false
	}
	if found.restarts {
		w.backlog = nil
	}
	for _, event := range found.events {
		if event.isNewTo(w.since) {
			w.backlog = append(w.backlog, event.FeedKey)
		}
	}
	if w.state = found.state; w.state.Walk == nil {
		slices.Reverse(w.backlog)
		w.delivered, w.backlog = append(w.delivered, w.backlog...), nil
	}
	return true
}

func (w *world) settle(r *reader) {
	w.failing = false
	for range 300 {
		if w.poll(r, true); w.state.Walk == nil && len(w.entries) > 0 && slices.Contains(w.state.Mark.Known, digest(w.entries[len(w.entries)-1].FeedEventID)) {
			return
		}
	}
}

func TestEveryEventComesOnceAndInOrder(t *testing.T) {
	for seed := range uint64(60) {
		w := &world{rng: rand.New(rand.NewPCG(seed, 9)), now: 1e12, failing: true}
		for range w.rng.IntN(200) {
			w.add(w.rng.IntN(3) > 0)
		}
		w.since = w.now
		r, want := w.restart(), []string{}
		for range 60 {
			switch w.rng.IntN(10) {
			case 0, 1:
				visible := w.rng.IntN(3) > 0
				for range w.rng.IntN(40) {
					if key := w.add(visible); visible {
						want = append(want, key)
					}
				}
			case 2: // a crash between a poll and its job
				w.poll(r, false)
				r = w.restart()
			case 3:
				w.tokenEpoch += w.rng.IntN(2)
			default:
				w.poll(r, true)
			}
		}
		want = append(want, w.add(true))
		if w.settle(r); !slices.Equal(w.delivered, want) {
			t.Fatalf("seed %d: delivered\n%v, want\n%v", seed, w.delivered, want)
		}
		if before := w.requests; w.poll(r, true) || w.requests != before+1 {
			t.Fatalf("seed %d: an idle poll must be one request and no write", seed)
		}
	}
}

func TestTheSitesClockDoesNotMatterOnceAPollHasSucceeded(t *testing.T) {
	w := &world{rng: rand.New(rand.NewPCG(1, 9)), now: 1e12, skew: -3_600_000}
	w.add(true)
	w.since = w.now
	r := w.restart()
	w.settle(r)
	want := []string{w.add(true)}
	if w.settle(r); !slices.Equal(w.delivered, want) {
		t.Errorf("delivered %v, want %v", w.delivered, want)
	}
}

func TestAWalkEndsWithoutItsWatermark(t *testing.T) {
	w := &world{rng: rand.New(rand.NewPCG(2, 9)), now: 1e12}
	for range 2000 {
		w.add(true)
	}
	w.since = w.now
	r := w.restart()
	w.settle(r)
	for i, entry := range w.entries {
		if slices.Contains(w.state.Mark.Known, digest(entry.FeedEventID)) {
			w.entries[i].FeedEventID = ""
		}
	}
	want := []string{w.add(true)}
	if w.settle(r); !slices.Equal(w.delivered, want) || w.requests > 100 {
		t.Errorf("delivered %v in %d requests, want %v and no walk through all history", w.delivered, w.requests, want)
	}
}
