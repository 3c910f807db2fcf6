package prompt

import (
	"encoding/json"
	"fmt"
	"maps"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/llm"
)

const (
	cacheBytes    = 64 << 20
	cacheSessions = 4096
)

// history is a session's stored rounds, encoded for one kind of model.
type history struct {
	encoding      string
	encoded       []byte
	rounds        int64
	throughSeq    int64
	awaitsResults bool
	// context is each section as the model last saw it. It is replaced, never
	// changed, so a copy of a history can be read without a lock.
	context map[string]string
}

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

func (h *Histories) load(q database.Reader, model llm.Model, sessionID string) (history, error) {
	past := h.take(sessionID)
	if past.encoding != model.Encoding() {
		past = history{encoding: model.Encoding()}
	}
	rounds, err := store.RoundsAfter(q, sessionID, past.rounds)
	if err != nil {
		return history{}, err
	}
	for _, round := range rounds {
		if err := past.extend(model, round); err != nil {
			return history{}, fmt.Errorf("round %d of session %s: %w", round.Number, sessionID, err)
		}
	}
	h.put(sessionID, past)
	return past, nil
}

func (past *history) extend(model llm.Model, round store.Round) error {
	var body roundBody
	if err := json.Unmarshal(round.Body, &body); err != nil {
		return err
	}
	past.encoded = model.Append(past.encoded, body.Messages...)
	past.rounds, past.throughSeq = round.Number, round.ThroughSeq
	past.awaitsResults = len(body.Messages[len(body.Messages)-1].Calls) > 0
	if len(body.Context) > 0 {
		merged := map[string]string{}
		maps.Copy(merged, past.context)
		maps.Copy(merged, body.Context)
		past.context = merged
	}
	return nil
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
