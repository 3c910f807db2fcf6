package integration

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/envelope"
)

// rawSocket is a connection without the client's help.
type rawSocket struct {
	*websocket.Conn
	t testing.TB
}

func dialSocket(t testing.TB, server *harness.Server, subprotocols ...string) *rawSocket {
	t.Helper()
	conn, _, err := websocket.Dial(patient(t), server.URL()+"/agents/ws", &websocket.DialOptions{Subprotocols: subprotocols}) //nolint:bodyclose // Dial owns the body
	check(t, err)
	t.Cleanup(func() { _ = conn.CloseNow() })
	conn.SetReadLimit(-1)
	s := &rawSocket{conn, t}
	s.want("connected")
	return s
}

func (s *rawSocket) send(u *user, request any) {
	s.t.Helper()
	body, err := envelope.Seal(u.key, request)
	check(s.t, err)
	check(s.t, s.Write(patient(s.t), websocket.MessageBinary, body))
}

// next insists on the format that was negotiated.
func (s *rawSocket) next() (frame map[string]any, err error) {
	format, data, err := s.Read(patient(s.t))
	switch {
	case err != nil:
		return nil, err
	case (format == websocket.MessageBinary) != (s.Subprotocol() == api.SubprotocolCBOR):
		return nil, fmt.Errorf("a %v frame under the subprotocol %q", format, s.Subprotocol())
	case format == websocket.MessageBinary:
		return frame, dagcbor.Unmarshal(data, &frame)
	default:
		return frame, json.Unmarshal(data, &frame)
	}
}

func (s *rawSocket) want(name string) map[string]any {
	s.t.Helper()
	frame, err := s.next()
	if err != nil || frame["_"] != name {
		s.t.Fatalf("got the frame %v (%v), want %s", frame, err, name)
	}
	return frame
}

func (s *rawSocket) wantError(text string) {
	s.t.Helper()
	if message := s.want("error")["message"].(string); !strings.Contains(message, text) {
		s.t.Fatalf("the error is %q, want %q", message, text)
	}
}

// frameLine describes a frame in a few words.
func frameLine(t testing.TB, frame client.Frame) string {
	if frame.Event != nil {
		payload, err := frame.Event.Payload()
		check(t, err)
		return line(payload)
	}
	if session, ok := frame.Session(); ok {
		return "session " + session.Status
	}
	if run, ok := frame.Run(); ok {
		return "run " + run.Status
	}
	if agent, ok := frame.Agent(); ok {
		return "agent as " + agent.AccessRole
	}
	if hint, ok := frame.Hint(); ok {
		return hint.Reason
	}
	switch patch := frame.Patch; {
	case patch.Done:
		return "done" + patch.TextDelta
	case patch.Activity == nil:
		return "+" + patch.TextDelta
	case patch.Usage != nil:
		return fmt.Sprintf("%s %d", patch.Activity.Phase, patch.Usage.Total)
	default:
		return patch.Activity.Phase
	}
}

// linesUntil describes the frames up to and including the one described as last.
func (f *feed) linesUntil(last string) (lines []string) {
	f.t.Helper()
	f.until(func(frame client.Frame) bool {
		lines = append(lines, frameLine(f.t, frame))
		return lines[len(lines)-1] == last
	})
	return lines
}

// wantLines reads exactly these frames next.
func (f *feed) wantLines(want ...string) {
	f.t.Helper()
	var got []string
	f.until(func(frame client.Frame) bool {
		got = append(got, frameLine(f.t, frame))
		return len(got) == len(want) || got[len(got)-1] != want[len(got)-1]
	})
	if strings.Join(got, "|") != strings.Join(want, "|") {
		f.t.Fatalf("the frames are\n%q, want\n%q", got, want)
	}
}
