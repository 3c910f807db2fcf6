package store

import (
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// ErrNoRound means that a session has had no such answered request.
var ErrNoRound = api.Errorf(http.StatusNotFound, "Model request not found; only those that were answered are kept")

// Round is one answered request to a model.
type Round struct {
	SessionID string
	Number    int64 // from 1 in its session
	RunID     string
	// ThroughSeq is the last event that was considered as input.
	ThroughSeq int64
	// Body is what the request added to the conversation, and the reply.
	Body []byte
	// Meta is read only by GetRound.
	Meta api.EventMeta
	// Preamble is set, for AddRound, where it differs from that of the round before.
	Preamble *Preamble
}

// Preamble is a request's system prompt and tools. Sessions share each distinct one.
type Preamble struct{ Hash, Body []byte }

// AddRound stores a round.
func AddRound(tx *database.Tx, r Round) error {
	var hash []byte
	if r.Preamble != nil {
		hash = r.Preamble.Hash
		if err := tx.Exec(`INSERT OR IGNORE INTO preambles VALUES (?, ?)`, hash, r.Preamble.Body); err != nil {
			return err
		}
	}
	return tx.Exec(`INSERT INTO rounds (session_id, number, run_id, through_seq, created_at, preamble, meta, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		r.SessionID, r.Number, r.RunID, r.ThroughSeq, tx.Now, hash, encoded{r.Meta}, r.Body)
}

// RoundsBetween lists a session's rounds after one and through another, in order.
func RoundsBetween(q database.Reader, sessionID string, after, through int64) ([]Round, error) {
	return database.All(q, func(row database.Row) (Round, error) {
		r := Round{SessionID: sessionID}
		err := row.Scan(&r.Number, &r.RunID, &r.ThroughSeq, &r.Body)
		return r, err
	}, `SELECT number, run_id, through_seq, body FROM rounds WHERE session_id = ? AND number > ? AND number <= ? ORDER BY number`, sessionID, after, through)
}

// GetRound reads a round, or the session's latest if number is zero.
func GetRound(q database.Reader, sessionID string, number int64) (Round, error) {
	return database.One(q, func(row database.Row) (Round, error) {
		r := Round{SessionID: sessionID}
		err := row.Scan(&r.Number, &r.RunID, &r.ThroughSeq, encoded{&r.Meta}, &r.Body)
		return r, err
	}, ErrNoRound, `SELECT number, run_id, through_seq, meta, body FROM rounds
		WHERE session_id = ?1 AND number = coalesce(nullif(?2, 0), (SELECT max(number) FROM rounds WHERE session_id = ?1))`, sessionID, number)
}

// PreambleOf returns the body of the preamble that a round was sent with. An imported round has none.
func PreambleOf(q database.Reader, sessionID string, number int64) ([]byte, error) {
	return database.Value[[]byte](q, `SELECT body FROM preambles WHERE hash = (
		SELECT preamble FROM rounds WHERE session_id = ? AND number <= ? AND preamble IS NOT NULL ORDER BY number DESC LIMIT 1)`, sessionID, number)
}
