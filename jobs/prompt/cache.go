package prompt

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	cacheBytes    = 64 << 20
	cacheSessions = 4096
)

// Histories caches encoded conversations, so that a turn encodes only its new
// rounds. It is filled from committed rows alone and can lose anything.
type Histories struct {
	mu     sync.Mutex
	cached *simplelru.LRU[string, history]
	bytes  int
}

// NewHistories returns an empty cache.
func NewHistories() *Histories {
	h := &Histories{}
	// The only error is for a size below one.
	h.cached, _ = simplelru.NewLRU(cacheSessions, func(_ string, gone history) { h.bytes -= cap(gone.encoded) })
	return h
}

// take removes the entry, so that only one job at a time appends to its bytes.
// A stopped job may still be loading when the session's next one starts.
func (h *Histories) take(sessionID string) history {
	h.mu.Lock()
	defer h.mu.Unlock()
	past, _ := h.cached.Peek(sessionID)
	h.cached.Remove(sessionID)
	return past
}

func (h *Histories) put(sessionID string, past history) {
	if cap(past.encoded) > cacheBytes/2 {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.cached.Remove(sessionID)
	h.cached.Add(sessionID, past)
	for h.bytes += cap(past.encoded); h.bytes > cacheBytes; {
		h.cached.RemoveOldest()
	}
}
