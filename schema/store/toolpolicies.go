package store

import (
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// ToolPolicy returns account's policy. Without one, everything is permitted.
func ToolPolicy(q database.Reader, account string) (api.ToolPolicy, error) {
	return database.One(q, scanEncoded[api.ToolPolicy], nil, `SELECT policy FROM tool_policies WHERE account = ?`, account)
}

// SetToolPolicy replaces account's policy.
func SetToolPolicy(tx *database.Tx, account string, policy api.ToolPolicy) error {
	return tx.Exec(`INSERT OR REPLACE INTO tool_policies VALUES (?, ?)`, account, encoded{policy})
}
