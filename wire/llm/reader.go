package llm

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// usageWait is how long a finished answer waits for the chunk that holds its usage.
	usageWait = 10 * time.Second
	// drainWait is how long a finished stream may take to close, so that its connection can be reused.
	drainWait = 250 * time.Millisecond

	bytesPerToken = 4
)

// decoder reads one format's events into an attempt's answer.
type decoder interface {
	// add takes a JSON object: an event, or a whole answer.
	add(object string) error
	// complete returns the calls and the reasoning state, once the answer has ended.
	complete() (Message, error)
}

// reader feeds a response to a decoder, for as long as it makes progress.
type reader struct {
	*attempt
	decoder     decoder
	watchdog    *time.Timer
	idleTimeout time.Duration
	// allowance is how many bytes the model may write before it is cut off.
	allowance int
}

// allowance enforces the cap for a provider that takes none, and guards a
// lowered cap against one that ignores it.
func (m *model) allowance(a *attempt) int {
	switch {
	case a.noCap:
		return a.MaxOutputTokens * bytesPerToken
	case a.MaxOutputTokens < m.maxOutput:
		return a.MaxOutputTokens*2*bytesPerToken + 4096 // a provider that does count never gets this far
	}
	return MaxReplyBytes
}

func (r reader) read(response *http.Response) error {
	if strings.HasPrefix(response.Header.Get("Content-Type"), eventStreamType) {
		return r.readEvents(newFrameReader(response.Body), response.Body)
	}
	// The first byte tells the format: compatible servers are careless with Content-Type.
	body := bufio.NewReaderSize(response.Body, 16)
	switch firstByte(body) {
	case '{', '[':
		return r.readWhole(body)
	case '<':
		return webPage()
	}
	return r.readEvents(newEventReader(body), body)
}

func webPage() *Error {
	return final("the provider answered with a web page; check its baseUrl, which usually ends in /v1")
}

// firstByte skips white space and peeks at what follows. It returns 0 at the end of the stream.
func firstByte(stream *bufio.Reader) byte {
	for {
		c, err := stream.ReadByte()
		if err != nil {
			return 0
		}
		if c > ' ' {
			_ = stream.UnreadByte() // cannot fail after ReadByte
			return c
		}
	}
}

// readWhole reads the answer of a server that ignored the request to stream.
func (r reader) readWhole(body io.Reader) error {
	whole, err := io.ReadAll(io.LimitReader(body, maxEventBytes+1))
	switch {
	case err != nil:
		return err
	case len(whole) > maxEventBytes:
		return replyTooLarge()
	case !json.Valid(whole):
		return transient("the provider's answer is not complete JSON")
	}
	for _, object := range gjson.ParseBytes(whole).Array() { // an object is a list of one
		if err := r.add(object.Raw); err != nil {
			return err
		}
	}
	return nil
}

func (r reader) readEvents(events eventSource, body io.Reader) error {
	r.streamed = true
	for {
		next, err := events.next()
		if err != nil {
			return r.endOfEvents(err)
		}
		size, finish := r.size, r.finish
		switch {
		case next.data == endOfStream:
			r.ended = true
		case next.name == "error":
			return reportedError(next.data, 0)
		case !strings.HasPrefix(next.data, "{"): // a keep-alive sent as data
		case !next.isJSON:
			return transient("the provider sent a chunk that is not valid JSON")
		default:
			if err := r.add(next.data); err != nil {
				return err
			}
		}
		switch {
		case r.ended:
			r.watchdog.Reset(drainWait)
			_, _ = io.CopyN(io.Discard, body, maxErrorBody)
			return nil
		case r.finish == "" && r.written > r.allowance:
			r.cutOff()
			return nil
		case r.finish != "" && finish == "":
			r.watchdog.Reset(min(usageWait, r.idleTimeout))
		case r.size > size:
			r.watchdog.Reset(r.idleTimeout)
		}
	}
}

func (r reader) add(object string) error {
	err := r.decoder.add(object)
	if r.firstToken == 0 && r.size > 0 {
		r.firstToken = time.Since(r.started)
	}
	if err == nil && r.size > MaxReplyBytes {
		return replyTooLarge()
	}
	return err
}

// cutOff ends the answer as the provider should have. The usage would have come
// last, so it is estimated: a budget must not take the request for free.
func (r reader) cutOff() {
	r.finish, r.truncated = "length", true
	r.usage.Output = max(r.usage.Output, int64(r.written/bytesPerToken))
	if r.usage.Input+r.usage.CacheRead+r.usage.CacheWrite == 0 {
		r.usage.Input = int64(r.sent / bytesPerToken)
	}
}

// endOfEvents judges a stream that stopped without its end marker.
func (r reader) endOfEvents(err error) error {
	_, explained := errors.AsType[*Error](err)
	switch {
	case !explained && r.finish != "":
		return nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return endedEarly()
	}
	return err
}
