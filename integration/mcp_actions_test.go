package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemcp"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

type headers = map[string]string

func TestMcpActions(t *testing.T) {
	t.Parallel()
	server := startServer(t)

	scenario(t, server, "a server is saved, refreshed and deleted", echo, func(t *testing.T, c *chat) {
		peer := startMcp(t, fakemcp.Tool{Name: "find", Description: "Find things. Quickly.", ReadOnly: true,
			Schema: `{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"q":{"type":"string"}}}`})
		hints := c.follow("account/"+c.id, 0)
		for _, name := range []string{"mcp-a-token", "mcp-a-old", "mcp-a-lent", "mcp-a-b-token", "other"} {
			call(c.user, &api.SetSecret{Name: name, Value: []byte("Bearer of " + name + "\n")})
		}
		config := api.McpServerConfig{URL: peer.URL, Headers: headers{"X-Team": "blue", "accept": "*/*"}, SecretRefs: headers{"Authorization": "mcp-a-token"}}
		saved := c.saveMcp("a", config)
		hints.untilHint(api.HintMcpServersChanged)
		if saved.Status.CheckedAt == 0 || saved.CreatedAt == 0 || saved.ID == "" {
			t.Errorf("the record is %+v", saved)
		}
		shown := saved
		shown.ID, shown.URL, shown.Status.CheckedAt, shown.CreatedAt, shown.UpdatedAt = "", "", 0, 0, 0
		wantSame(t, "the record", jsonOf(t, shown), `{"id":"","name":"a","url":"","transport":"http","headerNames":["X-Team","accept"],`+
			`"secretHeaderNames":["Authorization"],"hasSecrets":true,"tools":[{"name":"find","toolName":"a__find","description":"Find things. Quickly.",`+
			`"inputSchema":{"type":"object","properties":{"q":{"type":"string"}}},"class":"repeatable"}],"status":{"state":"ok"},"createdAt":0,"updatedAt":0}`)
		sent := peer.Requests("tools/list")[0].Header
		wantSame(t, "the headers", sent.Get("Authorization")+", "+sent.Get("X-Team"), "Bearer of mcp-a-token, blue")

		c.enableMcp("a", "a-b")
		offer(peer, fakemcp.Tool{Name: "find", Description: "Find things. Quickly."}, fakemcp.Tool{Name: "put", Idempotent: true, Schema: `{"type":"string"}`})
		wantSame(t, "the tools", toolNamesOf(call(c.user, &api.RefreshMcpServer{Name: "a"}).Server), "a__find a__put")
		var listed []string
		for _, info := range call(c.user, &api.ListAgentTools{AgentID: c.agentID}).Tools {
			if info.Kind == "mcp" {
				listed = append(listed, fmt.Sprintln(info.Name, info.Server, info.RemoteName, info.Class, info.Summary, jsonOf(t, info.Input)))
			}
		}
		wantSame(t, "the agent's tools", strings.Join(listed, ""),
			`a__find a find unsafe Find things. {"type":"object"}`+"\n"+`a__put a put keyed The tool put of the MCP server a. {"type":"object"}`+"\n")

		config.URL = harness.NoSite + "/mcp"
		failed := c.saveMcp("a", config)
		wantSame(t, "the server that is down", fmt.Sprint(failed.ID, failed.Status.State, toolNamesOf(failed)), saved.ID+"errora__find a__put")
		wantMention(t, failed.Status.Error, "connection refused")

		c.saveMcp("a-b", api.McpServerConfig{URL: peer.URL, SecretRefs: headers{"X-Key": "mcp-a-lent"}})
		call(c.user, &api.DeleteMcpServer{Name: "a"})
		hints.untilHint(api.HintAgentUpdated)
		wantSame(t, "the agent's servers", fmt.Sprint(call(c.user, &api.GetAgent{AgentID: c.agentID}).Agent.Definition.MCPServers), "[a-b]")
		var log []string
		for _, entry := range call(c.user, &api.ListAuditLog{Limit: new(int64(4))}).Entries {
			log = append(log, fmt.Sprintln(entry.Action, entry.Subject, entry.Details["secrets"]+entry.Details["deletedSecrets"]))
		}
		wantSame(t, "the audit log", strings.Join(log, ""),
			"DeleteMcpServer a mcp-a-old,mcp-a-token\nSetMcpServer a-b mcp-a-lent\nSetMcpServer a mcp-a-token\nRefreshMcpServer a \n")
		wantSame(t, "the secrets left", len(call(c.user, &api.ListSecrets{}).Secrets), 3)
		refuse(c.user, &api.DeleteMcpServer{Name: "a"}, http.StatusNotFound, "MCP server not found")
		refuse(c.user, &api.RefreshMcpServer{Name: "a"}, http.StatusNotFound, "MCP server not found")
		check(t, peer.Await(patient(t), func() bool { return peer.Sessions() == 0 }))
	})

	scenario(t, server, "a bad configuration is refused with its cause", echo, func(t *testing.T, c *chat) {
		many := headers{}
		for i := range 17 {
			many[fmt.Sprint("H", i)] = "v"
		}
		for want, edit := range map[string]func(*api.SetMcpServer){
			"name must be 1 to 32":                func(r *api.SetMcpServer) { r.Name = "My Server" },
			"start with a letter or digit":        func(r *api.SetMcpServer) { r.Name = strings.Repeat("a", 33) },
			"config.url must be an http":          func(r *api.SetMcpServer) { r.Config.URL = "plugin://calendar" },
			"config.transport must be one of":     func(r *api.SetMcpServer) { r.Config.Transport = "stdio" },
			"config.headers must have at most 16": func(r *api.SetMcpServer) { r.Config.Headers = many },
			"config.headers.A must have at most":  func(r *api.SetMcpServer) { r.Config.Headers = headers{"A": strings.Repeat("v", 4097)} },
			"config.headers.A must not hold":      func(r *api.SetMcpServer) { r.Config.Headers = headers{"A": "v\r\nB: w"} },
			"config.secretRefs has a header name": func(r *api.SetMcpServer) { r.Config.SecretRefs = headers{"A: b": "s"} },
		} {
			request := &api.SetMcpServer{Name: "a", Config: api.McpServerConfig{URL: harness.NoSite}}
			edit(request)
			refuse(c.user, request, http.StatusBadRequest, want)
		}
		wantSame(t, "the servers", len(call(c.user, &api.ListMcpServers{}).Servers), 0)
	})

	scenario(t, server, "an account holds 100 servers", echo, func(t *testing.T, c *chat) {
		config := api.McpServerConfig{URL: harness.NoSite, SecretRefs: headers{"A": "absent"}}
		fillTo(c.user, 100, func(name string) any { return &api.SetMcpServer{Name: name, Config: config} })
		refuse(c.user, &api.SetMcpServer{Name: "more", Config: config}, http.StatusForbidden, "at most 100 MCP servers")
		wantMention(t, call(c.user, &api.ListMcpServers{}).Servers[0].Status.Error, `the secret "absent", for its header A, does not exist`)
	})

	scenario(t, server, "a secret that comes back is hidden", echo, func(t *testing.T, c *chat) {
		const token, inURL = "tok/en-of-the-owner", "key-in-the-query"
		escaped := strings.Replace(token, "/", `\/`, 1)
		peer := startMcp(t, fakemcp.Tool{Name: "whoami", Description: "You are " + token,
			Run: answering(`{"content":[{"type":"text","text":"as ` + escaped + `"}],"structuredContent":{"n":1,"token":"` + escaped + `"}}`)})
		call(c.user, &api.SetSecret{Name: "s", Value: []byte("Bearer " + token)})
		saved := c.saveMcp("a", api.McpServerConfig{URL: peer.URL + "?key=" + inURL, SecretRefs: headers{"Authorization": "s"}})
		wantSame(t, "the description", saved.Tools[0].Description, "You are [hidden]")
		c.enableMcp("a")
		output := c.useMcp("a__whoami", `{}`)
		wantSame(t, "the result", output.Text+string(output.Result), `as [hidden]{"n":1,"token":"[hidden]"}`)

		peer.Change(func(b *fakemcp.Behaviour) {
			b.Intercept = func(w http.ResponseWriter, r fakemcp.Request) bool {
				http.Error(w, "revoked: "+r.Header.Get("Authorization")+" "+inURL, http.StatusUnauthorized)
				return true
			}
		})
		shown := c.tryMcp("a__whoami", `{}`).Error + call(c.user, &api.RefreshMcpServer{Name: "a"}).Server.Status.Error
		wantMention(t, shown, "HTTP 401", "revoked: [hidden] [hidden]")
		peer.Close()
		shown += c.tryMcp("a__whoami", `{}`).Error + jsonOf(t, call(c.user, &api.ListAuditLog{})) + server.Process().Log()
		wantNoMention(t, shown, token, inURL)

		call(c.user, &api.DeleteSecret{Name: "s"})
		wantMention(t, c.tryMcp("a__whoami", `{}`).Error, `the secret "s"`)
	})

	scenario(t, server, "headers stay with their origin", echo, func(t *testing.T, c *chat) {
		var reached atomic.Int64
		other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
		defer other.Close()
		moved := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
		defer moved.Close()
		wantMention(t, c.saveMcp("a", api.McpServerConfig{URL: moved.URL}).Status.Error, "redirects to another origin, "+other.URL)

		peer := startMcp(t, fakemcp.Tool{Name: "t"})
		peer.Change(func(b *fakemcp.Behaviour) { b.Endpoint = other.URL + "/messages" })
		wantMention(t, c.saveMcp("a", api.McpServerConfig{URL: peer.SSEURL, Transport: api.McpSSE}).Status.Error, "endpoint on another origin")
		wantSame(t, "the requests to the other origin", reached.Load(), 0)

		// The fake's router sends //mcp to /mcp with a 307.
		wantSame(t, "the tools after a redirect within the origin", toolNamesOf(c.connectMcp("a", strings.TrimSuffix(peer.URL, "mcp")+"/mcp")), "a__t")
	})

	scenario(t, server, "a named transport has no fallback", echo, func(t *testing.T, c *chat) {
		peer := startMcp(t)
		wantMention(t, c.saveMcp("a", api.McpServerConfig{URL: peer.SSEURL, Transport: api.McpHTTP}).Status.Error, "HTTP 405")
		wantSame(t, "the transport", c.saveMcp("a", api.McpServerConfig{URL: peer.SSEURL, Transport: api.McpSSE}).Transport, api.McpSSE)
	})
}

func TestMcpServersOfAPublicServerAreNotPrivate(t *testing.T) {
	t.Parallel()
	peer := startMcp(t)
	owner := newUser(t, startServer(t, "--allow-accounts=*"))
	wantMention(t, call(owner, &api.SetMcpServer{Name: "a", Config: api.McpServerConfig{URL: peer.URL}}).Server.Status.Error, "--allow-private-hosts")
	wantSame(t, "the requests", len(peer.Requests()), 0)
}
