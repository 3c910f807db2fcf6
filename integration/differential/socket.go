package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coder/websocket"
)

// A socket is one account's connection.
type socket struct {
	*account
	conn *websocket.Conn
	// marker is a key that never has frames. Its confirmation shows that earlier frames have all come.
	marker string
}

func (a *account) dial() *socket {
	conn, _, err := websocket.Dial(a.ctx, a.url+"/agents/ws", nil) //nolint:bodyclose // Dial owns the body
	must(err)
	conn.SetReadLimit(-1)
	a.cleanups = append(a.cleanups, func() { _ = conn.CloseNow() })
	return &socket{account: a, conn: conn}
}

// follow subscribes to a key on a new socket, and returns once that is confirmed.
func (a *account) follow(key string, fields obj) *socket {
	if len(items(a.setUp("ListModelProviders", nil), "providers")) == 0 {
		a.setUp("SetModelProvider", obj{"name": "fake", "provider": obj{"type": "custom", "baseUrl": "http://127.0.0.1:1"}})
	}
	marker := "agents/" + a.newAgent("marker")
	s := a.dial()
	s.marker = marker
	s.next()
	s.send(encode(a.envelope("Subscribe", with(obj{"key": key}, fields))))
	if frame := s.next(); frame["_"] != "subscribed" {
		must(fmt.Errorf("subscribe to %s: %v", key, frame))
	}
	return s
}

func (s *socket) send(body []byte) { must(s.conn.Write(s.ctx, websocket.MessageBinary, body)) }

func (s *socket) next() (frame obj) {
	format, data, err := s.conn.Read(s.ctx)
	must(err)
	if format != websocket.MessageText {
		must(fmt.Errorf("a frame is %v", format))
	}
	must(json.Unmarshal(data, &frame))
	return frame
}

// drain returns the frames sent so far.
func (s *socket) drain() (frames []obj) {
	s.send(encode(s.envelope("Subscribe", obj{"key": s.marker})))
	for {
		frame := s.next()
		if frame["_"] == "subscribed" {
			return frames
		}
		frames = append(frames, frame)
	}
}

// recordFrames records the order of the frames so far, the first frame of each
// kind and the streamed text. A server may split or repeat a kind of frame.
func (s *socket) recordFrames(label string) {
	var order []string
	first, streamed := obj{}, ""
	for _, frame := range s.drain() {
		kind := kindOf(frame)
		if delta, ok := at(frame, "patch.textDelta").(string); ok {
			streamed += delta
			frame["patch"].(obj)["textDelta"] = "<delta>"
		}
		if order = append(order, kind); first[kind] == nil {
			first[kind] = frame
		}
	}
	s.record(label, obj{"order": strings.Join(slices.Compact(order), ", "), "frames": first, "streamed": streamed})
}

// recordKinds records which kinds of frame came, for keys whose order is free.
func (s *socket) recordKinds(label string) {
	last := obj{}
	for _, frame := range s.drain() {
		last[kindOf(frame)] = frame
	}
	// Event hints may trail by 1.5 s, and so fall to any later step.
	maps.DeleteFunc(last, func(kind string, _ any) bool { return kind == "hint session-event" })
	s.record(label, obj{"frames": last})
}

func kindOf(frame obj) string {
	subject, _, _ := strings.Cut(fmt.Sprint(frame["key"]), "/")
	switch {
	case frame["event"] != nil:
		return fmt.Sprint("event ", at(frame, "event.seq"))
	case frame["entry"] != nil:
		return fmt.Sprint("entry ", frame["seq"])
	case at(frame, "value.reason") != nil:
		return fmt.Sprint("hint ", at(frame, "value.reason"))
	case frame["_"] == "change" && subject == "runs":
		return fmt.Sprint(at(frame, "value.kind"), " run at depth ", at(frame, "value.depth"), " ", at(frame, "value.status"))
	case frame["_"] == "change":
		return fmt.Sprint(subject, " ", at(frame, "value.status"))
	case at(frame, "patch.done") == true:
		return subject + " done"
	case at(frame, "patch.textDelta") != nil:
		return subject + " text"
	case at(frame, "patch.activity") != nil:
		return fmt.Sprint(subject, " ", at(frame, "patch.activity.phase"))
	case frame["patch"] != nil:
		return subject + " progress"
	}
	return fmt.Sprint(frame["_"])
}
