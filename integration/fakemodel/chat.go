package fakemodel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var chatAPI = &dialect{name: "chat", parse: parseChat, render: renderChat, failure: openAIFailure, frame: dataFrame}

func openAIFailure(_ int, failure *Error) []byte {
	return mustJSON(map[string]*Error{"error": failure})
}

func parseChat(_ *Server, request *Request, body gjson.Result) (err error) {
	var streams bool
	var messages gjson.Result
	for key, value := range body.ForEach {
		switch key.Str {
		case "model":
			request.Model = value.Str
		case "stream":
			streams = value.Type == gjson.True
		case "stream_options":
			request.wantsUsage = value.Get("include_usage").Bool()
		case "max_tokens", "max_completion_tokens":
			if request.MaxOutput != 0 {
				err = errors.New("max_tokens and max_completion_tokens cannot both be set")
			}
			// DeepSeek and Ollama pass over the newer name in silence.
			if key.Str == "max_tokens" || request.Vendor != "deepseek" && request.Vendor != "ollama" {
				request.MaxOutput = int(value.Int())
			}
		case "messages":
			messages = value
			request.Messages, err = parseList("messages", value, parseMessage)
		case "tools":
			request.Tools, err = parseList("tools", value, parseTool)
		}
		if err != nil {
			return err
		}
	}
	if !streams {
		return errors.New("stream must be true")
	}
	return checkVendor(request.Vendor, body, messages)
}

// checkVendor applies the rules that one provider adds.
func checkVendor(vendor string, body, messages gjson.Result) error {
	switch vendor {
	case "groq":
		return cmp.Or(only(body, "model stream stream_options messages tools max_tokens max_completion_tokens reasoning_effort reasoning_format temperature"),
			each("messages", messages, func(message gjson.Result) error { return only(message, "role content tool_calls tool_call_id") }))
	case "deepseek":
		return each("messages", messages, func(message gjson.Result) error {
			if message.Get("tool_calls").Exists() && !message.Get("reasoning_content").Exists() {
				return errors.New("the reasoning_content in the thinking mode must be passed back")
			}
			return nil
		})
	case "openai":
		return each("messages", messages, func(message gjson.Result) error {
			if len(message.Get("tool_call_id").Str) > 40 {
				return errors.New("tool_call_id is longer than 40 characters")
			}
			return nil
		})
	}
	return nil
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
	tool, err := newTool(raw.Get("function"), "parameters")
	return tool, cmp.Or(err, checkFunction(raw.Get("type").Str, tool.Name))
}

func checkFunction(kind, name string) error {
	if kind != "function" {
		return errors.New(`type must be "function"`)
	}
	return checkName(name)
}

func renderChat(_ *Server, request *Request, r Response) (out answer) {
	head := fmt.Sprintf(`{"id":"chatcmpl-%d","object":"chat.completion.chunk","created":1700000000,"model":%s,`, request.Number, quoted(request.Model))
	chunk := func(members, finish string) string {
		return head + `"choices":[{"index":0,"delta":{` + members + `},"finish_reason":` + finish + `}]}`
	}
	add := func(gated bool, format string, args ...any) {
		out.add(gated, chunk(fmt.Sprintf(format, args...), "null"))
	}

	out.opening = []string{chunk(`"role":"assistant","content":""`, "null")}
	if r.Reasoning != "" {
		for _, half := range halves(r.Reasoning) {
			add(false, `"reasoning_content":%s`, quoted(half))
		}
	}
	for i, text := range r.texts() {
		add(i > 0, `"content":%s`, quoted(text))
	}
	reason := "stop"
	for i, call := range r.Calls {
		var extra string
		if call.Signature != "" {
			extra = fmt.Sprintf(`,"extra_content":{"google":{"thought_signature":%s}}`, quoted(call.Signature))
		}
		add(false, `"tool_calls":[{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":""}%s}]`, i, quoted(call.ID), quoted(call.Name), extra)
		for _, half := range halves(call.Arguments) {
			add(false, `"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, quoted(half))
		}
		reason = "tool_calls"
	}
	out.then("%s", chunk("", string(quoted(cmp.Or(r.Finish, reason)))))
	if u := r.Usage; request.wantsUsage {
		out.then(`%s"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
			`"prompt_tokens_details":{"cached_tokens":%d},"completion_tokens_details":{"reasoning_tokens":%d}}}`,
			head, u.Input, u.Output, u.Input+u.Output, u.Cached, u.Reasoning)
	}
	out.then("[DONE]")
	if r.Error != nil {
		out.failure = string(openAIFailure(0, r.Error))
	}
	return out
}
