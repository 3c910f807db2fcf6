package integration

import (
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
)

func TestAgentWritesAndReadsItsMemory(t *testing.T) {
	t.Parallel()
	c := startChat(t, fakemodel.Sequence(
		fakemodel.ToolCall("write", `{"address":"~/memory/notes/tea.md","content":"Sencha, 70 °C"}`),
		fakemodel.ToolCall("read", `{"address":"~/memory/notes/tea.md"}`),
		fakemodel.Text("Saved."),
	))
	answer := c.say("Remember my tea")

	c.wantLog("user: Remember my tea", "call write", "result write", "call read", "result read", "assistant: Saved.")
	if events := c.session().Events; answer.AssistantEventID != events[len(events)-1].ID {
		t.Errorf("assistantEventId %q is not the last event", answer.AssistantEventID)
	}
	if read := c.model.Requests()[2].ToolResults()[1].Text; !strings.Contains(read, "Sencha, 70 °C") {
		t.Errorf("the model read %s", read)
	}
	file := call(c.user, &api.ReadAgentMemoryFile{AgentID: c.agentID, Path: "notes/tea.md"}).File
	if *file.Content != "Sencha, 70 °C" || file.MimeType != "text/markdown" {
		t.Errorf("the file is %+v", file)
	}
	run := call(c.user, &api.ListRuns{SessionID: c.sessionID}).Runs[0]
	if run.Status != api.RunSucceeded || run.Usage.Total != 45 || run.Title != "Remember my tea" {
		t.Errorf("the run is %+v, with usage %+v", run, run.Usage)
	}
}
