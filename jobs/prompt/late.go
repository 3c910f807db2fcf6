package prompt

import (
	"fmt"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// A session goes on while one of its runs waits for a child. Providers want each
// result right behind its call, and what has been sent cannot change. So a call
// that is still open gets a stand-in there, and its result follows as a message.
const (
	tagLate      = "background_work_update"
	stillRunning = `{"status":"running","note":"Its result will come later. Do not start it again."}`
)

type callRef struct {
	RunID  string `json:"run"`
	Number int    `json:"call"`
}

func (d *Draft) addResults(q database.Reader, round int64) error {
	calls, err := store.RoundToolCalls(q, d.round.SessionID, round)
	for _, call := range calls {
		if !call.Closed {
			if call.Result, err = standIn(q, call); err != nil {
				return err
			}
			d.added.Pending = append(d.added.Pending, callRef{call.RunID, call.Number})
		}
		d.addResult(call, llm.Message{Role: llm.RoleTool, CallID: call.ProviderID, Text: call.Result, Images: call.Images})
	}
	return err
}

// standIn names the call's child, if it has one, so that the model can watch or steer it.
func standIn(q database.Reader, call store.ToolCall) (string, error) {
	wait, err := store.FindWait(q, call.RunID, call.Number)
	if wait.ChildID == "" {
		return stillRunning, err
	}
	return fmt.Sprintf(`{"runId":%q,%s`, wait.ChildID, stillRunning[1:]), err
}

func (d *Draft) addLateResults(q database.Reader, pending []callRef) error {
	for _, ref := range pending {
		call, err := store.GetToolCall(q, ref.RunID, ref.Number)
		if err != nil {
			return err
		}
		if call.Closed {
			d.added.Delivered = append(d.added.Delivered, ref)
			text := fmt.Sprintf("Result of the %s call %s:\n%s", call.Name, call.ProviderID, call.Result)
			d.addResult(call, llm.Message{Role: llm.RoleUser, Text: frame(tagLate, text), Images: call.Images})
		}
	}
	return nil
}
