package fakemodel

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

var messagesAPI = &dialect{name: "messages", parse: parseMessages, render: renderMessages, failure: anthropicFailure, frame: namedFrame}

const (
	messagesMembers = "max_tokens messages system tools thinking output_config temperature "
	// redacted is the reasoning behind the redacted_thinking block that follows each thinking block.
	redacted = "redacted"
)

func anthropicFailure(status int, failure *Error) []byte {
	kind := map[int]string{
		http.StatusUnauthorized: "authentication_error", http.StatusTooManyRequests: "rate_limit_error",
		http.StatusInternalServerError: "api_error", http.StatusServiceUnavailable: "overloaded_error",
	}[status]
	return mustJSON(object{"type": "error", "error": object{"type": cmp.Or(kind, "invalid_request_error"), "message": failure.Message}})
}

// checkHost applies what differs between Anthropic and the clouds.
func checkHost(request *Request, body gjson.Result) error {
	version, streams, beta := body.Get("anthropic_version").Str, body.Get("stream").Bool(), request.Header.Get("Anthropic-Beta")
	var members string
	var valid bool
	switch request.Vendor {
	case "anthropic":
		request.Model, members, valid = body.Get("model").Str, "model stream", streams && request.Header.Get("Anthropic-Version") == "2023-06-01"
	case "bedrock":
		members, valid, beta = "anthropic_version anthropic_beta", version == "bedrock-2023-05-31", body.Get("anthropic_beta").Raw
	case "vertex":
		request.Model, valid = strings.CutSuffix(request.Model, ":streamRawPredict")
		members, valid = "anthropic_version stream", valid && streams && version == "vertex-2023-10-16"
	}
	switch {
	case !valid:
		return errors.New("the request must stream, and name this host's version of the API")
	case body.Get("thinking.block_binding").Exists() && !strings.Contains(beta, "thinking-binding-controls-2026-08-01"):
		return errors.New("thinking.adaptive.block_binding: Extra inputs are not permitted")
	}
	return only(body, messagesMembers+members)
}

func parseMessages(_ *Server, request *Request, body gjson.Result) (err error) {
	if err := checkHost(request, body); err != nil {
		return err
	}
	request.MaxOutput = int(body.Get("max_tokens").Int())
	budget := body.Get("thinking.budget_tokens")
	switch {
	case request.MaxOutput < 1:
		return errors.New("max_tokens is required")
	case budget.Exists() && (budget.Int() < 1024 || int(budget.Int()) >= request.MaxOutput):
		return errors.New("thinking.budget_tokens must be at least 1024, and less than max_tokens")
	case len(body.Get("[system.#.cache_control,messages.#.content.#.cache_control].@flatten:{\"deep\":true}").Array()) > 4:
		return errors.New("a maximum of 4 blocks with cache_control may be provided")
	}
	if system := body.Get("system"); system.Exists() {
		request.Messages = []Message{{Role: "system", Text: cmp.Or(system.Str, system.Get("0.text").Str)}}
	}
	if tools := body.Get("tools"); tools.Exists() {
		request.Tools, err = parseList("tools", tools, func(tool gjson.Result) (Tool, error) { return newTool(tool, "input_schema") })
	}
	history := claudeHistory{request: request, ids: map[string]bool{}}
	if err = cmp.Or(err, each("messages", body.Get("messages"), history.add)); err == nil && budget.Exists() && history.inTools && !history.thought {
		err = errors.New("messages: Expected `thinking` or `redacted_thinking`, but found `tool_use`")
	}
	return err
}

type claudeHistory struct {
	request *Request
	ids     map[string]bool
	// inTools says that the last message held results, and thought that their turn began with thinking.
	inTools, thought bool
}

func (h *claudeHistory) add(message gjson.Result) error {
	content := message.Get("content")
	if content.Type == gjson.String {
		content = gjson.Parse(`[{"type":"text","text":` + content.Raw + `}]`)
	}
	kinds := content.Get("#.type").Raw
	switch role := message.Get("role").Str; {
	case role == "user":
		h.inTools = strings.Contains(kinds, "tool_result")
		return each("content", content, h.addInput)
	case role != "assistant":
		return fmt.Errorf("unknown role %q", role)
	case strings.HasSuffix(kinds, `thinking"]`):
		return errors.New("the final block in an assistant message cannot be `thinking`")
	case strings.Contains(kinds, `thinking"`) && !strings.HasPrefix(kinds, `["thinking","redacted_thinking"`):
		return errors.New("`thinking` or `redacted_thinking` blocks cannot be modified")
	}
	if !h.inTools {
		h.thought = strings.HasPrefix(kinds, `["thinking"`)
	}
	return each("content", content, h.addOutput)
}

func blockText(block gjson.Result) (string, error) {
	if text := block.Get("text").Str; strings.TrimSpace(text) != "" {
		return text, only(block, "type text cache_control")
	}
	return "", errors.New("text content blocks must contain non-whitespace text")
}

// addInput makes a message of each text, so that scripts see what they would in Chat Completions.
func (h *claudeHistory) addInput(block gjson.Result) error {
	messages := &h.request.Messages
	switch block.Get("type").Str {
	case "text":
		text, err := blockText(block)
		*messages = append(*messages, Message{Role: "user", Text: text})
		return err
	case "image":
		if len(*messages) == 0 || (*messages)[len(*messages)-1].Role != "user" {
			*messages = append(*messages, Message{Role: "user"})
		}
		last, source := &(*messages)[len(*messages)-1], block.Get("source")
		last.Images = append(last.Images, "data:"+source.Get("media_type").Str+";"+source.Get("type").Str+","+source.Get("data").Str)
		return cmp.Or(only(block, "type source cache_control"), only(source, "type media_type data"))
	case "tool_result":
		*messages = append(*messages, Message{Role: "tool", CallID: block.Get("tool_use_id").Str, Text: block.Get("content").Str})
		return only(block, "type tool_use_id content is_error cache_control")
	}
	return errors.New("unknown type of block")
}

func (h *claudeHistory) addOutput(block gjson.Result) error {
	reply := h.request.reply()
	switch block.Get("type").Str {
	case "text":
		text, err := blockText(block)
		reply.Text += text
		return err
	case "thinking":
		if reply.Reasoning = block.Get("thinking").Str; block.Get("signature").Str != seal(h.request.Model, reply.Reasoning) {
			return errors.New("invalid `signature` in `thinking` block")
		}
		return only(block, "type thinking signature")
	case "redacted_thinking":
		if block.Get("data").Str != seal(h.request.Model, redacted) {
			return errors.New("invalid `data` in `redacted_thinking` block")
		}
		return only(block, "type data")
	case "tool_use":
		call := Call{ID: block.Get("id").Str, Name: block.Get("name").Str, Arguments: block.Get("input").Raw}
		if checkName(call.ID) != nil || h.ids[call.ID] || !block.Get("input").IsObject() {
			return errors.New("`tool_use` ids must be unique and match ^[a-zA-Z0-9_-]+$, and input must be an object")
		}
		h.ids[call.ID], reply.Calls = true, append(reply.Calls, call)
		return cmp.Or(only(block, "type id name input cache_control"), checkName(call.Name))
	}
	return errors.New("unknown type of block")
}

func renderMessages(_ *Server, request *Request, r Response) (out answer) {
	u, index := r.Usage, 0
	out.opening = []string{fmt.Sprintf(`{"type":"message_start","message":{"id":"msg_%d","type":"message","role":"assistant","model":%s,"content":[],`+
		`"stop_reason":null,"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"cache_creation_input_tokens":0,"output_tokens":1}}}`,
		request.Number, quoted(request.Model), u.Input-u.Cached, u.Cached), `{"type":"ping"}`}
	start := func(block string) {
		out.then(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, block)
	}
	delta := func(gated bool, kind, field, text string) {
		out.add(gated, fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{"type":"%s_delta",%q:%s}}`, index, kind, field, quoted(text)))
	}
	stop := func() {
		out.then(`{"type":"content_block_stop","index":%d}`, index)
		index++
	}
	if r.Reasoning != "" {
		start(`{"type":"thinking","thinking":"","signature":""}`)
		for _, half := range halves(r.Reasoning) {
			delta(false, "thinking", "thinking", half)
		}
		delta(false, "signature", "signature", seal(request.Model, r.Reasoning))
		stop()
		start(fmt.Sprintf(`{"type":"redacted_thinking","data":%q}`, seal(request.Model, redacted)))
		stop()
	}
	if len(r.texts()) > 0 {
		start(`{"type":"text","text":""}`)
		for i, text := range r.texts() {
			delta(i > 0, "text", "text", text)
		}
		stop()
	}
	reason := "end_turn"
	for _, call := range r.Calls {
		start(fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, quoted(call.ID), quoted(call.Name)))
		for _, half := range halves(call.Arguments) {
			delta(false, "input_json", "partial_json", half)
		}
		stop()
		reason = "tool_use"
	}
	reason = cmp.Or(map[string]string{"length": "max_tokens", "content_filter": "refusal"}[r.Finish], reason)
	out.then(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":%d,"output_tokens_details":{"thinking_tokens":%d}}}`, reason, u.Output, u.Reasoning)
	out.then(`{"type":"message_stop"}`)
	if r.Error != nil {
		out.failure = string(anthropicFailure(r.Error.status(), r.Error))
	}
	return out
}
