package llm

import (
	"cmp"

	"github.com/tidwall/gjson"
)

// claudeReply accumulates the events of one message.
type claudeReply struct{ blocks }

func (r *claudeReply) add(object string) error {
	event := gjson.Parse(object)
	switch event.Get("type").Str {
	case "content_block_delta":
		r.addDelta(event.Get("index").Int(), event.Get("delta"))
	case "content_block_start":
		r.start(event.Get("index").Int(), event.Get("content_block"))
	case "message_start":
		r.addUsage(event.Get("message.usage"))
	case "message_delta":
		r.addUsage(event.Get("usage"))
		r.finish = cmp.Or(event.Get("delta.stop_reason").Str, r.finish)
	case "message_stop":
		r.ended = true
	case "message":
		for index, content := range event.Get("content").Array() {
			r.start(int64(index), content)
		}
		r.addUsage(event.Get("usage"))
		r.finish = event.Get("stop_reason").Str
	default:
		if isPresent(event.Get("error")) {
			return reportedError(object, 0)
		}
	}
	return nil
}

func (r *claudeReply) start(index int64, content gjson.Result) {
	switch content.Get("type").Str {
	case "text":
		r.open(textBlock, index)
		r.addText(content.Get("text"))
	case "thinking":
		thinking := r.open(stateBlock, index)
		r.extend(thinking, content.Get("thinking"))
		r.sign(thinking, content.Get("signature").Str)
	case "redacted_thinking":
		r.setWith(r.open(stateBlock, index), pick(content, "type", "data"))
	case "tool_use":
		call := r.open(callBlock, index)
		r.identify(call, content.Get("id").Str, content.Get("name").Str)
		if input := content.Get("input"); len(input.Map()) > 0 {
			call.initial = input.Raw
			r.wrote(len(input.Raw))
		}
	}
}

func (r *claudeReply) addDelta(index int64, delta gjson.Result) {
	switch delta.Get("type").Str {
	case "text_delta":
		r.at(textBlock, index)
		r.addText(delta.Get("text"))
	case "thinking_delta":
		r.extend(r.at(stateBlock, index), delta.Get("thinking"))
	case "signature_delta":
		r.sign(r.at(stateBlock, index), delta.Get("signature").Str)
	case "input_json_delta":
		// A tool that the provider runs itself streams its input too, and is not ours to run.
		if call := r.latest(callBlock, index); call != nil {
			r.extend(call, delta.Get("partial_json"))
		}
	}
}

func (r *claudeReply) sign(thinking *block, signature string) {
	thinking.signature = append(thinking.signature, signature...)
	r.size += len(signature)
}

// addUsage takes running totals, any of which may be missing. Claude's input excludes the cached tokens.
func (r *claudeReply) addUsage(usage gjson.Result) {
	u := &r.usage
	u.Input = cmp.Or(tokens(usage, "input_tokens"), u.Input)
	u.Output = cmp.Or(tokens(usage, "output_tokens"), u.Output)
	u.CacheRead = cmp.Or(tokens(usage, "cache_read_input_tokens"), u.CacheRead)
	u.CacheWrite = cmp.Or(tokens(usage, "cache_creation_input_tokens"), u.CacheWrite)
	u.Reasoning = min(u.Output, cmp.Or(tokens(usage, "output_tokens_details.thinking_tokens"), u.Reasoning))
}

func (r *claudeReply) complete() (Message, error) {
	switch r.finish {
	case "refusal":
		return Message{}, filtered()
	case "max_tokens", "model_context_window_exceeded":
		r.truncated = true
	}
	for _, thinking := range r.list {
		if signature := thinking.signature; len(signature) > 0 { // thinking that was cut off has none, and would be refused
			thinking.with = `{"type":"thinking","thinking":` + quote(thinking.body.String()) + `,"signature":` + quote(string(signature)) + "}"
		}
	}
	return r.message()
}
