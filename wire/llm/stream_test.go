package llm_test

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/llm"
)

func TestFramingDoesNotChangeTheAnswer(t *testing.T) {
	plain := string(sse(text("hé"), text("llo"), finish("stop"), "[DONE]").Raw)
	for name, body := range map[string]string{
		"LF":              plain,
		"CRLF":            strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(plain, "\n", "\r"),
		"no space":        strings.ReplaceAll(plain, "data: ", "data:"),
		"keep-alives":     strings.ReplaceAll(plain, "data: ", ": ping\n\ndata:\n\nevent: ping\ndata: ping\n\nid: 1\ndata: "),
		"no blank lines":  strings.ReplaceAll(plain, "\n\n", "\n"),
		"multi-line data": strings.ReplaceAll(plain, `"choices":`, "\"choices\":\r\ndata: "),
		"byte-order mark": "\uFEFF" + plain,
		"no end marker":   strings.TrimSuffix(plain, "\n\ndata: [DONE]\n\n"),
		"no finish":       string(sse(text("héllo"), "[DONE]").Raw),
		"not streamed":    "\n" + `{"choices":[{"message":{"content":"héllo"},"finish_reason":"stop"}]}`,
		"content parts":   string(sse(delta(`"content":[{"type":"thinking"},{"type":"text","text":"héllo"}]`), finish("stop")).Raw),
		"second choice":   string(sse(`{"choices":[{"delta":{"content":"no"},"index":1}],"error":null}`).Raw) + plain,
	} {
		t.Run(name, func(t *testing.T) {
			for _, slow := range []bool{false, true} {
				if got := replyTo(t, fakemodel.Response{Raw: []byte(body), ByteByByte: slow}).Message.Text; got != "héllo" {
					t.Errorf("byte by byte %t: got %q", slow, got)
				}
			}
		})
	}
}

func TestCharactersSplitBetweenChunks(t *testing.T) {
	reply := replyTo(t, sse(text(`a\ud83d`), text(`\ude00`), text("\xe2\x82"), text("\xac"),
		text(`\\ud83d`), text("\xff"), text(`\ud83d`), finish("stop")))
	if want := "a😀€\\ud83d\uFFFD\uFFFD"; reply.Message.Text != want {
		t.Errorf("got %q, want %q", reply.Message.Text, want)
	}
}

func TestThinkTagsAreNotPartOfTheAnswer(t *testing.T) {
	for content, want := range map[string]string{
		"\n<think>if a < b, é\n</think>\n\n😀 yes ": "😀 yes ",
		"<think></think>a</think>":                 "a</think>",
		"<think> opens a tag":                      "<think> opens a tag",
		"use <think>so</think>":                    "use <think>so</think>",
		" <thing>":                                 " <thing>",
		"<thi":                                     "<thi",
	} {
		for _, size := range []int{1, 3, 100} {
			var chunks []string
			for piece := range slices.Chunk([]byte(content), size) {
				chunks = append(chunks, text(strings.ReplaceAll(string(piece), "\n", `\n`)))
			}
			r := newRig(t, fakemodel.OfferNamed("custom"), sse(append(chunks, finish("stop"))...), fakemodel.Text("ok"))
			answer := mustAsk(t, r.model(), hello).Message
			mustAsk(t, r.model(), hello, stored(t, answer), hello)
			if sent := r.last(); answer.Text != want || sent.Messages[1].Text != content || strings.Contains(string(sent.Raw), "inline") {
				t.Errorf("%q in pieces of %d: got %q, and sent back %s", content, size, answer.Text, sent.Raw)
			}
		}
	}
	_, err := ask(t, newRig(t, fakemodel.OfferNamed("custom"), fakemodel.Response{Text: "<think>hm", Finish: "length"}).model(), hello)
	_ = wantFailure(t, err, false, "output limit")
}

func TestUsage(t *testing.T) {
	for usage, want := range map[string]llm.Usage{
		`"prompt_tokens":10,"completion_tokens":5`:                                              {Input: 10, Output: 5},
		`"prompt_tokens":10,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":8}`:  {Input: 2, Output: 5, CacheRead: 8},
		`"prompt_tokens":10,"prompt_tokens_details":{"cached_tokens":3,"cache_write_tokens":4}`: {Input: 3, CacheRead: 3, CacheWrite: 4},
		`"prompt_tokens":10,"completion_tokens":-5,"prompt_cache_hit_tokens":99`:                {CacheRead: 10},
		`"prompt_tokens":10,"completion_tokens":5,"total_tokens":40`:                            {Input: 10, Output: 30},
	} {
		reply := replyTo(t, sse(`{"choices":[]}`, text("hi"), finish("stop"), `{"choices":[],"usage":{`+usage+`}}`, `{"usage":null}`, "[DONE]"))
		if reply.Usage != want || reply.FirstToken <= 0 {
			t.Errorf("%s: got %+v, want %+v", usage, reply, want)
		}
	}
}

func TestCallsAreAssembled(t *testing.T) {
	const a, b = `{"n":1}`, `{"n":2}`
	const one, two = "read" + a, "read" + a + " read" + b
	for name, c := range map[string]struct {
		chunks []string
		want   string
	}{
		"no index":           {[]string{fragment(-1, "a", "read", a), fragment(-1, "b", "read", b)}, two},
		"bare fragment":      {[]string{fragment(-1, "a", "read", a), fragment(-1, "b", "read", `{"n"`), fragment(-1, "", "", `:2}`)}, two},
		"index always 0":     {[]string{fragment(0, "a", "read", a), fragment(0, "b", "read", b)}, two},
		"interleaved":        {[]string{fragment(0, "a", "read", `{"n"`), fragment(1, "b", "read", `{"n"`), fragment(0, "", "", `:1}`), fragment(1, "", "", `:2}`)}, two},
		"interleaved by id":  {[]string{fragment(-1, "a", "read", `{"n"`), fragment(-1, "b", "read", b), fragment(-1, "a", "", `:1}`)}, two},
		"no ids":             {[]string{fragment(0, "", "read", a), fragment(1, "", "read", b)}, two},
		"no ids or index":    {[]string{fragment(-1, "", "read", a), fragment(-1, "", "read", b)}, two},
		"same id":            {[]string{fragment(0, "a", "read", a), fragment(1, "a", "read", b)}, two},
		"same id and index":  {[]string{fragment(0, "a", "read", a), fragment(0, "a", "read", ""), fragment(0, "", "", b)}, two},
		"finish after each":  {[]string{fragment(0, "a", "read", a), finish("tool_calls"), fragment(1, "b", "read", b)}, two},
		"name repeated":      {[]string{fragment(0, "a", "read", `{"n"`), fragment(0, "a", "read", `:1}`), fragment(0, "a", "read", "")}, one},
		"name split":         {[]string{fragment(0, "a", "re", ""), fragment(0, "", "ad", a)}, one},
		"id late":            {[]string{fragment(0, "", "read", ""), fragment(0, "a", "", ""), fragment(0, "", "", a)}, one},
		"id renewed":         {[]string{fragment(0, "a", "read", `{"n"`), fragment(0, "b", "", `:1}`), fragment(0, "c", "", "")}, one},
		"index renewed":      {[]string{fragment(0, "a", "read", `{"n"`), fragment(1, "", "", `:1}`)}, one},
		"arguments repeated": {[]string{fragment(0, "a", "read", a), fragment(0, "a", "read", a)}, one},
		"placeholder":        {[]string{fragment(0, "a", "read", "{}"), fragment(0, "", "", a)}, one},
		"object arguments":   {[]string{delta(`"tool_calls":[{"id":"a","function":{"name":"read","arguments":` + a + `}}]`)}, one},
		"no arguments":       {[]string{fragment(0, "a", "read", "")}, "read{}"},
		"invented name":      {[]string{fragment(0, "a", "files.read", a)}, "files." + one},
		"digits":             {[]string{fragment(0, "a", "read", `{"n":12345678901234567890.10}`)}, `read{"n":12345678901234567890.10}`},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string // replyTo proves that the ids are present and distinct
			for _, call := range replyTo(t, sse(append(c.chunks, finish("tool_calls"))...)).Message.Calls {
				got = append(got, call.Name+call.Arguments+call.Problem)
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestArgumentsSurviveAnyCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []string{"{", "}", "{}", `"`, `\`, "a", " ", "é", "😀", "\n", "\x01", `\u00e9`}
	for range 100 {
		var value string
		for range random.IntN(20) {
			value += alphabet[random.IntN(len(alphabet))]
		}
		arguments, _ := json.Marshal(map[string]any{"v": value, "o": map[string]any{}})
		var chunks []string
		for rest := []rune(string(arguments)); len(rest) > 0; {
			n := 1 + random.IntN(min(4, len(rest)))
			chunks = append(chunks, fragment(0, "a", "write", string(rest[:n])))
			rest = rest[n:]
		}
		calls := replyTo(t, sse(append(chunks, finish("tool_calls"))...)).Message.Calls
		if len(calls) != 1 || calls[0].Arguments != string(arguments) {
			t.Fatalf("sent %s, got %+v", arguments, calls)
		}
	}
}

func TestBrokenCallsDoNotRun(t *testing.T) {
	for _, c := range []struct{ name, arguments, finish, want string }{
		{"write", `{"path":"a","content":"hel`, "length", "output limit"},
		{"write", ``, "length", "output limit"},
		{"write", `{"path":"a","content":"hel`, "tool_calls", "not a complete JSON object"},
		{"write", `[1]`, "tool_calls", "not a complete JSON object"},
		{"write", `{"a":1}{"a":2}`, "tool_calls", "not a complete JSON object"},
		{"", `{"a":1}`, "tool_calls", "names no tool"},
	} {
		reply := replyTo(t, sse(fragment(0, "a", "read", `{}`), fragment(1, "b", c.name, c.arguments), finish(c.finish)))
		whole, broken := reply.Message.Calls[0], reply.Message.Calls[1]
		if whole.Problem != "" || !strings.Contains(broken.Problem, c.want) || broken.Arguments != "{}" || reply.Truncated != (c.finish == "length") {
			t.Errorf("%+v: got %+v", c, reply)
		}
	}
}

func TestTextArrivesBeforeTheEndAndCancelStopsIt(t *testing.T) {
	gated := fakemodel.Response{Chunks: []string{"one", "two"}, Gate: make(chan struct{})}
	model := open(t, configFor(serve(t, fakemodel.Sequence(gated)).URL))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var got string
	_, err := model.Stream(ctx, llm.Request{System: "s"}, func(delta string) {
		got += delta
		cancel()
	})
	if got != "one" || !errors.Is(err, context.Canceled) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOpenConnectionAfterTheEndIsNotWaitedFor(t *testing.T) {
	response := sse(text("hi"), finish("stop"), "[DONE]")
	response.Hang = true
	if got := replyTo(t, response).Message.Text; got != "hi" {
		t.Errorf("got %q", got)
	}
}

func TestConnectionIsReused(t *testing.T) {
	server := serve(t, fakemodel.Sequence(fakemodel.Failure(503, "busy"), fakemodel.Text(strings.Repeat("long ", 5000))))
	config := configFor(server.URL)
	_, err := ask(t, open(t, config), hello)
	_ = wantFailure(t, err, true, "busy")
	for range 20 {
		mustAsk(t, open(t, config), hello)
	}
	// Go's transport may give up a connection when a busy machine delays its writer.
	if got := server.Connections(); got > 5 {
		t.Errorf("21 requests used %d connections", got)
	}
}

// BenchmarkRound includes the fake's share of the work, for a 10 KB request and a call as its answer.
func BenchmarkRound(b *testing.B) {
	server := serve(b, fakemodel.Sequence(fakemodel.ToolCall("write", `{"path":"a","content":"b"}`)), fakemodel.WithoutRecording())
	config := configFor(server.URL)
	request := llm.Request{System: strings.Repeat("Be brief.\n", 400), Tools: []llm.Tool{{Name: "write"}, {Name: "read"}}}
	for range 20 {
		request.History = append(request.History, open(b, config).Append(nil, llm.Message{Role: llm.RoleUser, Text: strings.Repeat("word ", 55)}))
	}
	b.ReportAllocs()
	b.SetParallelism(16)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			model, err := llm.Open(config)
			if err == nil {
				_, err = model.Stream(b.Context(), request, nil)
			}
			if err != nil {
				b.Error(err)
			}
		}
	})
}
