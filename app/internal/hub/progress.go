package hub

import (
	"strings"

	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// streamedText is what a session's subscribers have been sent since its last
// answer, kept for one who joins in the middle.
type streamedText struct {
	partialID string
	text      strings.Builder
}

func (h *Hub) showProgress(n store.Progress) {
	if n.Patch.Done {
		delete(h.streaming, n.SessionID)
	} else if n.Patch.TextDelta != "" {
		if h.streaming[n.SessionID] == nil {
			h.streaming[n.SessionID] = &streamedText{partialID: n.PartialID}
		}
		h.streaming[n.SessionID].text.WriteString(n.Patch.TextDelta)
	}
	session := topic{kindSession, n.SessionID}
	if audience := h.audience(session); len(audience) > 0 {
		broadcast(audience, api.PartialFrame{Key: session.key(), PartialID: n.PartialID, Patch: n.Patch})
	}
}

func (h *Hub) sendStreamedText(sub *subscription) {
	if streamed := h.streaming[sub.key.id]; streamed != nil {
		sub.socket.reply(api.PartialFrame{
			Key: sub.key.key(), PartialID: streamed.partialID,
			Patch: api.Patch{TextDelta: streamed.text.String()},
		})
	}
}
