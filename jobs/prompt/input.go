package prompt

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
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
	switch {
	case payload.Type == api.PayloadToolCall:
		parts = append(parts, frame("user_action", payload.Name+" "+excerptOf(payload.Input)))
	case payload.Actor == api.ActorSystem && strings.HasPrefix(payload.Content, projectionOpen):
		parts = append(parts, payload.Content) // it has its own frames
	case payload.Actor == api.ActorSystem:
		parts = append(parts, frame("notice", payload.Content))
	case payload.Actor == api.ActorAgent:
		parts = append(parts, frame("parent_message", payload.Content))
	default:
		parts = append(parts, defuse(payload.Content))
	}
	if len(payload.ContextLines) > 0 {
		parts = append(parts, frame("window_context", strings.Join(payload.ContextLines, "\n")))
	}
	if len(payload.Attachments) > 0 {
		parts = append(parts, frame("attachments", attachmentLines(payload.Attachments)))
	}
	return llm.Message{Role: llm.RoleUser, Text: strings.Join(parts, "\n")}
}

func excerptOf(value dagcbor.Raw) string {
	text, _ := value.MarshalJSON() // it was valid when it was stored
	if len(text) > ResultLimit {
		return cliptext.Bytes(string(text), ResultLimit) + "\n[Cut]"
	}
	return string(text)
}

func attachmentLines(files []api.SessionAttachmentInfo) string {
	lines := make([]string, len(files))
	for i, file := range files {
		lines[i] = fmt.Sprintf("attachment:%s name %q, type %q, %d bytes", file.ID, file.Name, file.MimeType, file.Size)
	}
	return strings.Join(lines, "\n")
}

const escapedBracket = `\u003c`

// frame wraps text in one of the server's tags, which the text cannot close.
func frame(tag, text string) string {
	return "<" + tag + ">\n" + strings.ReplaceAll(text, "<", escapedBracket) + "\n</" + tag + ">"
}

var serverTag = regexp.MustCompile(`(?i)<(\s*/?\s*(?:message_sender|window_context|context|attachments|user_action|user_action_result|notice|parent_message|background_work_update|earlier_conversation|session_continuation)[\s>/])`)

// defuse keeps a person's message from passing as one of the server's tags. Other
// markup, such as pasted code, is left as it is.
func defuse(text string) string {
	if !strings.Contains(text, "<") {
		return text
	}
	return serverTag.ReplaceAllString(text, escapedBracket+"$1")
}
