package store

import "github.com/seed-agents/seed-agents/schema/database"

// CountAgents counts the agents that account owns.
func CountAgents(q database.Reader, account string) (int, error) {
	return database.Value[int](q, `SELECT count(*) FROM agents WHERE account = ?`, account)
}

// CountProviders counts account's providers.
func CountProviders(q database.Reader, account string) (int, error) {
	return database.Value[int](q, `SELECT count(*) FROM providers WHERE account = ?`, account)
}

// CountCollaborators counts an agent's members and invitees.
func CountCollaborators(q database.Reader, agentID string) (int, error) {
	return database.Value[int](q, `SELECT count(*) FROM collaborators WHERE agent_id = ?`, agentID)
}
