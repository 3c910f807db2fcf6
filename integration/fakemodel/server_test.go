package fakemodel_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
)

const (
	user   = `{"role":"user","content":"hi"}`
	call   = `{"id":"a","type":"function","function":{"name":"read","arguments":"{}"}}`
	caller = `{"role":"assistant","tool_calls":[` + call + `]}`
	result = `{"role":"tool","tool_call_id":"a","content":"done"}`
	tool   = `{"type":"function","function":{"name":"read","parameters":{"type":"object"}}}`
)

func history(messages ...string) string {
	return `{"model":"m","stream":true,"tools":[` + tool + `],"messages":[` + strings.Join(messages, ",") + `]}`
}

// answer is a response whose body is closed with the test.
type answer struct {
	StatusCode int
	Body       io.Reader
}

func post(t *testing.T, server *fakemodel.Server, body string) answer {
	t.Helper()
	response, err := http.Post(server.URL+"/chat/completions", "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = response.Body.Close() })
	return answer{response.StatusCode, response.Body}
}

func TestRefusesWhatAProviderWould(t *testing.T) {
	valid := history(user, caller, result)
	with := func(old, new string) string { return strings.Replace(valid, old, new, 1) }
	for _, c := range []struct{ body, want string }{
		{history(user, caller), "have no result"},
		{history(user, caller, user, result), "no result before this message"},
		{history(user, result), "answers no open call"},
		{history(user, caller, result, result), "answers no open call"},
		{history(user, `{"role":"assistant","content":""}`), "needs content or tool_calls"},
		{history(`{"role":"robot","content":"x"}`), "unknown role"},
		{history(`{"role":"user"}`), "content is required"},
		{history(), "not empty"},
		{with(call, call+","+call), `call id "a" is used twice`},
		{with(call, ""), "not empty"},
		{with(`"id":"a",`, ""), "id is required"},
		{with(`"{}"`, `"{\"a\":"`), "JSON object"},
		{with(`"{}"`, `{}`), "JSON object"},
		{with(`"read","arguments"`, `"a.b","arguments"`), "does not match"},
		{with(`"read"`, `"`+strings.Repeat("x", 65)+`"`), "does not match"},
		{with(tool, tool+","+tool), `name "read" is used twice`},
		{with(`"object"`, `"string"`), "schema"},
		{with(`"done"`, `[{"type":"image_url","image_url":{"url":"data:image/png;base64,"}}]`), "only a user message"},
		{with(`"model":"m",`, ""), "model is required"},
		{with(`"stream":true,`, ""), "stream must be true"},
		{with("hi", "\xff"), "UTF-8"},
		{valid + "}", "not valid JSON"},
	} {
		server := fakemodel.Start(fakemodel.Sequence(fakemodel.Text("ok")))
		bad, good := post(t, server, c.body).StatusCode, post(t, server, valid).StatusCode
		if reasons := server.Rejections(); bad != 400 || good != 200 || len(reasons) != 1 || !strings.Contains(reasons[0], c.want) || len(server.Requests()) != 1 {
			t.Errorf("%s: got %d, %d and %q, want %q", c.body, bad, good, reasons, c.want)
		}
		server.Close()
	}
}

func TestConveniencesSeeWhatThePersonWrote(t *testing.T) {
	server := fakemodel.Start(fakemodel.Sequence(fakemodel.Text("ok")))
	defer server.Close()
	context := `{"role":"user","content":"<context>noon</context>"}`
	post(t, server, history(`{"role":"system","content":"rules"}`, user, caller, result,
		`{"role":"user","content":"<message_sender>z6Mk</message_sender>\nagain"}`, context, caller, result, context))
	got := server.Requests()[0]
	if got.System() != "rules" || got.LastUserText() != "again" || len(got.ToolResults()) != 1 || len(got.UserTexts()) != 2 {
		t.Errorf("got %q, %q, %v, %q", got.System(), got.LastUserText(), got.ToolResults(), got.UserTexts())
	}
}

func TestTheVendorsSDKUnderstandsIt(t *testing.T) {
	response := fakemodel.ToolCall("write", map[string]string{"text": "éé"})
	response.Chunks, response.Usage = []string{"a", "b"}, fakemodel.Usage{Input: 7, Output: 3}
	server := fakemodel.Start(fakemodel.Sequence(response), fakemodel.WithAPIKey("key"), fakemodel.WithModels("m"), fakemodel.WithoutRecording())
	defer server.Close()
	client := openai.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("key"))

	if models, err := client.Models.List(t.Context()); err != nil || len(models.Data) != 1 || models.Data[0].ID != "m" {
		t.Errorf("listed %v, %v", models, err)
	}
	stream := client.Chat.Completions.NewStreaming(t.Context(), openai.ChatCompletionNewParams{
		Model:         "m",
		Messages:      []openai.ChatCompletionMessageParamUnion{openai.UserMessage("hi")},
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	})
	var answer openai.ChatCompletionAccumulator
	for stream.Next() {
		answer.AddChunk(stream.Current())
	}
	if err := stream.Err(); err != nil {
		t.Fatal(err)
	}
	choice := answer.Choices[0]
	if choice.Message.Content != "ab" || choice.Message.ToolCalls[0].Function.Arguments != `{"text":"éé"}` ||
		choice.FinishReason != "tool_calls" || answer.Usage.TotalTokens != 10 {
		t.Errorf("got %+v", answer.ChatCompletion)
	}
	if server.Count() != 1 || len(server.Requests()) != 0 {
		t.Errorf("counted %d and recorded %d", server.Count(), len(server.Requests()))
	}
}

func TestGateReleasesAndCloseEndsAHang(t *testing.T) {
	gate := make(chan struct{})
	server := fakemodel.Start(fakemodel.Sequence(fakemodel.Response{Chunks: []string{"one", "two"}, Gate: gate}, fakemodel.Response{Hang: true}))
	gated := post(t, server, history(user))
	gate <- struct{}{}
	if body, err := io.ReadAll(gated.Body); err != nil || !strings.Contains(string(body), "two") {
		t.Errorf("got %s, %v", body, err)
	}
	hung := post(t, server, history(user))
	server.Close()
	if _, err := io.ReadAll(hung.Body); err == nil {
		t.Error("a hung stream ended cleanly")
	}
}
