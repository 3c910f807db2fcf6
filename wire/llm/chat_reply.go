package llm

import (
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Finish reasons, as compatible servers spell them.
var (
	truncatedReasons   = []string{"length", "max_tokens", "model_length"}
	interruptedReasons = []string{"error", "abort", "network_error", "insufficient_system_resource"}
)

// chatReply accumulates the chunks of one answer. It reads them with gjson:
// the SDK's decoder is slow, and cannot tell an absent index from 0.
type chatReply struct {
	model   *chatModel
	onText  func(string)
	started time.Time

	text      streamedText
	reasoning chatReasoning
	calls     chatCalls
	usage     Usage
	finish    string
	// size counts the bytes of output received. It grows only when the model makes progress.
	size       int
	firstToken time.Duration
}

// addChunk takes valid JSON.
func (r *chatReply) addChunk(chunk string) error {
	var failed bool
	var err error
	for key, value := range gjson.Parse(chunk).ForEach {
		switch key.Str {
		case "error":
			failed = failed || isPresent(value)
		case "object":
			failed = failed || value.Str == "error" // older vLLM
		case "usage":
			r.setUsage(value)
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
			r.setUsage(value)
		}
	}
	if !delta.IsObject() && r.size == 0 { // after deltas, a whole message only repeats them
		delta = whole
	}
	before := r.size
	if err := r.addDelta(delta); err != nil {
		return err
	}
	if before == 0 && r.size > 0 {
		r.firstToken = time.Since(r.started)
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
				if len(r.calls) > MaxCalls {
					return final("the model's reply has more than the limit of %d tool calls", MaxCalls)
				}
			}
		default:
			r.size += r.reasoning.add(key.Str, value)
		}
	}
	if r.size > MaxReplyBytes {
		return replyTooLarge()
	}
	return nil
}

// addContent takes a string or a list of typed parts.
func (r *chatReply) addContent(content gjson.Result) {
	if !content.IsArray() {
		r.addText(content)
		return
	}
	for _, part := range content.ForEach {
		if part.Get("type").Str == "text" {
			r.addText(part.Get("text"))
		} else {
			r.size += len(part.Raw)
		}
	}
}

func (r *chatReply) addText(text gjson.Result) {
	if text.Type == gjson.String {
		r.size += len(text.Str)
		r.emit(r.text.add(text.Raw))
	}
}

func (r *chatReply) emit(delta string) {
	if delta != "" && r.onText != nil && r.size <= MaxReplyBytes {
		r.onText(delta)
	}
}

// setUsage keeps the last report, since servers that send several send running totals.
func (r *chatReply) setUsage(usage gjson.Result) {
	if !usage.IsObject() {
		return
	}
	const implausible = 1 << 32 // keeps the caller's sums from overflowing
	count := func(path string) int64 { return min(max(usage.Get(path).Int(), 0), implausible) }
	prompt, output := count("prompt_tokens"), count("completion_tokens")
	if prompt+output == 0 {
		return
	}
	read := min(prompt, max(count("prompt_tokens_details.cached_tokens"), count("prompt_cache_hit_tokens")))
	written := min(prompt-read, count("prompt_tokens_details.cache_write_tokens"))
	// Gemini and xAI count reasoning in the total but not in completion_tokens.
	output = max(output, count("total_tokens")-prompt)
	r.usage = Usage{Input: prompt - read - written, Output: output, CacheRead: read, CacheWrite: written}
}

// complete builds the reply once the provider has marked the end of its answer.
func (r *chatReply) complete() (Reply, error) {
	switch {
	case slices.Contains(interruptedReasons, r.finish):
		return Reply{}, transient("the provider broke off its answer (%s)", r.finish)
	case r.finish == "content_filter":
		return Reply{}, final("the provider's content filter stopped the answer")
	case r.finish == "" && r.calls.unfinished():
		return Reply{}, endedEarly()
	}
	r.emit(r.text.flush())
	truncated := slices.Contains(truncatedReasons, r.finish)
	message := Message{
		Role:   RoleAssistant,
		Text:   r.text.String(),
		Calls:  r.calls.complete(r.model, truncated),
		Opaque: r.model.opaque(r.reasoning.members()),
	}
	if len(message.Calls) == 0 && strings.TrimSpace(message.Text) == "" {
		if truncated {
			return Reply{Usage: r.usage}, final("the model reached its output limit before it wrote an answer")
		}
		return Reply{Usage: r.usage}, final("the model returned an empty reply")
	}
	return Reply{Message: message, Usage: r.usage, Truncated: truncated, FirstToken: r.firstToken}, nil
}
