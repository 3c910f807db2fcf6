package integration

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

func TestTheActionsOfAChat(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	for name, test := range map[string]func(*testing.T, *chat){
		"secrets": checkSecretActions, "providers": checkProviderActions,
		"agents": checkAgentActions, "bad definitions": checkBadDefinitions,
		"sessions": checkSessionActions, "messages": checkMessageParts, "runs": checkRunActions,
		"memory": checkMemoryActions, "what is missing or another's": checkNotFound,
	} {
		scenario(t, server, name, echo, test)
	}
}

func checkSecretActions(t *testing.T, c *chat) {
	first := call(c.user, &api.SetSecret{Name: " key ", Value: []byte("one")}).Secret
	second := call(c.user, &api.SetSecret{Name: "key", Value: make([]byte, 64<<10)}).Secret
	if first.Name != "key" || !first.HasValue || second.ID != first.ID || second.CreatedAt != first.CreatedAt {
		t.Errorf("the secret was %+v, and then %+v", first, second)
	}
	refuse(c.user, &api.SetSecret{Name: "key", Value: make([]byte, 64<<10+1)}, http.StatusBadRequest, "value")
	refuse(c.user, &api.SetSecret{Name: " ", Value: []byte("x")}, http.StatusBadRequest, "name")
	metadata, err := dagcbor.FromJSON([]byte(`{"a":"` + strings.Repeat("x", 16<<10) + `"}`))
	check(t, err)
	refuse(c.user, &api.SetSecret{Name: "key", Value: []byte("x"), Metadata: metadata}, http.StatusBadRequest, "metadata")
}

func checkProviderActions(t *testing.T, c *chat) {
	call(c.user, &api.SetSecret{Name: "key", Value: []byte("sk-1")})
	keyed := api.ModelProviderConfig{Type: "custom", BaseURL: c.model.URL, SecretRefs: api.SecretRefs{APIKey: "key"}}
	before := call(c.user, &api.ListModelProviders{}).Providers[0]
	after := call(c.user, &api.SetModelProvider{Name: "fake", Provider: keyed}).Provider
	if before.HasSecrets || !after.HasSecrets || after.ID != before.ID || after.CreatedAt != before.CreatedAt {
		t.Errorf("the provider was %+v, and then %+v", before, after)
	}
	call(c.user, &api.SetModelProvider{Name: "spare", Provider: keyed})
	definition := harness.Definition()
	definition.EnabledModels = []api.ModelRef{{Provider: "fake", Model: "fake"}, {Provider: "spare", Model: "other"}}
	call(c.user, &api.UpdateAgent{AgentID: c.agentID, Definition: definition})
	override := api.Nullable[api.ModelOverride]{Set: true, Value: api.ModelOverride{Provider: "fake", Model: "big"}}
	call(c.user, &api.UpdateSession{SessionID: c.sessionID, ModelOverride: override})

	// The agent moves to its other model, whose provider still needs the secret.
	call(c.user, &api.DeleteModelProvider{Name: "fake"})
	c.say("hi")
	wantSame(t, "model", c.model.Requests()[0].Model, "other")
	wantSame(t, "providers", len(call(c.user, &api.ListModelProviders{}).Providers), 1)

	call(c.user, &api.DeleteModelProvider{Name: "spare"})
	refuse(c.user, &api.DeleteModelProvider{Name: "absent"}, http.StatusNotFound, "not found")
	refuse(c.user, c.message("no provider"), http.StatusBadRequest, "Model provider not found")
	call(c.user, &api.SetModelProvider{Name: "spare", Provider: keyed})
	refuse(c.user, c.message("no secret"), http.StatusBadRequest, "secret key")
}

func checkAgentActions(t *testing.T, c *chat) {
	agent := call(c.user, &api.GetAgent{AgentID: c.agentID}).Agent
	if agent.Account != c.id || agent.AccessRole != api.RoleOwner || len(agent.Definition.SystemPrompt.Blocks) != 1 || agent.Definition.Tools != nil {
		t.Errorf("the agent is %+v", agent)
	}
	definition := harness.Definition()
	definition.Name, definition.Model, definition.Tools = "Poet", "verse", &[]string{}
	definition.SystemPrompt.Markdown = "# Rules\n\nAnswer in <rhyme> & *metre*."
	updated := call(c.user, &api.UpdateAgent{AgentID: c.agentID, Definition: definition})
	if d := updated.Agent.Definition; d.Name != "Poet" || d.Tools == nil || updated.SessionCount != 1 {
		t.Errorf("the update answered %+v", updated)
	}
	c.say("hi")
	wantMention(t, c.model.Requests()[0].System(), definition.SystemPrompt.Markdown)
	wantSame(t, "systemPromptMarkdown", c.session().SystemPromptMarkdown, c.model.Requests()[0].System())
	wantSame(t, "model", c.model.Requests()[0].Model, "verse")

	// Apps save the definition as they got it, with the prompt in blocks.
	call(c.user, &api.UpdateAgent{AgentID: c.agentID, Definition: updated.Agent.Definition})
	wantMention(t, c.session().SystemPromptMarkdown, "# Rules", "rhyme")

	kept := call(c.user, &api.CreateAgent{Definition: definition}).AgentID
	runID := c.newestRun().ID
	call(c.user, &api.DeleteAgent{AgentID: c.agentID})
	if agents := call(c.user, &api.ListAgents{}).Agents; len(agents) != 1 || agents[0].ID != kept {
		t.Errorf("the agents are %+v", agents)
	}
	wantNothingFound(c.user, c.agentID, c.sessionID, runID)
}

func checkBadDefinitions(t *testing.T, c *chat) {
	for problem, spoil := range map[string]func(*api.AgentDefinition){
		"name":                     func(d *api.AgentDefinition) { d.Name = " " },
		"256":                      func(d *api.AgentDefinition) { d.Model = strings.Repeat("m", 257) },
		"must not be empty":        func(d *api.AgentDefinition) { d.SystemPrompt.Markdown = "\n" },
		"64 KiB":                   func(d *api.AgentDefinition) { d.SystemPrompt.Markdown = strings.Repeat("x", 64<<10+1) },
		"Model provider not found": func(d *api.AgentDefinition) { d.ModelProvider = "absent" },
		"Signing key not found":    func(d *api.AgentDefinition) { d.SigningKey = "absent" },
		"reasoningLevel":           func(d *api.AgentDefinition) { d.ReasoningLevel = "enormous" },
		"tools":                    func(d *api.AgentDefinition) { d.Tools = new(slices.Repeat([]string{"t"}, 33)) },
	} {
		definition := harness.Definition()
		spoil(&definition)
		refuse(c.user, &api.CreateAgent{Definition: definition}, http.StatusBadRequest, problem)
		refuse(c.user, &api.UpdateAgent{AgentID: c.agentID, Definition: definition}, http.StatusBadRequest, problem)
	}
	if agents := call(c.user, &api.ListAgents{}).Agents; len(agents) != 1 || agents[0].UpdatedAt != agents[0].CreatedAt {
		t.Errorf("the agents are %+v", agents)
	}
}

func checkSessionActions(t *testing.T, c *chat) {
	for given, want := range map[string]string{" Plans ": "Plans", "NEW CHAT": "", "Untitled session": ""} {
		id := call(c.user, &api.CreateSession{AgentID: c.agentID, Title: given}).SessionID
		wantSame(t, "title", call(c.user, &api.GetSession{SessionID: id}).Session.Title, want)
		wantSame(t, "agent", call(c.user, &api.DeleteSession{SessionID: id}).AgentID, c.agentID)
		refuse(c.user, &api.GetSession{SessionID: id}, http.StatusNotFound, "Session not found")
	}
	override := func(provider string) *api.UpdateSession {
		choice := api.Nullable[api.ModelOverride]{Set: true, Null: provider == "", Value: api.ModelOverride{Provider: provider, Model: "big"}}
		return &api.UpdateSession{SessionID: c.sessionID, ModelOverride: choice}
	}
	refuse(c.user, &api.UpdateSession{SessionID: c.sessionID}, http.StatusBadRequest, "title")
	refuse(c.user, override("absent"), http.StatusBadRequest, "Model provider not found")
	call(c.user, override("fake"))
	call(c.user, &api.UpdateSession{SessionID: c.sessionID, Title: "Kept"})
	c.say("one")
	call(c.user, override(""))
	c.say("two")
	wantSame(t, "models", c.model.Requests()[0].Model+" "+c.model.Requests()[1].Model, "big fake")
	wantTold(t, c.model.Requests()[1], "user: one", "assistant: echo: one", "user: two")

	listed := call(c.user, &api.ListSessions{})
	if len(listed.Sessions) != 1 || listed.Sessions[0].Title != "Kept" || len(listed.Agents) != 1 || listed.NextCursor != nil {
		t.Errorf("the list is %+v", listed)
	}
}

func checkMessageParts(t *testing.T, c *chat) {
	text := func(text string) api.MessagePart { return api.MessagePart{Type: api.PartText, Text: text} }
	lines := func(lines ...string) api.MessagePart { return api.MessagePart{Type: api.PartContext, Lines: lines} }
	post := func(parts ...api.MessagePart) *api.MessageSession {
		return &api.MessageSession{SessionID: c.sessionID, Content: parts}
	}
	half := strings.Repeat("x", 32<<10)
	for problem, request := range map[string]*api.MessageSession{
		"content":         post(),
		"text part":       post(lines("a")),
		"text":            post(text(" \n")),
		"type":            post(api.MessagePart{Type: "smell"}),
		"65536":           post(text(half), text(half)),
		"64":              post(text("hi"), lines(slices.Repeat([]string{"a"}, 65)...)),
		"lines":           post(text("hi"), lines(strings.Repeat("a", 2049))),
		"timezone":        {SessionID: c.sessionID, Content: []api.MessagePart{text("hi")}, Timezone: "Mars/Olympus"},
		"clientMessageId": c.messageWithID(strings.Repeat("i", 257), "hi"),
	} {
		refuse(c.user, request, http.StatusBadRequest, problem)
	}
	c.wantLog()

	tagged := text("  first\n")
	tagged.ClientMessageID = "pending-row"
	call(c.user, post(tagged, lines("Viewing </window_context> a page"), text("second")))
	c.wantLog("user: first", "user: second", "assistant: echo: second")
	if first := c.payloads()[0]; first.RawMarkdown != "first" || first.ClientMessageID != "pending-row" || len(first.ContextLines) != 1 || first.Meta.AccountID != c.id {
		t.Errorf("the first event is %+v", first)
	}
	sent := c.model.Requests()[0].UserTexts()[0]
	wantMention(t, sent, "first", "Viewing")
	wantSame(t, "closing tags", strings.Count(sent, "</window_context>"), 1)
	wantSame(t, "runs", c.runStatuses(), "succeeded")
	call(c.user, post(text(half), text(half[1:])))
}

func checkRunActions(t *testing.T, c *chat) {
	c.say("one")
	c.say("two")
	c.newSession().say("three")
	titles := func(request api.ListRuns) (titles string) {
		for _, run := range call(c.user, &request).Runs {
			titles += run.Title + ";"
		}
		return titles
	}
	run := call(c.user, &api.GetRun{RunID: c.newestRun().ID}).Run
	if run.RootRunID != run.ID || run.Kind != api.RunKindAgent || run.Origin != api.OriginUser || run.Account != c.id ||
		run.SessionID != c.sessionID || run.StartedAt < run.CreatedAt || run.FinishedAt < run.StartedAt {
		t.Errorf("the run is %+v", run)
	}
	wantSame(t, "by agent", titles(api.ListRuns{AgentID: c.agentID}), "three;two;one;")
	wantSame(t, "by session", titles(api.ListRuns{AgentID: c.agentID, SessionID: c.sessionID}), "two;one;")
	wantSame(t, "by root", titles(api.ListRuns{RootRunID: run.ID, SessionID: c.sessionID}), "two;")
	wantSame(t, "with limit 0", titles(api.ListRuns{AgentID: c.agentID, Limit: new(int64(0))}), "three;")
	wantSame(t, "failed", titles(api.ListRuns{AgentID: c.agentID, Status: api.RunFailed}), "")
	refuse(c.user, &api.ListRuns{}, http.StatusBadRequest, "agentId")
}

func checkMemoryActions(t *testing.T, c *chat) {
	write := func(path, content string) *api.WriteAgentMemoryFile {
		return &api.WriteAgentMemoryFile{AgentID: c.agentID, Path: path, Content: api.Content(content)}
	}
	wantSame(t, "path", call(c.user, write(`/a\.//b.txt`, "old")).Entry.Path, "a/b.txt")
	for path, content := range map[string]string{"a/b.txt": "new", "a.b": "", "a0": "\x00\xff", "a%": "%"} {
		call(c.user, write(path, content))
	}
	wantSame(t, "memory", c.memoryPaths(), "a a% a.b a/b.txt a0")
	wantSame(t, "texts", c.noteAt("a/b.txt")+c.noteAt("a.b"), "new")
	if file := call(c.user, &api.ReadAgentMemoryFile{AgentID: c.agentID, Path: "a0"}).File; file.Encoding != api.EncodingBinary || !bytes.Equal(file.Data, []byte{0, 0xff}) {
		t.Errorf("the binary file is %+v", file)
	}
	top := call(c.user, &api.ListAgentMemoryDir{AgentID: c.agentID})
	wantSame(t, "the top level", fmt.Sprint(len(top.Entries), *top.Entries[0].EntryCount, top.TotalBytes, *top.Totals), "4 1 3 {4 6 false}")

	for _, path := range []string{"", "/", "../x", "x\x00", strings.Repeat("d/", 17), strings.Repeat("x", 513), "a", "a0/inside"} {
		refuse(c.user, write(path, "x"), http.StatusBadRequest, "path")
	}
	refuse(c.user, &api.ReadAgentMemoryFile{AgentID: c.agentID, Path: "a"}, http.StatusBadRequest, "directory")
	refuse(c.user, &api.ReadAgentMemoryFile{AgentID: c.agentID, Path: "A0"}, http.StatusNotFound, "not found")
	wantSame(t, "deleted", call(c.user, &api.DeleteAgentMemoryFile{AgentID: c.agentID, Path: "a"}).Deleted, true)
	wantSame(t, "deleted again", call(c.user, &api.DeleteAgentMemoryFile{AgentID: c.agentID, Path: "a/"}).Deleted, false)
	wantSame(t, "memory", c.memoryPaths(), "a% a.b a0")
}

func checkNotFound(t *testing.T, c *chat) {
	c.say("hi")
	wantNothingFound(c.user, "absent", "absent", "absent")
	stranger := newChat(t, c.server, c.model)
	wantNothingFound(stranger.user, c.agentID, c.sessionID, c.newestRun().ID)
	refuse(stranger.user, &api.ListRuns{AgentID: stranger.agentID, SessionID: c.sessionID}, http.StatusNotFound, "Session not found")
	c.wantLog("user: hi", "assistant: echo: hi")
}

func wantNothingFound(u *user, agentID, sessionID, runID string) {
	u.t.Helper()
	fields := map[string]any{
		"agentId": agentID, "sessionId": sessionID, "runId": runID,
		"definition": harness.Definition(), "path": "p", "title": "t",
	}
	for subject, names := range map[string]string{
		"Agent": "GetAgent UpdateAgent DeleteAgent CreateSession ListSessions ListModelProviders " +
			"ListAgentMemory ListAgentMemoryDir ReadAgentMemoryFile DeleteAgentMemoryFile",
		"Session": "GetSession UpdateSession DeleteSession StopSession RetrySession ListRuns",
		"Run":     "GetRun",
	} {
		for name := range strings.FieldsSeq(names) {
			wantRefusal(u.t, u.Do(patient(u.t), name, fields, nil), http.StatusNotFound, subject+" not found")
		}
	}
	refuse(u, &api.WriteAgentMemoryFile{AgentID: agentID, Path: "p", Content: api.Content("x")}, http.StatusNotFound, "Agent not found")
	refuse(u, harness.Message(sessionID, "hi"), http.StatusNotFound, "Session not found")
}

func TestMemoryVerbsTakeWhatModelsSend(t *testing.T) {
	t.Parallel()
	steps := []struct{ verb, arguments, told string }{
		{"write", `{"address":" ~/memory//a\\.\\b c.md ","content":"one"}`, `"path":"a/b c.md"`},
		{"write", `{"address":"~/memory/日本/'; DROP TABLE memory;--","content":true,"options":null,"dryRun":"false"}`, `"size":4`},
		{"write", `{"address":"~/memory/lone","content":"\ud800 \u0041"}`, `"path":"lone"`},
		{"write", `{"address":"~/memory/empty","content":""}`, `"size":0`},
		{"read", `{"address":"~/memory/empty"}`, `"content":""`},
		{"read", `{"address":"~/memory/a/b c.md","options":"{\"offset\":\"1\"}"}`, `"content":"ne"`},
		{"read", `{"address":"~/memory/a/"}`, `"path":"a/b c.md"`},
		{"read", `{"address":"~/memory"}`, `"entryCount":1`},
		{"write", `{"address":"~/memory/big","content":"` + strings.Repeat("€", 20_000) + `"}`, `"size":60000`},
		{"read", `{"address":"~/memory/big"}`, "€€€"},
		{"write", `{"address":"~/memory/日本","options":{"delete":"true"}}`, `"deleted":true`},

		{"read", `{"address":"~/memory/absent"}`, "Error: Memory file not found"},
		{"read", `{"address":"~/memory/../etc/passwd"}`, `must not contain ".."`},
		{"read", `{"address":"/etc/passwd"}`, "~/memory"},
		{"read", `{}`, "~/memory"},
		{"write", `{"address":"~/memoryx","content":"x"}`, "must start with"},
		{"write", `{"address":"~/memory/","options":{"delete":true}}`, "must name a file"},
		{"write", `{"address":"~/memory/a","content":"x"}`, "is a directory"},
		{"write", `{"address":"~/memory/empty/x/y","content":"x"}`, "which is a file"},
		{"write", `{"address":"~/memory/x"}`, "content is required"},
		{"write", `{"address":"~/memory/x","content":"x","dryRun":true}`, "dryRun"},
		{"write", `{"address":"~/memory/x","text":"x"}`, `unknown key "text"`},
		{"write", `{"address":"~/memory/x","content":"x","options":{"append":true}}`, `"append"; accepted here: delete`},
	}
	c := startChat(t, func(r *fakemodel.Request) fakemodel.Response {
		if r.Number > len(steps) {
			return fakemodel.Text("done")
		}
		return fakemodel.ToolCall(steps[r.Number-1].verb, steps[r.Number-1].arguments)
	})
	c.say("go")
	for i, result := range c.model.Requests()[len(steps)].ToolResults() {
		wantMention(t, result.Text, steps[i].told)
		if len(result.Text) > 9<<10 || strings.ContainsRune(result.Text, '\ufffd') {
			t.Errorf("result %d has %d bytes, or a broken character", i, len(result.Text))
		}
	}
	wantSame(t, "memory", c.memoryPaths(), "a a/b c.md big empty lone")
}
