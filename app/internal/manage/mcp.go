package manage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seed-agents/seed-agents/app/internal/display"
	"github.com/seed-agents/seed-agents/app/internal/exit"
	"github.com/seed-agents/seed-agents/app/internal/remote"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

func init() { commands = append(commands, mcpCommand) }

func mcpCommand() *cobra.Command {
	return group("mcp", "Save MCP servers, whose tools agents can use",
		verb("list", "List your MCP servers, and the operator's plug-ins", listMCP),
		verb("show SERVER", "Show an MCP server and its tools", showMCP),
		setMCPCommand(),
		verb("refresh SERVER", "Discover an MCP server's tools again", refreshMCP),
		confirmed(verb("delete SERVER", "Delete an MCP server and its secrets, and take it from your agents", deleteMCP)),
	)
}

func listMCP(c *call, _ []string) error {
	listed, err := remote.Call(c.server, &api.ListMcpServers{})
	if err != nil {
		return err
	}
	return list(c, "MCP servers", listed.Servers, "NAME STATE TOOLS URL", func(s api.RedactedMcpServer) []string {
		return []string{s.Name, s.Status.State, display.Count(len(s.Tools)), s.URL}
	})
}

// mcpServer returns one without a name if there is none.
func (c *call) mcpServer(name string) (api.RedactedMcpServer, error) {
	listed, err := remote.Call(c.server, &api.ListMcpServers{})
	for _, server := range valueOf(listed).Servers {
		if server.Name == name {
			return server, nil
		}
	}
	return api.RedactedMcpServer{}, err
}

func showMCP(c *call, args []string) error {
	s, err := c.mcpServer(args[0])
	return c.show(s, err, func() {
		c.Fields("Name", s.Name, "URL", s.URL, "Transport", s.Transport, "Headers", namesOr(s.HeaderNames, ""), "Secret headers", namesOr(s.SecretHeaderNames, ""),
			"State", s.Status.State, "Error", s.Status.Error, "Warning", s.Status.Warning, "Checked", display.Time(s.Status.CheckedAt))
		c.Printf("")
		_ = list(c, "tools", s.Tools, "TOOL CLASS DESCRIPTION", func(t api.McpToolInfo) []string {
			return []string{t.ToolName, t.Class, cliptext.Headline(t.Description, gistLength)}
		})
	})
}

type mcpFlags struct {
	transport, tokenVariable string
	tokenOnStdin, noSecrets  bool
	headers, secretHeaders   []string
}

func setMCPCommand() *cobra.Command {
	var f mcpFlags
	command := verb("set NAME URL", "Create an MCP server, or replace all of its settings, and discover its tools", f.set)
	command.Example = "  seed-agents mcp set github https://api.githubcopilot.com/mcp/ --token-env GITHUB_TOKEN"
	flags := command.Flags()
	choiceFlag(command, &f.transport, "transport", "`TYPE` of transport, by default the first that works", api.McpHTTP, api.McpSSE)
	flags.BoolVar(&f.tokenOnStdin, "token-stdin", false, "read a bearer token from standard input")
	flags.StringVar(&f.tokenVariable, "token-env", "", "read a bearer token from the environment `VARIABLE` of this name")
	flags.StringArrayVar(&f.headers, "header", nil, "a header that is no secret, as `NAME=VALUE`")
	flags.StringArrayVar(&f.secretHeaders, "secret-header", nil, "a header whose value is a stored secret, as `NAME=SECRET`")
	flags.BoolVar(&f.noSecrets, "no-secrets", false, "send no secret, although the server had one")
	command.MarkFlagsMutuallyExclusive("token-stdin", "token-env", "no-secrets")
	return command
}

func pairs(flag string, given []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range given {
		at := strings.IndexAny(pair, "=:")
		if at < 1 {
			return nil, exit.Usagef("%s takes a header's name, = and its value", flag)
		}
		values[strings.TrimSpace(pair[:at])] = strings.TrimSpace(pair[at+1:])
	}
	return values, nil
}

func (f *mcpFlags) set(c *call, args []string) error {
	headers, headersErr := pairs("--header", f.headers)
	refs, refsErr := pairs("--secret-header", f.secretHeaders)
	request := &api.SetMcpServer{Name: args[0], Config: api.McpServerConfig{URL: args[1], Transport: f.transport, Headers: headers, SecretRefs: refs}}
	if err := cmp.Or(headersErr, refsErr, checkWebURL("URL", args[1]), validate(request)); err != nil {
		return err
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(headers)), func(name string) bool { return strings.EqualFold(name, "Authorization") }) {
		return exit.Usagef("Authorization is a secret, and others can read a command line; use --token-stdin, --token-env or --secret-header")
	}
	for header, name := range refs {
		var err error
		if refs[header], err = remote.Secret.Find(c.server, "", name); exit.Code(err) == exit.NotFound {
			// The name is not shown, since it may be the secret itself.
			return exit.Errorf(exit.NotFound, "--secret-header for %s names no stored secret; save one with `seed-agents keys secrets set`", header)
		} else if err != nil {
			return err
		}
	}
	if f.tokenOnStdin || f.tokenVariable != "" {
		token, err := c.readSecret(f.tokenVariable, "the token")
		if err != nil {
			return err
		}
		refs["Authorization"] = "mcp-" + request.Name + "-authorization" // the server deletes a secret so named with it
		if err := c.setSecret(refs["Authorization"], "Bearer "+strings.TrimPrefix(token, "Bearer ")); err != nil {
			return err
		}
	}
	if len(refs) == 0 && !f.noSecrets {
		if before, err := c.mcpServer(request.Name); err != nil || before.HasSecrets {
			return cmp.Or(err, exit.Usagef("%s has a secret header, which this would drop; give it again, or give --no-secrets", request.Name))
		}
	}
	saved, err := remote.Call(c.server, request)
	return c.discovered(valueOf(saved).Server, err)
}

func refreshMCP(c *call, args []string) error {
	refreshed, err := remote.Call(c.server, &api.RefreshMcpServer{Name: args[0]})
	return c.discovered(valueOf(refreshed).Server, err)
}

func (c *call) discovered(server api.RedactedMcpServer, err error) error {
	if server.Status.State == api.McpError {
		return exit.Errorf(exit.Failure, "%s is saved, but its tools could not be listed: %s", server.Name, server.Status.Error)
	}
	if server.Status.Warning != "" {
		c.Note("warning: %s", server.Status.Warning)
	}
	return c.done(server, err, "Saved %s. Tools found: %d.", server.Name, len(server.Tools))
}

func deleteMCP(c *call, args []string) error {
	if err := c.confirm("delete the MCP server %q and its secrets", args[0]); err != nil {
		return err
	}
	deleted, err := remote.Call(c.server, &api.DeleteMcpServer{Name: args[0]})
	return c.done(deleted, err, "Deleted the MCP server %s.", args[0])
}
