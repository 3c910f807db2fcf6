package integration

import (
	"fmt"
	"slices"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

// chat is an owner with an agent and one session.
type chat struct {
	*user
	server    *harness.Server
	model     *fakemodel.Server
	agentID   string
	sessionID string
}

// startChat starts a server and a model of its own.
func startChat(t testing.TB, answer script, args ...string) *chat {
	t.Helper()
	return newChat(t, startServer(t, args...), startModel(t, answer))
}

// newChat makes a new account on a running server.
func newChat(t testing.TB, server *harness.Server, model *fakemodel.Server) *chat {
	t.Helper()
	c := &chat{user: newUser(t, server), server: server, model: model}
	var err error
	c.agentID, err = harness.CreateAgent(patient(t), c.Client, model.URL)
	check(t, err)
	return c.newSession()
}

// newSession returns the same chat in another session.
func (c *chat) newSession() *chat {
	c.t.Helper()
	other := *c
	other.sessionID = call(c.user, &api.CreateSession{AgentID: c.agentID}).SessionID
	return &other
}

func (c *chat) message(text string) *api.MessageSession { return harness.Message(c.sessionID, text) }

// say posts a message and waits for the answer.
func (c *chat) say(text string) *api.MessageSessionResponse {
	c.t.Helper()
	return call(c.user, c.message(text))
}

func (c *chat) session() *api.GetSessionResponse {
	c.t.Helper()
	return call(c.user, &api.GetSession{SessionID: c.sessionID})
}

func (c *chat) payloads() []api.Payload {
	c.t.Helper()
	var payloads []api.Payload
	for i, event := range c.session().Events {
		if event.Seq != int64(i+1) {
			c.t.Fatalf("event %d has seq %d", i+1, event.Seq)
		}
		payload, err := event.Payload()
		check(c.t, err)
		payloads = append(payloads, payload)
	}
	return payloads
}

// line describes an event: "user: hi", "call write", "result write", "failed write" or "error".
func line(p api.Payload) string {
	switch {
	case p.Type == api.PayloadMessage:
		return fmt.Sprintf("%s: %s", p.Role, p.Content)
	case p.Type == api.PayloadToolCall:
		return "call " + p.Name
	case p.Type == api.PayloadToolResult && p.Error == "":
		return "result " + p.Name
	case p.Type == api.PayloadToolResult:
		return "failed " + p.Name
	default:
		return p.Type
	}
}

// wantLog checks the whole log, as line writes it.
func (c *chat) wantLog(want ...string) {
	c.t.Helper()
	var got []string
	for _, payload := range c.payloads() {
		got = append(got, line(payload))
	}
	if !slices.Equal(got, want) {
		c.t.Fatalf("the log is\n%q, want\n%q", got, want)
	}
}

// awaitRest waits until the session has no live run, and returns its status.
func (c *chat) awaitRest() string {
	c.t.Helper()
	feed := c.follow("sessions/"+c.sessionID, 1<<40)
	defer feed.close()
	var status string
	feed.until(func(frame client.Frame) bool {
		session, ok := frame.Session()
		status = session.Status
		return ok && status != api.SessionStreaming
	})
	return status
}

// feed is a subscription that is closed with the test.
type feed struct {
	*client.Subscription
	t testing.TB
}

func (u *user) follow(key string, afterSeq int64) *feed {
	u.t.Helper()
	subscription, err := u.Subscribe(patient(u.t), key, afterSeq)
	check(u.t, err)
	f := &feed{subscription, u.t}
	u.t.Cleanup(f.close)
	return f
}

func (f *feed) close() { _ = f.Close() }

// until returns the frames up to and including the first that matches.
func (f *feed) until(match func(client.Frame) bool) []client.Frame {
	f.t.Helper()
	ctx := patient(f.t)
	for frames := []client.Frame(nil); ; {
		frame, err := f.Next(ctx)
		if err != nil {
			f.t.Fatalf("after %d frames: %v", len(frames), err)
		}
		if frames = append(frames, frame); match(frame) {
			return frames
		}
	}
}
