package fakemodel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var responsesAPI = &dialect{name: "responses", parse: parseResponses, render: renderResponses, failure: openAIFailure, frame: namedFrame}

// reasoned ends the id of an item that must come back with the reasoning before it.
const reasoned = "_reasoned"

func parseResponses(s *Server, request *Request, body gjson.Result) (err error) {
	request.Model, request.MaxOutput = body.Get("model").Str, int(body.Get("max_output_tokens").Int())
	request.Previous, request.stores = body.Get("previous_response_id").Str, body.Get("store").Type != gjson.False
	switch instructions := body.Get("instructions").Str; {
	case !body.Get("stream").Bool():
		return errors.New("stream must be true")
	case body.Get("max_output_tokens").Exists() && request.MaxOutput < 16:
		return errors.New("max_output_tokens must be at least 16")
	case request.Vendor == "openai-subscription" && (instructions == "" || request.stores || body.Get("input.0.role").Str == "system"):
		return errors.New("instructions are required, store must be false, and system messages are not allowed")
	case instructions != "":
		request.Messages = []Message{{Role: "system", Text: instructions}}
	}
	if request.Previous != "" {
		stored, found := s.stored.Load(request.Previous)
		if !found {
			return fmt.Errorf("previous response with id '%s' not found", request.Previous)
		}
		request.Messages = append(request.Messages, stored.([]Message)...)
	}
	if tools := body.Get("tools"); tools.Exists() {
		request.Tools, err = parseList("tools", tools, func(tool gjson.Result) (Tool, error) { return newTool(tool, "parameters") })
	}
	err = cmp.Or(err, only(body, `model stream input instructions tools store include reasoning max_output_tokens
		prompt_cache_key previous_response_id temperature`), each("input", body.Get("input"), request.addItem))
	for _, message := range request.Messages {
		if message.Role == "assistant" && message.Text == "" && len(message.Calls) == 0 {
			err = cmp.Or(err, errors.New("an item of type 'reasoning' was provided without its required following item"))
		}
	}
	return err
}

// reply returns the assistant message that the latest items make up.
func (r *Request) reply() *Message {
	if n := len(r.Messages); n == 0 || r.Messages[n-1].Role != "assistant" {
		r.Messages = append(r.Messages, Message{Role: "assistant"})
	}
	return &r.Messages[len(r.Messages)-1]
}

func (r *Request) addItem(item gjson.Result) error {
	if id := item.Get("id").Str; strings.HasSuffix(id, reasoned) && r.reply().Reasoning == "" {
		return fmt.Errorf("item '%s' was provided without its required 'reasoning' item", id)
	}
	if len(item.Get("call_id").Str) > 64 {
		return errors.New("call_id is longer than 64 characters")
	}
	switch item.Get("type").Str {
	case "reasoning":
		reasoning, genuine := unseal(r.Model, item.Get("encrypted_content").Str)
		if r.reply().Reasoning += reasoning; !genuine || !item.Get("summary").IsArray() {
			return errors.New("invalid_encrypted_content: the encrypted content could not be verified")
		}
	case "function_call":
		call := Call{ID: item.Get("call_id").Str, Name: item.Get("name").Str, Arguments: item.Get("arguments").Str}
		if r.reply().Calls = append(r.reply().Calls, call); !gjson.Valid(call.Arguments) {
			return errors.New("arguments must be a string that holds JSON")
		}
		return cmp.Or(only(item, "type id call_id name arguments status"), checkName(call.Name))
	case "function_call_output":
		r.Messages = append(r.Messages, Message{Role: "tool", CallID: item.Get("call_id").Str, Text: item.Get("output").Str})
	case "message", "":
		return r.addMessageItem(item)
	default:
		return errors.New("unknown type of item")
	}
	return nil
}

func (r *Request) addMessageItem(item gjson.Result) error {
	message, textType := &Message{Role: item.Get("role").Str}, "input_text"
	if message.Role == "assistant" {
		message, textType = r.reply(), "output_text"
	} else {
		defer func() { r.Messages = append(r.Messages, *message) }()
	}
	if content := item.Get("content"); content.Type == gjson.String {
		message.Text += content.Str
		return nil
	}
	return each("content", item.Get("content"), func(part gjson.Result) error {
		switch kind, url := part.Get("type").Str, part.Get("image_url").Str; {
		case kind == textType:
			message.Text += part.Get("text").Str
		case kind == "input_image" && message.Role == "user" && strings.HasPrefix(url, "data:image/"):
			message.Images = append(message.Images, url)
		default:
			return fmt.Errorf("a part of type %q does not belong in a message from %s", kind, message.Role)
		}
		return nil
	})
}

// responseWriter numbers the items of one response.
type responseWriter struct {
	answer
	items []string
}

func (w *responseWriter) open(item string) {
	w.then(`{"type":"response.output_item.added","output_index":%d,"item":%s}`, len(w.items), item)
}

func (w *responseWriter) delta(gated bool, kind, id, text string) {
	w.add(gated, fmt.Sprintf(`{"type":"response.%s.delta","item_id":%q,"output_index":%d,"content_index":0,"summary_index":0,"delta":%s}`, kind, id, len(w.items), quoted(text)))
}

func (w *responseWriter) done(item string) {
	w.then(`{"type":"response.output_item.done","output_index":%d,"item":%s}`, len(w.items), item)
	w.items = append(w.items, item)
}

func (w *responseWriter) output(request *Request, r Response) {
	suffix := fmt.Sprint(request.Number)
	if id := "rs_" + suffix; r.Reasoning != "" {
		w.open(fmt.Sprintf(`{"type":"reasoning","id":%q,"summary":[]}`, id))
		w.then(`{"type":"response.reasoning_summary_part.added","item_id":%q,"output_index":0,"summary_index":0,"part":{"type":"summary_text","text":""}}`, id)
		w.delta(false, "reasoning_summary_text", id, r.Reasoning)
		var content string
		if gjson.GetBytes(request.Raw, `include.#(=="reasoning.encrypted_content")`).Exists() {
			content = fmt.Sprintf(`,"encrypted_content":%q`, seal(request.Model, r.Reasoning))
		}
		w.done(fmt.Sprintf(`{"type":"reasoning","id":%q,"summary":[{"type":"summary_text","text":%s}]%s}`, id, quoted(r.Reasoning), content))
		suffix += reasoned
	}
	if id := "msg_" + suffix; len(r.texts()) > 0 {
		const message = `{"type":"message","id":%q,"role":"assistant","phase":"final_answer","status":%q,"content":[%s]}`
		const part = `{"type":"output_text","text":%s,"annotations":[]}`
		w.open(fmt.Sprintf(message, id, "in_progress", ""))
		w.then(`{"type":"response.content_part.added","item_id":%q,"output_index":%d,"content_index":0,"part":`+part+`}`, id, len(w.items), `""`)
		for i, text := range r.texts() {
			w.delta(i > 0, "output_text", id, text)
		}
		w.done(fmt.Sprintf(message, id, "completed", fmt.Sprintf(part, quoted(strings.Join(r.texts(), "")))))
	}
	for i, call := range r.Calls {
		const item = `{"type":"function_call","id":%q,"call_id":%s,"name":%s,"arguments":%s}`
		id := fmt.Sprintf("fc_%d_%s", i, suffix)
		w.open(fmt.Sprintf(item, id, quoted(call.ID), quoted(call.Name), `""`))
		for _, half := range halves(call.Arguments) {
			w.delta(false, "function_call_arguments", id, half)
		}
		w.done(fmt.Sprintf(item, id, quoted(call.ID), quoted(call.Name), quoted(call.Arguments)))
	}
}

func renderResponses(s *Server, request *Request, r Response) answer {
	id := fmt.Sprintf("resp_%d", request.Number)
	event := func(kind, status, members string) string {
		return fmt.Sprintf(`{"type":"response.%s","response":{"id":%q,"object":"response","model":%s,"status":%q,%s}}`, kind, id, quoted(request.Model), status, members)
	}
	w := responseWriter{answer: answer{opening: []string{event("created", "in_progress", `"output":[]`)}}}
	w.output(request, r)

	status, details, u := "completed", "null", r.Usage
	if reason := map[string]string{"length": "max_output_tokens", "content_filter": "content_filter"}[r.Finish]; reason != "" {
		status, details = "incomplete", fmt.Sprintf(`{"reason":%q}`, reason)
	}
	if request.Vendor == "openai-subscription" { // its last event does not repeat the items
		w.items = nil
	}
	w.then("%s", event(status, status, fmt.Sprintf(`"error":null,"incomplete_details":%s,"output":[%s],"usage":{"input_tokens":%d,"output_tokens":%d,`+
		`"total_tokens":%d,"input_tokens_details":{"cached_tokens":%d},"output_tokens_details":{"reasoning_tokens":%d}}`,
		details, strings.Join(w.items, ","), u.Input, u.Output, u.Input+u.Output, u.Cached, u.Reasoning)))
	if r.Error != nil {
		code := "invalid_prompt"
		if r.Error.status() >= 500 {
			code = "server_error"
		}
		w.failure = event("failed", "failed", fmt.Sprintf(`"output":[],"error":{"code":%q,"message":%s}`, code, quoted(r.Error.Message)))
	}
	if request.stores {
		reply := Message{Role: "assistant", Text: strings.Join(r.texts(), ""), Calls: r.Calls, Reasoning: r.Reasoning}
		s.stored.Store(id, append(slices.Clone(request.Messages), reply))
	}
	return w.answer
}
