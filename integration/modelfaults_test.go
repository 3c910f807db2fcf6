package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
)

func eventStream(data ...string) []byte {
	return []byte("data: " + strings.Join(data, "\n\ndata: ") + "\n\n")
}

func deltaChunk(members string) string { return `{"choices":[{"index":0,"delta":{` + members + `}}]}` }

func textChunk(text string) string { return deltaChunk(fmt.Sprintf(`"content":%q`, text)) }

func finishChunk(reason string) string {
	return `{"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`
}

func TestOddButLegalStreams(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	plain := string(eventStream(textChunk("Grüß "), textChunk("dich"), finishChunk("stop"), "[DONE]"))
	for name, body := range map[string]string{
		"LF":             plain,
		"CRLF":           strings.ReplaceAll(plain, "\n", "\r\n"),
		"bare CR":        strings.ReplaceAll(plain, "\n", "\r"),
		"no space":       strings.ReplaceAll(plain, "data: ", "data:"),
		"pings":          strings.ReplaceAll(plain, "data: ", ": ping\n\n\ndata: "),
		"only [DONE]":    string(eventStream(textChunk("Grüß dich"), "[DONE]")),
		"without [DONE]": strings.TrimSuffix(plain, "data: [DONE]\n\n"),
	} {
		answers := fakemodel.Sequence(fakemodel.Response{Raw: []byte(body)}, fakemodel.Response{Raw: []byte(body), ByteByByte: true})
		scenario(t, server, name, answers, func(t *testing.T, c *chat) {
			c.say("whole")
			c.say("byte by byte")
			c.wantLog("user: whole", "assistant: Grüß dich", "user: byte by byte", "assistant: Grüß dich")
			wantSame(t, "requests", c.model.Count(), 2)
		})
	}

	noChoices := eventStream(`{"choices":[]}`, textChunk("ok"), finishChunk("stop"), `{"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5}}`, "[DONE]")
	scenario(t, server, "chunks without choices", fakemodel.Sequence(fakemodel.Response{Raw: noChoices}), func(t *testing.T, c *chat) {
		c.say("hi")
		c.wantLog("user: hi", "assistant: ok")
		wantSame(t, "usage", c.newestRun().Usage.Usage, api.Usage{Input: 10, Output: 5, Total: 15})
	})

	noIndex := eventStream(
		deltaChunk(`"tool_calls":[{"id":"a","function":{"name":"write","arguments":"{\"address\":\"~/memory/a\",\"content\":\"1\"}"}}]`),
		deltaChunk(`"tool_calls":[{"id":"b","function":{"name":"write","arguments":"{\"address\":\"~/memory/b\","}}]`),
		deltaChunk(`"tool_calls":[{"function":{"arguments":"\"content\":\"2\"}"}}]`),
		finishChunk("tool_calls"), "[DONE]")
	scenario(t, server, "calls without an index", fakemodel.Sequence(fakemodel.Response{Raw: noIndex}, fakemodel.Text("ok")), func(t *testing.T, c *chat) {
		c.say("hi")
		wantSame(t, "the files", c.noteAt("a")+c.noteAt("b"), "12")
		results := c.model.Requests()[1].ToolResults()
		wantSame(t, "the order of results", results[0].CallID+results[1].CallID, "ab")
	})
}

func TestBrokenCallsDoNotRunOrSpoilTheSession(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	cut := fakemodel.Call{Name: "write", Arguments: `{"address":"~/memory/a","content":"hel`}
	for name, broken := range map[string]struct {
		fakemodel.Call
		finish, told string
	}{
		"cut by the output limit": {cut, "length", "limit"},
		"cut without a word":      {cut, "tool_calls", "JSON"},
		"a list":                  {Call: fakemodel.Call{Name: "write", Arguments: `["~/memory/a"]`}, told: "object"},
		"nested too deeply":       {Call: fakemodel.Call{Name: "write", Arguments: `{"options":` + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + `}`}},
		"an unknown tool":         {Call: fakemodel.Call{Name: "teleport"}, told: "teleport"},
		"an illegal tool name":    {Call: fakemodel.Call{Name: "files.read<|channel|>"}, told: "read"},
	} {
		first := fakemodel.Response{Calls: []fakemodel.Call{broken.Call}, Finish: broken.finish}
		scenario(t, server, name, fakemodel.Sequence(first, fakemodel.Text("sorry")), func(t *testing.T, c *chat) {
			c.say("hi")
			c.say("again")
			wantSame(t, "memory", c.memoryPaths(), "")
			if result := c.payloads()[2]; result.Type != api.PayloadToolResult || result.Error == "" {
				t.Errorf("the call's result is %+v", result)
			}
			wantMention(t, c.model.Requests()[1].ToolResults()[0].Text, "Error", broken.told)
		})
	}
}

func TestCallsKeepTheirIdentityAndDigits(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	read := func(path string) fakemodel.Call {
		return fakemodel.Call{ID: "read:0", Name: "read", Arguments: `{"address":"~/memory/` + path + `"}`}
	}
	repeated := fakemodel.Sequence(calling(read("a")), calling(read("b")), calling(read("a"), read("b")), fakemodel.Text("ok"))
	scenario(t, server, "when the provider repeats an id", repeated, func(t *testing.T, c *chat) {
		for _, path := range []string{"a", "b"} {
			call(c.user, &api.WriteAgentMemoryFile{AgentID: c.agentID, Path: path, Content: api.Content("inside " + path)})
		}
		c.say("hi")
		results := c.model.Requests()[3].ToolResults()
		for i, path := range []string{"a", "b", "a", "b"} {
			wantMention(t, results[i].Text, "inside "+path)
		}
		var calls, closed []string
		for _, payload := range c.payloads() {
			calls, closed = append(calls, payload.ID), append(closed, payload.ToolCallID)
		}
		calls, closed = slices.Compact(slices.Sorted(slices.Values(calls))), slices.Compact(slices.Sorted(slices.Values(closed)))
		if len(calls) != 5 || !slices.Equal(calls, closed) { // four ids, and "" from the other events
			t.Errorf("the log has calls %q and results %q", calls, closed)
		}
	})

	for _, digits := range []string{"9007199254740993", "-123456789012345678901234567890", "1e400"} {
		arguments := `{"address":"~/memory/n","content":` + digits + `}`
		scenario(t, server, digits, fakemodel.Sequence(fakemodel.ToolCall("write", arguments), fakemodel.Text("ok")), func(t *testing.T, c *chat) {
			c.say("hi")
			c.wantLog("user: hi", "call write", "result write", "assistant: ok")
			wantSame(t, "what the tool got", c.noteAt("n"), digits)
			wantMention(t, string(c.model.Requests()[1].Raw), digits)
		})
	}
}

func TestOpaqueReasoningSurvivesARestart(t *testing.T) {
	t.Parallel()
	model := newPuppet(t)
	c := newChat(t, startServer(t), startModel(t, model.script, fakemodel.InsistOnReasoning()))
	signed := writeCall("a", "1")
	signed.Signature = "c2lnbmVk+/=="
	begin(c.user, c.message("hi"))
	model.next("hi").reply <- fakemodel.Response{Reasoning: "Let me <think> é", Calls: []fakemodel.Call{signed}}
	model.next("hi")

	c.server.Kill()
	check(t, c.server.Start())

	asked := model.next("hi")
	reply := asked.Messages[len(asked.Messages)-2]
	wantSame(t, "reasoning", reply.Reasoning, "Let me <think> é")
	wantSame(t, "signature", reply.Calls[0].Signature, signed.Signature)
	asked.say("ok")
	c.awaitRest()
	c.wantLog("user: hi", "call write", "result write", "assistant: ok")
}

func TestARunawayLoopPausesAndARestartRefillsNothing(t *testing.T) {
	t.Parallel()
	for name, loop := range map[string]struct {
		arguments func(round int) string
		rounds    int
		reason    string
	}{
		"the same failing call": {func(int) string { return `{"n":1}` }, 10, "failed 10 times"},
		"varying calls":         {func(round int) string { return fmt.Sprintf(`{"n":%d}`, round) }, 200, "200 model rounds"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			halfway := make(chan struct{})
			c := startChat(t, func(r *fakemodel.Request) fakemodel.Response {
				if r.Number == loop.rounds/2 {
					close(halfway)
					return fakemodel.Response{Hang: true}
				}
				return fakemodel.ToolCall("missing", loop.arguments(r.Number))
			})
			begin(c.user, c.message("loop"))
			receive(t, halfway)
			c.server.Kill()
			check(t, c.server.Start())

			wantSame(t, "status", c.awaitRest(), api.SessionIdle)
			wantSame(t, "answered requests", c.model.Count()-1, loop.rounds)
			wait := c.newestRun().Wait
			wantSame(t, "the wait", wait.Reason, api.WaitBudgetPause)
			wantMention(t, wait.Note, loop.reason)
		})
	}
}

func TestEachProviderType(t *testing.T) {
	t.Parallel()
	// The openai type has a fixed address, which no test may reach even if a check here breaks.
	server := startServer(t, "--outbound-deny=api.openai.com")
	use := func(c *chat, provider api.ModelProviderConfig) {
		call(c.user, &api.SetModelProvider{Name: "fake", Provider: provider})
	}
	for _, kind := range []string{"custom", "ollama"} {
		scenario(t, server, kind, echo, func(t *testing.T, c *chat) {
			use(c, api.ModelProviderConfig{Type: kind, BaseURL: c.model.URL + "/"})
			c.say("no key")
			call(c.user, &api.SetSecret{Name: "key", Value: []byte("sk-pasted\n")})
			use(c, api.ModelProviderConfig{Type: kind, BaseURL: c.model.URL, SecretRefs: api.SecretRefs{APIKey: "key"}})
			c.say("key")
			wantSame(t, "authorization without a key", c.model.Requests()[0].Header.Get("Authorization"), "")
			wantSame(t, "authorization", c.model.Requests()[1].Header.Get("Authorization"), "Bearer sk-pasted")
			wantSame(t, "meta.provider", c.payloads()[1].Meta.Provider, kind)
		})
	}
	refuse(newUser(t, server), &api.SetModelProvider{Name: "fake", Provider: api.ModelProviderConfig{Type: "custom", BaseURL: "localhost:1"}},
		http.StatusBadRequest, "baseUrl must be an http or https URL")
	for problem, provider := range map[string]api.ModelProviderConfig{
		"needs an API key": {Type: "openai"},
		"secret absent":    {Type: "openai", SecretRefs: api.SecretRefs{APIKey: "absent"}},
		"needs a baseUrl":  {Type: "custom"},
		"not supported":    {Type: "telepathy"},
	} {
		scenario(t, server, problem, echo, func(t *testing.T, c *chat) {
			use(c, provider)
			refuse(c.user, c.message("hi"), http.StatusBadRequest, problem)
			wantSame(t, "code", c.newestRun().Error.Code, "config-error")
			use(c, api.ModelProviderConfig{Type: "custom", BaseURL: c.model.URL})
			call(c.user, &api.RetrySession{SessionID: c.sessionID})
			c.wantLog("user: hi", "error", "assistant: echo: hi")
		})
	}
}
