package store

import (
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// ErrNoTool means that an agent has no authored tool of that name.
var ErrNoTool = api.Errorf(http.StatusNotFound, "Tool not found")

// Tool is an authored tool.
type Tool struct {
	Name, Summary        string
	Size                 int
	CreatedAt, UpdatedAt int64
	// Document is nil in a listing.
	Document []byte
}

func scanTool(row database.Row) (t Tool, err error) {
	err = row.Scan(&t.Name, &t.Summary, &t.Size, &t.CreatedAt, &t.UpdatedAt, &t.Document)
	return t, err
}

// GetTool reads one of an agent's tools.
func GetTool(q database.Reader, agentID, name string) (Tool, error) {
	return database.One(q, scanTool, ErrNoTool,
		`SELECT name, summary, size, created_at, updated_at, document FROM tools WHERE agent_id = ? AND name = ?`, agentID, name)
}

// ListTools lists an agent's tools by name.
func ListTools(q database.Reader, agentID string) ([]Tool, error) {
	return database.All(q, scanTool, `SELECT name, summary, size, created_at, updated_at, NULL FROM tools WHERE agent_id = ? ORDER BY name`, agentID)
}

// SaveTool stores t in place of any tool of its name.
func SaveTool(tx *database.Tx, agent Agent, t Tool) error {
	HintAgent(tx, agent.Account, agent.ID, api.HintAgentToolsChanged)
	return tx.Exec(`INSERT OR REPLACE INTO tools VALUES (?, ?, ?, ?, ?, ?, ?)`,
		agent.ID, t.Name, t.Summary, len(t.Document), t.CreatedAt, t.UpdatedAt, t.Document)
}

// DeleteTool reports whether there was such a tool.
func DeleteTool(tx *database.Tx, agent Agent, name string) (bool, error) {
	deleted, err := tx.Change(`DELETE FROM tools WHERE agent_id = ? AND name = ?`, agent.ID, name)
	if deleted > 0 {
		HintAgent(tx, agent.Account, agent.ID, api.HintAgentToolsChanged)
	}
	return deleted > 0, err
}
