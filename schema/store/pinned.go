package store

import (
	"crypto/sha256"

	"github.com/seed-agents/seed-agents/schema/database"
)

// PromptPart is a part of a session's system prompt, as it was written.
type PromptPart struct{ SessionID, Name, Source string }

// PinnedPrompt returns the text that the session sends for p, or nothing if p is new or has been edited.
func PinnedPrompt(q database.Reader, p PromptPart) (string, error) {
	hash := sha256.Sum256([]byte(p.Source))
	return database.Value[string](q, `SELECT text FROM pinned_prompts WHERE session_id = ? AND part = ? AND source_hash = ?`, p.SessionID, p.Name, hash[:])
}

// PinPrompt sets the text that the session sends for p.
func PinPrompt(tx *database.Tx, p PromptPart, text string) error {
	hash := sha256.Sum256([]byte(p.Source))
	return tx.Exec(`INSERT OR REPLACE INTO pinned_prompts VALUES (?, ?, ?, ?)`, p.SessionID, p.Name, hash[:], text)
}
