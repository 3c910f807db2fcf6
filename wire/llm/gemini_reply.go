package llm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Finish reasons. Any that is not listed, or is not a normal end, is a filter's.
var (
	geminiEnds = []string{"stop", "max_tokens", "length", "function_call"}
	// geminiMishaps may not happen again in another answer.
	geminiMishaps = []string{"malformed_function_call", "malformed_response", "unexpected_tool_call", "too_many_tool_calls", "continuation", "other"}
)

// geminiReply accumulates the chunks of one answer. A signature belongs to the
// part that it came on, so a signed part is never joined with another.
type geminiReply struct{ blocks }

func (r *geminiReply) add(object string) error {
	chunk := gjson.Parse(object)
	usage := chunk.Get("usageMetadata")
	thoughts := tokens(usage, "thoughtsTokenCount")
	r.setUsage(totals{
		prompt: tokens(usage, "promptTokenCount"), read: tokens(usage, "cachedContentTokenCount"),
		output: tokens(usage, "candidatesTokenCount") + thoughts, reasoning: thoughts,
	}, usage)
	if isPresent(chunk.Get("error")) {
		return reportedError(object, 0)
	}
	if reason := chunk.Get("promptFeedback.blockReason").Str; reason != "" {
		return final("the provider's content filter refused the request (%s)", reason)
	}
	candidate := chunk.Get("candidates.0")
	for _, part := range candidate.Get("content.parts").ForEach {
		r.addPart(part)
	}
	if finish := strings.ToLower(candidate.Get("finishReason").Str); finish != "finish_reason_unspecified" {
		r.finish = cmp.Or(finish, r.finish)
	}
	return nil
}

func (r *geminiReply) addPart(part gjson.Result) {
	signature, text, call := pick(part, "thoughtSignature"), part.Get("text"), part.Get("functionCall")
	switch {
	case call.IsObject():
		next := r.open(callBlock, 0)
		r.identify(next, call.Get("id").Str, call.Get("name").Str)
		next.initial = call.Get("args").Raw
		r.wrote(len(next.initial))
		if members := membersOf(signature) + membersOf(pick(call, "id")); members != "" {
			r.setWith(next, "{"+members[1:]+"}")
		}
	case part.Get("thought").Bool() || text.Str == "":
		if r.wrote(len(text.Str)); signature != "" {
			r.setWith(r.open(stateBlock, 0), part.Raw)
		}
	default:
		if n := len(r.list); n == 0 || r.list[n-1].kind != textBlock || r.list[n-1].with != "" || signature != "" {
			r.setWith(r.open(textBlock, 0), signature)
		}
		r.addText(text)
	}
}

func (r *geminiReply) complete() (Message, error) {
	switch {
	case r.finish == "":
		return Message{}, endedEarly()
	case slices.Contains(geminiMishaps, r.finish):
		return Message{}, transient("the provider broke off its answer (%s)", r.finish)
	case !slices.Contains(geminiEnds, r.finish):
		return Message{}, final("the provider's content filter stopped the answer (%s)", r.finish)
	case r.finish == "stop" && r.calls == 0 && isBlank(string(r.text.text)): // Gemini does this now and then, and not twice
		return Message{}, transient("the model returned an empty reply")
	}
	r.truncated = r.truncated || r.finish == "max_tokens"
	return r.message()
}
