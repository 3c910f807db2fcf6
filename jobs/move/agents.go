package move

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/moving"
	"github.com/seed-agents/seed-agents/schema/publishing"
	"github.com/seed-agents/seed-agents/schema/reference"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/markdown"
)

// agents converts an account's agents. Each step is taken for them all before the next, since a session or
// a run may have its parent in another agent.
func (c *converter) agents(account string) error {
	var ids []string
	err := c.write(where("agents", "account_id", account), func(tx *database.Tx, row reference.Row) error {
		agent, ok := c.agent(row)
		if !ok {
			return nil
		}
		ids = append(ids, agent.ID)
		return moving.PutAgent(tx, agent)
	})
	of := func(table string, convert func(*database.Tx, reference.Row) error) func(string) error {
		return func(id string) error { return c.write(where(table, "agent_id", id), convert) }
	}
	for _, step := range []func(agentID string) error{
		of("agent_collaborators", c.collaborator), of("tool_documents", c.tool), of("agent_drafts", c.draft),
		func(id string) error { return c.memory(account, id) },
		of("sessions", c.session), of("runs", c.run), of("session_continuations", c.continuation),
		func(id string) error { return c.from.Each(where("sessions", "agent_id", id), c.history) },
		of("agent_triggers", c.trigger),
	} {
		for i := 0; i < len(ids) && err == nil; i++ {
			if err = step(ids[i]); err != nil {
				err = fmt.Errorf("agent %s: %w", ids[i], err)
			}
		}
	}
	return err
}

func (c *converter) agent(row reference.Row) (a store.Agent, ok bool) {
	a = store.Agent{
		ID: row.Text("id"), Account: row.Text("account_id"), PublicRead: row.Int("public_read") != 0, PublicChat: row.Int("public_chat") != 0,
		CreatedAt: row.Int("created_at"), UpdatedAt: row.Int("updated_at"),
	}
	if !c.decode("agent "+a.ID, row.Bytes("definition_cbor"), &a.Definition) {
		return a, false
	}
	blocks, text, err := markdown.ReadPrompt(a.Definition.SystemPrompt)
	if err != nil && !errors.Is(err, markdown.ErrEmptyPrompt) {
		c.lose("the system prompt of agent "+a.ID, "%v", err)
	}
	a.Definition.SystemPrompt, a.PromptText = api.Prompt{Blocks: append([]api.Block{}, blocks...)}, text
	return a, true
}

func (c *converter) collaborator(tx *database.Tx, row reference.Row) error {
	agentID, account, role, status := row.Text("agent_id"), row.Text("account_id"), row.Text("role"), row.Text("status")
	if role != api.RoleReader && role != api.RoleWriter || status != "accepted" && status != "pending" {
		c.lose("collaborator "+account+" of agent "+agentID, "this build does not know the role %q with the status %q", role, status)
		return nil
	}
	return moving.PutCollaborator(tx, agentID, account, role, status == "accepted", row.Int("created_at"), tx.Now)
}

// tool keeps an authored tool's bytes, and so its CID. Builtins are this server's own, and MCP tools their server's.
func (c *converter) tool(tx *database.Tx, row reference.Row) error {
	agent := store.Agent{ID: row.Text("agent_id")}
	what := fmt.Sprintf("tool %q of agent %s", row.Text("name"), agent.ID)
	switch kind := row.Text("kind"); {
	case kind == "builtin" || kind == "mcp":
		return nil
	case kind != "lambda":
		c.lose(what, "this build does not know the kind %q", kind)
		return nil
	case row.Int("enabled") == 0:
		c.lose(what, "it was disabled, and every stored tool can be called here")
		return nil
	}
	var raw dagcbor.Raw
	if !c.decode(what, row.Bytes("doc_cbor"), &raw) {
		return nil
	}
	var document tool.Document
	text, err := raw.MarshalJSON()
	if err = cmp.Or(err, json.Unmarshal(text, &document)); err != nil {
		c.lose(what, "it cannot be read: %v", err)
		return nil
	}
	return store.SaveTool(tx, agent, store.Tool{Name: row.Text("name"), Summary: document.Summary, CreatedAt: row.Int("created_at"), UpdatedAt: tx.Now, Document: raw})
}

func (c *converter) draft(tx *database.Tx, row reference.Row) error {
	if row.Text("status") == "deleted" {
		return nil
	}
	d := publishing.Draft{ID: row.Text("id"), DraftHead: publishing.DraftHead{
		Name: row.Text("title"), Published: row.Text("status") == "published", Edit: row.Text("edit_target"),
		Path: row.Text("path_name"), Location: row.Text("location_target"), Visibility: row.Text("visibility"),
	}}
	what := "draft " + d.ID
	var blocks []api.Block
	if metadata := row.Bytes("metadata_cbor"); !c.decode(what, row.Bytes("content_cbor"), &blocks) || metadata != nil && !c.decode(what, metadata, &d.Metadata) {
		return nil
	}
	text, err := markdown.RenderBlocks(blocks)
	if err != nil {
		c.lose(what, "%v", err)
		return nil
	}
	d.Markdown = &text
	err = publishing.Drafts{AgentID: row.Text("agent_id"), Quota: files.Quota{Account: row.Text("account_id")}}.Save(tx, d)
	return c.loseIfRefused(what, err)
}

// loseIfRefused makes a loss of what one of this server's limits refuses.
func (c *converter) loseIfRefused(what string, err error) error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		c.lose(what, "%s", refusal.Message)
		return nil
	}
	return err
}
