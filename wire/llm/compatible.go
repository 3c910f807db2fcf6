package llm

import (
	"net/http"
	"strings"
)

// The providers that speak one of OpenAI's APIs. For all of them, a model with
// no reasoning level set reasons as the provider sees fit.
var (
	custom = provider{open: speaks(chat{capName: newCapField}), list: listOpenAI}
	ollama = provider{baseURL: "http://localhost:11434/v1", open: speaks(chat{capName: oldCapField}), list: listOpenAI}

	deepSeek = provider{
		baseURL: "https://api.deepseek.com", hosted: true, list: listOpenAI,
		open: speaks(chat{capName: oldCapField, needsReasoning: true, tune: tuneDeepSeek}),
	}
	groq       = provider{baseURL: "https://api.groq.com/openai/v1", hosted: true, open: openGroq, list: listOpenAI}
	openRouter = provider{baseURL: "https://openrouter.ai/api/v1", hosted: true, open: openOpenRouter, list: listOpenAI}

	// xAI has deprecated its Chat Completions, which cannot carry reasoning between calls.
	xAI = provider{
		baseURL: "https://api.x.ai/v1", hosted: true, list: listOpenAI,
		open: func(m *model) (format, error) { return &responses{model: m}, nil },
	}
)

func speaks(dialect chat) func(*model) (format, error) {
	return func(m *model) (format, error) {
		own := dialect
		own.model = m
		return own, nil
	}
}

func tuneDeepSeek(_ *attempt, s settings, _ http.Header) {
	if s["reasoning_effort"] != "" {
		s["thinking"] = `{"type":"enabled"}`
	}
}

func openGroq(m *model) (format, error) {
	return chat{model: m, capName: newCapField, refusesReasoning: true, tune: func(_ *attempt, s settings, _ http.Header) {
		// Otherwise Qwen's reasoning comes inside its answer. GPT-OSS refuses the setting.
		if len(m.traits.efforts) > 0 && !strings.Contains(m.Model, "gpt-oss") {
			s["reasoning_format"] = `"parsed"`
		}
	}}, nil
}

func openOpenRouter(m *model) (format, error) {
	return chat{model: m, capName: oldCapField, tune: func(a *attempt, s settings, header http.Header) {
		if effort := s["reasoning_effort"]; effort != "" {
			s["reasoning"], s["reasoning_effort"] = `{"effort":`+effort+`}`, "null"
		}
		if a.CacheKey == "" {
			return
		}
		header.Set("X-Session-Id", a.CacheKey) // keeps a conversation with the upstream that has cached it
		if isClaude(m.Model) {                 // the others cache unasked
			s["cache_control"] = ephemeral
		}
	}}, nil
}
