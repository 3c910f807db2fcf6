package hub

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/seed-agents/seed-agents/app/internal/auth"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/eventcut"
)

const (
	maxSubscriptions = 128 // on one socket
	replayPage       = 100
)

// subjects are the kinds of key that rest on access to an agent.
var subjects = map[string]auth.Subject{kindAgent: auth.Agent, kindSession: auth.Session, kindRun: auth.Run}

// opening is a subscription with what was read for it between two commits.
type opening struct {
	*subscription
	listenTo []topic
	// current is the change frame that the replay starts with, if any.
	current any
	// The events after afterSeq and through lastSeq are replayed.
	afterSeq, lastSeq int64
	// tree is the runs to replay, whose journals afterSeq applies to.
	tree []store.Run
}

func (h *Hub) subscribe(ctx context.Context, s *socket, caller *auth.Caller, request api.Subscribe) error {
	kind, id, _ := strings.Cut(request.Key, "/")
	o := &opening{subscription: &subscription{socket: s, key: topic{kind, id}, account: caller.AccountID, topics: map[topic]struct{}{}}}
	if request.AfterSeq != nil {
		o.afterSeq = *request.AfterSeq
	}
	return h.DB.ReadBetweenCommits(ctx, func(q database.Reader) error {
		// A revocation is either seen here, or announced after the subscription opens.
		if err := caller.StillSigns(q); err != nil {
			return err
		}
		if err := o.read(q); err != nil {
			return err
		}
		if caller.SignerID != caller.AccountID {
			o.listenTo = append(o.listenTo, signerTopic(caller.AccountID, caller.SignerID))
		}
		h.Notify(func() { h.open(o) })
		return nil
	})
}

func (o *opening) read(q database.Reader) error {
	o.listenTo = []topic{o.key}
	if o.key.kind == kindAccount {
		return o.readAccount(q)
	}
	subject, known := subjects[o.key.kind]
	if !known {
		return api.Errorf(http.StatusBadRequest, "key must start with account/, agents/, sessions/ or runs/")
	}
	access, err := subject.Require(q, o.key.id, o.account, auth.Read)
	if err != nil {
		return err
	}
	o.member, o.listenTo = access.Member, append(o.listenTo, topic{kindAccess, access.AgentID})

	switch o.key.kind {
	case kindSession:
		session, err := store.GetSession(q, o.key.id)
		o.current, o.lastSeq = session.SessionInfo, session.LastSeq
		return err
	case kindRun:
		o.tree, err = store.LatestTreeRuns(q, o.key.id, replayedRuns)
		return err
	}
	return nil
}

func (o *opening) readAccount(q database.Reader) error {
	if o.key.id != o.account {
		return api.Errorf(http.StatusForbidden, "An account can only subscribe to its own account key")
	}
	o.member = true
	joined, err := store.JoinedAgents(q, o.account)
	for _, agentID := range joined {
		o.listenTo = append(o.listenTo, topic{kindJoined, agentID})
	}
	return err
}

func (h *Hub) open(o *opening) {
	s, key := o.socket, o.key.key()
	if earlier := s.subscriptions[key]; earlier != nil {
		h.end(earlier)
	}
	if len(s.subscriptions) >= maxSubscriptions {
		s.reply(api.ErrorFrame{Key: key, Message: fmt.Sprintf("A socket can hold at most %d subscriptions", maxSubscriptions)})
		return
	}
	s.subscriptions[key] = o.subscription
	for _, t := range o.listenTo {
		h.join(o.subscription, t)
	}
	s.reply(api.SubscribedFrame{Key: key, AccountID: o.account})
	if o.current != nil {
		s.reply(api.ChangeFrame{Key: key, Value: o.current})
	}
	if o.key.kind == kindRun {
		s.sendLater(func() error { return h.replayTree(o) })
	}
	if o.key.kind == kindSession {
		s.sendLater(func() error { return h.replay(o) })
		h.sendStreamedText(o.subscription)
	}
}

// replay writes stored events at the reader's own pace, a page at a time. Live
// frames wait behind it in the socket's outbox.
func (h *Hub) replay(o *opening) error {
	for after := o.afterSeq; after < o.lastSeq; after += replayPage {
		events, err := database.Get(h.closing, h.DB, func(q database.Reader) ([]api.SessionEvent, error) {
			return store.ListEvents(q, o.key.id, after, min(after+replayPage, o.lastSeq), eventcut.Stored)
		})
		if err != nil {
			return err
		}
		for _, event := range events {
			if o.ended.Load() {
				return nil
			}
			if err := o.socket.writeValue(api.AppendFrame{Key: o.key.key(), Event: event}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *Hub) unsubscribe(s *socket, key string) {
	if sub := s.subscriptions[key]; sub != nil {
		h.end(sub)
	}
	s.reply(api.UnsubscribedFrame{Key: key})
}
