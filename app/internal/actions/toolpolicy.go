package actions

import (
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

func getToolPolicy(c *call, q database.Reader, _ *api.GetToolPolicy) (*api.GetToolPolicyResponse, error) {
	policy, err := store.ToolPolicy(q, c.AccountID)
	tools := c.Engine.Tools
	return &api.GetToolPolicyResponse{Policy: policy, Permissions: tools.Permissions(), Permitted: tools.Permitted(policy)}, err
}

func setToolPolicy(c *call, tx *database.Tx, r *api.SetToolPolicy) (*api.GetToolPolicyResponse, error) {
	if err := c.Engine.Tools.CheckPolicy(r.Policy); err != nil {
		return nil, invalid("policy: %v", err)
	}
	if err := store.SetToolPolicy(tx, c.AccountID, r.Policy); err != nil {
		return nil, err
	}
	return getToolPolicy(c, tx, nil)
}
