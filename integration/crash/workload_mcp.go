package crash

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/seed-agents/seed-agents/integration/fakemcp"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	mcpWorkload = "mcp"
	// These come while an MCP server holds a call of the class.
	atMcpUnsafe = "mcp-unsafe"
	atMcpKeyed  = "mcp-keyed"
)

func init() {
	workloads[mcpWorkload] = workload{actors: 2, begin: beginMcp, required: []string{"MCP calls received"}}
	moments[atMcpUnsafe] = moment{reach: duringEffect(mcpWorkload, unsafe), workload: mcpWorkload}
	moments[atMcpKeyed] = moment{reach: duringEffect(mcpWorkload, keyed), workload: mcpWorkload}
	usualKills = append(usualKills, atMcpUnsafe, atMcpKeyed)
	usualWipes = append(usualWipes, atMcpUnsafe, atMcpKeyed)
}

// mcpTurns chats as turns does, and its effects reach the receiver through an MCP
// server whose annotations give them their classes.
type mcpTurns struct {
	turns
	peer *fakemcp.Server
}

func isOfMcp(label string) bool { return strings.HasPrefix(label, mcpWorkload) }

func beginMcp(a *actor) routine {
	var tools []fakemcp.Tool
	for _, class := range classes {
		tools = append(tools, fakemcp.Tool{Name: class, ReadOnly: class == repeatable, Idempotent: class == keyed, Run: a.receiveMcp})
	}
	peer := fakemcp.Start(tools...)
	context.AfterFunc(a.ctx, peer.Close)

	config, definition := api.McpServerConfig{URL: peer.URL}, harness.Definition()
	if strings.HasSuffix(a.name, "1") {
		config.URL = peer.SSEURL
	}
	definition.MCPServers = []string{mcpWorkload}
	// A refusal is reported by send, and leaves the required count at zero.
	_, _, _ = send(a, &api.SetMcpServer{Name: mcpWorkload, Config: config}, true)
	_, _, _ = send(a, &api.UpdateAgent{AgentID: a.agentID, Definition: definition}, true)
	return &mcpTurns{turns{actor: a}, peer}
}

func (w *world) receiveMcp(c *fakemcp.Call) string {
	var input struct{ Label string }
	_ = json.Unmarshal(c.Arguments, &input) // the audit misses a call without its label
	d := &delivery{class: c.Name, label: input.Label, key: c.Effect(), body: string(c.Params)}
	w.receiver.take(c.Context, d)
	if w.count("MCP calls received", 1); c.Context.Err() != nil {
		w.count("MCP "+c.Name+" calls cut short", 1)
	}
	return fakemcp.Text(d.receipt)
}

func (m *mcpTurns) audit() {
	m.turns.audit()
	for _, broken := range m.peer.Violations() {
		m.actor.violate(ruleEffect, "the MCP server refused %s", broken)
	}
}
