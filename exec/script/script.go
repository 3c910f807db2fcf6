// Package script runs the JavaScript that models write, in child processes of this program.
//
// A script computes and asks for effects. It performs none, and sees nothing but its input and
// their outcomes, so the same source and the same sequence of Settlements always give the same
// Steps. The one exception is the limit on computing, which is measured in CPU time.
//
// Whatever a script does wrong is a Step's Failure. An error is our own trouble, after which
// the script can be run again from the top.
//
// Not for import outside this module.
package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Program is a script and what it starts with.
type Program struct {
	Source string          `json:"source"`
	Input  json.RawMessage `json:"input,omitempty"` // Empty means null.
	RunID  string          `json:"runId"`
	// LoadOnly ends the script before its default export is called.
	LoadOnly bool `json:"loadOnly,omitempty"`
}

// Step is what a script did until nothing more could run. Done and Failure never come
// together, and either ends the script. Effects may accompany both.
type Step struct {
	Effects []Effect        `json:"effects,omitempty"`
	Done    bool            `json:"done,omitempty"`
	Output  json.RawMessage `json:"output,omitempty"` // null if the script returned nothing.
	Failure *Failure        `json:"failure,omitempty"`
}

func (s Step) isLast() bool { return s.Done || s.Failure != nil }

// Kind is the member of ctx behind an Effect.
type Kind string

// The kinds of effect, with the fields that each one sets.
const (
	KindCall     Kind = "call"     // Tool, Input, Description
	KindDelegate Kind = "delegate" // Input (the spec); StepID and Label of the enclosing ctx.step
	KindSleep    Kind = "sleep"    // Ms
	KindWait     Kind = "wait"     // Input (the match), Ms (the timeout, or 0), Label
	KindNow      Kind = "now"
	KindBudget   Kind = "budget"
	KindAsk      Kind = "ask"      // Input (the spec)
	KindContinue Kind = "continue" // Input (the state). It is never settled.

	KindLog      Kind = "log"      // Level, Message, Input (the data, if any)
	KindStep     Kind = "step"     // StepID, Label, Phase, OK
	KindPlan     Kind = "plan"     // Input
	KindProgress Kind = "progress" // Fraction, Label
)

// Awaited says whether the script holds a promise for an effect of this kind.
func (k Kind) Awaited() bool {
	return k != KindLog && k != KindStep && k != KindPlan && k != KindProgress
}

// Effect is one thing that a script asks for.
type Effect struct {
	// ID counts a script's effects from 1, in the order of issue.
	ID   int  `json:"id"`
	Kind Kind `json:"kind"`
	// Input is as JSON.stringify wrote it.
	Input       json.RawMessage `json:"input,omitempty"`
	Tool        string          `json:"tool,omitempty"`
	Description string          `json:"description,omitempty"`
	StepID      string          `json:"stepId,omitempty"`
	Label       string          `json:"label,omitempty"`
	Ms          int64           `json:"ms,omitempty"`
	Level       string          `json:"level,omitempty"` // debug, info, warn or error
	Message     string          `json:"message,omitempty"`
	Phase       string          `json:"phase,omitempty"`    // start or end
	OK          bool            `json:"ok,omitempty"`       // At a step's end.
	Fraction    *float64        `json:"fraction,omitempty"` // From 0 to 1.
}

// Settlement is the outcome of an awaited effect.
type Settlement struct {
	ID    int             `json:"id"`
	Value json.RawMessage `json:"value,omitempty"` // Empty means null.
	Error *Rejection      `json:"error,omitempty"`
}

// Rejection becomes an Error in the script.
type Rejection struct {
	Code      string          `json:"code"`
	Message   string          `json:"message"`
	Retryable bool            `json:"retryable"`
	Detail    json.RawMessage `json:"detail,omitempty"`
	Tool      string          `json:"tool,omitempty"`
	CallSeq   int             `json:"callSeq,omitempty"`
}

// Failure is why a script ended without output. That of an uncaught Rejection keeps its fields.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Stack has a `workflow.js:<line>` frame on each line. Line is that of the first, or 0.
	Stack     string          `json:"stack,omitempty"`
	Line      int             `json:"line,omitempty"`
	Retryable bool            `json:"retryable,omitempty"`
	Detail    json.RawMessage `json:"detail,omitempty"`
	Tool      string          `json:"tool,omitempty"`
	CallSeq   int             `json:"callSeq,omitempty"`
}

// The codes that this package gives a Failure or a Rejection.
const (
	CodeError          = "workflow-error"
	CodeDeadlock       = "workflow-deadlock"
	CodeFuel           = "fuel-exhausted"
	CodeMemory         = "memory-exhausted"
	CodeStack          = "stack-overflow"
	CodeJournalCap     = "journal-cap"
	CodeInvalidInput   = "invalid-input"
	CodeResultTooLarge = "result-too-large"
)

// Check says why a source cannot be a script. It does not parse it.
func Check(source string) error {
	switch {
	case len(source) > MaxSourceBytes:
		return fmt.Errorf("the script has %d bytes, and the limit is %d KiB", len(source), MaxSourceBytes>>10)
	case !utf8.ValidString(source):
		return errors.New("the script is not valid UTF-8")
	case strings.TrimSpace(source) == "":
		return errors.New("the script is empty")
	}
	return nil
}
