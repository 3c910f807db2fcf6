package manage

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/seed-agents/seed-agents/app/internal/display"
	"github.com/seed-agents/seed-agents/app/internal/exit"
	"github.com/seed-agents/seed-agents/app/internal/remote"
	"github.com/seed-agents/seed-agents/wire/api"
)

func init() { commands = append(commands, toolsCommand) }

func toolsCommand() *cobra.Command {
	return group("tools", "See what an agent can call",
		verb("list AGENT", "List an agent's built-in, authored and MCP tools", listTools),
		verb("show AGENT TOOL", "Show a tool's contract and source", showTool),
		confirmed(verb("delete AGENT TOOL", "Delete an authored tool", deleteTool)),
	)
}

func toolKind(t api.AgentToolInfo) string {
	if t.Kind == "lambda" {
		return "authored"
	}
	return t.Kind
}

func listTools(c *call, args []string) error {
	listed, err := remote.Call(c.server, &api.ListAgentTools{AgentID: args[0]})
	if err != nil {
		return err
	}
	return list(c, "tools", listed.Tools, "NAME KIND GRANTED CLASS SUMMARY", func(t api.AgentToolInfo) []string {
		return []string{t.Name, toolKind(t), display.YesNo(t.Granted), t.Class, t.Summary}
	})
}

func (c *call) tool(agentID, name string) (api.AgentToolInfo, error) {
	listed, err := remote.Call(c.server, &api.ListAgentTools{AgentID: agentID})
	if err != nil {
		return api.AgentToolInfo{}, err
	}
	at := slices.IndexFunc(listed.Tools, func(t api.AgentToolInfo) bool { return t.Name == name })
	if at < 0 {
		return api.AgentToolInfo{}, exit.Errorf(exit.NotFound, "there is no tool %q", name)
	}
	return listed.Tools[at], nil
}

func showTool(c *call, args []string) error {
	t, err := c.tool(args[0], args[1])
	return c.show(t, err, func() {
		c.Fields("Name", t.Name, "Kind", toolKind(t), "Granted", display.YesNo(t.Granted), "Class", t.Class, "Permission", t.Permission,
			"Runtime", t.Runtime, "Server", t.Server, "CID", t.CID)
		c.Section("Description:", t.Description)
		c.Section("Input:", rawText(t.Input, "  "))
		c.Section("Output:", rawText(t.Output, "  "))
		c.Section("Source:", t.Source)
	})
}

func deleteTool(c *call, args []string) error {
	t, err := c.tool(args[0], args[1])
	if err != nil {
		return err
	}
	if toolKind(t) != "authored" {
		return exit.Errorf(exit.BadInput, "%s is a %s tool, and only an authored one can be deleted; change the agent's tools or mcpServers instead", t.Name, t.Kind)
	}
	if err := c.confirm("delete the tool %q", t.Name); err != nil {
		return err
	}
	deleted, err := remote.Call(c.server, &api.DeleteAgentTool{AgentID: args[0], Name: t.Name})
	return c.done(deleted, err, "Deleted the tool %s.", t.Name)
}
