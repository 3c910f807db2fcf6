package integration

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Each turn writes a new file, which changes what the agent is told about its memory.
func TestEveryAPIKeepsItsPrefixOverEightTurns(t *testing.T) {
	t.Parallel()
	w := startCloud(t, func(r *fakemodel.Request) fakemodel.Response {
		if len(r.ToolResults()) > 0 {
			return fakemodel.Text("Noted.")
		}
		return fakemodel.Response{Reasoning: "hm", Calls: []fakemodel.Call{writeCall(r.LastUserText(), "a note")}}
	})
	breakpoint := []byte(`,"cache_control":{"type":"ephemeral"}`)
	var keys []string
	for _, name := range []string{"openai chat", "openai responses", "anthropic adaptive", "gemini 3"} {
		c, before := w.chatOn(t, fakemodel.OfferNamed(name)), w.model.Count()
		for turn := range 8 {
			c.say(fmt.Sprint("note", turn))
		}
		requests := w.model.Requests()[before:]
		var previous []byte
		for i, request := range requests {
			// A breakpoint moves with each request, and is not part of what is cached.
			sent := bytes.ReplaceAll(request.Raw, breakpoint, nil)
			if !bytes.HasPrefix(sent, bytes.TrimSuffix(previous, []byte("]}"))) {
				t.Fatalf("%s: request %d changed the one before it:\n%s\n%s", name, i+1, previous, sent)
			}
			if previous = sent; request.API == "messages" {
				wantSame(t, "breakpoints", bytes.Count(request.Raw, breakpoint), min(i+2, 3))
			}
			keys = append(keys, gjson.GetBytes(request.Raw, "prompt_cache_key").Str)
		}
		if first := len(requests[0].Raw); len(requests) != 16 || first >= 10_000 {
			t.Errorf("%s: %d requests, the first of %d bytes", name, len(requests), first)
		}
		t.Logf("%s: the first request has %d bytes", name, len(requests[0].Raw))
	}
	if keys = slices.Compact(keys); len(keys) != 3 || keys[0] == "" || keys[2] != "" {
		t.Errorf("each OpenAI session should have one cache key of its own, but they had %q", keys)
	}
}

func TestStoredResponsesFallBackToTheWholeHistory(t *testing.T) {
	t.Parallel()
	w := startCloud(t, thinksAndWrites, fakemodel.InsistOnReasoning())
	c := w.chatOn(t, fakemodel.OfferNamed("openai responses"))
	call(c.user, &api.SetModelProvider{Name: harness.ProviderName, Provider: api.ModelProviderConfig{
		Type: "openai", SecretRefs: api.SecretRefs{APIKey: "key"}, StoreResponses: true,
	}})
	c.say("one")
	c.say("two")
	w.server.Kill()
	check(t, w.server.Start())
	c.say("three")

	var named []string
	requests := w.model.Requests()
	for _, request := range requests {
		named = append(named, request.Previous)
	}
	wantSame(t, "the responses named", fmt.Sprintf("%q", named), `["" "resp_1" "resp_2" "resp_3" "" "resp_5"]`)
	wantSame(t, "what the model read", fmt.Sprint(requests[5].UserTexts()), "[one two three]")
}
