package feed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/seed-agents/seed-agents/exec/feedmatch"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

const (
	requestTime = 20 * time.Second
	pollTime    = time.Minute
	// pollBytes ends a poll early, since events hold whole documents.
	pollBytes = 4 << 20
	// minKnown is the fewest keys that a watermark keeps, so that deleted comments leave some.
	minKnown = 200
	// disorder is how far the times of events may disagree with their order.
	disorder = time.Minute
	// patience is how many refusals of a stored page token make a walk start again.
	patience = 3
)

// WithTimeout returns a client whose requests have the time that those for the feed get.
func WithTimeout(client *site.Client) *site.Client {
	limited := *client
	limited.Timeout = requestTime
	return &limited
}

// reader walks from the newest event back to the watermark, a few pages at a time.
type reader struct {
	list               func(context.Context, site.EventQuery) (site.EventPage, error)
	pageSize, maxPages int
	// earliest returns the time since which anything has listened.
	earliest func(context.Context) (int64, error)

	// quietAt is when a poll last found nothing new. Storing that would be a write for each.
	quietAt int64
	// refusals counts failures in a row that came with a status, and shrink those that a smaller page may cure.
	refusals, shrink int
}

// reading is what one poll found.
type reading struct {
	// state is to replace the stored one.
	state store.FeedState
	// events are new ones, newest first.
	events []sighting
	// restarts says that the backlog of an unfinished walk is to be dropped.
	restarts bool
	// failed says that the poll ended with an error.
	failed bool
}

type sighting struct {
	feedmatch.Event
	position int64
	// absentAt, unless zero, is a time at which the feed did not have it yet.
	absentAt int64
}

// isNewTo reports whether the event came after a listener began. Where the polls cannot tell, the site's clock does.
func (s *sighting) isNewTo(since int64) bool { return s.absentAt > since || !s.Before(since) }

// giveUp forgets an unfinished walk. It has delivered nothing, and has not moved the watermark.
func giveUp(state store.FeedState) *reading {
	return &reading{state: store.FeedState{Mark: state.Mark}, restarts: true}
}

// read returns nil if there is nothing to store. With an error it may still return the pages before that.
func (r *reader) read(ctx context.Context, state store.FeedState, now int64) (*reading, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTime)
	defer cancel()
	w := walk{
		mark: state.Mark, keep: max(minKnown, 2*r.pageSize), earliest: sync.OnceValues(func() (int64, error) { return r.earliest(ctx) }),
		FeedWalk: *cmp.Or(state.Walk, &store.FeedWalk{Head: store.FeedMark{At: now}, After: max(state.Mark.At, r.quietAt)}),
	}
	var err error
	pages, size, arrived := 0, 0, false
	for ; pages < r.maxPages && size < pollBytes && !arrived; pages++ {
		var page site.EventPage
		if page, err = r.list(ctx, site.EventQuery{PageSize: max(1, r.pageSize>>r.shrink), PageToken: w.Token, Observed: true}); err != nil {
			break
		}
		if arrived, err = w.take(page); err != nil {
			return nil, err
		}
		for _, event := range page.Events {
			size += len(event.Raw)
		}
	}
	r.note(err)
	switch {
	case pages == 0 && state.Walk != nil && r.refusals >= patience: // the token may have expired
		return giveUp(state), err
	case err != nil && (pages == 0 || state.Walk == nil && w.Events == 0):
		return nil, err
	case !arrived:
		return &reading{state: store.FeedState{Mark: state.Mark, Walk: &w.FeedWalk}, events: w.events}, err
	case state.Walk == nil && w.Events == 0:
		r.quietAt = now
		return nil, nil
	}
	w.remember(state.Mark.Known...)
	w.Head.Oldest = cmp.Or(w.Head.Oldest, state.Mark.Oldest)
	return &reading{state: store.FeedState{Mark: w.Head}, events: w.events}, nil
}

func (r *reader) note(err error) {
	failure, _ := errors.AsType[*site.Error](err)
	switch {
	case failure == nil:
		r.refusals, r.shrink = 0, max(0, r.shrink-1)
	case failure.Status != 0:
		r.refusals++
	case r.pageSize>>r.shrink > 1 && (errors.Is(err, context.DeadlineExceeded) || errors.Is(err, site.ErrTooLarge)):
		r.shrink++
	}
}

// walk is a stored walk during a poll.
type walk struct {
	store.FeedWalk
	mark     store.FeedMark
	keep     int
	earliest func() (int64, error)
	events   []sighting
}

// take notes a page's new events, and reports whether the walk has arrived. A short or empty page does not end it.
func (w *walk) take(page site.EventPage) (arrived bool, err error) {
	events, keys, lastKnown := make([]feedmatch.Event, len(page.Events)), make([]string, len(page.Events)), -1
	for i, sent := range page.Events {
		events[i] = feedmatch.Read(sent)
		if keys[i] = digest(events[i].FeedKey); slices.Contains(w.mark.Known, keys[i]) {
			lastKnown = i
		}
	}
	isFirst, newest := w.Head.Oldest == 0, int64(0)
	for i, event := range events {
		if newest = max(newest, cmp.Or(event.At, w.Head.At)); isFirst && event.At != 0 {
			w.Head.Oldest = min(event.At, cmp.Or(w.Head.Oldest, w.Head.At))
		}
		if event.FeedKey == "" {
			continue
		}
		if w.remember(keys[i]); slices.Contains(w.mark.Known, keys[i]) {
			continue
		}
		w.Events++
		found := sighting{Event: event, position: -w.Events}
		// What lies behind the watermark may only have been out of its reach.
		if i < lastKnown || lastKnown < 0 && (event.At == 0 || !event.Before(w.mark.Oldest)) {
			found.absentAt = w.After
		}
		w.events = append(w.events, found)
	}
	isLast := page.NextPageToken == "" || page.NextPageToken == w.Token
	if w.Token = page.NextPageToken; isLast || lastKnown >= 0 || len(events) == 0 {
		return isLast || lastKnown >= 0, nil
	}
	floor, err := w.floor()
	return newest < floor-disorder.Milliseconds(), err
}

// floor is the time before which no event matters. It ends a walk that meets no known key: the first,
// one after a time without listeners, or one whose watermark has been deleted.
func (w *walk) floor() (int64, error) {
	since, err := w.earliest()
	if since < w.After {
		return w.mark.Oldest, err
	}
	return since, err
}

func (w *walk) remember(keys ...string) {
	for _, key := range keys {
		if len(w.Head.Known) < w.keep && !slices.Contains(w.Head.Known, key) {
			w.Head.Known = append(w.Head.Known, key)
		}
	}
}

// digest is short, so that the watermark fits a page of the database.
func digest(key string) string {
	sum := sha256.Sum256([]byte(key))
	return base64.RawStdEncoding.EncodeToString(sum[:12])
}
