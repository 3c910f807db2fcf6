// Package intake reads request bodies within one memory budget for all
// connections, since nothing is known about a sender until its body is verified.
// It also limits each network address, so that one cannot use that budget up.
package intake

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	// MaxBody leaves room for the envelope around a 100 MiB attachment.
	MaxBody = 128 << 20
	// Small and large bodies have separate budgets, so uploads cannot starve chat.
	smallBody   = 64 << 10
	smallBudget = 32 << 20
	largeBudget = 2 * MaxBody
	// budgetWait is how long a body waits for room before its sender gets a 503.
	budgetWait = 10 * time.Second
)

var errBusy = &api.Error{
	Status: http.StatusServiceUnavailable, RetryAfter: time.Second,
	Message: "The server is receiving too many requests at once; nothing was stored, so try again",
}

var errShareUsed = &api.Error{
	Status: http.StatusTooManyRequests, RetryAfter: time.Second,
	Message: "This address is sending too much at once; nothing was stored, so try again",
}

// Budget is the memory that bodies may take.
type Budget struct {
	small, large *semaphore.Weighted
}

// NewBudget returns an unused budget.
func NewBudget() *Budget {
	return &Budget{semaphore.NewWeighted(smallBudget), semaphore.NewWeighted(largeBudget)}
}

// Body is a request's bytes and their share of the budget.
type Body struct {
	Data    []byte
	large   bool
	release func()
}

// Release returns the body's share. It may be called more than once.
func (b *Body) Release() { b.release() }

// Verified releases a small body, whose request may now wait long for a turn. A
// large one counts until Release.
func (b *Body) Verified() {
	if !b.large {
		b.release()
	}
}

// Read reads a body of at most limit bytes. length is what the sender declared,
// or negative if it did not.
func (b *Budget) Read(ctx context.Context, source io.Reader, length, limit int64) (*Body, error) {
	if length > limit {
		return nil, tooLarge(limit)
	}
	if length >= 0 {
		body, err := b.reserve(ctx, length)
		if err != nil {
			return nil, err
		}
		body.Data = make([]byte, length)
		_, err = io.ReadFull(source, body.Data)
		return body.unless(err)
	}

	head, err := b.reserve(ctx, smallBody)
	if err != nil {
		return nil, err
	}
	if head.Data, err = io.ReadAll(io.LimitReader(source, smallBody)); err != nil || len(head.Data) < smallBody {
		return head.unless(err)
	}
	defer head.Release()
	body, err := b.reserve(ctx, limit)
	if err != nil {
		return nil, err
	}
	if body.Data, err = readRest(head.Data, source, limit); err == nil && int64(len(body.Data)) > limit {
		err = tooLarge(limit)
	}
	return body.unless(err)
}

// readRest appends source to data, up to one byte past limit.
func readRest(data []byte, source io.Reader, limit int64) ([]byte, error) {
	for int64(len(data)) <= limit {
		if len(data) == cap(data) {
			data = append(make([]byte, 0, min(2*int64(len(data)), limit+1)), data...)
		}
		n, err := source.Read(data[len(data):cap(data)])
		if data = data[:len(data)+n]; errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return data, nil
}

func (b *Body) unless(err error) (*Body, error) {
	if err == nil {
		return b, nil
	}
	b.Release()
	if _, stated := errors.AsType[*api.Error](err); stated {
		return nil, err
	}
	return nil, api.Errorf(http.StatusBadRequest, "The request body was cut short or arrived too slowly")
}

// reserve takes from the sender's share first, so that one sender's surplus waits
// in a queue of its own and not in front of everyone else.
func (b *Budget) reserve(ctx context.Context, size int64) (*Body, error) {
	releaseShare := func() {}
	if from, limited := ctx.Value(visitKey{}).(*visit); limited && from.share != nil {
		var ok bool
		if releaseShare, ok = from.share.acquire(ctx, size); !ok {
			return nil, errShareUsed
		}
	}
	release, ok := b.acquire(ctx, size)
	if !ok {
		releaseShare()
		return nil, errBusy
	}
	return &Body{large: size > smallBody, release: sync.OnceFunc(func() {
		release()
		releaseShare()
	})}, nil
}

func (b *Budget) acquire(ctx context.Context, size int64) (release func(), ok bool) {
	pool := b.small
	if size > smallBody {
		pool = b.large
	}
	if !pool.TryAcquire(size) {
		ctx, cancel := context.WithTimeout(ctx, budgetWait)
		defer cancel()
		if pool.Acquire(ctx, size) != nil {
			return nil, false
		}
	}
	return func() { pool.Release(size) }, true
}

func tooLarge(limit int64) error {
	return api.Errorf(http.StatusRequestEntityTooLarge, "The request is larger than the limit of %d bytes", limit)
}
