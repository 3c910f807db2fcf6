package llm

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Finish reasons, as compatible servers spell them.
var (
	truncatedReasons   = []string{"length", "max_tokens", "model_length", "model_context_window_exceeded"}
	interruptedReasons = []string{"error", "abort", "network_error", "insufficient_system_resource"}
)

// chatReply accumulates the chunks of one answer.
type chatReply struct {
	*answer
	model     *model
	reasoning chatReasoning
	inline    inlineThinking
	calls     chatCalls
}

func (r *chatReply) add(chunk string) error {
	var failed bool
	var err error
	for key, value := range gjson.Parse(chunk).ForEach {
		switch key.Str {
		case "error":
			failed = failed || isPresent(value)
		case "object":
			failed = failed || value.Str == "error" // older vLLM
		case "usage":
			r.addUsage(value)
		case "x_groq":
			r.addUsage(value.Get("usage"))
		case "choices":
			for _, choice := range value.ForEach {
				if err == nil {
					err = r.addChoice(choice)
				}
			}
		}
	}
	if failed {
		return reportedError(chunk, 0)
	}
	return err
}

func isPresent(value gjson.Result) bool { return value.IsObject() || value.Str != "" }

func (r *chatReply) addChoice(choice gjson.Result) error {
	var delta, whole gjson.Result
	var finish string
	for key, value := range choice.ForEach {
		switch {
		case key.Str == "index" && value.Num != 0: // an alternative answer
			return nil
		case key.Str == "error" && isPresent(value):
			return reportedError(choice.Raw, 0)
		case key.Str == "delta":
			delta = value
		case key.Str == "message":
			whole = value
		case key.Str == "finish_reason":
			finish = strings.ToLower(value.Str)
		case key.Str == "usage":
			r.addUsage(value)
		}
	}
	if !delta.IsObject() && r.size == 0 { // after deltas, a whole message only repeats them
		delta = whole
	}
	before := r.size
	if err := r.addDelta(delta); err != nil {
		return err
	}
	// Some servers finish after each call, so more output reopens the answer.
	if finish != "" || r.size > before {
		r.finish = finish
	}
	return nil
}

func (r *chatReply) addDelta(delta gjson.Result) error {
	for key, value := range delta.ForEach {
		switch key.Str {
		case "content", "refusal":
			r.addContent(value)
		case "tool_calls":
			for _, fragment := range value.ForEach {
				r.size += r.calls.add(fragment)
				r.written += len(fragment.Get("function.arguments").Str)
				if len(r.calls) > MaxCalls {
					return tooManyCalls()
				}
			}
		default:
			if size := r.reasoning.add(key.Str, value); value.Type == gjson.String {
				r.wrote(size)
			} else {
				r.size += size
			}
		}
	}
	return nil
}

// addContent takes a string or a list of typed parts.
func (r *chatReply) addContent(content gjson.Result) {
	if !content.IsArray() {
		r.addPiece(content)
		return
	}
	for _, part := range content.ForEach {
		if part.Get("type").Str == "text" {
			r.addPiece(part.Get("text"))
		} else {
			r.size += len(part.Raw)
		}
	}
}

func (r *chatReply) addPiece(text gjson.Result) {
	if text.Type == gjson.String {
		r.wrote(len(text.Str))
		r.emit(r.text.add(r.inline.add(text.Raw)))
	}
}

func (r *chatReply) addUsage(usage gjson.Result) {
	if usage.IsObject() {
		r.setUsage(totals{
			prompt: tokens(usage, "prompt_tokens"), output: tokens(usage, "completion_tokens"), total: tokens(usage, "total_tokens"),
			read:      tokens(usage, "prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens", "cached_tokens"),
			written:   tokens(usage, "prompt_tokens_details.cache_write_tokens", "cache_creation_input_tokens"),
			reasoning: tokens(usage, "completion_tokens_details.reasoning_tokens"),
		}, usage)
	}
}

func (r *chatReply) complete() (Message, error) {
	switch {
	case slices.Contains(interruptedReasons, r.finish):
		return Message{}, transient("the provider broke off its answer (%s)", r.finish)
	case r.finish == "content_filter":
		return Message{}, filtered()
	case r.finish == "" && r.calls.unfinished():
		return Message{}, endedEarly()
	}
	r.truncated = slices.Contains(truncatedReasons, r.finish)
	r.emit(r.text.add(r.inline.finish(r.truncated || len(r.calls) > 0)))
	state := append(r.inline.member(), r.reasoning.members()...)
	return Message{Calls: r.calls.complete(r.model, r.truncated), Opaque: r.model.opaqueMembers(state)}, nil
}
