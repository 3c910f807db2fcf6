package hub

import (
	"github.com/coder/websocket"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// recheckAccess ends the subscriptions of those who have lost access to an
// agent, and brings its members' account subscriptions up to date.
func (h *Hub) recheckAccess(n store.AccessChanged) {
	known := map[string]store.Access{}
	accessOf := func(account string) store.Access {
		access, found := known[account]
		if !found {
			var err error
			if access, err = load(h, func(q database.Reader) (store.Access, error) { return store.AccessTo(q, n.AgentID, account) }); err != nil {
				h.Log.Error("access could not be checked, so it counts as lost", "agent", n.AgentID, "error", err)
				access = store.Access{}
			}
			known[account] = access
		}
		return access
	}

	for _, sub := range h.subscriptionsTo(topic{kindAccess, n.AgentID}) {
		access := accessOf(sub.account)
		if sub.member = access.Member; access.Role == "" {
			h.end(sub)
			sub.socket.reply(api.ErrorFrame{Key: sub.key.key(), Message: subjects[sub.key.kind].Missing.Error()})
		}
	}

	joined := topic{kindJoined, n.AgentID}
	for _, sub := range append(h.subscriptionsTo(joined), h.subscriptionsTo(topic{kindAccount, n.Member})...) {
		if accessOf(sub.account).Member {
			h.join(sub, joined)
		} else {
			h.leave(sub, joined)
		}
	}
}

// dropSigner closes the sockets on which a revoked signer has subscribed.
func (h *Hub) dropSigner(n store.SignerRevoked) {
	for s := range h.audience(signerTopic(n.Account, n.Signer)) {
		s.disconnect(websocket.StatusPolicyViolation, "the signer was revoked")
	}
}
