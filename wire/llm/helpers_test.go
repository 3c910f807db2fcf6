package llm_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/llm"
	"github.com/seed-agents/seed-agents/wire/netguard"
)

var hello = llm.Message{Role: llm.RoleUser, Text: "hello"}

func serve(t testing.TB, script func(*fakemodel.Request) fakemodel.Response, options ...fakemodel.Option) *fakemodel.Server {
	server := fakemodel.Start(script, options...)
	t.Cleanup(server.Close)
	return server
}

func configFor(url string) llm.Config {
	return llm.Config{Type: "custom", BaseURL: url, Model: "fake", HTTP: netguard.Policy{Local: true}.Client(netguard.ByOwner)}
}

func open(t testing.TB, config llm.Config) llm.Model {
	t.Helper()
	model, err := llm.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// ask sends one request and checks what holds for every reply.
func ask(t *testing.T, model llm.Model, history ...llm.Message) (llm.Reply, error) {
	t.Helper()
	var streamed strings.Builder
	reply, err := model.Stream(t.Context(), llm.Request{History: [][]byte{model.Append(nil, history...)}}, func(delta string) {
		if delta == "" || !utf8.ValidString(delta) {
			t.Errorf("bad delta %q", delta)
		}
		streamed.WriteString(delta)
	})
	if err == nil && streamed.String() != reply.Message.Text {
		t.Errorf("streamed %q, but the reply is %q", streamed.String(), reply.Message.Text)
	}
	if err != nil && (reply.Message.Text != "" || reply.Message.Calls != nil) {
		t.Errorf("a failure came with a message: %+v", reply.Message)
	}
	return reply, err
}

func mustAsk(t *testing.T, model llm.Model, history ...llm.Message) llm.Reply {
	t.Helper()
	reply, err := ask(t, model, history...)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// replyTo returns the reply to a scripted response, once the strict fake has accepted it back as history.
func replyTo(t *testing.T, response fakemodel.Response) llm.Reply {
	t.Helper()
	model := open(t, configFor(serve(t, fakemodel.Sequence(response, fakemodel.Text("ok"))).URL))
	reply := mustAsk(t, model, hello)
	mustAsk(t, model, continued(reply.Message)...)
	return reply
}

func continued(answer llm.Message) []llm.Message {
	history := []llm.Message{hello, answer}
	for _, call := range answer.Calls {
		history = append(history, llm.Message{Role: llm.RoleTool, CallID: call.ID, Text: "done"})
	}
	return history
}

func wantFailure(t *testing.T, err error, transient bool, words string) *llm.Error {
	t.Helper()
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Transient != transient || !strings.Contains(failure.Message, words) {
		t.Fatalf("got %#v, want transient=%t with %q", err, transient, words)
	}
	return failure
}

func sse(events ...string) fakemodel.Response {
	return fakemodel.Response{Raw: []byte("data: " + strings.Join(events, "\n\ndata: ") + "\n\n")}
}

func delta(members string) string { return `{"choices":[{"delta":{` + members + `}}]}` }

func text(escaped string) string { return delta(`"content":"` + escaped + `"`) }

func finish(reason string) string {
	return fmt.Sprintf(`{"choices":[{"delta":{},"finish_reason":%q}]}`, reason)
}

// fragment leaves out an index of -1, and an empty id or name.
func fragment(index int, id, name, arguments string) string {
	var members, function string
	if index >= 0 {
		members += fmt.Sprintf(`"index":%d,`, index)
	}
	if id != "" {
		members += fmt.Sprintf(`"id":%q,`, id)
	}
	if name != "" {
		function = fmt.Sprintf(`"name":%q,`, name)
	}
	return delta(fmt.Sprintf(`"tool_calls":[{%s"function":{%s"arguments":%q}}]`, members, function, arguments))
}
