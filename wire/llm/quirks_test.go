package llm_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// These are the ways in which gateways, and the providers on a bad day, depart from an API's usual stream.
func TestOddStreamsOfOtherAPIs(t *testing.T) {
	const (
		completed = `{"type":"response.completed","response":{}}`
		callA     = `{"type":"function_call","id":"fc_a","call_id":"a","name":"read","arguments":"{\"n\":1}"}`
		callB     = `{"type":"function_call","id":"fc_b","call_id":"b","name":"read","arguments":"{\"n\":2}"}`
		message   = `{"type":"message","id":"m","content":[{"type":"output_text","text":"hi"}]}`
		toolStop  = `{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`
		both      = `hi|read{"n":1}|read{"n":2}`
	)
	item := func(stage string, index int, item string) string {
		return fmt.Sprintf(`{"type":"response.output_item.%s","output_index":%d,"item":%s}`, stage, index, item)
	}
	says := func(id, text string) string {
		return fmt.Sprintf(`{"type":"response.output_text.delta","item_id":%q,"delta":%q}`, id, text)
	}
	start := func(index int, block string) string {
		return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, block)
	}
	grows := func(index int, delta string) string {
		return fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, index, delta)
	}
	use := func(id, input string) string {
		return `{"type":"tool_use","id":"` + id + `","name":"read","input":` + input + `}`
	}
	whole := func(body string) fakemodel.Response { return fakemodel.Response{Raw: []byte(body)} }
	parts := func(parts, finish string) string {
		return `{"candidates":[{"content":{"parts":[` + parts + `]},"finishReason":"` + finish + `"}]}`
	}
	all := `{"status":"completed","output":[` + message + "," + callA + "," + callB + `]}`
	for name, c := range map[string]struct {
		offer    string
		response fakemodel.Response
		want     string
	}{
		"items only at the end": {"xai", sse(`{"type":"response.completed","response":` + all + `}`), both},
		"not streamed":          {"xai", whole(all), both},
		"done at one index":     {"xai", sse(item("done", 0, message), item("done", 0, callA), item("done", 0, callB), completed), both},
		"done twice":            {"xai", sse(item("done", 0, message), item("done", 1, callA), item("done", 1, callA), item("done", 2, callB), completed), both},
		"ids renewed": {"xai", sse(says("x", "h"), says("y", "i"), item("done", 0, message), item("done", 1, callA), item("done", 2, callB),
			`{"type":"response.done","response":`+strings.ReplaceAll(all, "fc_", "other_")+`}`), both},
		"two messages":            {"xai", sse(item("added", 0, message), says("m", "a"), item("added", 1, `{"type":"message","id":"n"}`), says("n", "b"), completed), "a\n\nb"},
		"reasoning with no state": {"xai", sse(item("done", 0, `{"type":"reasoning","id":"rs"}`), item("done", 1, strings.Replace(message, `"m"`, `"m_reasoned"`, 1)), completed), "hi"},
		"a refusal":               {"xai", sse(`{"type":"response.refusal.delta","delta":"no"}`, `{"type":"keepalive"}`, completed, "[DONE]"), "no"},

		"a whole message": {"anthropic adaptive", whole(`{"type":"message","stop_reason":"tool_use","content":[{"type":"text","text":"hi"},` +
			use("a", `{"n":1}`) + "," + use("b", `{"n":2}`) + `]}`), both},
		"input up front, at one index": {"anthropic adaptive", sse(grows(0, `{"type":"text_delta","text":"hi"}`), start(0, use("a", `{"n":1}`)),
			start(0, use("a", `{"n":0}`)), grows(0, `{"type":"input_json_delta","partial_json":"{\"n\":2}"}`), toolStop), both},
		"no input": {"anthropic adaptive", sse(start(0, use("a", `{}`)), grows(0, `{"type":"input_json_delta","partial_json":""}`), toolStop), "|read{}"},
		"unsigned thinking, blank text and the provider's own tool": {"anthropic adaptive", sse(
			start(0, `{"type":"thinking","thinking":"hm"}`), start(1, `{"type":"text","text":"\n"}`), start(2, `{"type":"server_tool_use","id":"s","name":"web"}`),
			grows(2, `{"type":"input_json_delta","partial_json":"{}"}`), start(3, use("a", `{"n":1}`)), toolStop), "\n|read{\"n\":1}"},

		"a list of chunks": {"gemini 3", whole("[" + parts(`{"text":"hi"}`, "") + "," +
			parts(`{"functionCall":{"name":"read","args":{"n":1}}},{"functionCall":{"name":"read","args":{"n":2}}}`, "STOP") + "]"), both},
		"no args, and a finish on each chunk": {"gemini 3", sse(`{"usageMetadata":{}}`, parts(`{"text":"hi"}`, "STOP"), parts(`{"functionCall":{"name":"read"}}`, "STOP")), "hi|read{}"},
	} {
		r := newRig(t, fakemodel.OfferNamed(c.offer), c.response, fakemodel.Text("ok"))
		answer := mustAsk(t, r.model(), hello).Message
		got := answer.Text
		for _, call := range answer.Calls {
			got += "|" + call.Name + call.Arguments + call.Problem
		}
		if mustAsk(t, r.model(), append(continued(answer), hello)...); got != c.want || r.last().Number != 2 {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// The wordings are those in public reports.
func TestReportsAreUnderstood(t *testing.T) {
	said := func(message string) string { return fmt.Sprintf(`{"error":{"message":%q}}`, message) }
	const quota = `{"error":{"code":429,"message":"You exceeded your current quota.","status":"RESOURCE_EXHAUSTED","details":[` +
		`{"violations":[{"quotaId":"GenerateRequests%sPerProjectPerModel"}]},{"retryDelay":"34s"}]}}`
	for _, c := range []struct {
		status int
		body   string
		kind   llm.ErrorKind
		// wait is -1 for a failure that is final.
		wait time.Duration
	}{
		{400, `{"error":{"message":"too much","code":"context_length_exceeded"}}`, llm.ContextOverflow, -1},
		{400, said("Your input exceeds the context window of this model."), llm.ContextOverflow, -1},
		{400, said("This model's maximum context length is 128000 tokens."), llm.ContextOverflow, -1},
		{400, said("input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000"), llm.ContextOverflow, -1},
		{400, `{"message":"Input is too long for requested model."}`, llm.ContextOverflow, -1},
		{400, said("The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)."), llm.ContextOverflow, -1},
		{400, `{"code":"Client specified an invalid argument","error":"This model's maximum prompt length is 131072"}`, llm.ContextOverflow, -1},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`, llm.ContextOverflow, -1},
		{500, said("the request exceeds the available context size, try increasing it"), llm.ContextOverflow, -1},
		{413, "<html>", llm.ContextOverflow, -1},
		{429, said("Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 41000."), llm.ContextOverflow, -1},
		{400, said("max_tokens is too large: 99999"), "", -1},

		{400, said("Your credit balance is too low to access the Anthropic API."), llm.QuotaExhausted, -1},
		{402, said("Insufficient Balance"), llm.QuotaExhausted, -1},
		{429, `{"error":{"type":"usage_limit_reached","message":"The usage limit has been reached"}}`, llm.QuotaExhausted, -1},
		{429, `{"error":"Your team has either used all available credits or reached its monthly spending limit."}`, llm.QuotaExhausted, -1},
		{429, fmt.Sprintf(quota, "PerDay"), llm.QuotaExhausted, -1},
		{429, fmt.Sprintf(quota, "PerMinute"), "", 34 * time.Second},
		{429, said("Rate limit reached on tokens per minute (TPM). Please try again in 1m2.5s. Need more?"), "", 62500 * time.Millisecond},
		{429, `{"message":"Too many tokens, please wait before trying again."}`, "", 0},
		{529, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, "", 0},
		{400, `{"error":{"message":"Failed to call a function.","code":"tool_use_failed"}}`, "", 0},

		{400, `{"error":{"message":"API key not valid.","details":[{"reason":"API_KEY_INVALID"}]}}`, llm.Unauthorized, -1},
		{403, `{"Message":"The security token included in the request is expired"}`, llm.Unauthorized, -1},
		{403, said("Country, region, or territory not supported"), "", -1},
	} {
		_, err := ask(t, open(t, configFor(serve(t, fakemodel.Sequence(refusal(c.status, c.body))).URL)), hello)
		if failure := wantFailure(t, err, c.wait >= 0, ""); failure.Kind != c.kind || c.wait >= 0 && failure.RetryAfter != c.wait || strings.Contains(failure.Message, "{") {
			t.Errorf("%s: got %#v", c.body, failure)
		}
	}
}

func TestReportedCost(t *testing.T) {
	for report, want := range map[string]string{
		`"cost":0.25`:                  "0.25 true",
		`"cost":0,"is_byok":false`:     "0 true",
		`"cost_in_usd_ticks":37756000`: "0.0037756 true",
		`"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":5}`: "5.25 true",
		`"cost":0.25,"is_byok":true`: "0 false",
		`"cost":null`:                "0 false",
		`"cost":-1`:                  "0 false",
		`"cost":1e999`:               "0 false",
	} {
		usage := replyTo(t, sse(text("hi"), finish("stop"), `{"usage":{"prompt_tokens":1,`+report+`}}`)).Usage
		if got := fmt.Sprint(usage.Cost, usage.HasCost); got != want {
			t.Errorf("%s: got %s, want %s", report, got, want)
		}
	}
}

func TestOddListsOfModels(t *testing.T) {
	for _, c := range []struct{ kind, body, want string }{
		{"custom", `[{"id":"a"},{"id":"a"},{},{"id":"b","name":"B"}]`, "[{a a} {b B}] <nil>"},
		{"ollama", `{"object":"list","data":null}`, "[] <nil>"},
		{"custom", `<html>`, "check its baseUrl"},
		{"custom", `{"error":"no such route"}`, "no such route"},
		{"anthropic", `{"data":[{"id":"a"}],"has_more":true,"last_id":"a"}`, "[{a a}] <nil>"},
		{"chatgpt", `{}`, "{gpt-5.6-sol gpt-5.6-sol}"},
	} {
		url := serveHandler(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(c.body)) })
		config := configThrough([]string{"anthropic=" + url, "openai-subscription=" + url}, url, fakemodel.Offer{Type: c.kind})
		if c.kind == "chatgpt" {
			config.Type, config.SignIn = "openai", newRig(t, fakemodel.OfferNamed(c.kind)).config.SignIn
		}
		if got := fmt.Sprint(llm.List(t.Context(), config)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.body, got, c.want)
		}
	}
}
