package prompt

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/seed-agents/seed-agents/schema/store"
)

// history is a session's stored rounds, encoded for one kind of model.
type history struct {
	encoding string
	encoded  []byte
	// view is how they are encoded, and stored how the latest round was sent. They
	// differ while a request with a new view has not been answered.
	view, stored  view
	rounds        int64
	throughSeq    int64
	awaitsResults bool
	imageBytes    int64 // of the images in encoded
	// context is each section as the model last saw it. It is replaced, never
	// changed, so a copy of a history can be read without a lock.
	context map[string]string
	// pending are the calls whose results the model has yet to see. It is replaced likewise.
	pending []callRef
	size    size
	// preamble is the hash of the latest round's system prompt and tools.
	preamble string
	// ceiling is the most tokens that all the rounds can count for any model.
	ceiling int64
	// weights has an entry for each round that has not been dropped. It only grows at the end.
	weights []weight
}

// weight is a round's ceiling, and how much of that eliding its results would save.
type weight struct{ ceiling, elidable int64 }

// catchUp returns past with the rounds that have been stored since, as the latest of them was sent.
func (e encoder) catchUp(past history) (history, error) {
	if past.encoding != e.model.Encoding() {
		past = history{encoding: e.model.Encoding()}
	}
	rounds, bodies, err := e.roundsBetween(past.rounds, math.MaxInt64)
	if err != nil {
		return history{}, err
	}
	latest := past.stored
	if len(bodies) > 0 {
		latest = bodies[len(bodies)-1].View
	}
	if past.rounds > 0 && latest != past.view {
		return e.encodeAs(latest)
	}
	past.view = latest
	return e.extend(past, rounds, bodies)
}

// encodeAs encodes all the rounds again.
func (e encoder) encodeAs(v view) (history, error) {
	rounds, bodies, err := e.roundsBetween(0, math.MaxInt64)
	if err != nil {
		return history{}, err
	}
	return e.extend(history{encoding: e.model.Encoding(), view: v}, rounds, bodies)
}

func (e encoder) roundsBetween(after, through int64) ([]store.Round, []roundBody, error) {
	rounds, err := store.RoundsBetween(e.q, e.sessionID, after, through)
	bodies := make([]roundBody, len(rounds))
	for i, round := range rounds {
		if err := json.Unmarshal(round.Body, &bodies[i]); err != nil {
			return nil, nil, fmt.Errorf("round %d of session %s: %w", round.Number, e.sessionID, err)
		}
	}
	return rounds, bodies, err
}

func (e encoder) extend(past history, rounds []store.Round, bodies []roundBody) (history, error) {
	for i, round := range rounds {
		past.note(round, bodies[i])
		if round.Number < past.view.Dropped {
			continue
		}
		messages := past.view.messagesOf(e.sessionID, round.Number, bodies[:i+1])
		if round.Number > past.view.Dropped {
			past.weights = append(past.weights, weight{ceilingOf(messages), past.view.elidable(round.Number, bodies[i].Messages)})
			past.noteContext(bodies[i].Context)
		}
		encoded, imageBytes, err := e.append(past.encoded, messages, round.Number > past.view.Imageless)
		if err != nil {
			return history{}, err
		}
		past.encoded = encoded
		past.imageBytes += imageBytes
		past.ceiling += ceilingOf(messages)
	}
	return past, nil
}

func (past *history) note(round store.Round, body roundBody) {
	past.rounds, past.throughSeq = round.Number, round.ThroughSeq
	past.awaitsResults = len(body.Messages[len(body.Messages)-1].Calls) > 0
	past.size, past.stored = body.Size, body.View
	if body.Preamble != nil {
		past.preamble = string(body.Preamble)
	}
	if len(body.Pending)+len(body.Delivered) > 0 {
		past.pending = slices.DeleteFunc(slices.Concat(past.pending, body.Pending),
			func(call callRef) bool { return slices.Contains(body.Delivered, call) })
	}
}

func (past *history) noteContext(updated map[string]string) {
	if len(updated) > 0 {
		merged := map[string]string{}
		maps.Copy(merged, past.context)
		maps.Copy(merged, updated)
		past.context = merged
	}
}
