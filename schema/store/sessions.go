package store

import (
	"cmp"
	"math"
	"slices"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Who chose a session's title.
const (
	TitleBySystem = "system" // provisional
	TitleByAgent  = "agent"
	TitleByUser   = "user" // never replaced
)

// Limits of a session's title and description.
const (
	MaxTitleBytes       = 256
	MaxDescriptionBytes = 1024
)

// Session is a stored session.
type Session struct {
	api.SessionInfo
	TitleSource string
	LastSeq     int64
	// Promoted names the callables that its model has touched, oldest first.
	Promoted []string
	// TriggerRunID is the firing's run that it was made for, whose spec binds its later runs.
	TriggerRunID string
}

const selectSession = `
	SELECT id, account, agent_id, coalesce(parent_id, ''), coalesce(run_id, ''), plan, status, title, title_source, description, model_override,
		thoroughness, promoted, last_seq, message_at, message_from, created_at, updated_at, started_by, coalesce(trigger_run_id, ''),
		(SELECT count(*) FROM sessions child WHERE child.parent_id = sessions.id),
		(` + selectLink + `other.id = from_id WHERE to_id = sessions.id),
		(` + selectLink + `other.id = to_id WHERE from_id = sessions.id ORDER BY edge.id DESC LIMIT 1)
	FROM sessions `

func scanSession(row database.Row) (s Session, err error) {
	var activity api.SessionActivity
	err = row.Scan(&s.ID, &s.Account, &s.AgentID, &s.ParentSessionID, &s.RunID, encoded{&s.Plan}, &s.Status, &s.Title, &s.TitleSource, &s.Description,
		encoded{&s.ModelOverride}, &s.Thoroughness, encoded{&s.Promoted}, &s.LastSeq, &activity.MessageAt, &activity.MessageFrom,
		&s.CreatedAt, &s.UpdatedAt, encoded{&s.StartedByTrigger}, &s.TriggerRunID, &s.ChildSessionCount, link{&s.ContinuedFrom}, link{&s.ContinuedTo})
	if activity.MessageAt != 0 {
		s.Activity = &activity
	}
	return s, err
}

// GetSession reads a session.
func GetSession(q database.Reader, id string) (Session, error) {
	return database.One(q, scanSession, ErrNoSession, selectSession+`WHERE id = ?`, id)
}

// AgentOfSession returns the id of a session's agent.
func AgentOfSession(q database.Reader, id string) (string, error) {
	return database.One(q, database.ScanValue[string], ErrNoSession, `SELECT agent_id FROM sessions WHERE id = ?`, id)
}

// ThoroughnessOf returns a session's thoroughness, or "" if it has none or is gone.
func ThoroughnessOf(q database.Reader, id string) (string, error) {
	return database.Value[string](q, `SELECT thoroughness FROM sessions WHERE id = ?`, id)
}

// CountSessions counts an agent's top-level sessions.
func CountSessions(q database.Reader, agentID string) (int, error) {
	return database.Value[int](q, `SELECT count(*) FROM sessions WHERE agent_id = ? AND +parent_id IS NULL`, agentID)
}

// SessionFilter selects a page of sessions. The first of ParentID, AgentID and
// Viewer that is set says which.
type SessionFilter struct {
	ParentID string
	AgentID  string
	// Viewer selects the sessions of every agent that it owns or has joined.
	Viewer   string
	TopLevel bool
	// Untriggered leaves out the sessions that a trigger started.
	Untriggered bool
	Before      *api.SessionCursor
	Limit       int
}

// ListSessions lists sessions, the latest updated first.
func ListSessions(q database.Reader, f SessionFilter) ([]Session, error) {
	before := cmp.Or(f.Before, &api.SessionCursor{UpdatedBefore: math.MaxInt64})
	page := func(column, value string) ([]Session, error) {
		return database.All(q, scanSession, selectSession+`WHERE `+column+` = ? AND (updated_at, id) < (?, ?)
			AND (parent_id IS NULL OR NOT ?) AND (started_by IS NULL OR NOT ?) ORDER BY updated_at DESC, id DESC LIMIT ?`,
			value, before.UpdatedBefore, before.IDBefore, f.TopLevel && f.ParentID == "", f.Untriggered, f.Limit)
	}
	switch {
	case f.ParentID != "":
		return page("parent_id", f.ParentID)
	case f.AgentID != "":
		return page("agent_id", f.AgentID)
	}
	// Merging one indexed page per source keeps the cost apart from how many
	// sessions there are.
	sessions, err := page("account", f.Viewer)
	if err != nil {
		return nil, err
	}
	joined, err := JoinedAgents(q, f.Viewer)
	for i := 0; i < len(joined) && err == nil; i++ {
		var more []Session
		more, err = page("agent_id", joined[i])
		sessions = append(sessions, more...)
		slices.SortFunc(sessions, func(a, b Session) int {
			return cmp.Or(cmp.Compare(b.UpdatedAt, a.UpdatedAt), cmp.Compare(b.ID, a.ID))
		})
		sessions = sessions[:min(len(sessions), f.Limit)]
	}
	return sessions, err
}

// SessionsWithOverride lists account's sessions that do not use their agent's model.
func SessionsWithOverride(q database.Reader, account string) ([]Session, error) {
	return database.All(q, scanSession, selectSession+`WHERE account = ? AND model_override IS NOT NULL`, account)
}

// CreateSession stores a new session and gives it its id.
func CreateSession(tx *database.Tx, s *Session) error {
	s.ID, s.Status, s.TitleSource, s.CreatedAt, s.UpdatedAt = NewID(), api.SessionIdle, cmp.Or(s.TitleSource, TitleBySystem), tx.Now, tx.Now
	tx.Announce(SessionChanged{*s})
	s.hint(tx, api.HintSessionCreated)
	return tx.Exec(`
		INSERT INTO sessions (id, account, agent_id, parent_id, run_id, title, title_source, model_override, thoroughness, created_at, updated_at,
			started_by, trigger_run_id)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		s.ID, s.Account, s.AgentID, orNull(s.ParentSessionID), orNull(s.RunID), s.Title, s.TitleSource, optional(s.ModelOverride),
		s.Thoroughness, tx.Now, tx.Now, optional(s.StartedByTrigger), orNull(s.TriggerRunID))
}

// SaveSession stores s's status, title, description, plan and settings.
func SaveSession(tx *database.Tx, s *Session) error {
	s.UpdatedAt = tx.Now
	tx.Announce(SessionChanged{*s})
	s.hint(tx, api.HintSessionUpdated)
	return tx.Exec(`
		UPDATE sessions SET status = ?, title = ?, title_source = ?, description = ?, model_override = ?, thoroughness = ?, plan = ?, updated_at = ?
		WHERE id = ?`, s.Status, s.Title, s.TitleSource, s.Description, optional(s.ModelOverride), s.Thoroughness, optional(s.Plan), s.UpdatedAt, s.ID)
}

// SavePromoted stores s's promoted callables.
func SavePromoted(tx *database.Tx, s *Session) error {
	return tx.Exec(`UPDATE sessions SET promoted = ? WHERE id = ?`, encoded{s.Promoted}, s.ID)
}

// CountTitleRequest counts a request for a session's title, and reports whether
// it is within limit.
func CountTitleRequest(tx *database.Tx, id string, limit int) (bool, error) {
	counted, err := tx.Change(`UPDATE sessions SET title_requests = title_requests + 1 WHERE id = ? AND title_requests < ?`, id, limit)
	return counted > 0, err
}

// DeleteSession removes a session with its log. Its runs, which must have been
// stopped, stay as the record of what was spent.
func DeleteSession(tx *database.Tx, s Session) error {
	s.hint(tx, api.HintSessionDeleted)
	return tx.Exec(`DELETE FROM sessions WHERE id = ?`, s.ID)
}

func (s *Session) hint(tx *database.Tx, reason string) {
	hint := api.Hint{Reason: reason, AgentID: s.AgentID, SessionID: s.ID}
	if reason == api.HintSessionUpdated {
		hint.Session = new(s.SessionInfo)
	}
	tx.Announce(AgentHint{s.Account, hint})
}
