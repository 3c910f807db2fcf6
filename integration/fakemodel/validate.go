package fakemodel

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const maxTools = 128

// parseRequest uses gjson because it reads the whole history of every request,
// on the processor that the server being measured is using.
func parseRequest(r *http.Request, raw []byte) (*Request, error) {
	body := string(raw)
	switch {
	case !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json"):
		return nil, errors.New("the content type must be application/json")
	case !utf8.ValidString(body):
		return nil, errors.New("the body is not valid UTF-8")
	case !gjson.Valid(body):
		return nil, errors.New("the body is not valid JSON")
	}
	request := &Request{Raw: raw, Header: r.Header, ctx: r.Context()}
	var streams bool
	for key, value := range gjson.Parse(body).ForEach {
		var err error
		switch key.Str {
		case "model":
			request.Model = value.Str
		case "stream":
			streams = value.Type == gjson.True
		case "stream_options":
			request.wantsUsage = value.Get("include_usage").Bool()
		case "messages":
			request.Messages, err = parseList("messages", value, parseMessage)
		case "tools":
			request.Tools, err = parseList("tools", value, parseTool)
		}
		if err != nil {
			return nil, err
		}
	}
	switch {
	case request.Model == "":
		return nil, errors.New("model is required")
	case !streams:
		return nil, errors.New("stream must be true")
	case len(request.Messages) == 0:
		return nil, errors.New("messages is required")
	}
	return request, errors.Join(checkTools(request.Tools), checkPairing(request.Messages))
}

func parseList[T any](name string, list gjson.Result, parse func(gjson.Result) (T, error)) ([]T, error) {
	var items []T
	for _, raw := range list.ForEach {
		item, err := parse(raw)
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", name, len(items), err)
		}
		items = append(items, item)
	}
	if !list.IsArray() || len(items) == 0 {
		return nil, fmt.Errorf("%s must be a list that is not empty", name)
	}
	return items, nil
}

func parseMessage(raw gjson.Result) (message Message, err error) {
	var hasContent bool
	for key, value := range raw.ForEach {
		switch key.Str {
		case "role":
			message.Role = value.Str
		case "content":
			hasContent = value.Type != gjson.Null
			err = message.setContent(value)
		case "tool_calls":
			message.Calls, err = parseList("tool_calls", value, parseCall)
		case "tool_call_id":
			message.CallID = value.Str
		case "reasoning_content":
			message.Reasoning = value.Str
		}
		if err != nil {
			return message, err
		}
	}
	switch assistant := message.Role == "assistant"; {
	case !slices.Contains([]string{"system", "developer", "user", "assistant", "tool"}, message.Role):
		err = fmt.Errorf("unknown role %q", message.Role)
	case assistant && message.Text == "" && len(message.Calls) == 0:
		err = errors.New("an assistant message needs content or tool_calls")
	case !assistant && !hasContent:
		err = errors.New("content is required")
	case !assistant && len(message.Calls) > 0:
		err = errors.New("only an assistant message may have tool_calls")
	case message.Role != "user" && len(message.Images) > 0:
		err = errors.New("only a user message may have images")
	}
	return message, err
}

func (m *Message) setContent(content gjson.Result) error {
	if content.Type == gjson.String || content.Type == gjson.Null {
		m.Text = content.Str
		return nil
	}
	var texts []string
	_, err := parseList("content", content, func(part gjson.Result) (struct{}, error) {
		kind, text, url := part.Get("type").Str, part.Get("text"), part.Get("image_url.url").Str
		switch {
		case kind == "text" && text.Type == gjson.String:
			texts = append(texts, text.Str)
		case kind == "image_url" && (strings.HasPrefix(url, "data:image/") || strings.HasPrefix(url, "http")):
			m.Images = append(m.Images, url)
		default:
			return struct{}{}, errors.New("not a text part or an image part")
		}
		return struct{}{}, nil
	})
	m.Text = strings.Join(texts, "\n")
	return err
}

func parseCall(raw gjson.Result) (Call, error) {
	var call Call
	var kind string
	for key, value := range raw.ForEach {
		switch key.Str {
		case "id":
			call.ID = value.Str
		case "type":
			kind = value.Str
		case "function":
			call.Name, call.Arguments = value.Get("name").Str, value.Get("arguments").Str
		case "extra_content":
			call.Signature = value.Get("google.thought_signature").Str
		}
	}
	switch {
	case call.ID == "":
		return call, errors.New("id is required")
	case !gjson.Valid(call.Arguments) || !gjson.Parse(call.Arguments).IsObject():
		return call, errors.New("arguments must be a string that holds a JSON object")
	}
	return call, checkFunction(kind, call.Name)
}

func parseTool(raw gjson.Result) (Tool, error) {
	var tool Tool
	for key, value := range raw.Get("function").ForEach {
		switch key.Str {
		case "name":
			tool.Name = value.Str
		case "description":
			tool.Description = value.Str
		case "parameters":
			if tool.Parameters = value.Raw; value.Get("type").Str != "object" {
				return tool, errors.New(`parameters must be a schema of type "object"`)
			}
		}
	}
	return tool, checkFunction(raw.Get("type").Str, tool.Name)
}

func checkFunction(kind, name string) error {
	if kind != "function" {
		return errors.New(`type must be "function"`)
	}
	const legal = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if name == "" || len(name) > 64 || strings.TrimLeft(name, legal) != "" {
		return fmt.Errorf("name %q does not match ^[a-zA-Z0-9_-]{1,64}$", name)
	}
	return nil
}

func checkTools(tools []Tool) error {
	if len(tools) > maxTools {
		return fmt.Errorf("tools has more than %d entries", maxTools)
	}
	for i, tool := range tools {
		if slices.ContainsFunc(tools[:i], func(earlier Tool) bool { return earlier.Name == tool.Name }) {
			return fmt.Errorf("tools[%d]: name %q is used twice", i, tool.Name)
		}
	}
	return nil
}

// checkPairing requires each call to be directly followed by exactly one result.
func checkPairing(messages []Message) error {
	var waiting []string
	for i, message := range messages {
		if message.Role == "tool" {
			at := slices.Index(waiting, message.CallID)
			if at < 0 {
				return fmt.Errorf("messages[%d]: result %q answers no open call of the preceding assistant message", i, message.CallID)
			}
			waiting = slices.Delete(waiting, at, at+1)
			continue
		}
		if len(waiting) > 0 {
			return fmt.Errorf("messages[%d]: calls %q have no result before this message", i, waiting)
		}
		for _, call := range message.Calls {
			if slices.Contains(waiting, call.ID) {
				return fmt.Errorf("messages[%d]: call id %q is used twice", i, call.ID)
			}
			waiting = append(waiting, call.ID)
		}
	}
	if len(waiting) > 0 {
		return fmt.Errorf("messages: calls %q have no result", waiting)
	}
	return nil
}

// reasoningLedger remembers the reasoning that went out with each call. A
// script may reuse a call, so any version that was sent is accepted back.
type reasoningLedger struct {
	calls, versions sync.Map
}

type issuedCall struct{ model, id, name, arguments string }

type issuedVersion struct {
	issuedCall
	reasoning, signature string
}

func versionOf(model, reasoning string, call Call) issuedVersion {
	return issuedVersion{issuedCall{model, call.ID, call.Name, call.Arguments}, reasoning, call.Signature}
}

func (l *reasoningLedger) record(model string, response Response) {
	for _, call := range response.Calls {
		version := versionOf(model, response.Reasoning, call)
		l.versions.Store(version, true)
		l.calls.Store(version.issuedCall, true)
	}
}

func (l *reasoningLedger) check(request *Request) error {
	for i, message := range request.Messages {
		for _, call := range message.Calls {
			version := versionOf(request.Model, message.Reasoning, call)
			_, ours := l.calls.Load(version.issuedCall)
			if _, intact := l.versions.Load(version); ours && !intact {
				return fmt.Errorf("messages[%d]: the reasoning_content and thought_signature of call %q must be passed back unchanged", i, call.ID)
			}
		}
	}
	return nil
}
