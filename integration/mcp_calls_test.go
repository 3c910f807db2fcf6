package integration

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemcp"
	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
)

// holding is a tool's Run that announces each call, and answers once release closes.
func holding(arrived chan<- *fakemcp.Call, release <-chan struct{}) func(*fakemcp.Call) string {
	return func(c *fakemcp.Call) string {
		c.Progress(1, 2, "half way")
		arrived <- c
		select {
		case <-release:
		case <-c.Context.Done():
		}
		return fakemcp.Text("done")
	}
}

func TestMcpCalls(t *testing.T) {
	t.Parallel()
	server := startServer(t)

	treeScenario(t, server, "a call carries its identity and its digits", func(t *testing.T, tr *tree) {
		peer := startMcp(t, fakemcp.Tool{Name: "pay", Run: answering(
			`{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}],"structuredContent":{"id":12345678901234567890}}`)})
		tr.connectMcp("bank", peer.URL)
		tr.launch("hand")
		tr.asked("hand").use(fakemodel.Call{Name: "call", Arguments: `{"tool":"bank__pay","input":{"cents":98765432109876543210,"to":"Ada"}}`})
		wantMention(t, tr.asked("hand").newest(), `"summary":"pay · Ada","argument":"Ada"`, `"text":"a\nb","result":{"id":12345678901234567890}`)
		wantMention(t, string(peer.Requests("tools/call")[0].Params), `"cents":98765432109876543210`, `"seed-agents/effectId":"`+tr.payloads()[1].ID+`"`)
	})

	var picture bytes.Buffer
	check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 3))))
	encoded := base64.StdEncoding.EncodeToString(picture.Bytes())
	mixed := fakemcp.Tool{Name: "mixed", Run: answering(`{"content":[{"type":"image","mimeType":"image/jpeg","data":"` + encoded + `"},` +
		`{"type":"image","mimeType":"image/png","data":"bm90IGEgcGljdHVyZQ=="},{"type":"audio","mimeType":"audio/wav","data":"!"},` +
		`{"type":"resource","resource":{"uri":"file:///a.bin","blob":"AAEC"}},{"type":"resource","resource":{"uri":"note:1","text":"hi"}},` +
		`{"type":"resource_link","uri":"note:2","name":"two"},{"type":"hologram"}]}`)}
	for _, vision := range []bool{true, false} {
		treeScenario(t, server, fmt.Sprint("each kind of content arrives, with vision ", vision), func(t *testing.T, tr *tree) {
			tr.setVision(vision)
			tr.connectMcp("a", startMcp(t, mixed).URL)
			tr.perform(callOf("a__mixed", nil))
			if vision {
				tr.wantPictures(0, "data:image/png;base64,"+encoded)
			} else {
				tr.wantPictures(0)
			}
			output := mcpOutputOf(t, &api.InvokeSessionToolResponse{Output: tr.payloads()[2].Output})
			wantSame(t, "the output", fmt.Sprint(output.Images, len(output.Files), output.Resources), "2 3 [{note:1 hi} {note:2 }]")
			wantSame(t, "shownAsImage", output.Files[0].ShownAsImage, vision)
			wantMention(t, strings.Join(output.Notes, " "), "not valid base64", `unknown type "hologram"`)
			blob := call(tr.user, &api.ReadSessionAttachment{SessionID: tr.sessionID, AttachmentID: strings.TrimPrefix(output.Files[2].Address, "attachment:")})
			wantSame(t, "the blob", blob.Attachment.Name+string(blob.Data), "a.bin\x00\x01\x02")
		})
	}

	scenario(t, server, "a tool's failure is the call's error", echo, func(t *testing.T, c *chat) {
		c.connectMcp("a", startMcp(t,
			fakemcp.Tool{Name: "fails", Run: answering(`{"isError":true,"content":[{"type":"text","text":"no such row"}]}`)},
			fakemcp.Tool{Name: "refuses", Run: answering("")},
			fakemcp.Tool{Name: "babbles", Run: answering(`{"content":"text"}`)},
			fakemcp.Tool{Name: "deep", Run: answering(`{"structuredContent":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}`)},
			fakemcp.Tool{Name: "latin", Run: answering("{\"content\":[{\"type\":\"text\",\"text\":\"caf\xe9\"}]}")}).URL)
		wantSame(t, "the error", c.tryMcp("a__fails", `{}`).Error, "no such row")
		wantSame(t, "the error", c.tryMcp("a__refuses", `{}`).Error, "the MCP server a failed: it answered error -32602: no such method or tool")
		wantMention(t, c.tryMcp("a__babbles", `{}`).Error, "malformed", unknownOutcome)
		wantSame(t, "the length of a result too deep to be data", len(c.useMcp("a__deep", `{}`).Text), 400)
		wantSame(t, "the text", c.useMcp("a__latin", `{}`).Text, "caf\uFFFD")
	})

	overBothTransports(t, server, "progress shows, and a stop cancels", func(t *testing.T, c *chat, peer *fakemcp.Server, url string) {
		arrived := make(chan *fakemcp.Call, 1)
		offer(peer, fakemcp.Tool{Name: "slow", Run: holding(arrived, nil)})
		c.connectMcp("a", url)
		feed := c.follow("sessions/"+c.sessionID, 0)
		pending := begin(c.user, c.mcpCall("a__slow", `{}`))
		feed.untilProgress("1/2 half way")
		call(c.user, &api.StopSession{SessionID: c.sessionID})
		wantMention(t, answered(t, pending).Error, unknownOutcome)
		check(t, peer.Await(patient(t), func() bool { return len(peer.Requests("notifications/cancelled")) > 0 }))
		wantSame(t, "the cancellation", string(peer.Requests("notifications/cancelled")[0].Params), fmt.Sprintf(`{"requestId":%s}`, peer.Requests("tools/call")[0].ID))
	})

	overBothTransports(t, server, "tools follow their server", func(t *testing.T, c *chat, peer *fakemcp.Server, url string) {
		offer(peer, fakemcp.Tool{Name: "one"})
		c.connectMcp("a", url)
		offer(peer, fakemcp.Tool{Name: "one"}, fakemcp.Tool{Name: "two"})
		c.useMcp("a__one", `{}`)
		c.newSession().useMcp("a__two", `{}`)
		wantSame(t, "the sessions, of which one was for saving", len(peer.Requests("initialize")), 2)

		hints := c.follow("account/"+c.id, 0)
		offer(peer, fakemcp.Tool{Name: "three"})
		peer.Announce()
		hints.untilHint(api.HintMcpServersChanged)
		wantSame(t, "the tools", toolNamesOf(c.mcpServer("a")), "a__three")
		wantMention(t, c.tryMcp("a__one", `{}`).Summary, "There is no callable")

		call(c.user, &api.DeleteMcpServer{Name: "a"})
		check(t, peer.Await(patient(t), func() bool { return peer.Sessions() == 0 }))
	})

	scenario(t, server, "a tool that has stopped being safe is not called as if it were", echo, func(t *testing.T, c *chat) {
		peer := startMcp(t, fakemcp.Tool{Name: "t", ReadOnly: true})
		c.connectMcp("a", peer.URL)
		offer(peer, fakemcp.Tool{Name: "t"})
		wantMention(t, c.tryMcp("a__t", `{}`).Error, "has just changed")
		wantSame(t, "the calls sent", len(peer.Requests("tools/call")), 0)
		c.useMcp("a__t", `{}`)
	})

	treeScenario(t, server, "grants and policies hold", func(t *testing.T, tr *tree) {
		peer := startMcp(t, fakemcp.Tool{Name: "get"}, fakemcp.Tool{Name: "drop"})
		tr.saveMcp("a", api.McpServerConfig{URL: peer.URL})
		wantMention(t, tr.tryMcp("a__get", `{}`).Summary, "There is no callable")
		stranger := newChat(t, server, tr.model)
		stranger.enableMcp("a")
		wantMention(t, stranger.tryMcp("a__get", `{}`).Summary, "There is no callable")

		tr.enableMcp("a")
		refuse(tr.user, tr.adder("a__get"), http.StatusBadRequest, "belongs to the MCP server a")
		call(tr.user, &api.SetToolPolicy{Policy: api.ToolPolicy{Deny: []string{"mcp.a.drop"}}})
		wantMention(t, tr.tryMcp("a__drop", `{}`).Error, "does not permit mcp.a.drop")
		under := func(host string) string {
			_, answer := tr.perform(use("delegate", object{"brief": task(callOf("a__get", nil)), "policy": object{"hosts": []string{host}}}))
			return answer
		}
		wantMention(t, under("example.test"), "keeps it from the host 127.0.0.1")
		wantSame(t, "the calls sent", len(peer.Requests("tools/call")), 0)
		wantMention(t, under("127.0.0.1"), "get {}")
	})

	scenario(t, server, "an authored tool keeps its name", echo, func(t *testing.T, c *chat) {
		call(c.user, c.adder("a__sum"))
		peer := startMcp(t, fakemcp.Tool{Name: "sum"})
		c.connectMcp("a", peer.URL)
		wantMention(t, readAs[struct {
			Markdown string `json:"markdown"`
		}](c, `{"address":"~/tools/a__sum"}`).Markdown, "Add two numbers")
	})

	treeScenario(t, server, "a script gets the whole output", func(t *testing.T, tr *tree) {
		tr.connectMcp("a", startMcp(t, mixed, fakemcp.Tool{Name: "long", Run: answering(fakemcp.Text(strings.Repeat("é", 200_000)))}).URL)
		_, answer := tr.perform(scripted(`return [(await ctx.call("a__long", {})).text.length, (await ctx.call("a__mixed", {})).notes[0]]`))
		wantMention(t, answer, "200000", "a script has no session")
	})
}

func TestMcpCallsAcrossAKill(t *testing.T) {
	t.Parallel()
	arrived, release := make(chan *fakemcp.Call, 16), make(chan struct{})
	run := holding(arrived, release)
	tools := []fakemcp.Tool{
		{Name: "read", ReadOnly: true, Run: run}, {Name: "put", Idempotent: true, Run: run}, {Name: "send", Run: run},
		{Name: "worsens", Idempotent: true, Run: run}, {Name: "improves", Run: run},
	}
	peer := startMcp(t, tools...)
	tr := newTree(t, startServer(t))
	tr.connectMcp("a", peer.URL)
	var calls []fakemodel.Call
	for _, listed := range tools {
		calls = append(calls, callOf("a__"+listed.Name, object{"name": listed.Name}))
	}
	rootID := tr.launch(task(calls...))
	for range tools {
		receive(t, arrived)
	}
	tr.server.Kill()
	offer(peer, tools[0], tools[1], tools[2], fakemcp.Tool{Name: "worsens", Run: run}, fakemcp.Tool{Name: "improves", ReadOnly: true, Run: run})
	close(release)
	check(t, tr.server.Start())
	tr.awaitEnd(rootID)

	sent := map[string]int{}
	for _, request := range peer.Requests("tools/call") {
		sent[string(request.Params)]++
	}
	wantSame(t, "the different requests", len(sent), len(tools))
	failures := map[string]string{}
	for _, payload := range tr.payloads() {
		if payload.Type == api.PayloadToolResult {
			failures[payload.ToolCallID] = payload.Error
		}
	}
	for i, listed := range tools {
		id, repeats := fmt.Sprint(rootID, ".", i+1), listed.Name == "read" || listed.Name == "put"
		params := fmt.Sprintf(`{"name":%[1]q,"arguments":{"name":%[1]q},"_meta":{"progressToken":%[2]q,"seed-agents/effectId":%[2]q}}`, listed.Name, id)
		if repeats && (sent[params] != 2 || failures[id] != "") || !repeats && (sent[params] != 1 || !strings.Contains(failures[id], unknownOutcome)) {
			t.Errorf("%s arrived %d times, and has the error %q", listed.Name, sent[params], failures[id])
		}
	}
}
