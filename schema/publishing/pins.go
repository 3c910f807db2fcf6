// Package publishing is what the database holds for agents that publish: their
// drafts, the versions of documents that they have seen, and the files that
// their open calls send.
//
// Not for import outside this module.
package publishing

import (
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/store"
)

// Pin keeps contents, without copying their bytes, until a call has its result.
func Pin(tx *database.Tx, account, callID string, contents []files.Content) error {
	call, err := store.FindToolCall(tx, callID)
	if err != nil {
		return err
	}
	for position, content := range contents {
		shared, err := content.Share(tx, account)
		if err != nil {
			return err
		}
		id, err := shared.KeepUncounted(tx)
		if err != nil {
			return err
		}
		if err := tx.Exec(`INSERT INTO pins VALUES (?, ?, ?, ?)`, call.RunID, call.Number, position, id); err != nil {
			return err
		}
	}
	return nil
}

// Pinned returns the content at a position of those pinned to a call.
func Pinned(q database.Reader, callID string, position int) (files.Content, error) {
	call, err := store.FindToolCall(q, callID)
	if err != nil {
		return files.Content{}, err
	}
	id, err := database.Value[int64](q, `SELECT content_id FROM pins WHERE run_id = ? AND number = ? AND position = ?`, call.RunID, call.Number, position)
	if err != nil {
		return files.Content{}, err
	}
	return files.Find(q, id)
}
