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

func refusal(status int, body string) fakemodel.Response {
	return fakemodel.Response{Status: status, Raw: []byte(body)}
}

func TestARefusedSettingIsChangedAndRemembered(t *testing.T) {
	for _, c := range []struct{ offer, refusal, gone, comes string }{
		{"openai responses", `{"error":{"param":"reasoning.effort","message":"Unsupported value: 'high' is not supported with this model. ` +
			`Supported values are: 'none', 'low', and 'medium'."}}`, `"high"`, `"effort":"medium"`},
		{"openai responses", `{"error":{"param":"reasoning.summary","message":"Your organization must be verified."}}`, `"summary":"auto"`, `"effort":"high"`},
		{"chatgpt", `{"detail":"Unsupported parameter: max_output_tokens"}`, "max_output_tokens", ""},
		{"custom", `{"error":{"message":"Unrecognized request argument supplied: max_completion_tokens"}}`, "max_completion_tokens", `"max_tokens":16384`},
		{"ollama", `{"error":{"message":"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}}`, "max_tokens", `"max_completion_tokens":16384`},
		{"custom", `{"detail":[{"loc":["body","stream_options"],"msg":"Extra inputs are not permitted"}]}`, "stream_options", ""},
		{"anthropic adaptive", `{"error":{"message":"thinking.adaptive.block_binding: Extra inputs are not permitted"}}`, "block_binding", `{"type":"adaptive"}`},
	} {
		r := newRig(t, fakemodel.OfferNamed(c.offer), refusal(400, c.refusal), fakemodel.Text("ok"))
		mustAsk(t, r.model(), hello)
		mustAsk(t, r.model(), hello)
		if requests := r.server.Requests(); len(requests) != 3 || !strings.Contains(string(requests[0].Raw), c.gone) ||
			strings.Contains(string(r.last().Raw), c.gone) || !strings.Contains(string(r.last().Raw), c.comes) {
			t.Errorf("%s: after %d requests, sent %s", c.refusal, len(requests), r.last().Raw)
		}

		// A provider that refuses whatever it is sent gets few requests, and teaches nothing.
		r = newRig(t, fakemodel.OfferNamed(c.offer), refusal(400, c.refusal))
		for range 2 {
			_, err := ask(t, r.model(), hello)
			_ = wantFailure(t, err, false, "")
		}
		if r.server.Count() != 4 {
			t.Errorf("%s: two turns made %d requests", c.refusal, r.server.Count())
		}
	}
}

func TestAnAnswerThatHasBegunIsNeverAskedForAgain(t *testing.T) {
	r := newRig(t, fakemodel.OfferNamed("custom"), fakemodel.Response{Text: "half", Error: &fakemodel.Error{Code: 400, Message: "unknown: stream_options"}})
	if _, err := ask(t, r.model(), hello); err == nil || r.server.Count() != 1 {
		t.Errorf("got %v after %d requests", err, r.server.Count())
	}
}

// A signature can stop being valid, as when the key changes to another organisation's. The session must survive that.
func TestStateThatIsRefusedIsLeftOut(t *testing.T) {
	for _, name := range []string{"openai responses", "anthropic budget", "anthropic adaptive", "gemini 2.5", "gemini 3"} {
		offer := fakemodel.OfferNamed(name)
		offer.Model += "-before"
		answer := mustAsk(t, newRig(t, offer, thoughtful).model(), hello).Message

		r := newRig(t, fakemodel.OfferNamed(name), fakemodel.Text("ok"))
		answer.Opaque.Model = r.Model
		mustAsk(t, r.model(), continued(answer)...)
		sent := r.server.Requests()[0]
		if len(r.server.Rejections()) == 0 || len(sent.ToolResults()) != 2 || sent.Messages[1].Text != "Grüß dich" || sent.Messages[1].Reasoning != "" {
			t.Errorf("%s: after %q, sent %s", name, r.server.Rejections(), sent.Raw)
		}
	}

	// Groq, behind the custom type.
	r := newRig(t, fakemodel.OfferNamed("groq"), thoughtful, fakemodel.Text("ok"))
	r.config.Type, r.config.ReasoningLevel, r.config.BaseURL = "custom", "", strings.Replace(r.server.URL, "/v1", "/groq/v1", 1)
	history := continued(mustAsk(t, r.model(), hello).Message)
	mustAsk(t, r.model(), history...)
	if mustAsk(t, r.model(), history...); len(r.server.Rejections()) != 1 {
		t.Errorf("the provider refused %q", r.server.Rejections())
	}
}

func TestAnEditedReplyGoesBackWithoutItsState(t *testing.T) {
	for _, name := range []string{"openai responses", "anthropic adaptive", "gemini 3"} {
		answer := mustAsk(t, newRig(t, fakemodel.OfferNamed(name), thoughtful).model(), hello).Message
		for _, edit := range []llm.Message{{Text: "short", Calls: answer.Calls}, {Text: answer.Text + "!", Calls: answer.Calls}, {Text: answer.Text}} {
			r := newRig(t, fakemodel.OfferNamed(name), fakemodel.Text("ok"))
			edit.Role, edit.Opaque = llm.RoleAssistant, answer.Opaque
			mustAsk(t, r.model(), append(continued(edit), hello)...)
			if got := r.last().Messages[1]; got.Text != edit.Text || len(got.Calls) != len(edit.Calls) || got.Reasoning != "" {
				t.Errorf("%s: sent %s", name, r.last().Raw)
			}
		}
	}
}

func TestAProviderThatDoesNotCountIsCutOff(t *testing.T) {
	endless := fakemodel.Response{Chunks: strings.Split(strings.Repeat("sixteen bytes. ,", 2000), ","), Hang: true}
	for name, c := range map[string]struct {
		responses []fakemodel.Response
		most      int
	}{
		"custom":  {[]fakemodel.Response{endless}, 5000},
		"chatgpt": {[]fakemodel.Response{refusal(400, `{"detail":"Unsupported parameter: max_output_tokens"}`), endless}, 420},
	} {
		reply := mustAskWith(t, newRig(t, fakemodel.OfferNamed(name), c.responses...).model(), llm.Request{MaxOutputTokens: 100}, hello)
		if !reply.Truncated || len(reply.Message.Text) > c.most || reply.Usage.Output < 100 || reply.Usage.Input == 0 {
			t.Errorf("%s: got %d bytes, %+v", name, len(reply.Message.Text), reply.Usage)
		}
	}
	_, err := askWith(t, newRig(t, fakemodel.OfferNamed("xai")).model(), llm.Request{MaxOutputTokens: 15}, hello)
	if wantFailure(t, err, false, "at least 16").Kind != llm.OutputLimit {
		t.Errorf("got %#v", err)
	}
}

func TestStoredResponses(t *testing.T) {
	r := newRig(t, fakemodel.OfferNamed("openai responses"), thoughtful)
	r.config.StoreResponses = true
	request, added := llm.Request{System: "Be brief.", CacheKey: "session"}, []llm.Message{hello}
	var rounds int
	turn := func(why, wantPrevious string) {
		t.Helper()
		reply := mustAskWith(t, r.model(), request, added...)
		request.History = append(request.History, r.model().Append(nil, append(added, stored(t, reply.Message))...))
		added = continued(reply.Message)[2:]
		// The fake puts what it has stored before what was sent, and refuses a history with anything twice or missing.
		sent := r.server.Requests()[rounds]
		if sent.Previous != wantPrevious || len(sent.ToolResults()) != 2*rounds || sent.System() != request.System ||
			strings.Contains(string(sent.Raw), "hello") != (wantPrevious == "") {
			t.Fatalf("%s: sent %s", why, sent.Raw)
		}
		rounds++
	}
	turn("first", "")
	turn("second", "resp_1")
	turn("third", "resp_2")
	r.config.Memory = llm.NewMemory()
	turn("after a restart", "")
	request.System = "Be briefer"[:len(request.System)]
	turn("after an edit", "")
	r.server.ForgetResponses()
	turn("after the provider forgot", "")
	turn("again", "resp_6")
	r.config.StoreResponses = false
	turn("without the option", "")
	if refused := r.server.Rejections(); len(refused) != 1 || !strings.Contains(string(r.server.Requests()[7].Raw), `"store":false`) {
		t.Errorf("the provider refused %q", refused)
	}
}

func TestVertexTokens(t *testing.T) {
	r := newRig(t, fakemodel.OfferNamed("vertex gemini"), fakemodel.Text("ok"))
	wantTokens := func(why string, want int) {
		t.Helper()
		if mustAsk(t, r.model(), hello); r.issuer.Requests("jwt-bearer") != want {
			t.Errorf("%s: %d tokens were fetched, want %d", why, r.issuer.Requests("jwt-bearer"), want)
		}
	}
	wantTokens("first", 1)
	wantTokens("again", 1)
	r.issuer.RevokeAccess()
	r.issuer.SetLifetime(time.Second)
	wantTokens("rejected", 2)
	wantTokens("about to expire", 3)

	r.issuer.Before(func(string) int { return http.StatusServiceUnavailable })
	_, err := ask(t, r.model(), hello)
	_ = wantFailure(t, err, true, "in trouble")
	r.issuer.Before(nil)
	for want, edit := range map[string][2]string{"account not found": {"agent@", "other@"}, "not an RSA key": {"MII", "XXX"}} {
		r.config.APIKey = strings.Replace(r.Key(), edit[0], edit[1], 1)
		if _, err = ask(t, r.model(), hello); wantFailure(t, err, false, want).Kind != llm.Unauthorized {
			t.Errorf("got %#v", err)
		}
	}
}

func TestProbe(t *testing.T) {
	yellow, refused := fakemodel.ToolCall("report", `{"colour":"yellow"}`), fakemodel.Failure(400, "no image")
	whole := fakemodel.Response{Raw: []byte(`{"choices":[{"message":{"content":"Yellow."},"finish_reason":"stop"}]}`)}
	for want, responses := range map[string][]fakemodel.Response{
		"ok ok ok ok 1":                    {yellow},
		"ok ok ok failed 1":                {fakemodel.ToolCall("report", `{"colour":"red"}`)},
		"ok failed failed ok 1":            {whole},
		"ok ok ok failed 2":                {refused, yellow},
		"ok ok failed failed 3":            {refused, refused, fakemodel.Text("white")},
		"failed skipped skipped skipped 3": {refused},
		"failed skipped skipped skipped 1": {fakemodel.Failure(429, "slow down")},
	} {
		r := newRig(t, fakemodel.OfferNamed("openai chat"), responses...)
		checks, _, err := llm.Probe(t.Context(), r.model())
		var got string
		for _, check := range checks {
			got += check.Status + " "
		}
		first := r.server.Requests()[0]
		if got += fmt.Sprint(r.server.Count()); got != want || err != nil || !first.HasTool("report") || len(first.Messages[0].Images) != 1 {
			t.Errorf("got %+v and %v after %d requests, want %s", checks, err, r.server.Count(), want)
		}
	}
}

// The live test rarely runs, so this keeps it working.
func TestTheLiveTestPassesOnTheFake(t *testing.T) {
	server := serve(t, func(r *fakemodel.Request) fakemodel.Response {
		if results := r.ToolResults(); len(results) > 0 {
			return fakemodel.Text(results[0].Text)
		}
		return fakemodel.ToolCall(r.Tools[0].Name, `{"colour":"yellow"}`)
	})
	smoke(t, configOf(server, fakemodel.OfferNamed("anthropic adaptive")))
}

// vLLM counts the cap against its window, so no shorter prompt would be accepted.
func TestACapThatFillsTheServersWindowIsLowered(t *testing.T) {
	tooLarge := refusal(400, `{"error":{"message":"'max_tokens' or 'max_completion_tokens' is too large: 16384. This model's maximum context length is 8192 tokens"}}`)
	r := newRig(t, fakemodel.OfferNamed("custom"), tooLarge, fakemodel.Text("ok"), fakemodel.Text("ok"), tooLarge)
	mustAsk(t, r.model(), hello)
	if !strings.Contains(string(r.last().Raw), `"max_completion_tokens":4096`) {
		t.Errorf("sent %s", r.last().Raw)
	}
	mustAskWith(t, r.model(), llm.Request{MaxOutputTokens: 100}, hello)
	if !strings.Contains(string(r.last().Raw), `"max_completion_tokens":100,`) {
		t.Errorf("under a lower cap, sent %s", r.last().Raw)
	}
	_, err := ask(t, r.model(), hello)
	if failure := wantFailure(t, err, false, "8192"); failure.Kind != llm.ContextOverflow || r.server.Count() != 4 {
		t.Errorf("got %#v after %d requests", failure, r.server.Count())
	}
}
