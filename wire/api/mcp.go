package api

import "github.com/seed-agents/seed-agents/wire/dagcbor"

// Transports of a remote MCP server.
const (
	McpHTTP = "http" // Streamable HTTP
	McpSSE  = "sse"
)

// States of an MCP server, as its latest discovery left it.
const (
	McpOK      = "ok"
	McpError   = "error"
	McpUnknown = "unknown"
)

// HintMcpServersChanged says that an MCP server was saved, refreshed or deleted,
// or that its tools or state changed.
const HintMcpServersChanged = "mcp-servers-changed"

// McpServerConfig says how to reach a remote MCP server.
type McpServerConfig struct {
	URL string `json:"url" check:"trim,max=2048"`
	// Transport, if absent, is the first of http and sse that works.
	Transport string            `json:"transport,omitempty" check:"oneof=http|sse"`
	Headers   map[string]string `json:"headers,omitempty" check:"max=16" each:"trim,max=4096"`
	// SecretRefs gives, for a header, the name of the secret that holds its value.
	SecretRefs map[string]string `json:"secretRefs,omitempty" check:"max=16" each:"name"`
}

// RedactedMcpServer is an MCP server without the values of its headers.
type RedactedMcpServer struct {
	ID                string          `json:"id"`
	Name              string          `json:"name"`
	URL               string          `json:"url"`
	Transport         string          `json:"transport"`
	HeaderNames       []string        `json:"headerNames"`
	SecretHeaderNames []string        `json:"secretHeaderNames"`
	HasSecrets        bool            `json:"hasSecrets"`
	Tools             []McpToolInfo   `json:"tools"`
	Status            McpServerStatus `json:"status"`
	// Plugin says that the operator offers it. Its URL is then plugin://<name>.
	Plugin    bool  `json:"plugin,omitempty"`
	CreatedAt int64 `json:"createdAt"`
	UpdatedAt int64 `json:"updatedAt"`
}

// McpToolInfo is one of an MCP server's tools.
type McpToolInfo struct {
	// Name is the server's name for it, and ToolName an agent's.
	Name        string      `json:"name"`
	ToolName    string      `json:"toolName"`
	Description string      `json:"description,omitempty"`
	InputSchema dagcbor.Raw `json:"inputSchema,omitzero"`
	// Class is repeatable, keyed or unsafe.
	Class string `json:"class,omitempty"`
}

// McpServerStatus is the outcome of a server's latest discovery.
type McpServerStatus struct {
	State string `json:"state"`
	Error string `json:"error,omitempty"`
	// Warning names the tools that were left out.
	Warning   string `json:"warning,omitempty"`
	CheckedAt int64  `json:"checkedAt,omitempty"`
}

// ListMcpServers lists the account's MCP servers and the plug-ins offered to it, by name.
type ListMcpServers struct{}

// Reply returns an empty response.
func (ListMcpServers) Reply() *ListMcpServersResponse { return new(ListMcpServersResponse) }

// ListMcpServersResponse answers ListMcpServers.
type ListMcpServersResponse struct {
	Servers []RedactedMcpServer `json:"servers"`
}

// SetMcpServer creates or replaces the MCP server with a name, and waits for the
// discovery of its tools. One that fails shows in the server's status.
type SetMcpServer struct {
	Name   string          `json:"name" check:"name"`
	Config McpServerConfig `json:"config"`
}

// Reply returns an empty response.
func (SetMcpServer) Reply() *SetMcpServerResponse { return new(SetMcpServerResponse) }

// SetMcpServerResponse answers SetMcpServer and RefreshMcpServer.
type SetMcpServerResponse struct {
	Server RedactedMcpServer `json:"server"`
}

// RefreshMcpServer discovers an MCP server's tools again.
type RefreshMcpServer struct {
	Name string `json:"name" check:"name"`
}

// Reply returns an empty response.
func (RefreshMcpServer) Reply() *SetMcpServerResponse { return new(SetMcpServerResponse) }

// DeleteMcpServer removes an MCP server from the account and its agents, with
// its secrets named mcp-<name>-….
type DeleteMcpServer struct {
	Name string `json:"name" check:"name"`
}

// Reply returns an empty response.
func (DeleteMcpServer) Reply() *DeleteMcpServerResponse { return new(DeleteMcpServerResponse) }

// DeleteMcpServerResponse answers DeleteMcpServer.
type DeleteMcpServerResponse struct {
	Name string `json:"name"`
}
