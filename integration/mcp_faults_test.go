package integration

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemcp"
	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
)

const unknownOutcome = "outcome is unknown"

func numberedTools(count int) (tools []fakemcp.Tool) {
	for i := range count {
		tools = append(tools, fakemcp.Tool{Name: fmt.Sprint("t", i)})
	}
	return tools
}

// onCalls answers every tools/call in place of the server.
func onCalls(peer *fakemcp.Server, answer func(http.ResponseWriter)) {
	peer.Change(func(b *fakemcp.Behaviour) {
		b.Intercept = func(w http.ResponseWriter, r fakemcp.Request) bool {
			if r.Method == "tools/call" {
				answer(w)
			}
			return r.Method == "tools/call"
		}
	})
}

func TestMcpFaults(t *testing.T) {
	t.Parallel()
	server := startServer(t)

	overBothTransports(t, server, "an expired session is replaced once", func(t *testing.T, c *chat, peer *fakemcp.Server, url string) {
		offer(peer, fakemcp.Tool{Name: "send"})
		c.connectMcp("a", url)
		c.useMcp("a__send", `{}`)
		before := len(peer.Requests())
		peer.Forget()
		wantSame(t, "the answer", c.useMcp("a__send", `{"n":2}`).Text, `send {"n":2}`)
		var methods []string
		for _, request := range peer.Requests()[before:] {
			methods = append(methods, request.Method)
		}
		// The stream that listens may have found out first.
		wantSame(t, "the requests", strings.TrimPrefix(strings.Join(methods, " "), "tools/call "), "initialize notifications/initialized tools/list tools/call")

		onCalls(peer, func(w http.ResponseWriter) {
			http.Error(w, "Bad Request: No valid session ID provided", http.StatusBadRequest)
		})
		before = len(peer.Requests("tools/call"))
		failure := c.tryMcp("a__send", `{}`).Error
		wantMention(t, failure, "its session has ended")
		wantNoMention(t, failure, unknownOutcome)
		wantSame(t, "the tries on a server that forgets every session", len(peer.Requests("tools/call"))-before, 2)
	})

	for name, fault := range map[string]struct {
		answer  func(http.ResponseWriter)
		says    string
		unknown bool
	}{
		"a dropped connection": {func(http.ResponseWriter) { panic(http.ErrAbortHandler) }, "EOF", true},
		"a gateway's timeout":  {func(w http.ResponseWriter) { w.WriteHeader(http.StatusGatewayTimeout) }, "HTTP 504", true},
		"a rate limit":         {func(w http.ResponseWriter) { http.Error(w, "slow down", http.StatusTooManyRequests) }, "slow down", false},
	} {
		overBothTransports(t, server, name+" is not tried again", func(t *testing.T, c *chat, peer *fakemcp.Server, url string) {
			offer(peer, fakemcp.Tool{Name: "send"})
			// This header makes net/http repeat a POST whose connection drops.
			c.saveMcp("a", api.McpServerConfig{URL: url, Headers: headers{"Idempotency-Key": "k"}})
			c.enableMcp("a")
			onCalls(peer, fault.answer)
			failure := c.tryMcp("a__send", `{}`).Error
			wantMention(t, failure, fault.says)
			wantSame(t, "whether "+failure+" leaves doubt", strings.Contains(failure, unknownOutcome), fault.unknown)
			wantSame(t, "the calls sent", len(peer.Requests("tools/call")), 1)
		})
	}

	scenario(t, server, "a session that ends while a call runs does not repeat it", echo, func(t *testing.T, c *chat) {
		peer := startMcp(t, fakemcp.Tool{Name: "send"})
		c.connectMcp("a", peer.URL)
		onCalls(peer, func(w http.ResponseWriter) {
			peer.Forget()
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = fmt.Fprint(w, "id: 1\nretry: 10\ndata: \n\n")
		})
		wantMention(t, c.tryMcp("a__send", `{}`).Error, unknownOutcome)
		wantSame(t, "the calls sent", len(peer.Requests("tools/call")), 1)
	})

	scenario(t, server, "a server that is down leaves no doubt", echo, func(t *testing.T, c *chat) {
		peer := startMcp(t, fakemcp.Tool{Name: "send"})
		c.connectMcp("a", peer.URL)
		peer.Close()
		failure := c.tryMcp("a__send", `{}`).Error
		wantMention(t, failure, "the MCP server a failed", "connection refused")
		wantNoMention(t, failure, unknownOutcome)
		down := c.mcpServer("a")
		wantSame(t, "the server", down.Status.State+" "+toolNamesOf(down), "error a__send")
	})

	overBothTransports(t, server, "an answer over the limit fails one call", func(t *testing.T, c *chat, peer *fakemcp.Server, url string) {
		offer(peer, fakemcp.Tool{Name: "flood", Run: answering(`{"content":[{"type":"text","text":"` + strings.Repeat("x", 16<<20) + `"}]}`)}, fakemcp.Tool{Name: "ok"})
		c.connectMcp("a", url)
		wantMention(t, c.tryMcp("a__flood", `{}`).Error, "more than 16 MiB", unknownOutcome)
		c.useMcp("a__ok", `{}`)
	})

	scenario(t, server, "every page is read, and a stuck cursor ends", echo, func(t *testing.T, c *chat) {
		peer := startMcp(t, numberedTools(101)...)
		peer.Change(func(b *fakemcp.Behaviour) { b.PageSize = 50 })
		wantSame(t, "the tools", len(c.connectMcp("a", peer.URL).Tools), 101)
		wantSame(t, "the last tool's answer", c.useMcp("a__t100", `{}`).Text, "t100 {}")
		peer.Change(func(b *fakemcp.Behaviour) { b.StuckCursor = true })
		stuck := call(c.user, &api.RefreshMcpServer{Name: "a"}).Server
		wantSame(t, "the stuck server", fmt.Sprint(stuck.Status.State, len(stuck.Tools)), "ok50")
	})

	scenario(t, server, "tools over a limit are left out and named", echo, func(t *testing.T, c *chat) {
		peer := startMcp(t, append([]fakemcp.Tool{
			{Name: "wide", Schema: `{"description":"` + strings.Repeat("x", 256<<10) + `"}`},
			{Name: "deep", Schema: strings.Repeat(`{"not":`, 300) + "{}" + strings.Repeat("}", 300)},
		}, numberedTools(1000)...)...)
		saved := c.connectMcp("a", peer.URL)
		wantSame(t, "the tools", len(saved.Tools), 998)
		wantMention(t, saved.Status.Warning, `"wide": its definition is over 256 KiB`, `"deep": its schema nests`, "a server may list 1000 tools")
		c.say("hello")
		wantMention(t, string(c.model.Requests()[0].Raw), "a__*: 998 MCP tools")
	})

	scenario(t, server, "names stay with their tools", echo, func(t *testing.T, c *chat) {
		peer := startMcp(t, fakemcp.Tool{Name: "files.read"}, fakemcp.Tool{Name: "b__c"})
		wantSame(t, "the names", toolNamesOf(c.connectMcp("a", peer.URL)), "a__files_read a__b__c")
		offer(peer, fakemcp.Tool{Name: "files_read"}, fakemcp.Tool{Name: "files.read"}, fakemcp.Tool{Name: "b__c"})
		newcomer := call(c.user, &api.RefreshMcpServer{Name: "a"}).Server.Tools[0].ToolName
		rival := c.connectMcp("a__b", startMcp(t, fakemcp.Tool{Name: "c"}).URL).Tools[0].ToolName
		for name, want := range map[string]string{"a__files_read": "files.read {}", newcomer: "files_read {}", "a__b__c": "b__c {}", rival: "c {}"} {
			wantSame(t, "the answer of "+name, c.useMcp(name, `{}`).Text, want)
		}
	})
}

// Each provider's strict fake refuses the whole request over one name or schema that the real one would.
func TestAwkwardMcpToolsReachEveryProvider(t *testing.T) {
	t.Parallel()
	const schema = `{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","additionalProperties":false,` +
		`"properties":{"rows":{"type":"array","items":{"$ref":"#/$defs/row"}}},` +
		`"$defs":{"row":{"type":"object","additionalProperties":false,"properties":{"n":{"type":"integer"}},"required":["n"]}}}`
	var tools []fakemcp.Tool
	for _, name := range []string{"files.read", "files/read", strings.Repeat("x", 79) + "a", strings.Repeat("x", 79) + "b"} {
		tools = append(tools, fakemcp.Tool{Name: name, Schema: schema, ReadOnly: true})
	}
	peer := startMcp(t, tools...)
	w := startCloud(t, func(r *fakemodel.Request) fakemodel.Response {
		var calls []fakemodel.Call
		switch len(r.ToolResults()) {
		case 0:
			for name := range strings.FieldsSeq(r.LastUserText()) {
				calls = append(calls, readOf("~/tools/"+name))
			}
		case len(tools):
			promoted := r.Tools[len(r.Tools)-len(tools):]
			for _, offered := range promoted {
				wantMention(t, offered.Parameters, `"n":{"type":"integer"}`)
				calls = append(calls, fakemodel.Call{Name: offered.Name, Arguments: `{"rows":[{"n":1}]}`})
			}
			calls = append(calls, fakemodel.Call{Name: promoted[0].Name, Arguments: `{"rows":[{"n":1,"extra":2}]}`})
		default:
			return fakemodel.Text("done")
		}
		return fakemodel.Response{Reasoning: "Hm.", Calls: calls}
	})
	legal := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	for _, offer := range fakemodel.Offers {
		t.Run(offer.Name, func(t *testing.T) {
			t.Parallel()
			c := w.chatOn(t, offer)
			// Gemini refuses a name that starts with a digit.
			names := strings.Fields(toolNamesOf(c.connectMcp("1st", peer.URL)))
			if distinct := slices.Compact(slices.Sorted(slices.Values(names))); len(distinct) != len(tools) ||
				slices.ContainsFunc(names, func(name string) bool { return !legal.MatchString(name) }) {
				t.Fatalf("the names are %q", names)
			}
			c.say(strings.Join(names, " "))
			results := map[string]string{}
			for _, payload := range c.payloads() {
				if payload.Type == api.PayloadToolResult {
					results[payload.Name] += jsonOf(t, payload.Output)
				}
			}
			for i, name := range names {
				wantMention(t, results[name], `"text":"`+tools[i].Name+` {\"rows\":[{\"n\":1}]}"`)
			}
			wantMention(t, fmt.Sprint(results), "validationErrors", "extra")
		})
	}
}
