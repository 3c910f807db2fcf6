package prompt

import (
	"github.com/seed-agents/seed-agents/wire/llm"
)

// A view says what a request leaves out of the stored rounds. Each round stores the
// view that it was sent with, so a restart repeats it. Changing it loses the
// provider's cache, so it changes rarely and by a lot. It is a released format.
type view struct {
	// Each of these is the last round to which it applies.
	Imageless int64 `json:"imageless,omitempty"`
	Elided    int64 `json:"elided,omitempty"`
	Dropped   int64 `json:"dropped,omitempty"`
	// DigestBytes is the room for what stands in for the dropped rounds.
	DigestBytes int `json:"digestBytes,omitempty"`
}

// Old results are elided once the conversation fills half of the window or has
// elideAtTokens, if that makes it a quarter shorter. So it has to grow by a third
// between two steps.
const (
	elideAtTokens = 100_000
	// freshRounds is how many of the latest stored rounds keep their results.
	freshRounds = 3
	// A shorter result is not worth a note.
	leastElided = 512 // bytes
)

// entry is a stored message.
type entry struct {
	llm.Message
	// Result is the id of the call whose result it holds, if it does.
	Result string `json:"result,omitempty"`
}

func (e entry) isElidable() bool { return e.Result != "" && len(e.Text) >= leastElided }

// messagesOf returns what stands for a round, whose body is the last of bodies. For
// the last that is dropped, those go back to the first round.
func (v view) messagesOf(sessionID string, round int64, bodies []roundBody) []llm.Message {
	switch {
	case round < v.Dropped:
		return nil
	case round == v.Dropped:
		return []llm.Message{digest(sessionID, bodies, v.DigestBytes)}
	}
	return v.show(round, bodies[len(bodies)-1].Messages)
}

// show returns a round's messages as they are sent.
func (v view) show(round int64, entries []entry) []llm.Message {
	messages := make([]llm.Message, len(entries))
	for i, e := range entries {
		if round <= v.Elided && e.isElidable() {
			e.Text, e.Images = elisionNote(e.Result), nil
			if e.Role != llm.RoleTool {
				e.Text = frame(tagLate, e.Text)
			}
		}
		if e.Role == llm.RoleTool && round == v.Dropped+1 {
			// Providers refuse a result whose call is gone.
			e.Role, e.CallID, e.Text = llm.RoleUser, "", frame(tagLate, "Result of an earlier call:\n"+e.Text)
		}
		messages[i] = e.Message
	}
	return messages
}

// elidable is the bytes that eliding a round's results would save.
func (v view) elidable(round int64, entries []entry) (saved int64) {
	for _, e := range entries {
		if round > v.Elided && e.isElidable() {
			saved += int64(len(e.Text) - len(elisionNote(e.Result)))
		}
	}
	return saved
}

// elidable sums all but the latest rounds.
func (past *history) elidable(but int) (saved int64) {
	for _, w := range past.weights[:max(0, len(past.weights)-but)] {
		saved += w.elidable
	}
	return saved
}

// nextView chooses the view of the draft's request.
func (d *Draft) nextView(e encoder, turn Turn) (view, error) {
	past, v := &d.past, d.past.view
	imageBytes, err := e.imageBytes(d.messages())
	if past.imageBytes+imageBytes > imageBudget {
		v.Imageless = past.rounds
	}
	if d.used >= min(d.window/2, elideAtTokens) && 4*past.elidable(freshRounds) >= turn.Fixed+past.ceiling {
		v.Elided = past.rounds - freshRounds
	}
	return d.shrink(v, turn.Run.Shrink), err
}
