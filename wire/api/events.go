package api

import "github.com/seed-agents/seed-agents/wire/dagcbor"

// Types of an event payload.
const (
	PayloadMessage    = "message"
	PayloadToolCall   = "tool_call"
	PayloadToolSpawn  = "tool_spawn"
	PayloadToolResult = "tool_result"
	PayloadError      = "error"
)

// Roles of a message.
const (
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleTool      = "tool"
)

// Actors that cause an event.
const (
	ActorUser    = "user"
	ActorAgent   = "agent"
	ActorSystem  = "system"
	ActorTrigger = "trigger"
)

// SessionEvent is one entry of a session's log.
type SessionEvent struct {
	ID        string      `json:"id"`
	SessionID string      `json:"sessionId"`
	Seq       int64       `json:"seq"` // From 1, without gaps.
	CreatedAt int64       `json:"createdAt"`
	Event     dagcbor.Raw `json:"event"`
	Truncated bool        `json:"truncated,omitempty"`
}

// Payload decodes e.Event.
func (e SessionEvent) Payload() (Payload, error) {
	var p Payload
	err := dagcbor.Unmarshal(e.Event, &p)
	return p, err
}

// Payload is the content of an event. Type says which fields apply.
type Payload struct {
	Type  string     `json:"type"`
	Actor string     `json:"actor,omitempty"`
	Meta  *EventMeta `json:"meta,omitempty"`

	// PayloadMessage. Content is written even when empty.
	Role            string                  `json:"role,omitempty"`
	Content         string                  `json:"content,omitempty"`
	RawMarkdown     string                  `json:"rawMarkdown,omitempty"`
	Blocks          []Block                 `json:"blocks,omitempty"`
	ContextLines    []string                `json:"contextLines,omitempty"`
	Attachments     []SessionAttachmentInfo `json:"attachments,omitempty"`
	ClientMessageID string                  `json:"clientMessageId,omitempty"`

	// PayloadToolCall. Spawns and results repeat Name.
	ID    string      `json:"id,omitempty"`
	Name  string      `json:"name,omitempty"`
	Input dagcbor.Raw `json:"input,omitzero"`

	// PayloadToolResult. Spawns and tool messages have ToolCallID too.
	ToolCallID string      `json:"toolCallId,omitempty"`
	Output     dagcbor.Raw `json:"output,omitzero"`
	Error      string      `json:"error,omitempty"`

	// PayloadToolSpawn.
	RunID     string `json:"runId,omitempty"`
	Title     string `json:"title,omitempty"`
	SessionID string `json:"sessionId,omitempty"`

	// PayloadError.
	Message string `json:"message,omitempty"`
}

// MarshalCBOR writes the payload, with a message's content even when empty.
func (p Payload) MarshalCBOR() ([]byte, error) {
	type fields Payload
	if p.Type != PayloadMessage {
		return dagcbor.Marshal(fields(p))
	}
	return dagcbor.Marshal(struct {
		fields
		Content string `json:"content"`
	}{fields(p), p.Content})
}

// MarshalJSON writes the same fields as MarshalCBOR.
func (p Payload) MarshalJSON() ([]byte, error) { return toJSON(p.MarshalCBOR()) }

// EventMeta says who or what produced an event, and at what cost.
type EventMeta struct {
	AccountID      string      `json:"accountId,omitempty"`
	SignerID       string      `json:"signerId,omitempty"`
	Model          string      `json:"model,omitempty"`
	Provider       string      `json:"provider,omitempty"`       // The type, not the name.
	ReasoningLevel string      `json:"reasoningLevel,omitempty"` // A level, "off" or "default".
	Usage          *Usage      `json:"usage,omitempty"`          // Of this model call.
	CostUSD        *float64    `json:"costUsd,omitempty"`        // Of this model call; absent if its model has no price.
	DurationMs     int64       `json:"durationMs,omitempty"`
	Turn           *TurnTiming `json:"turn,omitempty"`
	ContinuedFrom  *EventRef   `json:"continuedFrom,omitempty"`
}

// TurnTiming times one model call of a run.
type TurnTiming struct {
	Index  int   `json:"index"`
	TTFTMs int64 `json:"ttftMs"` // Until the first token.
	TurnMs int64 `json:"turnMs"`
}

// EventRef points at an event of another session.
type EventRef struct {
	SessionID string `json:"sessionId"`
	EventID   string `json:"eventId"`
	Seq       int64  `json:"seq"`
}

// Usage counts tokens.
type Usage struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cacheRead"`
	CacheWrite int64 `json:"cacheWrite"`
	Total      int64 `json:"total"`               // The sum of those above.
	Reasoning  int64 `json:"reasoning,omitempty"` // The part of Output spent thinking, where the provider says.
}
