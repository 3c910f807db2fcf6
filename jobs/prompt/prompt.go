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
}

// roundBody is the stored form of a round. It is a released format.
type roundBody struct {
	// Messages is what the request added, then the reply.
	Messages []llm.Message `json:"messages"`
	// Context holds the sections that this request updated, by name.
	Context map[string]string `json:"context,omitempty"`
	// Pending are the calls that it showed as still running, and Delivered those
	// of earlier rounds whose late results it carried.
	Pending   []callRef `json:"pending,omitempty"`
	Delivered []callRef `json:"delivered,omitempty"`
	Size      size      `json:"size,omitzero"`
}

// Draft is a request that has not been answered yet.
type Draft struct {
	// History is the conversation, encoded for the model.
	History [][]byte
	round   store.Round
	added   roundBody
	past    history
}

// Assemble returns the conversation so far with what is new behind it: the last
// round's tool results, late results, the run's input, and any context that changed.
func (h *Histories) Assemble(q database.Reader, model llm.Model, turn Turn) (*Draft, error) {
	e := encoder{q, model, turn.Session.ID}
	past, err := e.catchUp(h.take(e.sessionID), false)
	if err != nil {
		return nil, err
	}
	draft, err := newDraft(e, turn, past)
	if err != nil {
		return nil, err
	}
	size, err := e.imageBytes(draft.added.Messages)
	if err == nil && past.imageBytes+size > imageBudget {
		past, err = e.catchUp(past, true)
	}
	if err != nil {
		return nil, err
	}
	h.put(e.sessionID, past)
	added, err := e.append(nil, draft.added.Messages, true)
	draft.past, draft.History = past, [][]byte{past.encoded, added}
	return draft, err
}

func newDraft(e encoder, turn Turn, past history) (*Draft, error) {
	draft := &Draft{round: store.Round{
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
	return draft, draft.addContext(e.q, turn, past.context)
}

func (d *Draft) addInput(e encoder, after int64) error {
	payloads, err := store.InputPayloads(e.q, d.round.SessionID, after, d.round.ThroughSeq)
	for _, payload := range payloads {
		message := inputMessage(payload)
		if message.Images, err = e.imagesOf(payload.Attachments); err != nil {
			break
		}
		d.add(message)
	}
	return err
}

func (d *Draft) add(message llm.Message) { d.added.Messages = append(d.added.Messages, message) }

// Answered returns the round to store once the model has replied. tokens is all
// that the request and the reply counted.
func (d *Draft) Answered(reply llm.Message, tokens int64) (round store.Round, err error) {
	body := d.added
	body.Messages, body.Size.Tokens = append(body.Messages, reply), tokens
	round = d.round
	round.Body, err = json.Marshal(body)
	return round, err
}
