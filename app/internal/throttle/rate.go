// Package throttle says where a request comes from, and whether that sender has
// sent too many. Its tables are bounded: the sender heard from longest ago is
// forgotten first, and then starts with a full allowance.
package throttle

import (
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"github.com/seed-agents/seed-agents/wire/api"
)

// tracked is how many senders a Rate remembers.
const tracked = 20_000

// Rate is a token bucket for each key. A nil Rate has no limit.
type Rate[K comparable] struct {
	perMinute int

	mu      sync.Mutex
	buckets *simplelru.LRU[K, *rate.Limiter]
}

// NewRate allows each key perMinute requests, which may all come at once. It
// returns nil for 0.
func NewRate[K comparable](perMinute int) *Rate[K] {
	if perMinute == 0 {
		return nil
	}
	buckets, _ := simplelru.NewLRU[K, *rate.Limiter](tracked, nil) // fails only for a size below 1
	return &Rate[K]{perMinute: perMinute, buckets: buckets}
}

// Take counts a request and returns 0, or returns how long until one is allowed.
// A refused request costs nothing.
func (r *Rate[K]) Take(key K, now time.Time) (wait time.Duration) {
	if r == nil {
		return 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	bucket, known := r.buckets.Get(key)
	if !known {
		bucket = rate.NewLimiter(rate.Limit(r.perMinute)/60, r.perMinute)
		r.buckets.Add(key, bucket)
	}
	if bucket.AllowN(now, 1) {
		return 0
	}
	seconds := (1 - bucket.TokensAt(now)) / float64(bucket.Limit())
	return time.Duration(max(math.Ceil(seconds), 1)) * time.Second
}

// TooMany is the refusal for a limit on whose requests, which flag sets.
func TooMany(whose, flag string, wait time.Duration) *api.Error {
	refusal := api.Errorf(http.StatusTooManyRequests, "Too many requests %s; try again in %s. The limit is %s.", whose, wait, flag)
	refusal.RetryAfter = wait
	return refusal
}
