package api

import "github.com/seed-agents/seed-agents/wire/dagcbor"

// Types of a message part.
const (
	PartText       = "text"
	PartContext    = "context"
	PartAttachment = "attachment"
)

// MessagePart is one part of a message: Text, Blocks and ClientMessageID for
// PartText, Lines for PartContext, ID for PartAttachment.
type MessagePart struct {
	Type            string   `json:"type" check:"oneof=text|context|attachment"`
	Text            string   `json:"text,omitempty" check:"trim,min=1,max=65536"`
	Blocks          []Block  `json:"blocks,omitempty" check:"size=4194304"`
	ClientMessageID string   `json:"clientMessageId,omitempty" check:"name"`
	Lines           []string `json:"lines,omitempty" check:"max=64" each:"max=2048"`
	ID              string   `json:"id,omitempty" check:"name"`
}

func (p *MessagePart) missingField() string {
	switch {
	case p.Type == PartText && p.Text == "":
		return "text"
	case p.Type == PartAttachment && p.ID == "":
		return "id"
	}
	return ""
}

// MessageSession posts a message and waits for the turn that answers it. If
// the session is busy it queues the turn and returns at once.
type MessageSession struct {
	SessionID       string        `json:"sessionId" check:"name"`
	Content         []MessagePart `json:"content" check:"min=1,max=1024"`
	ClientMessageID string        `json:"clientMessageId,omitempty" check:"name"`
	Timezone        string        `json:"timezone,omitempty" check:"name"`
}

// Reply returns an empty response.
func (MessageSession) Reply() *MessageSessionResponse { return new(MessageSessionResponse) }

// MessageSessionResponse answers MessageSession.
type MessageSessionResponse struct {
	SessionID            string `json:"sessionId"`
	AssistantEventID     string `json:"assistantEventId"` // Empty if the turn is queued or parked.
	ContinuedToSessionID string `json:"continuedToSessionId,omitempty"`
}

// InvokeSessionTool runs a tool as the user and logs the call in the session.
type InvokeSessionTool struct {
	SessionID     string      `json:"sessionId" check:"name"`
	Verb          string      `json:"verb" check:"oneof=read|write|call"`
	Input         dagcbor.Raw `json:"input"`
	ContinueAgent *bool       `json:"continueAgent,omitempty"` // Nil means true.
}

// Reply returns an empty response.
func (InvokeSessionTool) Reply() *InvokeSessionToolResponse { return new(InvokeSessionToolResponse) }

// InvokeSessionToolResponse answers InvokeSessionTool.
type InvokeSessionToolResponse struct {
	SessionID     string      `json:"sessionId"`
	ResultEventID string      `json:"resultEventId"`
	Output        dagcbor.Raw `json:"output,omitzero"`
	Error         string      `json:"error,omitempty"`
}

// StopSession cancels a session's live runs and their descendants.
type StopSession struct {
	SessionID string `json:"sessionId" check:"name"`
}

// Reply returns an empty response.
func (StopSession) Reply() *StopSessionResponse { return new(StopSessionResponse) }

// StopSessionResponse answers StopSession.
type StopSessionResponse struct {
	SessionID string `json:"sessionId"`
	Stopped   bool   `json:"stopped"`
}

// RetrySession reruns a failed turn and waits for it.
type RetrySession struct {
	SessionID string `json:"sessionId" check:"name"`
}

// Reply returns an empty response.
func (RetrySession) Reply() *RetrySessionResponse { return new(RetrySessionResponse) }

// RetrySessionResponse answers RetrySession.
type RetrySessionResponse struct {
	SessionID        string `json:"sessionId"`
	AssistantEventID string `json:"assistantEventId"`
}
