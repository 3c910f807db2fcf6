package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// Response is a script's answer. Fields combine: Text with Cut is half an
// answer, and Text with Error is a failure in mid-stream.
type Response struct {
	// Reasoning is streamed first. The APIs that sign it refuse it back with any change.
	Reasoning string
	// Text is streamed as one delta, and then each of Chunks as another.
	Text   string
	Chunks []string
	// Gate, if set, is received from between text deltas. Close it to release them all.
	Gate <-chan struct{}
	// Calls follow the text. Each takes three chunks: its name and two halves of its arguments.
	Calls []Call
	// Finish defaults to "tool_calls" if there are calls, and otherwise to "stop".
	// Other APIs have their own words for those, "length" and "content_filter".
	Finish string
	// Usage defaults to 10 input and 5 output tokens. Chat Completions sends it only if asked.
	Usage Usage

	// Status, if set, is sent with Error (or Raw) as the body, in place of a stream.
	Status int
	// RetryAfter is the Retry-After header that goes with Status.
	RetryAfter string
	// Error without Status is sent inside the stream, in place of the finish reason.
	Error *Error

	// Cut drops the connection, and Hang holds it open and silent, in place of the finish reason.
	Cut, Hang bool
	// StopAfter, if positive, moves Error, Cut or Hang to just after that many
	// deltas. With a lone call, 2 is the middle of its arguments.
	StopAfter int

	// Raw, if set, is the whole body. Cut and Hang still apply after it.
	Raw []byte
	// ByteByByte flushes Raw one byte at a time.
	ByteByByte bool
}

// Usage counts tokens. Input includes Cached, and Output includes Reasoning.
type Usage struct {
	Input, Output, Cached, Reasoning int
}

// Error is a provider's error object. Code is a number or a string.
type Error struct {
	Message string `json:"message"`
	Type    string `json:"type,omitempty"`
	Code    any    `json:"code,omitempty"`
}

// Text returns a plain answer.
func Text(text string) Response { return Response{Text: text} }

// ToolCall returns an answer with one call. Arguments is JSON text, or a value to encode as JSON.
func ToolCall(name string, arguments any) Response {
	text, isText := arguments.(string)
	if !isText {
		text = string(mustJSON(arguments))
	}
	return Response{Calls: []Call{{Name: name, Arguments: text}}}
}

// Failure returns an HTTP error.
func Failure(status int, message string) Response {
	return Response{Status: status, Error: &Error{Message: message}}
}

// Sequence returns a script that gives the responses in order, and then repeats the last.
func Sequence(responses ...Response) func(*Request) Response {
	return func(r *Request) Response { return responses[min(r.Number, len(responses))-1] }
}

func withDefaults(calls []Call, request int) []Call {
	calls = slices.Clone(calls) // a script may share one Response between requests
	for i := range calls {
		calls[i].ID = cmp.Or(calls[i].ID, fmt.Sprintf("call_%d_%d", request, i))
		calls[i].Arguments = cmp.Or(calls[i].Arguments, "{}")
	}
	return calls
}

func (r Response) writeStatus(w http.ResponseWriter, api *dialect) {
	w.Header().Set("Content-Type", "application/json")
	if r.RetryAfter != "" {
		w.Header().Set("Retry-After", r.RetryAfter)
	}
	w.WriteHeader(r.Status)
	if r.Raw == nil {
		r.Raw = api.failure(r.Status, cmp.Or(r.Error, &Error{Message: http.StatusText(r.Status)}))
	}
	_, _ = w.Write(r.Raw)
}

// texts returns the text deltas.
func (r Response) texts() []string {
	if r.Text == "" {
		return r.Chunks
	}
	return append([]string{r.Text}, r.Chunks...)
}

// status is the HTTP status that an error inside a stream stands for.
func (e *Error) status() int {
	if code, ok := e.Code.(int); ok {
		return code
	}
	return http.StatusBadRequest
}

func quoted(text string) []byte { return mustJSON(text) }

func mustJSON(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("fakemodel: the script gave a value that is not JSON: %v", err))
	}
	return encoded
}
