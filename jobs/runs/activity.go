package runs

import (
	"encoding/json"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// DeliverActivity ends a script's wait with an event of the feed, unless its deadline has come.
func (e *Engine) DeliverActivity(tx *database.Tx, w store.Wait, event json.RawMessage) error {
	delivery, err := store.JSON(struct {
		Source  string          `json:"source"`
		Payload json.RawMessage `json:"payload"`
	}{"activity", event})
	if err != nil {
		return err
	}
	return e.ifLive(w.RunID, func(s step) error {
		if err := s.expireWaits(); err != nil || w.TimeoutAt != 0 && w.TimeoutAt <= tx.Now {
			return err
		}
		return s.endScriptWait(w, store.Entry{Kind: api.EntryEvent, WaitID: waitID(w), Delivery: delivery})
	})(tx)
}
