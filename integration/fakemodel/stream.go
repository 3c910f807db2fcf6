package fakemodel

import (
	"cmp"
	"fmt"
	"net/http"
	"unicode/utf8"
)

// stream writes one answer. It flushes only before it waits, so an instant
// answer costs one system call. Write errors are ignored: the client has gone.
type stream struct {
	w       http.ResponseWriter
	request *Request
	// head opens every chunk.
	head string
}

// delta is the JSON members of one chunk's delta.
type delta struct {
	members string
	gated   bool
}

func (r Response) write(w http.ResponseWriter, request *Request) {
	if r.Status != 0 {
		r.writeStatus(w)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	out := stream{w: w, request: request, head: fmt.Sprintf(
		`data: {"id":"chatcmpl-%d","object":"chat.completion.chunk","created":1700000000,"model":%s,`,
		request.Number, mustJSON(request.Model))}
	if r.Raw != nil {
		out.raw(r.Raw, r.ByteByByte)
	} else {
		out.deltas(r)
	}
	switch {
	case r.Hang:
		out.wait(nil)
	case r.Cut:
		out.flush()
		panic(http.ErrAbortHandler)
	case r.Error != nil:
		_, _ = fmt.Fprintf(w, "data: %s\n\n", errorBody(r.Error))
	case r.Raw == nil:
		out.finish(r)
	}
}

func (r Response) deltas() []delta {
	var deltas []delta
	if r.Reasoning != "" {
		for _, half := range halves(r.Reasoning) {
			deltas = append(deltas, delta{members: `"reasoning_content":` + string(mustJSON(half))})
		}
	}
	texts := r.Chunks
	if r.Text != "" {
		texts = append([]string{r.Text}, texts...)
	}
	for i, text := range texts {
		deltas = append(deltas, delta{members: `"content":` + string(mustJSON(text)), gated: i > 0 && r.Gate != nil})
	}
	for i, call := range r.Calls {
		var extra string
		if call.Signature != "" {
			extra = fmt.Sprintf(`,"extra_content":{"google":{"thought_signature":%s}}`, mustJSON(call.Signature))
		}
		deltas = append(deltas, delta{members: fmt.Sprintf(
			`"tool_calls":[{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":""}%s}]`,
			i, mustJSON(call.ID), mustJSON(call.Name), extra)})
		for _, half := range halves(call.Arguments) {
			deltas = append(deltas, delta{members: fmt.Sprintf(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, mustJSON(half))})
		}
	}
	if r.StopAfter > 0 {
		return deltas[:min(r.StopAfter, len(deltas))]
	}
	return deltas
}

func halves(text string) [2]string {
	middle := len(text) / 2
	for middle > 0 && !utf8.RuneStart(text[middle]) {
		middle--
	}
	return [2]string{text[:middle], text[middle:]}
}

func (s stream) deltas(r Response) {
	s.chunk(`"role":"assistant","content":""`, "null")
	for _, next := range r.deltas() {
		if next.gated {
			s.wait(r.Gate)
		}
		s.chunk(next.members, "null")
	}
}

func (s stream) finish(r Response) {
	reason := "stop"
	if len(r.Calls) > 0 {
		reason = "tool_calls"
	}
	s.chunk("", string(mustJSON(cmp.Or(r.Finish, reason))))
	if s.request.wantsUsage {
		usage := cmp.Or(r.Usage, Usage{Input: 10, Output: 5})
		_, _ = fmt.Fprintf(s.w,
			`%s"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}}`+"\n\n",
			s.head, usage.Input, usage.Output, usage.Input+usage.Output, usage.Cached)
	}
	_, _ = fmt.Fprint(s.w, "data: [DONE]\n\n")
}

func (s stream) chunk(members, finish string) {
	_, _ = fmt.Fprintf(s.w, `%s"choices":[{"index":0,"delta":{%s},"finish_reason":%s}]}`+"\n\n", s.head, members, finish)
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
