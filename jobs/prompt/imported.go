package prompt

import (
	"encoding/json"

	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// Imported is what a request added, in a conversation that another server held.
type Imported struct{ added []entry }

// AddInput adds a message, or a call that a person made.
func (r *Imported) AddInput(payload api.Payload) {
	r.added = append(r.added, entry{Message: inputMessage(payload)})
}

// AddLooseResult adds the result of a call that is not in the round before.
func (r *Imported) AddLooseResult(name, text string, byUser bool) {
	if byUser {
		text = frame("user_action_result", text)
	} else {
		text = frame(tagLate, "Result of an earlier "+name+" call:\n"+text)
	}
	r.added = append(r.added, entry{Message: llm.Message{Role: llm.RoleUser, Text: text}})
}

// IsEmpty reports whether nothing has been added.
func (r *Imported) IsEmpty() bool { return len(r.added) == 0 }

// Body is the stored form of the round: the results of the one before, what was added, and the reply, which may be empty.
func (r *Imported) Body(results []store.ToolCall, reply llm.Message) ([]byte, error) {
	var d Draft
	for _, call := range results {
		d.addResult(call, llm.Message{Role: llm.RoleTool, CallID: call.ProviderID, Text: call.Result})
	}
	if d.added.Messages = append(d.added.Messages, r.added...); len(d.added.Messages) == 0 {
		d.add(llm.Message{Role: llm.RoleUser, Text: frame("notice", "Carry on.")})
	}
	reply.Role = llm.RoleAssistant
	d.add(reply)
	return json.Marshal(d.added)
}
