package llm_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/llm"
)

func TestReasoningSettings(t *testing.T) {
	const fields = `{reasoning,reasoning_effort,reasoning_format,thinking,output_config,"gemini":generationConfig.thinkingConfig}`
	const bound = `"thinking":{"type":"adaptive","display":"summarized","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`
	const thoughts = `"gemini":{"includeThoughts":true`
	for _, c := range []struct {
		kind, model, level string
		limit              int
		stamp, want        string
	}{
		{"openai", "gpt-4o", "", 0, "default", ``},
		{"openai", "gpt-5", "", 0, "default", ``},
		{"openai", "gpt-6-sol", "", 0, "default", ``},
		{"openai", "gpt-5.1", "", 0, "off", `"reasoning":{"effort":"none"}`},
		{"openai", "gpt-5.4-pro", "", 0, "default", ``},
		{"openai", "gpt-5.4-pro", "low", 0, "medium", `"reasoning":{"effort":"medium","summary":"auto"}`},
		{"xai", "grok-4.3", "low", 0, "low", `"reasoning":{"effort":"low"}`},
		{"deepseek", "deepseek-v4-pro", "", 0, "default", ``},
		{"deepseek", "deepseek-v4-pro", "max", 0, "max", `"reasoning_effort":"max","thinking":{"type":"enabled"}`},
		{"groq", "openai/gpt-oss-20b", "low", 0, "low", `"reasoning_effort":"low"`},
		{"groq", "qwen/qwen3.8-27b", "", 0, "default", `"reasoning_format":"parsed"`},
		{"openrouter", "openai/gpt-5.4", "high", 0, "high", `"reasoning":{"effort":"high"}`},
		{"anthropic", "claude-3-5-haiku-latest", "", 0, "default", ``},
		{"anthropic", "claude-haiku-4-5", "", 0, "off", `"thinking":{"type":"disabled"}`},
		{"anthropic", "claude-sonnet-4-20250514", "high", 0, "high", `"thinking":{"type":"enabled","budget_tokens":15360}`},
		{"anthropic", "claude-haiku-4-5", "high", 3000, "high", `"thinking":{"type":"enabled","budget_tokens":1976}`},
		{"anthropic", "claude-haiku-4-5", "high", 2000, "high", `"thinking":{"type":"disabled"}`},
		{"anthropic", "claude-sonnet-4-6", "minimal", 0, "low", `"thinking":{"type":"adaptive"},"output_config":{"effort":"low"}`},
		{"anthropic", "claude-opus-4-7", "max", 0, "max", bound + `,"output_config":{"effort":"max"}`},
		{"anthropic", "claude-fable-5", "", 0, "default", bound},
		{"google", "gemini-2.0-flash", "", 0, "default", ``},
		{"google", "gemini-2.5-flash", "", 0, "off", `"gemini":{"thinkingBudget":0}`},
		{"google", "gemini-2.5-flash-lite", "minimal", 0, "minimal", thoughts + `,"thinkingBudget":512}`},
		{"google", "gemini-2.5-pro", "", 0, "default", thoughts + `}`},
		{"google", "gemini-2.5-pro", "high", 0, "high", thoughts + `,"thinkingBudget":15360}`},
		{"google", "gemini-3-pro-preview", "medium", 0, "high", thoughts + `,"thinkingLevel":"HIGH"}`},
		{"google", "gemini-3.5-flash", "", 0, "minimal", thoughts + `,"thinkingLevel":"MINIMAL"}`},
		{"google", "gemini-3.8-flash", "minimal", 0, "low", thoughts + `,"thinkingLevel":"LOW"}`},
	} {
		r := newRig(t, fakemodel.Offer{Type: c.kind, Model: c.model, Level: c.level}, fakemodel.Text("ok"))
		mustAskWith(t, r.model(), llm.Request{MaxOutputTokens: c.limit}, hello)
		if got := gjson.GetBytes(r.last().Raw, fields); !reflect.DeepEqual(got.Value(), gjson.Parse("{"+c.want+"}").Value()) || r.model().Reasoning() != c.stamp {
			t.Errorf("%+v: sent %s, stamped %s", c, got.Raw, r.model().Reasoning())
		}
	}
}

func TestDefaults(t *testing.T) {
	for name, c := range map[string]struct{ defaults, want string }{
		"openai chat": {
			`{"temperature":0.5,"stream_options":null,"max_tokens":5}`,
			`{"max_tokens":5,"model":"gpt-4.1","store":false,"stream":true,"temperature":0.5,"messages":[{"role":"user","content":"hello"}]}`,
		},
		"gemini 2.5": {
			`{"generationConfig":{"temperature":0.5,"maxOutputTokens":9000,"thinkingConfig":null},"safetySettings":[]}`,
			`{"generationConfig":{"maxOutputTokens":9000,"temperature":0.5},"safetySettings":[],"contents":[{"role":"user","parts":[{"text":"hello"}]}]}`,
		},
	} {
		r := newRig(t, fakemodel.OfferNamed(name), fakemodel.Text("ok"))
		r.config.Defaults = json.RawMessage(c.defaults)
		if mustAsk(t, r.model(), hello); string(r.last().Raw) != c.want {
			t.Errorf("got  %s\nwant %s", r.last().Raw, c.want)
		}
	}
}

func TestCacheControls(t *testing.T) {
	const breakpoint = `"cache_control":{"type":"ephemeral"}`
	key := regexp.MustCompile(`\b[0-9a-f]{32}\b`)
	history := []llm.Message{
		hello, {Role: llm.RoleAssistant, Text: "one"}, hello,
		{Role: llm.RoleAssistant, Calls: []llm.Call{{ID: "a", Name: "read"}}}, {Role: llm.RoleTool, CallID: "a"}, {Role: llm.RoleUser, Text: "<context>"},
	}
	// controls lists the body's key, the headers' key, and the breakpoints: at the top, on the system prompt and on each message's last block.
	controls := func(sent *fakemodel.Request) string {
		marks := gjson.GetBytes(sent.Raw, `[cache_control.type,system.0.cache_control.type,messages.#.content.#.cache_control.type]`).Raw
		if !regexp.MustCompile(breakpoint).Match(sent.Raw) {
			marks = ""
		}
		all := fmt.Sprintf("%s|%s|%s", gjson.GetBytes(sent.Raw, "prompt_cache_key").Str, sent.Header.Get("X-Session-Id")+sent.Header.Get("Session-Id"), marks)
		return key.ReplaceAllString(all, "KEY")
	}
	const claude = `||["ephemeral",[[],[],["ephemeral"],[],["ephemeral"]]]`
	for name, want := range map[string]string{
		"openai chat": "KEY||", "openai responses": "KEY||", "xai": "KEY||", "chatgpt": "KEY|KEY|", "openrouter": `|KEY|["ephemeral",[]]`,
		"anthropic adaptive": claude, "bedrock api key": claude, "vertex claude": claude,
		"deepseek": "||", "groq": "||", "custom": "||", "gemini 3": "||",
	} {
		r := newRig(t, fakemodel.OfferNamed(name), fakemodel.Text("ok"))
		if mustAskWith(t, r.model(), llm.Request{System: "s", CacheKey: "session"}, history...); controls(r.last()) != want {
			t.Errorf("%s: got %s, want %s", name, controls(r.last()), want)
		}
		if mustAskWith(t, r.model(), llm.Request{System: "s"}, history...); controls(r.last()) != "||" {
			t.Errorf("%s: a one-off request has %s", name, controls(r.last()))
		}
	}
}

func TestSchemasAreMadePortable(t *testing.T) {
	const top = `{"type":"object","properties":`
	for _, c := range []struct{ model, schema, want string }{
		{"m", ``, top + `{}}`},
		{"m", `true`, top + `{}}`},
		{"m", top + `{"z":{"const":"a"},"$ref":{"enum":[{"$ref":1}]}},"required":["z"],"additionalProperties":false}`, ``},
		{"gemini", top + `{"additionalProperties":{"const":"a"}},"additionalProperties":false}`, top + `{"additionalProperties":{"enum":["a"]}}}`},
		{"m", top + `{"a":{"type":["array","null"],"required":true},"b":true}}`, top + `{"a":{"type":["array","null"],"items":{}},"b":{}}}`},
		{"m", `{"$ref":"#/definitions/a~1b.c","definitions":{"a/b.c":{"required":["x"]}}}`, top + `{},"required":["x"]}`},
		{
			"m", top + `{"a":{"$ref":"#/$defs/n","description":"mine"},"b":{"$ref":"https://a.example/s"},"c":{"$ref":"#"}},` +
				`"$defs":{"n":{"description":"its","properties":{"next":{"$ref":"#/$defs/n"}}}}}`,
			top + `{"a":{"description":"mine","properties":{"next":{}}},"b":{},"c":{}}}`,
		},
		{
			"m", `{"oneOf":[{"properties":{"k":{"const":1},"a":{}},"required":["a"]},{"properties":{"k":{"const":2}}}]}`,
			top + `{"k":{"anyOf":[{"const":1},{"const":2}]},"a":{}}}`,
		},
	} {
		if got := offered(t, c.model, c.schema); got != c.want && (c.want != "" || got != c.schema) {
			t.Errorf("%s\nbecame %s\nwant   %s", c.schema, got, c.want)
		}
	}

	// Each level refers to the next ten times, which is 10^12 schemas when written out.
	levels := `"l12":{"description":"` + fmt.Sprintf("%500s", "") + `"}`
	for i := range 12 {
		next := fmt.Sprintf(`{"$ref":"#/$defs/l%d"}`, i+1)
		levels += fmt.Sprintf(`,"l%d":{"anyOf":[%[2]s,%[2]s,%[2]s,%[2]s,%[2]s,%[2]s,%[2]s,%[2]s,%[2]s,%[2]s]}`, i, next)
	}
	if got := offered(t, "m", top+`{"a":{"$ref":"#/$defs/l0"}},"$defs":{`+levels+`}}`); len(got) > 80<<10 {
		t.Errorf("the schema grew to %d bytes", len(got))
	}
}

func offered(t *testing.T, model, schema string) string {
	r := newRig(t, fakemodel.Offer{Type: "custom", Model: model}, fakemodel.Text("ok"))
	mustAskWith(t, r.model(), llm.Request{Tools: []llm.Tool{{Name: "t", Parameters: json.RawMessage(schema)}}}, hello)
	return r.last().Tools[0].Parameters
}

// Servers refuse a request whose prompt and cap together pass the window.
func TestTheDefaultCapLeavesRoomForAPrompt(t *testing.T) {
	config := configFor("")
	config.Type, config.Model, config.APIKey = "openrouter", "rekaai/reka-edge", "key"
	if model := open(t, config); model.MaxOutputTokens() > model.ContextWindow()/2 {
		t.Errorf("a cap of %d in a window of %d", model.MaxOutputTokens(), model.ContextWindow())
	}
}
