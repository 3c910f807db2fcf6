package moving

import (
	"cmp"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// PutProvider stores a provider as it is.
func PutProvider(tx *database.Tx, account string, p store.Provider) error {
	config, err := dagcbor.Marshal(p.Config)
	return cmp.Or(err, tx.Exec(`INSERT INTO providers (account, name, id, config, created_at, updated_at) VALUES (?, ?, ?, ?, ?, ?)`,
		account, p.Name, p.ID, config, p.CreatedAt, p.UpdatedAt))
}

// LabelSecret gives a stored secret an id and times.
func LabelSecret(tx *database.Tx, account string, s api.RedactedSecret) error {
	return tx.Exec(`UPDATE secrets SET id = ?, created_at = ?, updated_at = ? WHERE account = ? AND name = ?`, s.ID, s.CreatedAt, s.UpdatedAt, account, s.Name)
}

// PutMcpServer stores a server that has yet to be asked for its tools.
func PutMcpServer(tx *database.Tx, s store.McpServer) error {
	config, err := dagcbor.Marshal(s.Config)
	return cmp.Or(err, tx.Exec(`INSERT INTO mcp_servers (id, account, name, plugin, config, created_at, updated_at) VALUES (?, ?, ?, 0, ?, ?, ?)`,
		s.ID, s.Account, s.Name, config, s.CreatedAt, s.UpdatedAt))
}

// PutAgent stores an agent as it is.
func PutAgent(tx *database.Tx, a store.Agent) error {
	definition, err := dagcbor.Marshal(a.Definition)
	return cmp.Or(err, tx.Exec(`
		INSERT INTO agents (id, account, definition, prompt_text, public_read, public_chat, created_at, updated_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		a.ID, a.Account, definition, a.PromptText, a.PublicRead, a.PublicChat, a.CreatedAt, a.UpdatedAt))
}

// PutCollaborator stores a member or an invitation.
func PutCollaborator(tx *database.Tx, agentID, account, role string, accepted bool, createdAt, updatedAt int64) error {
	return tx.Exec(`INSERT INTO collaborators (agent_id, account, role, accepted, created_at, updated_at) VALUES (?, ?, ?, ?, ?, ?)`,
		agentID, account, role, accepted, createdAt, updatedAt)
}

// PutSession stores a session without its log or its links.
func PutSession(tx *database.Tx, s store.Session) error {
	err := tx.Exec(`
		INSERT INTO sessions (id, account, agent_id, title, thoroughness, created_at, updated_at) VALUES (?, ?, ?, '', '', ?, 0)`,
		s.ID, s.Account, s.AgentID, s.CreatedAt)
	tx.Now = s.UpdatedAt
	return cmp.Or(err, store.SaveSession(tx, &s))
}

// LinkSession gives a session its parent and the run that it was made for, where those are stored in its account.
func LinkSession(tx *database.Tx, id, parentID, runID string) error {
	return tx.Exec(`
		UPDATE sessions SET parent_id = (SELECT id FROM sessions parent WHERE id = ?2 AND account = sessions.account),
			run_id = (SELECT id FROM runs WHERE id = ?3 AND account = sessions.account) WHERE id = ?1`, id, parentID, runID)
}

// PutCause stores the firing that started a session.
func PutCause(tx *database.Tx, sessionID string, cause api.TriggerSummary) error {
	encoded, err := dagcbor.Marshal(cause)
	return cmp.Or(err, tx.Exec(`UPDATE sessions SET started_by = ? WHERE id = ?`, encoded, sessionID))
}

// PutContinuation links a session to the one that it carries on from, if that is stored.
func PutContinuation(tx *database.Tx, toID, originID string, from api.ContinuationLink) error {
	return tx.Exec(`INSERT INTO continuations (to_id, from_id, origin_id, id, reason, created_at) VALUES (?, (SELECT id FROM sessions WHERE id = ?), ?, ?, ?, ?)`,
		toID, from.SessionID, originID, from.ContinuationID, from.Reason, from.CreatedAt)
}

// PutEvent stores an event that the model knows from the session's rounds.
func PutEvent(tx *database.Tx, e api.SessionEvent, runID string) error {
	return tx.Exec(`INSERT INTO events (session_id, seq, id, run_id, is_input, created_at, is_preview, payload) VALUES (?, ?, ?, ?, 0, ?, 0, ?)`,
		e.SessionID, e.Seq, e.ID, runID, e.CreatedAt, []byte(e.Event))
}

// EndLog stores how long a session's log is, and its latest message if it has one. That is its agent's too, unless a later is known.
func EndLog(tx *database.Tx, sessionID string, lastSeq int64, latest api.SessionActivity) error {
	err := tx.Exec(`UPDATE sessions SET last_seq = ?, message_at = ?, message_from = ? WHERE id = ?`, lastSeq, latest.MessageAt, latest.MessageFrom, sessionID)
	return cmp.Or(err, tx.Exec(`
		INSERT OR REPLACE INTO agent_activity (agent_id, at, kind, message_at, message_from, session_id)
		SELECT agent_id, message_at, message_from, message_at, message_from, id FROM sessions
		WHERE id = ? AND message_at > coalesce((SELECT at FROM agent_activity WHERE agent_id = sessions.agent_id), 0)`, sessionID))
}

// PutRun stores a run that has ended. input is a script's.
func PutRun(tx *database.Tx, r store.Run, input string) error {
	tx.Now = r.CreatedAt
	if err := store.CreateRun(tx, &r, input); err != nil {
		return err
	}
	tx.Now = r.FinishedAt
	return store.MoveRun(tx, &r, r.Status, "")
}

// PutEntry stores an entry of a script's journal.
func PutEntry(tx *database.Tx, row store.JournalRow) error {
	return tx.Exec(`INSERT INTO journal (run_id, seq, created_at, entry) VALUES (?, ?, ?, ?)`, row.RunID, row.Seq, row.CreatedAt, string(row.JSON))
}

// CountRows tells a run how many calls and journal entries it has, since its readers go by that.
func CountRows(tx *database.Tx, runID string) error {
	r, err := store.GetRun(tx, runID)
	if err != nil {
		return err
	}
	err = tx.QueryRow(`SELECT (SELECT count(*) FROM tool_calls WHERE run_id = ?1), (SELECT coalesce(max(seq), 0) FROM journal WHERE run_id = ?1)`,
		runID).Scan(&r.Calls, &r.Script.Entries)
	tx.Now = r.UpdatedAt
	return cmp.Or(err, store.SaveProgress(tx, &r))
}

// NumberRunsByTime is for runs that were stored out of order. Lists and timelines take a run's number for its age.
func NumberRunsByTime(tx *database.Tx) error {
	return tx.Exec(`
		UPDATE runs SET number = place
		FROM (SELECT id, max(number) OVER () + row_number() OVER (ORDER BY created_at, number) AS place FROM runs) sorted WHERE sorted.id = runs.id`)
}

// Start is when a run was made.
type Start struct {
	RunID string
	At    int64
}

// Starts lists those of a session's runs, oldest first.
func Starts(q database.Reader, sessionID string) ([]Start, error) {
	return database.All(q, func(row database.Row) (s Start, err error) {
		err = row.Scan(&s.RunID, &s.At)
		return s, err
	}, `SELECT id, created_at FROM runs WHERE session_id = ? ORDER BY created_at, number`, sessionID)
}

// PutTriggerKey spends a key for good, unless it is spent.
func PutTriggerKey(tx *database.Tx, triggerID, key string, digest []byte) error {
	return tx.Exec(`INSERT OR IGNORE INTO trigger_keys (trigger_id, key, digest) VALUES (?, ?, ?)`, triggerID, key, digest)
}
