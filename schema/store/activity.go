package store

import (
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// AgentActivity returns an agent's latest activity, or nil before its first message.
func AgentActivity(q database.Reader, agentID string) (*api.AgentActivity, error) {
	return database.One(q, func(row database.Row) (*api.AgentActivity, error) {
		var a api.AgentActivity
		return &a, row.Scan(&a.At, &a.Kind, &a.MessageAt, &a.MessageFrom, &a.SessionID, &a.Busy)
	}, nil, `
		SELECT at, kind, message_at, message_from, session_id,
			EXISTS (SELECT 1 FROM runs INDEXED BY runs_live WHERE agent_id = ?1 AND gate IS NOT NULL)
		FROM agent_activity WHERE agent_id = ?1`, agentID)
}

// activityKind says whose doing an event is, for the activity that lists show.
func activityKind(payload api.Payload) string {
	switch {
	case payload.Type == api.PayloadMessage && payload.Role == api.RoleUser:
		return api.ActorUser
	case payload.Type == api.PayloadMessage, payload.Type == api.PayloadError:
		return api.ActorAgent
	default:
		return api.RoleTool
	}
}

// recordActivity notes an event on its agent and on s, which the caller saves.
func recordActivity(tx *database.Tx, s *Session, payload api.Payload) error {
	kind := activityKind(payload)
	if kind == api.RoleTool || s.ParentSessionID != "" {
		return tx.Exec(`UPDATE agent_activity SET at = ?, kind = ? WHERE agent_id = ?`, tx.Now, kind, s.AgentID)
	}
	s.Activity = &api.SessionActivity{MessageAt: tx.Now, MessageFrom: kind}
	return tx.Exec(`
		INSERT INTO agent_activity VALUES (?1, ?2, ?3, ?2, ?3, ?4)
		ON CONFLICT DO UPDATE SET at = ?2, kind = ?3, message_at = ?2, message_from = ?3, session_id = ?4`,
		s.AgentID, tx.Now, kind, s.ID)
}
