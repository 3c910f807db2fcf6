package llm

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

const (
	chatPath    = "chat/completions"
	endOfStream = "[DONE]"

	// usageWait is how long a finished answer waits for the chunk that holds its usage.
	usageWait = 10 * time.Second
	// drainWait is how long a finished stream may take to close, so that its connection can be reused.
	drainWait = 250 * time.Millisecond
)

// sdk is a zero client on purpose. openai.NewClient reads OPENAI_* variables,
// which would send the operator's key and headers to any account's URL.
var sdk openai.Client

var errStalled = errors.New("stalled")

// chatModel speaks Chat Completions.
type chatModel struct {
	config Config
	vision bool
	// format marks the reasoning state that this model makes and accepts.
	format string
	// head is the request body up to its tools and messages.
	head []byte
	// capField is the name under which maxOutput is sent.
	capField  string
	maxOutput int
}

func openCompatible(config Config, traits Traits) (Model, error) {
	return openChat(config, traits, chatSettings())
}

// chatSettings returns the top-level request keys that Config.Defaults may replace.
func chatSettings() map[string]json.RawMessage {
	return map[string]json.RawMessage{
		"stream_options": json.RawMessage(`{"include_usage":true}`),
	}
}

func openChat(config Config, traits Traits, settings map[string]json.RawMessage) (Model, error) {
	m := &chatModel{config: config, vision: traits.Vision, format: "chat/" + config.Type, capField: "max_completion_tokens"}
	m.maxOutput = min(defaultOutputTokens, cmp.Or(traits.MaxOutput, defaultOutputTokens))
	if len(config.Defaults) > 0 {
		var defaults map[string]json.RawMessage
		if err := json.Unmarshal(bytes.ToValidUTF8(config.Defaults, []byte("\uFFFD")), &defaults); err != nil {
			return nil, errors.New("modelDefaults must be a JSON object")
		}
		for _, field := range []string{"max_completion_tokens", "max_tokens"} { // providers refuse both at once
			if value := defaults[field]; value != nil && string(value) != "null" {
				if m.capField = field; json.Unmarshal(value, &m.maxOutput) != nil || m.maxOutput <= 0 {
					return nil, fmt.Errorf("modelDefaults.%s must be a whole number above zero", field)
				}
			}
		}
		maps.Copy(settings, defaults)
	}
	head := appendString([]byte(`{"stream":true,"model":`), config.Model)
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if !isReserved(key) && string(settings[key]) != "null" {
			head = append(append(appendString(append(head, ','), key), ':'), settings[key]...)
		}
	}
	m.head = head
	return m, nil
}

// isReserved ignores case, as servers written in Go do when they decode.
func isReserved(key string) bool {
	return slices.ContainsFunc([]string{"messages", "tools", "model", "stream", "max_tokens", "max_completion_tokens", "n"},
		func(reserved string) bool { return strings.EqualFold(key, reserved) })
}

func (m *chatModel) Encoding() string {
	return fmt.Sprintf("%s vision=%t %s", m.format, m.vision, m.config.Model)
}

func (m *chatModel) Vision() bool { return m.vision }

func (m *chatModel) MaxOutputTokens() int { return m.maxOutput }

func (m *chatModel) Stream(ctx context.Context, request Request, onText func(delta string)) (Reply, error) {
	attempt, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(m.config.IdleTimeout, func() { cancel(errStalled) })
	defer watchdog.Stop()

	answer := &chatReply{model: m, onText: onText, started: time.Now()}
	err := m.exchange(attempt, request, answer, watchdog)
	if err == nil {
		var reply Reply
		if reply, err = answer.complete(); err == nil {
			return reply, nil
		}
	}
	if ctx.Err() != nil {
		return Reply{Usage: answer.usage}, ctx.Err()
	}
	if _, explained := errors.AsType[*Error](err); !explained && errors.Is(context.Cause(attempt), errStalled) {
		err = transient("the model produced nothing for %s", m.config.IdleTimeout)
	}
	return Reply{Usage: answer.usage}, presentable(err, m.config.APIKey)
}

// exchange returns nil only if the provider marked the end of its answer.
func (m *chatModel) exchange(ctx context.Context, request Request, answer *chatReply, watchdog *time.Timer) error {
	body, err := m.encodeRequest(request)
	if err != nil {
		return err
	}
	response, err := m.post(ctx, body)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()

	// The first byte tells the format: compatible servers are careless with Content-Type.
	stream := bufio.NewReaderSize(response.Body, 16)
	switch firstByte(stream) {
	case '{':
		return readWhole(stream, answer)
	case '<':
		return final("the provider answered with a web page; check its baseUrl, which usually ends in /v1")
	}
	return m.readEvents(stream, answer, watchdog)
}

func (m *chatModel) post(ctx context.Context, body []byte) (*http.Response, error) {
	client := *m.config.HTTP
	client.CheckRedirect = followWithinOrigin
	base, query, hasQuery := strings.Cut(m.config.BaseURL, "?")
	path := chatPath
	if hasQuery {
		path += "?" + query
	}
	var response *http.Response
	err := sdk.Post(ctx, path, body, &response,
		option.WithBaseURL(base),
		option.WithHTTPClient(&client),
		option.WithAPIKey(m.config.APIKey),
		option.WithMaxRetries(0),
		option.WithMiddleware(interceptFailure),
	)
	return response, err
}

// interceptFailure takes failures from the SDK, which reads their bodies
// without a limit and loses the status of one that is not in OpenAI's shape.
func interceptFailure(request *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	response, err := next(request)
	if err == nil && response.StatusCode >= 300 {
		return nil, statusError(response)
	}
	return response, err
}

// followWithinOrigin follows only redirects that keep the POST and keep the key with its owner.
func followWithinOrigin(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > 3 || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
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
func readWhole(body io.Reader, answer *chatReply) error {
	whole, err := io.ReadAll(io.LimitReader(body, maxEventBytes+1))
	switch {
	case err != nil:
		return err
	case len(whole) > maxEventBytes:
		return replyTooLarge()
	case !json.Valid(whole):
		return transient("the provider's answer is not complete JSON")
	}
	return answer.addChunk(string(whole))
}

func (m *chatModel) readEvents(stream io.Reader, answer *chatReply, watchdog *time.Timer) error {
	events := newEventReader(stream)
	for {
		next, err := events.next()
		if err != nil {
			return endOfEvents(err, answer)
		}
		size, finish := answer.size, answer.finish
		switch {
		case next.data == endOfStream:
			watchdog.Reset(drainWait)
			_, _ = io.CopyN(io.Discard, stream, maxErrorBody)
			return nil
		case next.name == "error":
			return reportedError(next.data[:min(len(next.data), maxErrorBody)], 0)
		case !strings.HasPrefix(next.data, "{"): // a keep-alive sent as data
		case !next.isJSON:
			return transient("the provider sent a chunk that is not valid JSON")
		default:
			if err := answer.addChunk(next.data); err != nil {
				return err
			}
		}
		if answer.finish != "" && finish == "" {
			watchdog.Reset(min(usageWait, m.config.IdleTimeout))
		} else if answer.size > size {
			watchdog.Reset(m.config.IdleTimeout)
		}
	}
}

// endOfEvents judges a stream that stopped without its end marker.
func endOfEvents(err error, answer *chatReply) error {
	_, explained := errors.AsType[*Error](err)
	switch {
	case !explained && answer.finish != "":
		return nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return endedEarly()
	}
	return err
}

func endedEarly() *Error {
	return transient("the provider's stream ended before the answer was complete")
}
