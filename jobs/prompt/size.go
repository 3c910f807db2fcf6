package prompt

import "github.com/seed-agents/seed-agents/wire/llm"

// A budget reserves before a request, so it needs a ceiling on tokens and has no
// tokenizer. No token is shorter than a byte. These allow for the rest.
const (
	tokensPerPart  = 16 // the markup around a message, a call or a tool
	tokensPerImage = 8000
	// tokensForTools is for the instructions that a provider adds about tools.
	tokensForTools = 600
)

// size is how large a conversation was after a round, as its provider counted.
type size struct {
	Model  string `json:"model"`
	Tokens int64  `json:"tokens"`
	// Fixed is the ceiling of the system prompt and tools that went with it.
	Fixed int64 `json:"fixed"`
}

func ceilingOf(messages []llm.Message) (tokens int64) {
	for _, message := range messages {
		count := tokensPerPart + len(message.Text) + len(message.CallID) + tokensPerImage*len(message.Images)
		if message.Opaque != nil {
			count += len(message.Opaque.Data)
		}
		for _, call := range message.Calls {
			count += tokensPerPart + len(call.ID) + len(call.Name) + len(call.Arguments)
		}
		tokens += int64(count)
	}
	return tokens
}

// FixedCeiling is the most tokens that a system prompt and tools can count.
func FixedCeiling(system string, tools []llm.Tool) int64 {
	count := tokensPerPart + len(system)
	if len(tools) > 0 {
		count += tokensForTools
	}
	for _, tool := range tools {
		count += tokensPerPart + len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	return int64(count)
}

// Ceiling is the most input tokens that the draft can count for a model, with a
// system prompt and tools of that ceiling. What the same model has already
// counted is taken at its word, unless the view has changed since.
func (d *Draft) Ceiling(model string, fixed int64) int64 {
	d.added.Size = size{Model: model, Fixed: fixed}
	earlier := fixed + d.past.ceiling
	if known := d.past.size; known.Model == model && known.Fixed == fixed && known.Tokens > 0 && d.past.view == d.past.stored {
		earlier = known.Tokens + tokensPerPart
	}
	return earlier + ceilingOf(d.messages())
}

// bytesPerToken is usual for prose and JSON.
const bytesPerToken = 4

// estimate is about how many tokens the draft has. It scales what the provider last
// counted, when the stored rounds had the ceiling counted.
func (d *Draft) estimate(fixed, counted int64) int64 {
	earlier := (fixed + d.past.ceiling) / bytesPerToken
	if known := d.past.size.Tokens; known > 0 {
		earlier = int64(float64(known) * float64(fixed+d.past.ceiling) / float64(fixed+counted))
	}
	return earlier + ceilingOf(d.messages())/bytesPerToken
}
