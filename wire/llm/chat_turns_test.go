package llm_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/seed-agents/seed-agents/wire/llm"
)

// takesTurns is the rule of Mistral's chat template.
func takesTurns(messages []gjson.Result) bool {
	messages = slices.DeleteFunc(slices.Clone(messages), func(m gjson.Result) bool {
		return m.Get("role").Str == "system" || m.Get("role").Str == "tool" || m.Get("tool_calls").Exists()
	})
	for i, message := range messages {
		if (message.Get("role").Str == "user") != (i%2 == 0) {
			return false
		}
	}
	return true
}

func TestAModelThatWantsRolesInTurnGetsThem(t *testing.T) {
	user := func(text string) llm.Message { return llm.Message{Role: llm.RoleUser, Text: text} }
	picture := llm.Message{Role: llm.RoleUser, Text: "look", Images: []llm.Image{{MimeType: "image/png", Data: []byte("png")}}}
	history := []llm.Message{
		user(`say "hi"`), user("context"),
		{Role: llm.RoleAssistant, Calls: []llm.Call{{ID: "a", Name: "read", Arguments: "{}"}}},
		{Role: llm.RoleTool, CallID: "a", Text: "found"}, user("late result"), picture,
		{Role: llm.RoleAssistant, Text: "one"}, {Role: llm.RoleAssistant, Text: "two"}, user("thanks"),
	}
	for _, c := range []struct {
		status int
		body   string
	}{
		{400, `{"object":"error","message":"Conversation roles must alternate user/assistant/user/assistant/...","code":400}`},
		{400, `{"object":"error","message":"Unexpected role 'user' after role 'tool'"}`},
		{500, `{"error":{"code":500,"message":"Jinja Exception: After the optional system message, conversation roles must alternate"}}`},
		{200, `data: {"error":{"code":"server_error","message":"Jinja Exception: conversation roles must alternate"}}` + "\n\n"},
	} {
		sent := make(chan gjson.Result, 16)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			messages := gjson.GetBytes(body, "messages")
			if sent <- messages; gjson.ValidBytes(body) && takesTurns(messages.Array()) {
				_, _ = w.Write(sse(text("ok"), finish("stop"), "[DONE]").Raw)
				return
			}
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		t.Cleanup(server.Close)
		config := configFor(server.URL)
		config.Memory, config.Vision = llm.NewMemory(), true
		mustAskWith(t, open(t, config), llm.Request{System: "be brief"}, history[:2]...)
		mustAskWith(t, open(t, config), llm.Request{System: "be brief"}, history...)
		if len(sent) != 3 {
			t.Fatalf("%s: two turns made %d requests", c.body, len(sent))
		}
		_, first, second := <-sent, <-sent, <-sent
		if first.Get("1.content").Str != "say \"hi\"\n\ncontext" || !strings.HasPrefix(second.Raw, strings.TrimSuffix(first.Raw, "]")) {
			t.Errorf("sent %s, then %s", first.Raw, second.Raw)
		}
		if got := second.Get("5.content.#.type").Raw; got != `["text","text","image_url"]` || second.Get("#").Int() != 10 {
			t.Errorf("sent %s", second.Raw)
		}
	}
}
