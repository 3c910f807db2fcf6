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
}

// roundBody is the stored form of a round. It is a released format.
type roundBody struct {
	// Messages is what the request added, then the reply.
	Messages []llm.Message `json:"messages"`
	// Context holds the sections that this request updated, by name.
	Context map[string]string `json:"context,omitempty"`
}

// Draft is a request that has not been answered yet.
type Draft struct {
	// History is the conversation, encoded for the model.
	History [][]byte
	round   store.Round
	added   roundBody
}

// Assemble returns the conversation so far with what is new behind it: the last
// round's tool results, then the run's input, then any context that changed.
func (h *Histories) Assemble(q database.Reader, model llm.Model, turn Turn) (*Draft, error) {
	past, err := h.load(q, model, turn.Session.ID)
	if err != nil {
		return nil, err
	}
	draft := &Draft{round: store.Round{
		SessionID: turn.Session.ID, Number: past.rounds + 1, RunID: turn.Run.ID,
		ThroughSeq: max(past.throughSeq, turn.Run.InputSeq),
	}}
	if past.awaitsResults {
		if err := draft.addResults(q, past.rounds); err != nil {
			return nil, err
		}
	}
	if past.throughSeq < turn.Run.InputSeq {
		if err := draft.addInput(q, past.throughSeq); err != nil {
			return nil, err
		}
	}
	if err := draft.addContext(q, turn, past.context); err != nil {
		return nil, err
	}
	draft.History = [][]byte{past.encoded, model.Append(nil, draft.added.Messages...)}
	return draft, nil
}

func (d *Draft) addResults(q database.Reader, round int64) error {
	calls, err := store.RoundToolCalls(q, d.round.SessionID, round)
	for _, call := range calls {
		d.add(llm.Message{Role: llm.RoleTool, CallID: call.ProviderID, Text: call.Result})
	}
	return err
}

func (d *Draft) addInput(q database.Reader, after int64) error {
	payloads, err := store.InputPayloads(q, d.round.SessionID, after, d.round.ThroughSeq)
	for _, payload := range payloads {
		d.add(inputMessage(payload))
	}
	return err
}

func (d *Draft) add(message llm.Message) { d.added.Messages = append(d.added.Messages, message) }

// Answered returns the round to store once the model has replied.
func (d *Draft) Answered(reply llm.Message) (round store.Round, err error) {
	round = d.round
	round.Body, err = json.Marshal(roundBody{append(d.added.Messages, reply), d.added.Context})
	return round, err
}
