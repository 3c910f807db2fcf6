package prompt

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/seed-agents/seed-agents/schema/store"
)

// history is a session's stored rounds, encoded for one kind of model.
type history struct {
	encoding      string
	encoded       []byte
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
	// ceiling is the most tokens that all the rounds can count for any model.
	ceiling int64
}

// catchUp returns past with the rounds that have been stored since. If
// dropImages is set, no stored round keeps its images.
func (e encoder) catchUp(past history, dropImages bool) (history, error) {
	if past.encoding != e.model.Encoding() || dropImages {
		past = history{encoding: e.model.Encoding()}
	}
	rounds, err := store.RoundsAfter(e.q, e.sessionID, past.rounds)
	if err != nil {
		return history{}, err
	}

	bodies, imagesFrom := make([]roundBody, len(rounds)), 0
	for i, round := range rounds {
		if err := json.Unmarshal(round.Body, &bodies[i]); err != nil {
			return history{}, fmt.Errorf("round %d of session %s: %w", round.Number, e.sessionID, err)
		}
		size, err := e.imageBytes(bodies[i].Messages)
		if err != nil {
			return history{}, err
		}
		if past.imageBytes += size; past.imageBytes > imageBudget {
			if past.rounds > 0 {
				return e.catchUp(history{}, false) // images already encoded have to go
			}
			past.imageBytes, imagesFrom = size, i
		}
	}
	if dropImages {
		past.imageBytes, imagesFrom = 0, len(rounds)
	}

	for i, round := range rounds {
		if past.encoded, err = e.append(past.encoded, bodies[i].Messages, i >= imagesFrom); err != nil {
			return history{}, err
		}
		past.note(round, bodies[i])
	}
	return past, nil
}

func (past *history) note(round store.Round, body roundBody) {
	past.rounds, past.throughSeq = round.Number, round.ThroughSeq
	past.awaitsResults = len(body.Messages[len(body.Messages)-1].Calls) > 0
	past.size = body.Size
	past.ceiling += ceilingOf(body.Messages)
	if len(body.Pending)+len(body.Delivered) > 0 {
		past.pending = slices.DeleteFunc(slices.Concat(past.pending, body.Pending),
			func(call callRef) bool { return slices.Contains(body.Delivered, call) })
	}
	if len(body.Context) > 0 {
		merged := map[string]string{}
		maps.Copy(merged, past.context)
		maps.Copy(merged, body.Context)
		past.context = merged
	}
}
