package hub

import (
	"maps"
	"slices"
	"sync/atomic"
)

// topic is something that subscriptions listen to.
type topic struct {
	kind string
	id   string
}

// The first four kinds are also the prefixes of keys.
const (
	kindAccount = "account"
	kindAgent   = "agents"
	kindSession = "sessions"
	kindRun     = "runs"
	// kindJoined holds the account subscriptions of an agent's collaborators.
	kindJoined = "joined"
	// kindAccess holds every subscription that rests on access to an agent.
	kindAccess = "access"
	// kindSigner holds the subscriptions that a delegated signer made for an account.
	kindSigner = "signer"
)

func (t topic) key() string { return t.kind + "/" + t.id }

func signerTopic(account, signer string) topic { return topic{kindSigner, account + "/" + signer} }

// subscription is one key on one socket.
type subscription struct {
	socket  *socket
	key     topic
	account string
	// member says whether account owns or has joined the agent behind key.
	member bool
	topics map[topic]struct{}
	// ended stops a replay that is under way.
	ended atomic.Bool
}

func (h *Hub) join(sub *subscription, t topic) {
	if h.topics[t] == nil {
		h.topics[t] = map[*subscription]struct{}{}
	}
	h.topics[t][sub] = struct{}{}
	sub.topics[t] = struct{}{}
}

func (h *Hub) leave(sub *subscription, t topic) {
	delete(sub.topics, t)
	delete(h.topics[t], sub)
	if len(h.topics[t]) == 0 {
		delete(h.topics, t)
	}
}

func (h *Hub) end(sub *subscription) {
	sub.ended.Store(true)
	for t := range sub.topics {
		h.leave(sub, t)
	}
	delete(sub.socket.subscriptions, sub.key.key())
}

func (h *Hub) subscriptionsTo(t topic) []*subscription {
	return slices.Collect(maps.Keys(h.topics[t]))
}

// audience returns one subscription for each socket that listens to any of topics.
func (h *Hub) audience(topics ...topic) map[*socket]*subscription {
	var found map[*socket]*subscription
	for _, t := range topics {
		for sub := range h.topics[t] {
			if found == nil {
				found = map[*socket]*subscription{}
			}
			found[sub.socket] = sub
		}
	}
	return found
}

// followers returns those who follow an agent, by its key or through an account.
func (h *Hub) followers(owner, agentID string) map[*socket]*subscription {
	return h.audience(topic{kindAgent, agentID}, topic{kindAccount, owner}, topic{kindJoined, agentID})
}

// broadcast sends one frame, encoded once per format, to an audience.
func broadcast(audience map[*socket]*subscription, value any) {
	shared := &frame{value: value}
	for s := range audience {
		s.send(shared)
	}
}
