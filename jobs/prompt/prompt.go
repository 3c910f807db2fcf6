// Package prompt assembles what a model is sent.
//
// A session's requests only grow at the end, so that providers can cache them.
// Each round stores what it added, and later requests repeat it in place. The
// system prompt holds nothing that varies.
//
// Not for import outside this module.
package prompt

import (
	"encoding/json"
	"time"

	"github.com/seed-agents/seed-agents/schema/budget"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// Turn is the state from which a request is made.
type Turn struct {
	Agent   store.Agent
	Session store.Session
	Run     store.Run
	Now     time.Time
	Budget  *budget.Book
	// Delegates says whether it is offered the delegate tool.
	Delegates bool
	// Parallelism is how many of its account's runs can execute at once.
	Parallelism int
	// LastWord says that this request is the last of a run whose budget is gone.
	LastWord bool
	// Fixed is the FixedCeiling of its system prompt and tools.
	Fixed int64
	// Continues says whether continue_session is worth advising.
	Continues bool
	// ToolIndex lists what it can reach through call.
	ToolIndex func(database.Reader) (string, error)
	// Prompt is its system prompt.
	Prompt Embedded

	fullness float64           // of the context window
	told     map[string]string // what each section last said
}

// roundBody is the stored form of a round. It is a released format.
type roundBody struct {
	// Messages is what the request added, then the reply.
	Messages []entry `json:"messages"`
	// Context holds the sections that this request updated, by name.
	Context map[string]string `json:"context,omitempty"`
	// Pending are the calls that it showed as still running, and Delivered those
	// of earlier rounds whose late results it carried.
	Pending   []callRef `json:"pending,omitempty"`
	Delivered []callRef `json:"delivered,omitempty"`
	Size      size      `json:"size,omitzero"`
	View      view      `json:"view,omitzero"`
	// Preamble is the hash of its system prompt and tools, if they changed.
	Preamble []byte `json:"preamble,omitempty"`
}

// Draft is a request that has not been answered yet.
type Draft struct {
	// History is the conversation, encoded for the model.
	History [][]byte
	// Shrink is the step by which it was shortened, or zero.
	Shrink int

	round store.Round
	added roundBody
	past  history
	// used estimates how many tokens of the model's window it takes.
	used, window int64
	clipped      bool
}

// Assemble returns the conversation so far with what is new behind it: the last
// round's tool results, late results, the run's input, and any context that changed.
func (h *Histories) Assemble(q database.Reader, model llm.Model, turn Turn) (*Draft, error) {
	e := encoder{q, model, turn.Session.ID}
	past, err := e.catchUp(h.take(e.sessionID))
	if err != nil {
		return nil, err
	}
	d, err := newDraft(e, turn, past)
	if err != nil {
		return nil, err
	}
	d.used = d.estimate(turn.Fixed, past.ceiling)
	if d.added.View, err = d.nextView(e, turn); err == nil && d.added.View != past.view {
		d.past, err = e.encodeAs(d.added.View)
	}
	if err != nil {
		return nil, err
	}
	h.put(e.sessionID, d.past)
	if d.Shrink >= shrinkAll {
		d.clipAdded()
	}
	turn.fullness = float64(d.estimate(turn.Fixed, past.ceiling)) / float64(d.window)
	if err := d.addContext(q, turn); err != nil {
		return nil, err
	}
	added, _, err := e.append(nil, d.messages(), true)
	d.History = [][]byte{d.past.encoded, added}
	return d, err
}

func newDraft(e encoder, turn Turn, past history) (*Draft, error) {
	draft := &Draft{past: past, window: int64(e.model.ContextWindow()), round: store.Round{
		SessionID: turn.Session.ID, Number: past.rounds + 1, RunID: turn.Run.ID,
		ThroughSeq: max(past.throughSeq, turn.Run.InputSeq),
	}}
	if past.awaitsResults {
		if err := draft.addResults(e.q, past.rounds); err != nil {
			return nil, err
		}
	}
	if err := draft.addLateResults(e.q, past.pending); err != nil {
		return nil, err
	}
	if past.throughSeq < turn.Run.InputSeq {
		if err := draft.addInput(e, past.throughSeq); err != nil {
			return nil, err
		}
	}
	if n := len(draft.added.Messages); past.rounds > 0 && (n == 0 || draft.added.Messages[n-1].Role == llm.RoleAssistant) {
		draft.add(llm.Message{Role: llm.RoleUser, Text: frame(tagLate, "What this run was waiting for is above. Carry on.")})
	}
	return draft, nil
}

func (d *Draft) addInput(e encoder, after int64) error {
	payloads, err := store.InputPayloads(e.q, d.round.SessionID, after, d.round.ThroughSeq)
	for _, payload := range payloads {
		if payload.Type == api.PayloadToolResult {
			if err = d.addUserResult(e.q, payload.ToolCallID); err != nil {
				break
			}
			continue
		}
		message := inputMessage(payload)
		if message.Images, err = e.imagesOf(payload.Attachments); err != nil {
			break
		}
		d.add(message)
	}
	return err
}

func (d *Draft) addUserResult(q database.Reader, callID string) error {
	call, err := store.FindToolCall(q, callID)
	d.addResult(call, llm.Message{Role: llm.RoleUser, Text: frame("user_action_result", call.Result)})
	return err
}

func (d *Draft) add(message llm.Message) {
	d.added.Messages = append(d.added.Messages, entry{Message: message})
}

func (d *Draft) addResult(call store.ToolCall, message llm.Message) {
	d.added.Messages = append(d.added.Messages, entry{message, call.ID()})
}

// messages is what the request adds, as it is sent.
func (d *Draft) messages() []llm.Message { return d.past.view.show(d.round.Number, d.added.Messages) }

// Answered returns the round to store once the model has replied. tokens is all
// that the request and the reply counted.
func (d *Draft) Answered(reply llm.Message, tokens int64) (round store.Round, err error) {
	body := d.added
	body.Messages, body.Size.Tokens = append(body.Messages, entry{Message: reply}), tokens
	round = d.round
	round.Body, err = json.Marshal(body)
	return round, err
}
