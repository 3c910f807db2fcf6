package integration

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/wire/api"
)

// hangOnRequest writes memory and then answers, but never answers request number n.
func hangOnRequest(n int, reached chan<- struct{}) script {
	return func(r *fakemodel.Request) fakemodel.Response {
		switch {
		case r.Number == n:
			close(reached)
			return fakemodel.Response{Text: "half an ans", Hang: true}
		case len(r.ToolResults()) == 0:
			return fakemodel.ToolCall("write", map[string]string{"address": "~/memory/note", "content": r.LastUserText()})
		default:
			return fakemodel.Text("done")
		}
	}
}

func TestTurnFinishesAfterKill(t *testing.T) {
	t.Parallel()
	reached := make(chan struct{})
	c := startChat(t, hangOnRequest(2, reached))
	begin(c.user, c.message("hello"))
	receive(t, reached)

	c.server.Kill()
	check(t, c.server.Start())

	c.awaitRest()
	c.wantLog("user: hello", "call write", "result write", "assistant: done")
}

func TestEverythingComesBackFromAFileReplica(t *testing.T) {
	t.Parallel()
	server := newServer(t, "--replica-url", "file://"+t.TempDir())
	server.Env = []string{"SEED_AGENTS_MASTER_KEY=" + secrets.GenerateKey()}
	check(t, server.Start())
	c := newChat(t, server, startModel(t, hangOnRequest(0, nil), fakemodel.WithAPIKey("sk-kept")))
	call(c.user, &api.SetSecret{Name: "key", Value: []byte("sk-kept")})
	call(c.user, &api.SetModelProvider{Name: "fake", Provider: api.ModelProviderConfig{
		Type: "custom", BaseURL: c.model.URL, SecretRefs: api.SecretRefs{APIKey: "key"},
	}})
	c.say("before")

	check(t, server.Wipe())
	check(t, server.Start())

	if file := call(c.user, &api.ReadAgentMemoryFile{AgentID: c.agentID, Path: "note"}).File; *file.Content != "before" {
		t.Errorf("memory holds %q", *file.Content)
	}
	c.say("after") // the provider insists on the restored secret
	c.wantLog("user: before", "call write", "result write", "assistant: done", "user: after", "call write", "result write", "assistant: done")
}

// The model kills the server whenever it is asked about one message. A bystander's
// request is in flight at each of the first deaths, and must not take the blame.
func TestAJobThatKeepsKillingTheServerIsGivenUp(t *testing.T) {
	t.Parallel()
	model := newPuppet(t)
	culprit := startChat(t, model.script)
	bystander := culprit.newSession()
	begin(bystander.user, bystander.message("innocent"))
	model.next("innocent")
	begin(culprit.user, culprit.message("poison"))
	model.next("poison")

	restart := func() {
		culprit.server.Kill()
		check(t, culprit.server.Start())
	}
	for range 2 {
		restart()
		receive(t, model.asked)
		receive(t, model.asked)
	}
	restart()
	for deaths, spared := 3, false; deaths < 6 || !spared; { // suspects now run one at a time
		if asked := receive(t, model.asked); asked.LastUserText() == "innocent" {
			asked.say("alive")
			bystander.awaitRest()
			spared = true
		} else if deaths++; deaths > 6 {
			t.Fatal("the step was tried a seventh time")
		} else {
			restart()
		}
	}

	wantSame(t, "status", culprit.awaitRest(), api.SessionError)
	wantMention(t, culprit.newestRun().Error.Message, "died 6 times")
	bystander.wantLog("user: innocent", "assistant: alive")
	pending := begin(culprit.user, culprit.message("harmless"))
	for asked := receive(t, model.asked); ; asked = receive(t, model.asked) {
		if asked.LastUserText() == "harmless" {
			asked.say("ok")
			break
		}
	}
	answered(t, pending)
}

func TestShutdownDoesNotWaitForAHungProvider(t *testing.T) {
	t.Parallel()
	model := newPuppet(t)
	c := startChat(t, model.script)
	pending := begin(c.user, c.message("hi"))
	for range 7 { // more often than the crash guard would allow, were these crashes
		model.next("hi").reply <- fakemodel.Response{Text: "half", Hang: true}
		check(t, c.server.Stop())
		check(t, c.server.Start())
	}
	// The message is stored, so its sender gets no error that would make it send again.
	wantSame(t, "the answer at shutdown", answered(t, pending).AssistantEventID, "")
	model.next("hi").say("whole")
	c.awaitRest()
	c.wantLog("user: hi", "assistant: whole")
}

func TestAPauseBeforeARetrySurvivesAKill(t *testing.T) {
	t.Parallel()
	c := startChat(t, fakemodel.Sequence(fakemodel.Response{Status: http.StatusTooManyRequests, RetryAfter: "1"}, fakemodel.Text("ok")))
	begin(c.user, c.message("hi"))
	check(t, c.server.Process().AwaitLog("will be retried"))
	c.server.Kill()
	check(t, c.server.Start())
	c.awaitRest()
	c.wantLog("user: hi", "assistant: ok")
}

func TestRequestsOnlyGrowAtTheEnd(t *testing.T) {
	t.Parallel()
	c := startChat(t, func(r *fakemodel.Request) fakemodel.Response {
		if len(r.ToolResults()) > 0 {
			return fakemodel.Text("Saved <it> & \u2028 more")
		}
		return fakemodel.Response{Text: "Saving", Calls: []fakemodel.Call{writeCall(r.LastUserText(), "é"), {Name: "missing"}}}
	})
	c.say("one")
	zoned := c.message("two") // the clock and the memory index both change
	zoned.Timezone = "Asia/Tokyo"
	call(c.user, zoned)
	c.server.Kill()
	check(t, c.server.Start())
	c.say("three")

	requests := c.model.Requests()
	if size := len(requests[0].Raw); len(requests) != 6 || size >= 10_000 {
		t.Fatalf("%d requests, the first of %d bytes", len(requests), size)
	}
	var before struct{ messages, rest string }
	for i, request := range requests {
		var fields map[string]json.RawMessage
		check(t, json.Unmarshal(request.Raw, &fields))
		messages := strings.TrimSuffix(string(fields["messages"]), "]")
		rest := strings.Replace(string(request.Raw), messages, "", 1)
		if i > 0 && (!strings.HasPrefix(messages, before.messages+",") || rest != before.rest) {
			t.Errorf("request %d does not extend the one before:\n%s\n%s", i+1, requests[i-1].Raw, request.Raw)
		}
		before.messages, before.rest = messages, rest
	}
	wantMention(t, before.messages, "Asia/Tokyo")
}
