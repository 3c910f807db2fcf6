package integration

import (
	"net/http"
	"slices"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

func TestToolPolicyBindsEveryAgentOfItsAccount(t *testing.T) {
	t.Parallel()
	const write = `{"address":"~/memory/a","content":"x"}`
	c := startChat(t, func(r *fakemodel.Request) fakemodel.Response {
		if len(r.ToolResults()) == 0 {
			return fakemodel.ToolCall("write", write) // offered or not
		}
		return fakemodel.Text("done")
	})
	refuse(c.user, &api.SetToolPolicy{Policy: api.ToolPolicy{Deny: []string{"wrte"}}}, http.StatusBadRequest, `"wrte" names no tool`)
	refuse(c.user, &api.SetToolPolicy{Policy: api.ToolPolicy{Deny: []string{"read.mem"}}}, http.StatusBadRequest, "read.memory")

	call(c.user, &api.SetToolPolicy{Policy: api.ToolPolicy{Allow: &[]string{"read"}, Deny: []string{"read.thread"}}})
	if got := call(c.user, &api.GetToolPolicy{}); !slices.Contains(got.Permitted, "read.memory") ||
		slices.Contains(got.Permitted, "read.thread") || !slices.Contains(got.Permissions, "write.memory") {
		t.Errorf("the policy is %+v", got)
	}

	c.say("go")
	c.wantLog("user: go", "call write", "failed write", "assistant: done")
	if first := c.model.Requests()[0]; len(first.Tools) != 1 || !first.HasTool("read") {
		t.Errorf("the model was offered %v", first.Tools)
	}
	refuse(c.user, &api.ReadAgentMemoryFile{AgentID: c.agentID, Path: "a"}, http.StatusNotFound, "not found")
	c.otherAgent().wantCallError("read", `{"address":"thread:"}`, "does not permit read.thread")
	readAs[map[string]any](c, `{"address":"~/memory"}`)

	other := newChat(t, c.server, c.model)
	other.say("go")
	other.wantLog("user: go", "call write", "result write", "assistant: done")

	call(c.user, &api.SetToolPolicy{Policy: api.ToolPolicy{Allow: &[]string{}}})
	c.wantCallError("read", `{"address":"~/memory"}`, "does not permit read.memory")
	call(c.user, &api.SetToolPolicy{})
	if result := call(c.user, c.userCall("write", write)); result.Error != "" {
		t.Errorf("without a policy the write failed: %s", result.Error)
	}
}

func TestRunQuotaQueuesOneAccountAndNotAnother(t *testing.T) {
	t.Parallel()
	asked, release := make(chan struct{}), make(chan struct{})
	c := startChat(t, func(r *fakemodel.Request) fakemodel.Response {
		if r.LastUserText() == "slow" {
			close(asked)
			r.Wait(release)
		}
		return echo(r)
	}, "--quota-concurrent-runs=1")
	second := c.newSession()
	begin(c.user, c.message("slow"))
	receive(t, asked)
	feed := second.follow("sessions/"+second.sessionID, 0)
	waiting := begin(second.user, second.message("next"))
	feed.until(func(frame client.Frame) bool { return frame.Event != nil })

	newChat(t, c.server, c.model).say("another account")
	if run := call(c.user, &api.ListRuns{SessionID: second.sessionID}).Runs[0]; run.Status != api.RunQueued {
		t.Fatalf("the run over the quota is %s", run.Status)
	}
	close(release)
	check(t, receive(t, waiting).err)
	second.wantLog("user: next", "assistant: echo: next")
}
