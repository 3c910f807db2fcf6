package store

import (
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// ErrNoMcpServer means that the account has no MCP server of that name.
var ErrNoMcpServer = api.Errorf(http.StatusNotFound, "MCP server not found")

// McpServer is an account's MCP server, or what is known of a plug-in.
type McpServer struct {
	ID string
	// Account is empty for a plug-in that accounts share.
	Account  string
	Name     string
	Plugin   bool
	Config   api.McpServerConfig
	Revision int64
	Status   api.McpServerStatus
	// Digest and ToolBytes describe its stored tools.
	Digest               string
	ToolBytes            int64
	CreatedAt, UpdatedAt int64
}

const mcpServerColumns = `id, account, name, plugin, config, revision, status, digest, tool_bytes, created_at, updated_at`

func scanMcpServer(row database.Row) (s McpServer, err error) {
	s.Status.State = api.McpUnknown
	err = row.Scan(&s.ID, &s.Account, &s.Name, &s.Plugin, encoded{&s.Config}, &s.Revision, encoded{&s.Status},
		&s.Digest, &s.ToolBytes, &s.CreatedAt, &s.UpdatedAt)
	return s, err
}

// GetMcpServer reads one of account's own servers, or its record of a plug-in.
func GetMcpServer(q database.Reader, account, name string, plugin bool) (McpServer, error) {
	return database.One(q, scanMcpServer, ErrNoMcpServer,
		`SELECT `+mcpServerColumns+` FROM mcp_servers WHERE account = ? AND name = ? AND plugin = ?`, account, name, plugin)
}

// ListMcpServers lists account's own servers, by name.
func ListMcpServers(q database.Reader, account string) ([]McpServer, error) {
	return database.All(q, scanMcpServer, `SELECT `+mcpServerColumns+` FROM mcp_servers WHERE account = ? AND NOT plugin ORDER BY name`, account)
}

// CountMcpServers counts account's own servers.
func CountMcpServers(q database.Reader, account string) (int, error) {
	return database.Value[int](q, `SELECT count(*) FROM mcp_servers WHERE account = ? AND NOT plugin`, account)
}

// McpToolBytes is the size of the tools of account's own servers.
func McpToolBytes(q database.Reader, account string) (int64, error) {
	return database.Value[int64](q, `SELECT coalesce(sum(tool_bytes), 0) FROM mcp_servers WHERE account = ? AND NOT plugin`, account)
}

// SetMcpServer creates or replaces a server. It keeps the tools, and forgets the status.
func SetMcpServer(tx *database.Tx, account, name string, config api.McpServerConfig) error {
	HintMcpServers(tx, account)
	return tx.Exec(`
		INSERT INTO mcp_servers (id, account, name, plugin, config, created_at, updated_at) VALUES (?1, ?2, ?3, 0, ?4, ?5, ?5)
		ON CONFLICT (account, name, plugin) DO UPDATE SET config = ?4, revision = revision + 1, status = NULL, updated_at = ?5`,
		NewID(), account, name, encoded{config}, tx.Now)
}

// AddPlugin makes the record of a plug-in, unless there is one.
func AddPlugin(tx *database.Tx, account, name string) error {
	return tx.Exec(`INSERT INTO mcp_servers (id, account, name, plugin, created_at, updated_at) VALUES (?1, ?2, ?3, 1, ?4, ?4) ON CONFLICT DO NOTHING`,
		NewID(), account, name, tx.Now)
}

// SaveMcpDiscovery stores s's status, and the digest and size of its tools.
func SaveMcpDiscovery(tx *database.Tx, s McpServer) error {
	return tx.Exec(`UPDATE mcp_servers SET status = ?, digest = ?, tool_bytes = ? WHERE id = ?`, encoded{s.Status}, s.Digest, s.ToolBytes, s.ID)
}

// DeleteMcpServer removes one of account's own servers, with its tools.
func DeleteMcpServer(tx *database.Tx, account, name string) (McpServer, error) {
	HintMcpServers(tx, account)
	return database.One(tx, scanMcpServer, ErrNoMcpServer,
		`DELETE FROM mcp_servers WHERE account = ? AND name = ? AND NOT plugin RETURNING `+mcpServerColumns, account, name)
}

// HintMcpServers tells account's clients to list its servers again.
func HintMcpServers(tx *database.Tx, account string) {
	tx.Announce(AccountHint{account, api.Hint{Reason: api.HintMcpServersChanged}})
}
