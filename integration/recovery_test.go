package integration

import (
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
