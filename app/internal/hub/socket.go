package hub

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/coder/websocket"

	"github.com/seed-agents/seed-agents/app/internal/auth"
	"github.com/seed-agents/seed-agents/app/internal/intake"
	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	// maxMessage fits a capability blob written as a JSON list of numbers.
	maxMessage  = 512 << 10
	messageTime = 10 * time.Second
)

// socket is one connection.
type socket struct {
	hub    *Hub
	conn   *websocket.Conn
	format websocket.MessageType
	outbox

	// account is set by the first verified request, on the reading goroutine.
	account string
	// These belong to the hub's goroutine.
	subscriptions map[string]*subscription
	idleBeats     int
	gone          bool
}

// ServeHTTP upgrades the request and returns, so that an open socket holds none of
// the request's memory.
func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.serving.Add(1)
	conn, err := websocket.Accept(smallBuffers{w}, r, &websocket.AcceptOptions{
		Subprotocols: []string{api.SubprotocolCBOR},
		// Requests are signed and no cookie counts, so an origin has nothing to borrow.
		InsecureSkipVerify: true,
	})
	if err != nil {
		h.serving.Done()
		return // Accept has answered
	}
	s := &socket{hub: h, conn: conn, format: websocket.MessageText, subscriptions: map[string]*subscription{}}
	if conn.Subprotocol() == api.SubprotocolCBOR {
		s.format = websocket.MessageBinary
	}
	conn.SetReadLimit(maxMessage)
	ctx, leave := intake.Detach(r.Context())
	forget := context.AfterFunc(h.closing, func() { s.disconnect(websocket.StatusGoingAway, "the server is stopping") })

	s.reply(api.ConnectedFrame{ConnectedAt: time.Now().UnixMilli()})
	s.scheduleHeartbeat()
	go s.listen(ctx, func() {
		forget()
		leave()
		h.serving.Done()
	})
}

// listen waits for each message on a new goroutine, because handling one grows a
// stack that an idle socket would keep. It calls done once the socket has ended.
func (s *socket) listen(ctx context.Context, done func()) {
	if s.receive(ctx) == nil {
		go s.listen(ctx, done)
		return
	}
	defer done()
	s.disconnect(websocket.StatusNormalClosure, "")
	s.hub.Notify(func() {
		s.gone = true
		for _, sub := range s.subscriptions {
			s.hub.end(sub)
		}
	})
}

func (s *socket) scheduleHeartbeat() {
	time.AfterFunc(s.hub.PingInterval, func() { s.hub.Notify(s.heartbeat) })
}

// heartbeat closes a socket that follows nothing or no longer answers.
func (s *socket) heartbeat() {
	if s.idleBeats++; len(s.subscriptions) > 0 {
		s.idleBeats = 0
	}
	switch {
	case s.gone:
	case s.idleBeats >= 2:
		s.disconnect(websocket.StatusPolicyViolation, "idle without a subscription")
	default:
		go s.ping()
	}
}

func (s *socket) ping() {
	ctx, cancel := context.WithTimeout(s.hub.closing, s.hub.PingInterval)
	defer cancel()
	if s.conn.Ping(ctx) == nil {
		s.scheduleHeartbeat()
	} else if s.hub.closing.Err() == nil {
		_ = s.conn.CloseNow()
	}
}

// receive handles one message. Its error ends the socket; a refused request does not.
func (s *socket) receive(ctx context.Context) (err error) {
	defer func() {
		// As net/http does for a request, so that one message cannot end the server.
		if fault := recover(); fault != nil {
			s.hub.Log.Error("panic while serving a socket", "error", fault, "stack", string(debug.Stack()))
			s.disconnect(websocket.StatusInternalError, "internal server error")
			err = errUnread
		}
	}()
	format, reader, err := s.conn.Reader(context.Background())
	if err != nil {
		return err
	}
	caller, err := s.authenticate(ctx, format, reader)
	var key string
	if err == nil {
		key, err = s.handle(ctx, caller)
	}
	if errors.Is(err, errUnread) {
		return err
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Status == http.StatusTooManyRequests {
		// Clients subscribe again after a close, but not after an error frame.
		s.disconnect(websocket.StatusTryAgainLater, "too many requests")
		return err
	} else if ok {
		s.reply(api.ErrorFrame{Key: key, Message: refusal.Message, Code: refusal.Code})
	} else if err != nil {
		s.hub.Log.Error("a subscription failed", "error", err)
		s.reply(api.ErrorFrame{Key: key, Message: "Internal server error"})
	}
	return nil
}

var errUnread = errors.New("a message could not be read to its end")

func (s *socket) authenticate(ctx context.Context, format websocket.MessageType, reader io.Reader) (*auth.Caller, error) {
	if err := intake.CountMessage(ctx); err != nil {
		return nil, err
	}
	tooSlow := time.AfterFunc(messageTime, func() { _ = s.conn.CloseNow() })
	body, err := s.hub.Bodies.Read(ctx, reader, -1, maxMessage)
	tooSlow.Stop()
	if err != nil {
		if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Status == http.StatusRequestEntityTooLarge {
			s.disconnect(websocket.StatusMessageTooBig, refusal.Message)
		}
		return nil, errUnread
	}
	defer body.Release()
	data := body.Data
	if format == websocket.MessageText {
		if data = nil; json.Unmarshal(body.Data, &data) != nil {
			return nil, api.Errorf(http.StatusBadRequest, "A text message must be an envelope's bytes as a JSON list of numbers")
		}
	}
	return s.hub.Auth.Open(ctx, data)
}

func (s *socket) handle(ctx context.Context, caller *auth.Caller) (key string, err error) {
	if caller.Name != api.Name(api.Subscribe{}) && caller.Name != api.Name(api.Unsubscribe{}) {
		return "", api.Errorf(http.StatusBadRequest, "Only Subscribe and Unsubscribe are supported over WebSocket")
	}
	var request api.Subscribe // an Unsubscribe is its key alone
	if err := api.Decode(caller.Action, &request); err != nil {
		return "", err
	}
	if s.account != "" && s.account != caller.AccountID {
		return request.Key, api.Errorf(http.StatusForbidden, "A socket can serve only one account")
	}
	s.account = caller.AccountID
	if caller.Name == api.Name(api.Unsubscribe{}) {
		s.hub.Notify(func() { s.hub.unsubscribe(s, request.Key) })
		return request.Key, nil
	}
	return request.Key, s.hub.subscribe(ctx, s, caller, request)
}
