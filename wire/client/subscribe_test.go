package client_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// A socket is the server's end of a confirmed subscription.
type socket struct {
	conn    *websocket.Conn
	request api.Subscribe
	// closed ends when the client goes away.
	closed context.Context
}

func (s socket) send(t *testing.T, frame any) {
	data, err := api.EncodeJSON(frame)
	if err == nil {
		err = s.conn.Write(t.Context(), websocket.MessageText, data)
	}
	if err != nil {
		t.Error(err)
	}
}

func serveSockets(t *testing.T, sockets chan<- socket) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			t.Error(err)
			return
		}
		s := socket{conn: conn}
		s.send(t, api.ConnectedFrame{ConnectedAt: 1})
		kind, body, err := conn.Read(t.Context())
		if err != nil || kind != websocket.MessageBinary {
			t.Errorf("got a frame of kind %v: %v", kind, err)
		}
		s.closed = conn.CloseRead(t.Context())
		e, err := authenticate(t.Context(), body)
		if err == nil {
			err = api.Decode(e.Action, &s.request)
		}
		if err != nil {
			s.send(t, api.ErrorFrame{Message: err.Error()})
		} else {
			s.send(t, api.SubscribedFrame{Key: s.request.Key, AccountID: e.Account.String()})
		}
		sockets <- s
	})
}

func subscribe(t *testing.T) (*client.Subscription, socket) {
	t.Helper()
	sockets := make(chan socket, 1)
	// The subscription must outlive the context that opened it.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	sub, err := newClient(t, serveSockets(t, sockets)).Subscribe(ctx, "sessions/s", 4)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sub.Close() })
	s := <-sockets
	if s.request.Key != "sessions/s" || s.request.AfterSeq == nil || *s.request.AfterSeq != 4 {
		t.Errorf("got %+v", s.request)
	}
	return sub, s
}

func TestFrames(t *testing.T) {
	sub, s := subscribe(t)
	relay := func(frame any) client.Frame {
		t.Helper()
		s.send(t, frame)
		got, err := sub.Next(t.Context())
		if err != nil || got.Type != api.Name(frame) {
			t.Fatalf("got %+v, %v", got, err)
		}
		return got
	}
	text := "\ufeff" + strings.Repeat("é\r\n", 20_000)
	event, err := dagcbor.Marshal(api.Payload{Type: api.PayloadMessage, Content: text})
	if err != nil {
		t.Fatal(err)
	}
	f := relay(api.AppendFrame{Key: "sessions/s", Event: api.SessionEvent{Seq: 5, Event: event}})
	if p, err := f.Event.Payload(); err != nil || p.Content != text || f.Event.Seq != 5 {
		t.Errorf("event %d has %d bytes: %v", f.Event.Seq, len(p.Content), err)
	}
	if f = relay(api.PartialFrame{PartialID: "p", Patch: api.Patch{TextDelta: "Hi"}}); f.PartialID != "p" || f.Patch.TextDelta != "Hi" {
		t.Errorf("got %+v", f)
	}
	f = relay(api.ChangeFrame{Key: "sessions/s", Value: api.SessionInfo{ID: "s"}})
	if got, ok := f.Session(); !ok || got.ID != "s" {
		t.Errorf("got %+v", got)
	}
	if got, ok := f.Run(); ok {
		t.Errorf("a session reads as the run %+v", got)
	}
	if got, ok := relay(api.ChangeFrame{Key: "agents/a", Value: api.AgentInfo{ID: "a"}}).Agent(); !ok || got.ID != "a" {
		t.Errorf("got %+v", got)
	}
	if got, ok := relay(api.ChangeFrame{Key: "runs/r", Value: api.RunInfo{ID: "r"}}).Run(); !ok || got.ID != "r" {
		t.Errorf("got %+v", got)
	}
	if got, ok := relay(api.ChangeFrame{Key: "account/a", Value: api.Hint{Reason: "x"}}).Hint(); !ok || got.Reason != "x" {
		t.Errorf("got %+v", got)
	}
	relay(api.ChangeFrame{Key: "later/x", Value: 1})
}

func TestARefusedSubscriptionIsAnError(t *testing.T) {
	sockets := make(chan socket, 1)
	c := newClient(t, serveSockets(t, sockets), client.WithAccount(principal.GenerateKey().Principal(), nil))
	_, err := c.Subscribe(t.Context(), "sessions/s", 0)
	wantError(t, err, api.Error{Message: "Signer is not authorized for account"})
	<-(<-sockets).closed.Done()
}

func TestASubscriptionOutlivesACanceledNext(t *testing.T) {
	sub, s := subscribe(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sub.Next(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if err := s.conn.Ping(t.Context()); err != nil {
		t.Fatalf("ping while nobody calls Next: %v", err)
	}
	s.send(t, api.PartialFrame{PartialID: "last"})
	s.send(t, api.ErrorFrame{Message: "Session not found"})
	if f, err := sub.Next(t.Context()); err != nil || f.PartialID != "last" {
		t.Errorf("got %+v, %v", f, err)
	}
	_, err := sub.Next(t.Context())
	wantError(t, err, api.Error{Message: "Session not found"})
}

func TestNextReportsAShutdown(t *testing.T) {
	sub, s := subscribe(t)
	_ = s.conn.Close(websocket.StatusGoingAway, "")
	if _, err := sub.Next(t.Context()); websocket.CloseStatus(err) != websocket.StatusGoingAway {
		t.Errorf("got %v", err)
	}
}

func TestCloseWithUnreadFrames(t *testing.T) {
	sub, s := subscribe(t)
	for range 100 {
		s.send(t, api.PartialFrame{})
	}
	if err := sub.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := sub.Next(t.Context()); !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v", err)
	}
	<-s.closed.Done()
}
