package prompt

import (
	"regexp"
	"strings"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// inputMessage is how the model reads an input event.
func inputMessage(payload api.Payload) llm.Message {
	if payload.Role == api.RoleAssistant {
		return llm.Message{Role: llm.RoleAssistant, Text: payload.Content}
	}
	var parts []string
	if payload.Meta != nil && payload.Meta.AccountID != "" {
		parts = append(parts, "<message_sender>"+payload.Meta.AccountID+"</message_sender>")
	}
	parts = append(parts, defuse(payload.Content))
	if len(payload.ContextLines) > 0 {
		parts = append(parts, frame("window_context", strings.Join(payload.ContextLines, "\n")))
	}
	return llm.Message{Role: llm.RoleUser, Text: strings.Join(parts, "\n")}
}

const escapedBracket = `\u003c`

// frame wraps text in one of the server's tags, which the text cannot close.
func frame(tag, text string) string {
	return "<" + tag + ">\n" + strings.ReplaceAll(text, "<", escapedBracket) + "\n</" + tag + ">"
}

var serverTag = regexp.MustCompile(`(?i)<(\s*/?\s*(?:message_sender|window_context|context)[\s>/])`)

// defuse keeps a person's message from passing as one of the server's tags. Other
// markup, such as pasted code, is left as it is.
func defuse(text string) string {
	if !strings.Contains(text, "<") {
		return text
	}
	return serverTag.ReplaceAllString(text, escapedBracket+"$1")
}
