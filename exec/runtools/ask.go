package runtools

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Limits of a question.
const (
	MaxMessageBytes = 64 << 10
	maxChoices      = 16
	maxChoiceBytes  = 2 << 10
)

// MaxWait is the longest timeout or sleep.
const MaxWait = 100 * 365 * 24 * time.Hour

// Question is the request to ask a person or the parent.
type Question struct {
	Question       string   `json:"question"`
	To             string   `json:"to"`
	Options        []string `json:"options"`
	Recommendation string   `json:"recommendation"`
	Default        string   `json:"default"`
	TimeoutMs      int64    `json:"timeoutMs"`
	// Wait is false when the run goes on meanwhile.
	Wait *bool `json:"wait"`
}

// Answer is the request to answer a child's question.
type Answer struct{ QuestionID, Text string }

// Steer is the request to give a descendant a message.
type Steer struct{ RunID, Text string }

// Cancel is the request to end a descendant.
type Cancel struct{ RunID string }

// Blocks reports whether the run waits for the answer.
func (q Question) Blocks() bool { return q.Wait == nil || *q.Wait }

// ReadQuestion completes q from input, and checks it.
func ReadQuestion(what string, input json.RawMessage, q Question) (Question, error) {
	if err := tool.Decode(what, input, &q); err != nil {
		return q, err
	}
	q.Question, q.To = strings.TrimSpace(q.Question), cmp.Or(q.To, api.AskPerson)
	tooLong := func(text string) bool { return len(text) > maxChoiceBytes }
	switch {
	case q.Question == "" || len(q.Question) > MaxMessageBytes:
		return q, fmt.Errorf("the question must have 1 to %d bytes", MaxMessageBytes)
	case q.To != api.AskPerson && q.To != api.AskParent:
		return q, fmt.Errorf("%s.to must be %s or %s", what, api.AskPerson, api.AskParent)
	case len(q.Options) > maxChoices:
		return q, fmt.Errorf("%s.options can have at most %d entries", what, maxChoices)
	case slices.ContainsFunc(q.Options, tooLong) || tooLong(q.Recommendation) || tooLong(q.Default):
		return q, fmt.Errorf("each option, the recommendation and the default can have at most %d bytes", maxChoiceBytes)
	case q.TimeoutMs < 0 || q.TimeoutMs > MaxWait.Milliseconds():
		return q, fmt.Errorf("%s.timeoutMs must be from 0 (no timeout) to %d", what, MaxWait.Milliseconds())
	case !q.Blocks() && q.TimeoutMs > 0:
		return q, errors.New("timeoutMs only applies when the run waits")
	case (!q.Blocks() || q.TimeoutMs > 0) && q.Default == "":
		return q, fmt.Errorf("%s.default is required, to say what happens without an answer", what)
	}
	return q, nil
}
