package llm

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	// maxCallID is far above real ids. Gateways pack a thought signature into theirs.
	maxCallID = 64 << 10

	problemCutOff  = "This call did not run: the output limit cut off its arguments. Send less in each call, for example by splitting long content."
	problemNotJSON = "This call did not run: its arguments were not a complete JSON object. Send it again with valid JSON, in smaller parts if it was long."
	problemNoName  = "This call did not run: it names no tool."
)

// answer is what every format accumulates. Decoders read events with gjson,
// which can tell an absent field from a zero one.
type answer struct {
	onText  func(string)
	started time.Time

	text  streamedText
	usage Usage
	// finish is the provider's reason for stopping, in lower case. Usage may still follow.
	finish string
	// ended is set by the last event of a stream.
	ended               bool
	truncated, streamed bool
	// size counts the bytes of output received. It grows only when the model makes progress.
	size int
	// written is the part of size that the model wrote as tokens, unlike ids and signatures.
	written    int
	firstToken time.Duration
}

func (a *answer) wrote(bytes int) {
	a.size += bytes
	a.written += bytes
}

func (a *answer) addText(text gjson.Result) {
	if text.Type == gjson.String {
		a.wrote(len(text.Str))
		a.emit(a.text.add(text.Raw))
	}
}

func (a *answer) emit(delta string) {
	if delta != "" && a.onText != nil && a.size <= MaxReplyBytes {
		a.onText(delta)
	}
}

// reply adds the text to a decoder's message.
func (a *answer) reply(message Message) (Reply, error) {
	a.emit(a.text.flush())
	message.Role, message.Text = RoleAssistant, a.text.String()
	switch {
	case len(message.Calls) > 0 || strings.TrimSpace(message.Text) != "":
		return Reply{Message: message, Usage: a.usage, Truncated: a.truncated, Streamed: a.streamed, FirstToken: a.firstToken}, nil
	case a.finish == "model_context_window_exceeded" || a.finish == "model_length":
		return Reply{}, &Error{Message: "the conversation fills the model's context window", Kind: ContextOverflow}
	case a.truncated:
		return Reply{}, &Error{Message: "the model reached its output limit before it wrote an answer", Kind: OutputLimit}
	}
	return Reply{}, final("the model returned an empty reply")
}

// unfinished is what is known of an answer that failed.
func (a *answer) unfinished() Reply {
	return Reply{Usage: a.usage, BrokenOff: a.finish == "" && (a.size > 0 || a.usage != Usage{})}
}

func tooManyCalls() *Error {
	return final("the model's reply has more than the limit of %d tool calls", MaxCalls)
}

// appendChecked adds a call as the model wrote it, made fit to run or to refuse.
func appendChecked(calls []Call, call Call, cutOff bool) []Call {
	call.Name = strings.ToValidUTF8(strings.TrimSpace(call.Name), "\uFFFD")
	call.Arguments = strings.ToValidUTF8(strings.TrimSpace(call.Arguments), "\uFFFD")
	taken := slices.ContainsFunc(calls, func(earlier Call) bool { return earlier.ID == call.ID })
	if taken || call.ID == "" || len(call.ID) > maxCallID || !utf8.ValidString(call.ID) {
		call.ID = "call_" + rand.Text()
	}
	if !isObject(call.Arguments) {
		call.Problem = argumentProblem(call.Arguments, cutOff)
		call.Arguments = "{}"
	}
	if call.Name == "" {
		call.Name, call.Arguments, call.Problem = "unnamed", "{}", problemNoName
	}
	return append(calls, call)
}

func argumentProblem(arguments string, cutOff bool) string {
	switch {
	case cutOff:
		return problemCutOff
	case arguments == "" || arguments == "null": // how some servers call a tool that takes nothing
		return ""
	}
	return problemNotJSON
}
