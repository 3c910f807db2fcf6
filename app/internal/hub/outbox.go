package hub

import (
	"context"
	"sync"

	"github.com/coder/websocket"

	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	// maxBacklog is how many bytes may wait for a reader before it is dropped.
	maxBacklog = 4 << 20
	// entryOverhead makes small entries count towards the backlog too.
	entryOverhead = 256
)

// frame is a value for several sockets. Only the hub's goroutine encodes it.
type frame struct {
	value   any
	encoded map[websocket.MessageType][]byte
}

func encode(value any, format websocket.MessageType) ([]byte, error) {
	if format == websocket.MessageBinary {
		return api.Encode(value)
	}
	return api.EncodeJSON(value)
}

// entry is one thing to write: encoded data, text deltas that were merged while
// they waited, or a task that writes for itself.
type entry struct {
	data   []byte
	delta  *api.PartialFrame
	merged []byte
	task   func() error
	size   int
}

// outbox is a socket's queue. A goroutine drains it only while it has entries.
type outbox struct {
	mu       sync.Mutex
	entries  []*entry
	backlog  int
	draining bool
	closed   bool
}

// reply queues a frame for this socket alone. Any goroutine may call it.
func (s *socket) reply(value any) { s.send(&frame{value: value}) }

func (s *socket) send(f *frame) {
	e := &entry{}
	if partial, ok := f.value.(api.PartialFrame); ok && partial.Patch == (api.Patch{TextDelta: partial.Patch.TextDelta}) {
		if s.merge(partial) {
			return
		}
		e.delta = &partial
	}
	if e.data = f.encoded[s.format]; e.data == nil {
		var err error
		if e.data, err = encode(f.value, s.format); err != nil {
			s.hub.Log.Error("a frame could not be encoded", "error", err)
			s.disconnect(websocket.StatusInternalError, "a frame could not be encoded")
			return
		}
		if f.encoded == nil {
			f.encoded = map[websocket.MessageType][]byte{}
		}
		f.encoded[s.format] = e.data
	}
	s.enqueue(e)
}

func (s *socket) sendLater(task func() error) { s.enqueue(&entry{task: task}) }

// merge adds a delta to the last waiting entry, if that is its predecessor.
func (s *socket) merge(partial api.PartialFrame) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.entries) == 0 || s.backlog > maxBacklog {
		return false
	}
	last := s.entries[len(s.entries)-1]
	if last.delta == nil || last.delta.Key != partial.Key || last.delta.PartialID != partial.PartialID {
		return false
	}
	last.merged = append(last.merged, partial.Patch.TextDelta...)
	last.size += len(partial.Patch.TextDelta)
	s.backlog += len(partial.Patch.TextDelta)
	return true
}

func (s *socket) enqueue(e *entry) {
	e.size = len(e.data) + entryOverhead
	s.mu.Lock()
	overflows := s.backlog > maxBacklog
	if !s.closed && !overflows {
		s.entries, s.backlog = append(s.entries, e), s.backlog+e.size
		if !s.draining {
			s.draining = true
			go s.drain()
		}
	}
	s.mu.Unlock()
	if overflows {
		s.disconnect(websocket.StatusTryAgainLater, "too far behind; subscribe again with afterSeq")
	}
}

func (s *socket) drain() {
	for e := s.next(); e != nil; e = s.next() {
		if s.writeEntry(e) != nil {
			s.disconnect(websocket.StatusTryAgainLater, "subscribe again with afterSeq")
		}
	}
}

func (s *socket) next() *entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.entries) == 0 {
		s.entries, s.draining = nil, false
		return nil
	}
	e := s.entries[0]
	s.entries[0], s.entries, s.backlog = nil, s.entries[1:], s.backlog-e.size
	return e
}

func (s *socket) writeEntry(e *entry) error {
	switch {
	case e.task != nil:
		return e.task()
	case e.merged != nil:
		e.delta.Patch.TextDelta += string(e.merged)
		return s.writeValue(*e.delta)
	default:
		return s.write(e.data)
	}
}

func (s *socket) writeValue(value any) error {
	data, err := encode(value, s.format)
	if err != nil {
		return err
	}
	return s.write(data)
}

func (s *socket) write(data []byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), s.hub.PingInterval)
	defer cancel()
	return s.conn.Write(ctx, s.format, data)
}

// disconnect drops whatever waits and closes the socket. Nothing is queued
// afterwards, so the reader sees an end and never a gap.
func (s *socket) disconnect(code websocket.StatusCode, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	s.closed, s.entries, s.backlog = true, nil, 0
	go func() { _ = s.conn.Close(code, reason) }() // the library bounds the handshake
}
