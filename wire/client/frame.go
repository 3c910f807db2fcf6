package client

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// A Frame is a message from a subscription. Ignore a Type that you do not know.
type Frame struct {
	// Type is api.FrameChange, api.FrameAppend or api.FramePartial.
	Type string `json:"_"`
	// Key names what the frame is about, which need not be the subscribed key.
	Key string `json:"key"`
	// RunID is set in the appends and partials of a run tree.
	RunID string `json:"runId"`
	// Event is set in a session's append.
	Event *api.SessionEvent `json:"event"`
	// Seq, CreatedAt and Entry are set in a run tree's append: an entry of RunID's journal.
	Seq       int64       `json:"seq"`
	CreatedAt int64       `json:"createdAt"`
	Entry     dagcbor.Raw `json:"entry"`
	// PartialID and Patch are set in a partial.
	PartialID string    `json:"partialId"`
	Patch     api.Patch `json:"patch"`

	// value is the decoded value of a change.
	value any
}

// Agent returns the new state of an agent, if f is a change to one.
func (f Frame) Agent() (api.AgentInfo, bool) { return valueOf[api.AgentInfo](f) }

// Session returns the new state of a session, if f is a change to one.
func (f Frame) Session() (api.SessionInfo, bool) { return valueOf[api.SessionInfo](f) }

// Run returns the new state of a run, if f is a change to one.
func (f Frame) Run() (api.RunInfo, bool) { return valueOf[api.RunInfo](f) }

// Hint returns the hint, if f is a change to an account.
func (f Frame) Hint() (api.Hint, bool) { return valueOf[api.Hint](f) }

func valueOf[T any](f Frame) (value T, ok bool) {
	if p, ok := f.value.(*T); ok {
		return *p, true
	}
	return value, false
}

// decodeFrame reads a frame. An error frame comes back as an *api.Error.
func decodeFrame(data []byte) (Frame, error) {
	var f struct {
		Frame
		Message string          `json:"message"`
		Code    string          `json:"code"`
		Value   json.RawMessage `json:"value"`
	}
	err := json.Unmarshal(data, &f)
	if err == nil && f.Type == api.FrameChange {
		if f.value = newValue(f.Key); f.value != nil {
			err = json.Unmarshal(f.Value, f.value)
		}
	}
	switch {
	case err != nil:
		return Frame{}, fmt.Errorf("decode a frame: %w", err)
	case f.Type == api.FrameError:
		return Frame{}, &api.Error{Message: f.Message, Code: f.Code}
	default:
		return f.Frame, nil
	}
}

// newValue returns what a change to key decodes into, or nil for a new kind of key.
func newValue(key string) any {
	switch kind, _, _ := strings.Cut(key, "/"); kind {
	case "agents":
		return new(api.AgentInfo)
	case "sessions":
		return new(api.SessionInfo)
	case "runs":
		return new(api.RunInfo)
	case "account":
		return new(api.Hint)
	default:
		return nil
	}
}
