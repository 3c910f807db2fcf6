package llm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var itemKinds = map[string]blockKind{"reasoning": stateBlock, "message": textBlock, "function_call": callBlock}

// responsesReply accumulates the events of one response. An item is sent up to
// three times: in deltas, when it is done, and with the whole response. Servers
// omit any of them.
type responsesReply struct {
	blocks
	format *responses
	id     string
}

func (r *responsesReply) add(object string) error {
	event := gjson.Parse(object)
	index := event.Get("output_index").Int()
	switch kind := event.Get("type").Str; kind {
	case "response.output_text.delta", "response.refusal.delta":
		r.find(textBlock, index, event.Get("item_id").Str)
		r.addText(event.Get("delta"))
	case "response.function_call_arguments.delta":
		r.extend(r.find(callBlock, index, event.Get("item_id").Str), event.Get("delta"))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.wrote(len(event.Get("delta").Str))
	case "response.output_item.added":
		if item := event.Get("item"); itemKinds[item.Get("type").Str] != "" {
			r.describe(r.openItem(itemKinds[item.Get("type").Str], index, item.Get("id").Str), item)
		}
	case "response.output_item.done":
		if item := event.Get("item"); itemKinds[item.Get("type").Str] != "" {
			r.settle(r.findDone(index, item), item)
		}
	case "response.completed", "response.incomplete", "response.failed", "response.done":
		return r.end(event.Get("response"), strings.TrimPrefix(kind, "response."))
	case "error":
		return reportedError(object, 0)
	case "":
		if event.Get("output").IsArray() {
			return r.end(event, "completed")
		}
		if isPresent(event.Get("error")) {
			return reportedError(object, 0)
		}
	}
	return nil
}

func (r *responsesReply) openItem(kind blockKind, index int64, id string) *block {
	if kind == textBlock && len(r.text.text) > 0 { // a comment and an answer would otherwise run together
		r.open(gapBlock, noIndex)
		r.emit(r.text.add(`"\n\n"`))
	}
	item := r.open(kind, index)
	item.item = id
	r.size += len(id)
	return item
}

// find trusts the id where it matches, and the index otherwise: proxies rewrite either.
func (r *responsesReply) find(kind blockKind, index int64, id string) *block {
	var atIndex *block
	for _, candidate := range slices.Backward(r.list) {
		if candidate.kind == kind && id != "" && candidate.item == id {
			return candidate
		}
		if candidate.kind == kind && candidate.index == index {
			atIndex = cmp.Or(atIndex, candidate)
		}
	}
	if atIndex == nil {
		return r.openItem(kind, index, id)
	}
	return atIndex
}

// findDone does not let a call replace another that was sent at the same index.
func (r *responsesReply) findDone(index int64, item gjson.Result) *block {
	found := r.find(itemKinds[item.Get("type").Str], index, item.Get("id").Str)
	if id := item.Get("call_id").Str; found.kind == callBlock && found.id != "" && id != "" && id != found.id {
		return r.openItem(callBlock, index, item.Get("id").Str)
	}
	return found
}

func (r *responsesReply) describe(target *block, item gjson.Result) {
	if target.kind == callBlock {
		r.identify(target, item.Get("call_id").Str, item.Get("name").Str)
	}
	if target.kind != stateBlock {
		r.setWith(target, cmp.Or(pick(item, "id", "phase"), target.with))
	}
}

// settle takes a finished item.
func (r *responsesReply) settle(target *block, item gjson.Result) {
	r.describe(target, item)
	switch arguments := item.Get("arguments").String(); {
	case target.kind == stateBlock && target.with == "" && item.Get("encrypted_content").Str != "":
		r.setWith(target, item.Raw)
	case target.kind == callBlock && arguments != "":
		r.wrote(max(0, len(arguments)-len(target.body.text)))
		target.body = streamedText{text: []byte(arguments)}
	case target.kind == textBlock && target.from == len(r.text.text): // there were no deltas
		for _, content := range item.Get("content").ForEach {
			r.addText(content.Get("text"))
			r.addText(content.Get("refusal"))
		}
	}
}

func (r *responsesReply) end(response gjson.Result, status string) error {
	usage := response.Get("usage")
	r.setUsage(totals{
		prompt: tokens(usage, "input_tokens"), output: tokens(usage, "output_tokens"), total: tokens(usage, "total_tokens"),
		read: tokens(usage, "input_tokens_details.cached_tokens"), written: tokens(usage, "input_tokens_details.cache_write_tokens"),
		reasoning: tokens(usage, "output_tokens_details.reasoning_tokens"),
	}, usage)
	if failure := response.Get("error"); isPresent(failure) {
		return reportedError(`{"error":`+failure.Raw+"}", 0)
	}
	streamed, items := r.list, response.Get("output").Array()
	if len(items) > MaxReplyBytes/blockCost {
		return replyTooLarge()
	}
	for index, item := range items {
		kind, id := itemKinds[item.Get("type").Str], item.Get("id").Str
		// An item that matches none may be one that was streamed under another id, and a call must not run twice.
		if at := slices.IndexFunc(streamed, func(b *block) bool { return b.kind == kind && b.item == id }); at >= 0 && id != "" {
			r.settle(streamed[at], item)
		} else if kind != "" && len(streamed) == 0 {
			r.settle(r.openItem(kind, int64(index), id), item)
		}
	}
	r.id, r.ended = response.Get("id").Str, true
	r.finish = cmp.Or(response.Get("incomplete_details.reason").Str, response.Get("status").Str, status)
	return nil
}

func (r *responsesReply) complete() (Message, error) {
	switch r.finish {
	case "completed", "done":
	case "max_output_tokens", "length":
		r.truncated = true
	case "content_filter":
		return Message{}, filtered()
	case "":
		return Message{}, endedEarly()
	default:
		return Message{}, transient("the provider broke off its answer (%s)", r.finish)
	}
	// Reasoning that came without its content cannot go back, and the ids after it would be refused without it.
	if slices.ContainsFunc(r.list, func(b *block) bool { return b.kind == stateBlock && b.with == "" }) {
		for _, b := range r.list {
			b.with = pick(gjson.Parse(b.with), "phase")
		}
	}
	message, err := r.message()
	if err == nil && r.format.stores(r.attempt) && !r.truncated && len(r.id) <= maxResponseID {
		message.Text = r.text.String()
		r.format.keepStored(r.attempt, r.id, message)
	}
	return message, err
}
