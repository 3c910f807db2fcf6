package fakemodel_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
)

func TestOtherAPIsRefuseWhatTheirProvidersWould(t *testing.T) {
	type edit struct{ old, new, want string }
	for _, api := range []struct {
		path, valid string
		edits       []edit
	}{
		{"/anthropic/v1/messages", `{"model":"m","stream":true,"max_tokens":2000,"messages":[{"role":"user","content":"hi"},` +
			`{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"read","input":{}}]},` +
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a"}]}]}`, []edit{
			{`"max_tokens":2000,`, ``, "max_tokens is required"},
			{`"model"`, `"n":2,"model"`, "'n' is unsupported"},
			{`"model"`, `"thinking":{"budget_tokens":2000},"model"`, "less than max_tokens"},
			{`"model"`, `"thinking":{"budget_tokens":1024},"model"`, "Expected `thinking`"},
			{`"model"`, `"thinking":{"block_binding":{}},"model"`, "block_binding"},
			{`"hi"`, `" "`, "non-whitespace"},
			{`"hi"`, `[` + strings.Repeat(`{"type":"text","text":"a","cache_control":{}},`, 5) + `{"type":"text","text":"a"}]`, "maximum of 4"},
			{`"id":"a"`, `"id":"a:0"`, "ids must be unique and match"},
			{`"tool_use_id":"a"`, `"tool_use_id":"b"`, "answers no open call"},
			{`[{"type":"tool_use"`, `[{"type":"thinking","thinking":"a","signature":"b"},{"type":"redacted_thinking"},{"type":"tool_use"`, "invalid `signature`"},
		}},
		{"/openai/v1/responses", `{"model":"m","stream":true,"input":[{"role":"user","content":[{"type":"input_text","text":"hi"}]},` +
			`{"type":"function_call","call_id":"a","name":"read","arguments":"{}"},{"type":"function_call_output","call_id":"a","output":""}]}`, []edit{
			{`"model"`, `"max_output_tokens":15,"model"`, "at least 16"},
			{`"model"`, `"previous_response_id":"gone","model"`, "not found"},
			{`input_text`, `output_text`, "does not belong"},
			{`"name"`, `"id":"fc_reasoned","name"`, "without its required 'reasoning'"},
			{`{"type":"function_call",`, `{"type":"reasoning","summary":[],"encrypted_content":"x"},{"type":"function_call",`, "invalid_encrypted_content"},
			{`"call_id":"a"`, `"call_id":"b"`, "answers no open call"},
		}},
		{"/google/v1beta/models/gemini-3:streamGenerateContent?alt=sse", `{"contents":[{"role":"user","parts":[{"text":"hi"}]},` +
			`{"role":"model","parts":[{"functionCall":{"name":"read","args":{}},"thoughtSignature":"skip_thought_signature_validator"}]},` +
			`{"role":"user","parts":[{"functionResponse":{"name":"read","response":{}}}]}]}`, []edit{
			{`"hi"`, `""`, "must hold text"},
			{`skip_thought_signature_validator`, ``, "missing a thought_signature"},
			{`skip_thought_signature_validator`, `c2ln`, "corrupted"},
			{`"read","response"`, `"write","response"`, "name and the id of its call"},
			{`[{"functionResponse"`, `[{"text":"a"},{"functionResponse"`, "number of function response parts"},
			{`"contents"`, `"tools":[{"functionDeclarations":[{"name":"a","parametersJsonSchema":{"type":"object","$ref":"#"}}]}],"contents"`, "$ref"},
		}},
	} {
		for _, c := range api.edits {
			server := fakemodel.Start(fakemodel.Sequence(fakemodel.Text("ok")))
			url := strings.TrimSuffix(server.URL, "/v1") + api.path
			bad, good := statusOf(t, url, strings.Replace(api.valid, c.old, c.new, 1)), statusOf(t, url, api.valid)
			if reasons := server.Rejections(); bad != 400 || good != 200 || len(reasons) != 1 || !strings.Contains(reasons[0], c.want) {
				t.Errorf("%s with %s: got %d, %d and %q, want %q", api.path, c.new, bad, good, reasons, c.want)
			}
			server.Close()
		}
	}
}

func statusOf(t *testing.T, url, body string) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Anthropic-Version": {"2023-06-01"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	return response.StatusCode
}
