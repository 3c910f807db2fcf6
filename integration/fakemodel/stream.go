package fakemodel

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// dialect is one API.
type dialect struct {
	name   string
	parse  func(*Server, *Request, gjson.Result) error
	render func(*Server, *Request, Response) answer
	// failure is the body that goes with an HTTP status.
	failure func(status int, failure *Error) []byte
	// frame writes one event. contentType defaults to that of server-sent events.
	frame       func(w io.Writer, event string)
	contentType string
}

// answer is a Response as one API's events.
type answer struct {
	opening []string
	deltas  []delta
	// pending go out with the next delta, or else close the answer.
	pending []string
	// failure is the event for Response.Error.
	failure string
}

// delta is a piece of output, with the events that lead up to it.
type delta struct {
	events []string
	gated  bool
}

func (a *answer) then(format string, args ...any) {
	a.pending = append(a.pending, fmt.Sprintf(format, args...))
}

func (a *answer) add(gated bool, event string) {
	a.deltas, a.pending = append(a.deltas, delta{append(a.pending, event), gated}), nil
}

func dataFrame(w io.Writer, event string) { _, _ = fmt.Fprintf(w, "data: %s\n\n", event) }

func namedFrame(w io.Writer, event string) {
	_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", gjson.Get(event, "type").Str, event)
}

// stream writes one answer. It flushes only before it waits, so an instant
// answer costs one system call. Write errors are ignored: the client has gone.
type stream struct {
	w       http.ResponseWriter
	request *Request
	api     *dialect
}

func (s stream) write(r Response, a answer) {
	s.w.Header().Set("Content-Type", cmp.Or(s.api.contentType, "text/event-stream"))
	if r.Raw != nil {
		s.raw(r.Raw, r.ByteByByte)
	} else {
		s.deltas(r, a)
	}
	switch {
	case r.Hang:
		s.wait(nil)
	case r.Cut:
		s.flush()
		panic(http.ErrAbortHandler)
	case r.Error != nil:
		s.send(a.failure)
	case r.Raw == nil:
		s.send(a.pending...)
	}
}

func (s stream) deltas(r Response, a answer) {
	s.send(a.opening...)
	for _, next := range a.deltas[:min(len(a.deltas), cmp.Or(r.StopAfter, len(a.deltas)))] {
		if next.gated && r.Gate != nil {
			s.wait(r.Gate)
		}
		s.send(next.events...)
	}
}

func (s stream) send(events ...string) {
	for _, event := range events {
		s.api.frame(s.w, event)
	}
}

func halves(text string) [2]string {
	middle := len(text) / 2
	for middle > 0 && !utf8.RuneStart(text[middle]) {
		middle--
	}
	return [2]string{text[:middle], text[middle:]}
}

func (s stream) raw(body []byte, byteByByte bool) {
	if !byteByByte {
		_, _ = s.w.Write(body)
		return
	}
	for i := range body {
		_, _ = s.w.Write(body[i : i+1])
		s.flush()
	}
}

// wait sends what is buffered and blocks. It drops the connection if the request ends first.
func (s stream) wait(gate <-chan struct{}) {
	s.flush()
	if !s.request.Wait(gate) {
		panic(http.ErrAbortHandler)
	}
}

func (s stream) flush() { _ = http.NewResponseController(s.w).Flush() }
