package integration

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/envelope"
)

func TestFramesOfATurn(t *testing.T) {
	t.Parallel()
	c := startChat(t, fakemodel.Sequence(
		fakemodel.Response{Text: "Looking.", Calls: []fakemodel.Call{{Name: "read", Arguments: `{"address":"~/memory"}`}}},
		fakemodel.Text("Nothing."),
		fakemodel.Failure(400, "no"),
	))
	session, agent := c.follow("sessions/"+c.sessionID, 0), c.follow("agents/"+c.agentID, 0)
	c.say("hi")
	session.wantLines("session idle", "user: hi", "session streaming", "starting 0",
		"responding", "+Looking.", "thinking 15", "done", "assistant: Looking.", "tool", "call read", "thinking", "result read",
		"responding", "+Nothing.", "thinking 30", "done", "assistant: Nothing.", "session idle")
	for _, got := range agent.linesUntil("session idle") {
		if !strings.HasPrefix(got, "session") {
			t.Errorf("the agent's key carried %q", got)
		}
	}

	refuse(c.user, c.message("again"), 502, "no")
	session.wantLines("user: again", "session streaming", "starting 0", "done", "session error", "error")

	c.follow("sessions/"+c.sessionID, 5).wantLines("session error", "user: again", "error")
}

func TestLateSubscriberGetsTheTextSoFar(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	c := startChat(t, fakemodel.Sequence(fakemodel.Response{Chunks: []string{"One, ", "twö, ", "three."}, Gate: gate}))
	early := c.follow("sessions/"+c.sessionID, 0)
	begin(c.user, c.message("count"))
	early.linesUntil("+One, ")
	gate <- struct{}{}
	early.wantLines("+twö, ") // sent at once, while the model is still waiting

	runID := call(c.user, &api.ListRuns{SessionID: c.sessionID}).Runs[0].ID
	late, run := c.follow("sessions/"+c.sessionID, 0), c.follow("runs/"+runID, 0)
	late.wantLines("session streaming", "user: count", "+One, twö, ")
	close(gate)
	late.wantLines("+three.", "thinking 15", "done", "assistant: One, twö, three.", "session idle")
	run.wantLines("run running", "run succeeded")

	after := c.follow("sessions/"+c.sessionID, 2)
	call(c.user, &api.UpdateSession{SessionID: c.sessionID, Title: "marker"})
	after.wantLines("session idle", "session idle")
}

func TestReplayMeetsLiveFramesWithoutGapOrRepeat(t *testing.T) {
	t.Parallel()
	const turns = 60
	c := startChat(t, echo)
	var feeds []*feed
	for i := range turns {
		answered := begin(c.user, c.message(fmt.Sprint(i)))
		if i%3 == 0 {
			feeds = append(feeds, c.follow("sessions/"+c.sessionID, 0)) // somewhere inside the turn
		}
		check(t, receive(t, answered).err)
	}
	for _, f := range feeds {
		var seq int64
		var streamed string
		f.until(func(frame client.Frame) bool {
			streamed += frame.Patch.TextDelta
			if frame.Event == nil {
				return false
			}
			if seq++; frame.Event.Seq != seq {
				t.Fatalf("got event %d, want %d", frame.Event.Seq, seq)
			}
			// Streamed text is an answer's whole text, and comes directly before it.
			if streamed != "" && "assistant: "+streamed != frameLine(t, frame) {
				t.Fatalf("%q was streamed before %q", streamed, frameLine(t, frame))
			}
			streamed = ""
			return seq == 2*turns
		})
	}
}

func TestSocketRequests(t *testing.T) {
	t.Parallel()
	c := startChat(t, echo)
	sessionKey, agentKey := "sessions/"+c.sessionID, "agents/"+c.agentID

	t.Run("refusals leave the socket open", func(t *testing.T) {
		s := dialSocket(t, c.server)
		check(t, s.Write(patient(t), websocket.MessageBinary, []byte{0xff}))
		s.wantError("Invalid CBOR")
		check(t, s.Write(patient(t), websocket.MessageText, []byte("hello")))
		s.wantError("JSON list of numbers")
		s.send(c.user, api.ListAgents{})
		s.wantError("Only Subscribe")
		s.send(c.user, api.Subscribe{Key: "triggers/x"})
		s.wantError("key must start with")
		s.send(c.user, api.Subscribe{Key: sessionKey, AfterSeq: new(int64(-1))})
		s.wantError("afterSeq")
		other := newUser(t, c.server)
		s.send(other, api.Subscribe{Key: "account/" + other.id})
		s.wantError("only one account")
		s.send(c.user, api.Subscribe{Key: agentKey})
		if frame := s.want("subscribed"); frame["key"] != agentKey || frame["accountId"] != c.id {
			t.Errorf("got %v", frame)
		}
	})

	t.Run("an envelope as a list of numbers", func(t *testing.T) {
		body, err := envelope.Seal(c.key, api.Subscribe{Key: agentKey})
		check(t, err)
		numbers := make([]int, len(body))
		for i, b := range body {
			numbers[i] = int(b)
		}
		text, err := json.Marshal(numbers)
		check(t, err)
		s := dialSocket(t, c.server)
		check(t, s.Write(patient(t), websocket.MessageText, text))
		s.want("subscribed")
	})

	t.Run("unsubscribe, in CBOR", func(t *testing.T) {
		s := dialSocket(t, c.server, api.SubprotocolCBOR)
		if s.Subprotocol() != api.SubprotocolCBOR {
			t.Fatal("the subprotocol was not accepted")
		}
		s.send(c.user, api.Subscribe{Key: sessionKey})
		s.want("subscribed")
		s.want("change")
		s.send(c.user, api.Unsubscribe{Key: sessionKey})
		s.want("unsubscribed")
		c.say("unheard")
		s.send(c.user, api.Subscribe{Key: sessionKey, AfterSeq: new(int64(1))})
		s.want("subscribed")
		s.want("change")
		if event := s.want("append")["event"].(map[string]any); event["seq"] != int64(2) {
			t.Errorf("got %v", event)
		}
	})

	t.Run("the subscription limit", func(t *testing.T) {
		s := dialSocket(t, c.server)
		for range 128 {
			s.send(c.user, api.Subscribe{Key: "sessions/" + c.newSession().sessionID})
			s.want("subscribed")
			s.want("change")
		}
		s.send(c.user, api.Subscribe{Key: sessionKey})
		s.wantError("at most 128")
	})

	t.Run("an oversized message", func(t *testing.T) {
		s := dialSocket(t, c.server)
		_ = s.Write(patient(t), websocket.MessageBinary, make([]byte, 513<<10)) // the server may hang up first
		if _, err := s.next(); websocket.CloseStatus(err) != websocket.StatusMessageTooBig {
			t.Errorf("got %v", err)
		}
	})

	t.Run("shutdown", func(t *testing.T) {
		s := dialSocket(t, c.server)
		stopped := make(chan error)
		go func() { stopped <- c.server.Stop() }()
		if _, err := s.next(); websocket.CloseStatus(err) != websocket.StatusGoingAway {
			t.Errorf("got %v", err)
		}
		check(t, receive(t, stopped))
	})
}

func TestSlowReaderIsDroppedAndResumesByCursor(t *testing.T) {
	t.Parallel()
	// Each message's event is 1 MB that cutting leaves alone, and together they
	// exceed the backlog and the kernel's buffers.
	const turns = 24
	padding, err := json.Marshal(strings.Split(strings.Repeat(strings.Repeat("x", 8000)+" ", 128), " "))
	check(t, err)
	c := startChat(t, echo)
	slow, prompt := dialSocket(t, c.server), c.follow("sessions/"+c.sessionID, 0)
	slow.send(c.user, api.Subscribe{Key: "sessions/" + c.sessionID})
	slow.want("subscribed")

	for i := range int64(turns) {
		message := c.message("hi")
		message.Content[0].Blocks = []api.Block{{Block: rawOf(t, `{"padding":`+string(padding)+`}`)}}
		call(c.user, message)
		prompt.until(func(frame client.Frame) bool { return frame.Event != nil && frame.Event.Seq == 2*(i+1) })
	}

	var seq int64
	for seq < 2*turns {
		frame, err := slow.next()
		if err != nil {
			break
		}
		if event, ok := frame["event"].(map[string]any); ok {
			if seq++; event["seq"] != float64(seq) {
				t.Fatalf("got event %v, want %d", event["seq"], seq)
			}
		}
	}
	if seq == 2*turns {
		t.Fatal("the server kept everything for a reader that was not reading")
	}
	c.follow("sessions/"+c.sessionID, seq).until(func(frame client.Frame) bool {
		if frame.Event != nil {
			if seq++; frame.Event.Seq != seq {
				t.Fatalf("resumed with event %d, want %d", frame.Event.Seq, seq)
			}
		}
		return seq == 2*turns
	})
}

func TestLiveEventsAreCut(t *testing.T) {
	t.Parallel()
	c := startChat(t, fakemodel.Sequence(fakemodel.Text("ok")))
	live := c.follow("sessions/"+c.sessionID, 0)
	c.say("a" + strings.Repeat("😀", 9000)) // the limit falls inside a surrogate pair
	frames := live.until(func(frame client.Frame) bool { return frame.Event != nil })
	last := frames[len(frames)-1]
	if want := "user: a" + strings.Repeat("😀", 8191) + "… [truncated: 18001 chars]"; !last.Event.Truncated || frameLine(t, last) != want {
		t.Errorf("truncated is %v, and the text has %d bytes", last.Event.Truncated, len(frameLine(t, last)))
	}
}
