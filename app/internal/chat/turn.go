package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// stopGrace is how long a request to stop a turn may outlast the chat.
const stopGrace = 2 * time.Second

// turn is the state of one turn on the screen. The socket makes it lively, and
// the session's log has the last word on how it ended.
type turn struct {
	*Conversation
	// message is nil when the turn was already under way.
	message *api.MessageSession
	// after is the cursor at the start. seen holds ids and not sequence numbers,
	// because a server restored from its replica may use those again.
	after int64
	seen  map[string]bool

	// logged says that the message is in the session, and answered that its
	// request is over.
	logged, answered bool
	failure          error
	// successor is the session to which the turn moved, if it did.
	successor string
	// lossNoted says that the screen already tells of the current outage.
	lossNoted bool
	// parked is true until the run is known to have ended, since the session of a
	// parked one rests too. lookAgain then says when to look at it.
	parked    bool
	lookAgain <-chan time.Time
}

// watch posts message, unless nil, and shows the session until it rests.
func (c *Conversation) watch(ctx context.Context, message *api.MessageSession) error {
	t := &turn{Conversation: c, message: message, after: c.cursor, seen: map[string]bool{}, logged: message == nil, answered: message == nil, parked: true}
	stopWanted, wantStop := context.WithCancel(context.Background())
	defer wantStop()
	c.stopTurn.Store(&wantStop)
	defer c.stopTurn.Store(nil)

	c.Screen.thinking()
	defer c.Screen.Finish()
	if err := t.run(ctx, stopWanted.Done()); err != nil {
		return err
	}
	for t.successor != "" {
		c.SessionID, c.cursor = t.successor, 0
		t = &turn{Conversation: c, seen: map[string]bool{}, logged: true, answered: true}
		if err := t.run(ctx, stopWanted.Done()); err != nil {
			return err
		}
	}
	if stopWanted.Err() != nil {
		return errInterrupted
	}
	return t.failure
}

func (t *turn) run(ctx context.Context, stopWanted <-chan struct{}) error {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	updates, ended, posted := make(chan update), make(chan error, 1), make(chan error, 1)
	tasks.Go(func() { ended <- t.follow(ctx, t.after, updates) })
	unsent, stopping := t.message, false
	for {
		var err error
		mayRest := false
		select {
		case u := <-updates:
			// Posting waits for the socket, so that no streamed text is missed.
			if message := unsent; u.connected && message != nil {
				unsent = nil
				tasks.Go(func() {
					_, err := call(ctx, t.Client, message)
					posted <- err
				})
			}
			mayRest, err = t.apply(ctx, u)
		case t.failure = <-posted:
			t.answered, mayRest = true, true
		case <-t.lookAgain:
			mayRest = true
		case <-stopWanted:
			if unsent != nil {
				return nil
			}
			stopWanted, stopping = nil, true
		case err = <-ended:
		}
		// A stop that overtook the message would stop nothing.
		if stopping && t.logged {
			stopping = false
			tasks.Go(func() { t.stop(ctx) })
		}
		if err != nil {
			return err
		}
		if mayRest && t.answered {
			if over, err := t.settle(ctx); over || err != nil {
				return err
			}
		}
	}
}

func (t *turn) stop(ctx context.Context) {
	request, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()
	err := persist(ctx, func() error {
		_, err := client.Call(request, t.Client, &api.StopSession{SessionID: t.SessionID})
		return err
	})
	if err != nil && ctx.Err() == nil {
		t.Screen.Problem(fmt.Errorf("stop the turn: %w", err))
	}
}

// apply shows an update, and reports whether it says that the session rests.
func (t *turn) apply(ctx context.Context, u update) (rests bool, err error) {
	switch session, changed := u.frame.Session(); {
	case u.lost:
		t.noteLoss()
	case u.connected:
		t.lossNoted = false
		t.Screen.rewind()
	case u.frame.Event != nil:
		return false, t.show(ctx, *u.frame.Event)
	case changed:
		return session.Status != api.SessionStreaming, nil
	default:
		t.Screen.delta(u.frame.Patch.TextDelta)
	}
	return false, nil
}

func (t *turn) noteLoss() {
	if !t.lossNoted {
		t.lossNoted = true
		t.Screen.Note("(lost the server; waiting for it to come back)")
	}
}

// settle shows the rest of the turn if it is over, or waits for the person.
func (t *turn) settle(ctx context.Context) (over bool, err error) {
	var state *api.GetSessionResponse
	err = persist(ctx, func() (err error) {
		// A stopping server answers the message, maybe before the socket's loss is heard of.
		state, err = client.Call(ctx, t.Client, &api.GetSession{SessionID: t.SessionID, AfterSeq: &t.after})
		if transient(err) && ctx.Err() == nil {
			t.noteLoss()
		}
		return err
	})
	if err != nil || state.Session.Status == api.SessionStreaming && (t.logged || t.failure == nil) {
		return false, err
	}
	for _, event := range state.Events {
		if err := t.show(ctx, event); err != nil {
			return false, err
		}
	}
	if !t.logged || !t.parked {
		return true, nil
	}
	live, asked, err := t.lookAtRun(ctx)
	if t.asked = asked; asked != nil {
		t.Screen.Finish()
		t.Screen.Heading("%s", asked.text)
	}
	t.parked, t.lookAgain = live, time.After(parkedPoll)
	if err != nil || live {
		return asked != nil, err
	}
	return t.settle(ctx) // it may have ended since its log was read
}

func (t *turn) show(ctx context.Context, event api.SessionEvent) error {
	if t.seen[event.ID] {
		return nil
	}
	t.seen[event.ID], t.cursor = true, event.Seq
	p, err := event.Payload()
	if err == nil && event.Truncated && p.Role == api.RoleAssistant {
		var whole *api.GetSessionEventResponse
		if whole, err = call(ctx, t.Client, &api.GetSessionEvent{SessionID: t.SessionID, Seq: event.Seq}); err == nil {
			p, err = whole.Event.Payload()
		}
	}
	switch {
	case err != nil:
		return fmt.Errorf("read event %d: %w", event.Seq, err)
	case p.Type == api.PayloadError:
		t.failure = errors.New(p.Message)
	case p.Type != api.PayloadMessage:
		t.Screen.tool(p)
		t.successor = cmp.Or(successorIn(p), t.successor)
	case p.Actor == api.ActorSystem && event.Seq == 1 || p.Meta != nil && p.Meta.ContinuedFrom != nil:
		// A successor starts with what the screen already shows.
	case p.Role == api.RoleAssistant:
		t.Screen.answer(p.Content)
	case t.message != nil && p.ClientMessageID == t.message.ClientMessageID:
		t.logged = true
	default:
		t.recap(p) // from another client of the same session
	}
	return nil
}

// successorIn returns the session that a tool's result says the conversation has moved to.
func successorIn(p api.Payload) string {
	var output struct {
		ID string `json:"successorSessionId"`
	}
	if p.Name == "continue_session" {
		_ = dagcbor.Unmarshal(p.Output, &output) // a call or a refusal has none
	}
	return output.ID
}
