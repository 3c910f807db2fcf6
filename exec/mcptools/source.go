package mcptools

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/exec/toolbox"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
)

// enabled returns the servers that agent names and that exist, of those whose names pass wanted.
func (d *Directory) enabled(q database.Reader, agent store.Agent, wanted func(name string) bool) (servers []server, _ error) {
	for _, name := range agent.Definition.MCPServers {
		if !wanted(name) {
			continue
		}
		if s, err := d.find(q, agent.Account, name); err == nil {
			d.introduceSoon(s)
			servers = append(servers, s)
		} else if !errors.Is(err, store.ErrNoMcpServer) {
			return nil, err
		}
	}
	return servers, nil
}

// List implements tool.Source.
func (d *Directory) List(q database.Reader, agent store.Agent) (all []tool.Callable, _ error) {
	servers, err := d.enabled(q, agent, func(string) bool { return true })
	for i := 0; i < len(servers) && err == nil; i++ {
		var tools []store.McpTool
		tools, err = store.McpTools(q, servers[i].ID)
		for _, t := range tools {
			all = append(all, d.callable(servers[i], t))
		}
	}
	slices.SortStableFunc(all, func(a, b tool.Callable) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(all, func(a, b tool.Callable) bool { return a.Name == b.Name }), err
}

// Find implements tool.Source.
func (d *Directory) Find(q database.Reader, agent store.Agent, name string) (*tool.Callable, error) {
	servers, err := d.enabled(q, agent, func(server string) bool { return strings.HasPrefix(name, server+separator) })
	for i := 0; i < len(servers) && err == nil; i++ {
		var t store.McpTool
		if t, err = store.FindMcpTool(q, servers[i].ID, name); t.Name != "" {
			return new(d.callable(servers[i], t)), err
		}
	}
	return nil, err
}

func (d *Directory) callable(s server, t store.McpTool) tool.Callable {
	description := cmp.Or(t.Description, fmt.Sprintf("The tool %s of the MCP server %s.", t.RemoteName, s.Name))
	return tool.Callable{
		Document: tool.Document{
			Name: t.Name, Kind: tool.KindMCP, Summary: toolbox.Summarize(description), Description: description, Input: []byte(t.Input),
			Server: s.Name, RemoteName: t.RemoteName,
		},
		Class: tool.Class(t.Class), CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt,
		Plan: func(call tool.Call) (tool.Operation, error) { return d.plan(s, t, call) },
	}
}
