package integration

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

// thinksAndWrites reasons and calls a tool, and then answers with the reasoning that came back.
func thinksAndWrites(r *fakemodel.Request) fakemodel.Response {
	if len(r.ToolResults()) == 0 {
		return fakemodel.Response{Reasoning: "if a < b…", Text: "Noting.", Calls: []fakemodel.Call{writeCall("a", r.LastUserText())}}
	}
	var reasoning string
	for _, message := range r.Messages {
		reasoning = cmp.Or(message.Reasoning, reasoning)
	}
	return fakemodel.Text("I thought: " + reasoning)
}

func TestEveryProviderCarriesOnAfterAKill(t *testing.T) {
	t.Parallel()
	var restarted atomic.Bool
	waiting := make(chan struct{}, len(fakemodel.Offers))
	w := startCloud(t, func(r *fakemodel.Request) fakemodel.Response {
		if len(r.ToolResults()) > 0 && !restarted.Load() {
			waiting <- struct{}{}
			return fakemodel.Response{Text: "lost", Hang: true}
		}
		return thinksAndWrites(r)
	})
	var chats []*chat
	for _, offer := range fakemodel.Offers {
		c := w.chatOn(t, offer)
		begin(c.user, c.message(offer.Name))
		receive(t, waiting)
		chats = append(chats, c)
	}
	w.server.Kill()
	restarted.Store(true)
	check(t, w.server.Start())

	for i, offer := range fakemodel.Offers {
		c, thought := chats[i], "if a < b…"
		if offer.DropsReasoning {
			thought = ""
		}
		c.awaitRest()
		c.wantLog("user: "+offer.Name, "assistant: Noting.", "call write", "result write", "assistant: I thought: "+thought)
		wantSame(t, "the note", c.noteAt("a"), offer.Name)
		meta := c.payloads()[4].Meta
		wantSame(t, "the stamp", meta.Provider+" "+meta.Model+" "+meta.ReasoningLevel, offer.Type+" "+offer.Model+" "+cmp.Or(offer.Level, "default"))
	}
}

func TestOneSessionMovesThroughEveryProvider(t *testing.T) {
	t.Parallel()
	w := startCloud(t, func(r *fakemodel.Request) fakemodel.Response {
		response := thinksAndWrites(r)
		for i := range response.Calls {
			response.Calls[i].ID = "functions.write:0"
		}
		return response
	})
	c := newChat(t, w.server, w.model)
	for _, offer := range fakemodel.Offers {
		w.switchTo(c, offer)
		c.say(offer.Name)
		wantSame(t, "the note", c.noteAt("a"), offer.Name)
	}
	wantSame(t, "requests", w.model.Count(), 2*len(fakemodel.Offers))
}

// Each provider must be sent one result for each call, and nothing of a call that was stopped halfway.
func TestEveryProviderGoesOnAfterAStopInMidCall(t *testing.T) {
	t.Parallel()
	halfway := make(chan struct{}, 1)
	w := startCloud(t, func(r *fakemodel.Request) fakemodel.Response {
		if r.LastUserText() != "write" {
			return echo(r)
		}
		halfway <- struct{}{}
		return fakemodel.Response{Calls: []fakemodel.Call{writeCall("a", "1")}, Hang: true, StopAfter: 1}
	})
	for _, name := range []string{"openai responses", "anthropic adaptive", "bedrock signed", "gemini 3"} {
		c := w.chatOn(t, fakemodel.OfferNamed(name))
		begin(c.user, c.message("write"))
		receive(t, halfway)
		call(c.user, &api.StopSession{SessionID: c.sessionID})
		c.say("never mind")
		wantSame(t, "memory", c.memoryPaths(), "")
		payloads := c.payloads()
		wantSame(t, "the answer", line(payloads[len(payloads)-1]), "assistant: echo: never mind")
	}
}

func TestAHungStreamIsTriedAgain(t *testing.T) {
	t.Parallel()
	c := startChat(t, fakemodel.Sequence(fakemodel.Response{Text: "half", Hang: true}, fakemodel.Text("whole")), "--model-idle-timeout-secs=1")
	c.say("hi")
	c.wantLog("user: hi", "assistant: whole")
}

func TestListProviderModels(t *testing.T) {
	t.Parallel()
	w := startCloud(t, echo, fakemodel.WithModels("claude-opus-4-7", "other"))
	c := w.chatOn(t, fakemodel.OfferNamed("anthropic adaptive"))
	list := &api.ListProviderModels{Provider: harness.ProviderName}
	wantSame(t, "the models", fmt.Sprint(call(c.user, list).Models),
		"[{claude-opus-4-7 CLAUDE-OPUS-4-7 1000000 true [minimal low medium high xhigh max]} {other OTHER 128000 false []}]")

	refuse(c.user, &api.ListProviderModels{Provider: "absent"}, http.StatusNotFound, "not found")
	for problem, provider := range map[string]api.ModelProviderConfig{
		"needs an API key": {Type: "anthropic"},
		"not supported":    {Type: "telepathy"},
		"secret absent":    {Type: "groq", SecretRefs: api.SecretRefs{APIKey: "absent"}},
	} {
		call(c.user, &api.SetModelProvider{Name: harness.ProviderName, Provider: provider})
		refuse(c.user, list, http.StatusBadRequest, problem)
	}
	call(c.user, &api.SetModelProvider{Name: harness.ProviderName, Provider: api.ModelProviderConfig{Type: "custom", BaseURL: w.model.URL + "/wrong"}})
	refuse(c.user, list, http.StatusBadGateway, "404")
}

func TestAGatewayIsOpenToAccountsThatCannotNameIt(t *testing.T) {
	t.Parallel()
	model := startModel(t, echo)
	w := &cloud{server: startServer(t, gatewaysTo(model), noVendors, "--allow-accounts=*", "--server-hostname=127.0.0.1"), model: model}
	c := w.chatOn(t, fakemodel.OfferNamed("groq"))
	c.say("through the gateway")
	w.switchTo(c, fakemodel.OfferNamed("custom"))
	refuse(c.user, c.message("directly"), http.StatusBadGateway, "--allow-private-hosts")
	wantSame(t, "requests", model.Count(), 1)
}

func TestTheOperatorDescribesAModel(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "models.json")
	check(t, os.WriteFile(file, []byte(`{"custom": {"fake": {"contextWindow": 4000, "maxOutput": 900, "reasoningLevels": ["high"]}}}`), 0o600))
	c := startChat(t, echo, "--models-file", file)
	definition := harness.Definition()
	definition.ReasoningLevel = "high"
	call(c.user, &api.UpdateAgent{AgentID: c.agentID, Definition: definition})
	c.say("hi")
	wantSame(t, "the window", c.session().ContextWindow, 4000)
	wantMention(t, string(c.model.Requests()[0].Raw), `"max_completion_tokens":900,`, `"reasoning_effort":"high"`)

	check(t, os.WriteFile(file, []byte(`{"custom": {"fake": {"window": 1}}}`), 0o600))
	wantMention(t, refusedStart(t, newServer(t, "--models-file", file)), "--models-file", `unknown field "window"`)
}

// reportsYellow passes a provider test.
func reportsYellow(*fakemodel.Request) fakemodel.Response {
	return fakemodel.ToolCall("report", `{"colour":"Yellow"}`)
}

func TestTestModelProvider(t *testing.T) {
	t.Parallel()
	w := startCloud(t, reportsYellow)
	for i, offer := range fakemodel.Offers {
		c := w.chatOn(t, offer)
		report := call(c.user, &api.TestModelProvider{Provider: harness.ProviderName, Model: offer.Model, ReasoningLevel: offer.Level})
		if !report.OK || len(report.Checks) != 4 || report.Usage.Total != 15 || w.model.Count() != i+1 {
			t.Errorf("%s: got %+v after %d requests", offer.Name, report, w.model.Count())
		}
		if i == 0 {
			entries := call(c.user, &api.ListAuditLog{}).Entries
			wantSame(t, "the audit log's last action", entries[0].Action, "TestModelProvider")
			refuse(c.user, &api.TestModelProvider{Provider: harness.ProviderName, Model: offer.Model, ReasoningLevel: "max"}, http.StatusBadRequest, "no reasoning level")
		}
	}
}

func TestTestProviderCommand(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(reportsYellow, fakemodel.WithAPIKey("sk-right"))
	defer model.Close()
	l := newLaptop(t)
	run := func(key string, args ...string) *commandRun {
		command := l.server.Command(append([]string{"test-provider", gatewaysTo(model), noVendors}, args...)...)
		command.Env = append(command.Env, "SEED_AGENTS_MODEL_API_KEY="+key)
		return startCommand(t, command)
	}
	direct := []string{"--type=anthropic", "--model=claude-haiku-4-5"}
	wantMention(t, run("sk-right", direct...).exit(0).stdout.String(), "key        ok", "streaming  ok", "tools      ok", "vision     ok", "15 tokens")
	failed := run("sk-wrong", direct...).exit(1, "a check failed").stdout.String()
	if wantMention(t, failed, "key        failed", "incorrect API key", "tools      skipped"); strings.Contains(failed, "sk-wrong") {
		t.Errorf("the key is shown: %s", failed)
	}
	run("", direct...).exit(2, "needs an API key")
	run("", slices.Concat(direct, []string{"--provider=saved"})...).exit(2, "either --type or --provider")

	check(t, l.server.Start())
	saved := []string{"--provider=saved", "--model=fake", "--server=" + l.server.URL()}
	run("", saved...).exit(1, "not found")
	owner := l.owner()
	call(owner, &api.SetSecret{Name: "key", Value: []byte("sk-right")})
	call(owner, &api.SetModelProvider{Name: "saved", Provider: api.ModelProviderConfig{Type: "custom", BaseURL: model.URL, SecretRefs: api.SecretRefs{APIKey: "key"}}})
	wantMention(t, run("", saved...).exit(0).stdout.String(), "tools      ok", "vision     skipped")
}
