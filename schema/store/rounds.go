package store

import "github.com/seed-agents/seed-agents/schema/database"

// Round is one answered request to a model.
type Round struct {
	SessionID string
	Number    int64 // from 1 in its session
	RunID     string
	// ThroughSeq is the last event that was considered as input.
	ThroughSeq int64
	// Body is what the request added to the conversation, and the reply.
	Body []byte
}

// AddRound stores a round.
func AddRound(tx *database.Tx, r Round) error {
	return tx.Exec(`INSERT INTO rounds VALUES (?, ?, ?, ?, ?, ?)`, r.SessionID, r.Number, r.RunID, r.ThroughSeq, tx.Now, r.Body)
}

// RoundsAfter lists a session's rounds after the given one, in order.
func RoundsAfter(q database.Reader, sessionID string, number int64) ([]Round, error) {
	return database.All(q, func(row database.Row) (Round, error) {
		r := Round{SessionID: sessionID}
		err := row.Scan(&r.Number, &r.RunID, &r.ThroughSeq, &r.Body)
		return r, err
	}, `SELECT number, run_id, through_seq, body FROM rounds WHERE session_id = ? AND number > ? ORDER BY number`, sessionID, number)
}
