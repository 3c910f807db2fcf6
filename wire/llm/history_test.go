package llm_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/llm"
)

func stored(t *testing.T, message llm.Message) (loaded llm.Message) {
	t.Helper()
	encoded, err := json.Marshal(message)
	if err == nil {
		err = json.Unmarshal(encoded, &loaded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

// hostedConfig is for the openai type.
func hostedConfig(server *fakemodel.Server, model string) llm.Config {
	return configOf(server, fakemodel.Offer{Type: "openai", Model: model})
}

func TestStoredFormNeverChanges(t *testing.T) {
	const golden = `{"role":"assistant","text":"t","images":[{"mimeType":"image/png","ref":"r"}],` +
		`"calls":[{"id":"i","name":"n","arguments":"{}","problem":"p","opaque":{"format":"f","model":"m","data":"d"}}],` +
		`"callId":"c","opaque":{"format":"f","model":"m","data":"d"}}`
	opaque := &llm.Opaque{Format: "f", Model: "m", Data: "d"}
	encoded, _ := json.Marshal(llm.Message{
		Role: llm.RoleAssistant, Text: "t", CallID: "c", Opaque: opaque,
		Images: []llm.Image{{MimeType: "image/png", Data: []byte("x"), Ref: "r"}},
		Calls:  []llm.Call{{ID: "i", Name: "n", Arguments: "{}", Problem: "p", Opaque: opaque}},
	})
	if string(encoded) != golden {
		t.Errorf("got %s", encoded)
	}
}

func TestReasoningReturnsAfterARestart(t *testing.T) {
	first := fakemodel.Response{Reasoning: "if a < b…", Calls: []fakemodel.Call{{Name: "read", Signature: "c2ln+/="}}}
	server := serve(t, fakemodel.Sequence(first, fakemodel.Text("ok")), fakemodel.InsistOnReasoning())
	config := configFor(server.URL)
	model := open(t, config)
	answer := mustAsk(t, model, hello).Message
	if answer.Text != "" {
		t.Errorf("reasoning was shown as %q", answer.Text)
	}
	if !bytes.Equal(model.Append(nil, answer), model.Append(nil, stored(t, answer))) {
		t.Error("storing a message changed its encoding")
	}
	mustAsk(t, open(t, config), continued(stored(t, answer))...)

	config.Model = "another"
	another := open(t, config)
	if encoded := string(another.Append(nil, answer)); strings.Contains(encoded, "reasoning") || strings.Contains(encoded, "signature") {
		t.Errorf("another model got %s", encoded)
	}
	if another.Encoding() == model.Encoding() {
		t.Error("different bytes share an Encoding")
	}

	answer.Opaque = nil
	_, err := ask(t, model, continued(answer)...)
	_ = wantFailure(t, err, false, "must be passed back")
}

func TestOtherReasoningFields(t *testing.T) {
	reply := replyTo(t, sse(
		delta(`"reasoning_content":"","reasoning":"a","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a","signature":""}]`),
		delta(`"reasoning":"b","reasoning_details":[{"type":"reasoning.text","index":0,"text":"b"}]`),
		delta(`"reasoning":null,"reasoning_details":[{"type":"reasoning.text","index":0,"signature":"s"},{"type":"reasoning.encrypted","data":"e"}]`),
		delta(`"content":"hi","extra_content":{"google":{"thought_signature":"g"}}`), finish("stop")))
	want := `{"reasoning_content":"","reasoning":"ab","reasoning_details":[{"index":0,"signature":"s","text":"ab","type":"reasoning.text"},` +
		`{"data":"e","type":"reasoning.encrypted"}],"extra_content":{"google":{"thought_signature":"g"}}}`
	if got := reply.Message.Opaque.Data; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestHistoryGrowsInPiecesWithRepeatedCallIDs(t *testing.T) {
	read := func(path string) fakemodel.Response {
		return fakemodel.Response{Calls: []fakemodel.Call{{ID: "read:0", Name: "read", Arguments: `{"path":"` + path + `"}`}}}
	}
	server := serve(t, fakemodel.Sequence(read("A"), read("B"), fakemodel.Text("ok")))
	model := open(t, configFor(server.URL))
	request := llm.Request{System: "Be brief.", Tools: []llm.Tool{{Name: "read", Description: "Reads."}}, History: [][]byte{nil, model.Append(nil, hello)}}
	for range 3 {
		reply, err := model.Stream(t.Context(), request, nil)
		if err != nil {
			t.Fatal(err)
		}
		request.History = append(request.History, model.Append(nil, reply.Message))
		for _, call := range reply.Message.Calls {
			request.History = append(request.History, model.Append(nil, llm.Message{Role: llm.RoleTool, CallID: call.ID, Text: call.Arguments}))
		}
	}
	requests := server.Requests()
	last := requests[2]
	if results := last.ToolResults(); len(results) != 2 || results[1].Text != `{"path":"B"}` || last.System() != "Be brief." || !last.HasTool("read") {
		t.Errorf("sent %s", last.Raw)
	}
	if !bytes.HasPrefix(last.Raw, bytes.TrimSuffix(requests[1].Raw, []byte("]}"))) {
		t.Error("a request changed the one before it")
	}
}

func TestAnyTextStaysText(t *testing.T) {
	server := serve(t, fakemodel.Sequence(fakemodel.Text("ok")))
	model := open(t, configFor(server.URL))
	random := rand.New(rand.NewPCG(3, 4))
	var history []llm.Message
	var want []string
	for range 500 {
		raw := make([]byte, random.IntN(40))
		for i := range raw {
			raw[i] = byte(random.Uint32())
		}
		history = append(history, llm.Message{Role: llm.RoleUser, Text: string(raw)}, llm.Message{Role: llm.RoleAssistant})
		want = append(want, strings.ToValidUTF8(string(raw), "\uFFFD"))
	}
	mustAsk(t, model, history...)
	if !slices.Equal(server.Requests()[0].UserTexts(), want) {
		t.Error("the text changed on its way")
	}
}

func TestImages(t *testing.T) {
	png := llm.Image{MimeType: "image/png", Data: []byte("png")}
	history := []llm.Message{
		{Role: llm.RoleUser, Text: "look", Images: []llm.Image{png, {MimeType: "image/svg+xml", Data: []byte("svg")}, {MimeType: "image/png"}}},
		{Role: llm.RoleAssistant, Calls: []llm.Call{{ID: "a", Name: "read"}, {ID: "b", Name: "read"}}},
		{Role: llm.RoleTool, CallID: "a", Images: []llm.Image{png}},
		{Role: llm.RoleTool, CallID: "b", Text: "plain"},
	}
	server := serve(t, fakemodel.Sequence(fakemodel.Text("ok")))
	mustAsk(t, open(t, hostedConfig(server, "gpt-4o")), history...)
	mustAsk(t, open(t, hostedConfig(server, "gpt-3.5-turbo")), history...)
	seeing, blind := server.Requests()[0], server.Requests()[1]

	want := []string{"data:image/png;base64,cG5n"}
	if m := seeing.Messages; len(m) != 5 || !slices.Equal(m[0].Images, want) || !slices.Equal(m[4].Images, want) ||
		strings.Count(seeing.LastUserText(), "Image omitted") != 2 || len(seeing.ToolResults()) != 2 {
		t.Errorf("a vision model got %s", seeing.Raw)
	}
	if m := blind.Messages; len(m) != 4 || m[0].Images != nil || !strings.Contains(m[2].Text, "cannot see images") {
		t.Errorf("a model without vision got %s", blind.Raw)
	}
}

func TestOutputCap(t *testing.T) {
	for _, c := range []struct {
		defaults          string
		asked, own, wired int
		field             string
	}{
		{"", 0, 16384, 16384, "max_completion_tokens"},
		{"", 1 << 20, 16384, 16384, "max_completion_tokens"},
		{`{"max_completion_tokens":null,"n":8,"MAX_TOKENS":900}`, 70, 16384, 70, "max_completion_tokens"},
		{`{"max_tokens":50000}`, 0, 50000, 50000, "max_tokens"},
		{`{"max_tokens":50000}`, 70, 50000, 70, "max_tokens"},
	} {
		server := serve(t, fakemodel.Sequence(fakemodel.Text("ok")))
		config := configFor(server.URL)
		config.Defaults = json.RawMessage(c.defaults)
		model := open(t, config)
		if _, err := model.Stream(t.Context(), llm.Request{History: [][]byte{model.Append(nil, hello)}, MaxOutputTokens: c.asked}, nil); err != nil {
			t.Fatal(err)
		}
		sent := gjson.ParseBytes(server.Requests()[0].Raw)
		if model.MaxOutputTokens() != c.own || int(sent.Get(c.field).Int()) != c.wired || len(sent.Map()) != 5 {
			t.Errorf("%+v: the model's cap is %d, and it sent %s", c, model.MaxOutputTokens(), sent.Raw)
		}
	}
}

func TestClaudeIsSparedAnImageOverItsLimit(t *testing.T) {
	model := newRig(t, fakemodel.OfferNamed("bedrock signed")).model()
	for size, omitted := range map[int]bool{3_932_160: false, 3_932_161: true} {
		encoded := model.Append(nil, llm.Message{Role: llm.RoleUser, Images: []llm.Image{{MimeType: "image/png", Data: make([]byte, size)}}})
		if bytes.Contains(encoded, []byte("limit of 3.75 MiB")) != omitted || (len(encoded) < size) != omitted {
			t.Errorf("an image of %d bytes took %d", size, len(encoded))
		}
	}
}

// Anthropic refuses a request whose JSON holds one, so the session could never go on.
func TestHalfASurrogatePairInArgumentsIsNotSentBack(t *testing.T) {
	call := llm.Call{ID: "a", Name: "write", Arguments: `{"a":"\ud83d","b":"\uD83D\uDE00\uDE00","c":"\\ud83d"}`}
	r := newRig(t, fakemodel.OfferNamed("anthropic adaptive"), fakemodel.Text("ok"))
	mustAsk(t, r.model(), continued(llm.Message{Role: llm.RoleAssistant, Calls: []llm.Call{call}})...)
	if want := `{"a":"\ufffd","b":"\uD83D\uDE00\ufffd","c":"\\ud83d"}`; !strings.Contains(string(r.last().Raw), want) {
		t.Errorf("sent %s", r.last().Raw)
	}
}
