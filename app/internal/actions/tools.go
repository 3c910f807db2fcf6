package actions

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/seed-agents/seed-agents/exec/toolbox"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

func listAgentTools(c *call, q database.Reader, r *api.ListAgentTools) (*api.ListAgentToolsResponse, error) {
	agent, err := store.GetAgent(q, r.AgentID)
	if err != nil {
		return nil, err
	}
	tools, err := c.Engine.Toolbox.Describe(q, agent)
	return &api.ListAgentToolsResponse{AgentID: agent.ID, Tools: tools}, err
}

func (c *call) author() api.AuditEntry {
	return api.AuditEntry{AccountID: c.AccountID, SignerID: c.SignerID}
}

func saveAgentTool(c *call, r *api.SaveAgentTool) (mutation, error) {
	box, given := c.Engine.Toolbox, r.Tool
	input, inputErr := schemaJSON(given.Input)
	output, outputErr := schemaJSON(given.Output)
	document, err := box.Check(given.Name, toolbox.Draft{
		Summary: given.Summary, Description: given.Description, Input: input, Output: output, Source: given.Source, Runtime: given.Runtime,
	})
	if err = cmp.Or(inputErr, outputErr, err); err != nil {
		return nil, invalid("tool: %v", err)
	}
	return func(tx *database.Tx) (any, error) {
		agent, err := store.GetAgent(tx, r.AgentID)
		if err != nil {
			return nil, err
		}
		if _, err := store.GetTool(tx, agent.ID, document.Name); err == nil && document.Name != r.PreviousName {
			return nil, api.Errorf(http.StatusConflict, "A tool named %s already exists; to edit it, give its name as previousName", document.Name)
		} else if err != nil && !errors.Is(err, store.ErrNoTool) {
			return nil, err
		}
		info, err := box.Save(tx, agent, document, r.PreviousName, c.author())
		return &api.SaveAgentToolResponse{AgentID: agent.ID, Tool: info}, err
	}, nil
}

func schemaJSON(schema dagcbor.Raw) ([]byte, error) {
	if schema.IsZero() {
		return nil, nil
	}
	return schema.MarshalJSON()
}

func deleteAgentTool(c *call, tx *database.Tx, r *api.DeleteAgentTool) (*api.DeleteAgentToolResponse, error) {
	agent, err := store.GetAgent(tx, r.AgentID)
	if err != nil {
		return nil, err
	}
	deleted, err := c.Engine.Toolbox.Delete(tx, agent, r.Name, c.author())
	return &api.DeleteAgentToolResponse{AgentID: agent.ID, Name: r.Name, Deleted: deleted}, err
}
