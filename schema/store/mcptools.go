package store

import "github.com/seed-agents/seed-agents/schema/database"

// McpTool is a tool that an MCP server listed.
type McpTool struct {
	// Name is what agents call it, and RemoteName what its server does.
	Name, RemoteName string
	Class            string
	Description      string
	// Input is its JSON Schema.
	Input                string
	CreatedAt, UpdatedAt int64
}

const selectMcpTool = `SELECT name, remote_name, class, description, input, created_at, updated_at FROM mcp_tools `

func scanMcpTool(row database.Row) (t McpTool, err error) {
	err = row.Scan(&t.Name, &t.RemoteName, &t.Class, &t.Description, &t.Input, &t.CreatedAt, &t.UpdatedAt)
	return t, err
}

// McpTools lists a server's tools in its order.
func McpTools(q database.Reader, serverID string) ([]McpTool, error) {
	return database.All(q, scanMcpTool, selectMcpTool+`WHERE server_id = ? ORDER BY position`, serverID)
}

// FindMcpTool returns a tool without a name if the server has no such tool.
func FindMcpTool(q database.Reader, serverID, name string) (McpTool, error) {
	return database.One(q, scanMcpTool, nil, selectMcpTool+`WHERE server_id = ? AND name = ?`, serverID, name)
}

// RivalMcpNames lists the names that other servers of s's account hold and that a tool of s could get.
func RivalMcpNames(q database.Reader, s McpServer) ([]string, error) {
	return database.All(q, database.ScanValue[string], `
		SELECT t.name FROM mcp_servers s JOIN mcp_tools t ON t.server_id = s.id
		WHERE s.account IN (?1, '') AND s.name != ?2 AND t.name >= ?2 || '__' AND t.name < ?2 || '__~'`, s.Account, s.Name)
}

// ReplaceMcpTools makes tools a server's whole list.
func ReplaceMcpTools(tx *database.Tx, serverID string, tools []McpTool) error {
	err := tx.Exec(`DELETE FROM mcp_tools WHERE server_id = ?`, serverID)
	for i := 0; i < len(tools) && err == nil; i++ {
		t := tools[i]
		err = tx.Exec(`INSERT INTO mcp_tools VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			serverID, t.Name, t.RemoteName, i, t.Class, t.CreatedAt, t.UpdatedAt, t.Description, t.Input)
	}
	return err
}
