package api

import "github.com/seed-agents/seed-agents/wire/dagcbor"

// Kinds of timeline entry. A later version may add more.
const (
	TimelineRun      = "run"      // a run was made; one with a parent is a child
	TimelineEnd      = "end"      // a run ended
	TimelineMessage  = "message"  // input for the model
	TimelineModel    = "model"    // a request was answered
	TimelineTool     = "tool"     // a call, by a model, a script or a person
	TimelineArtifact = "artifact" // something that a call published
	TimelineScript   = "script"   // a script's other effects, and its calls' results
	TimelineWait     = "wait"     // a sleep, a wait for an event, a question, an approval or a budget pause
	TimelineRetry    = "retry"    // a request failed and was to be sent again
	TimelineRecovery = "recovery" // a step was resumed after a crash or a restore
	TimelineFiring   = "firing"   // a trigger fired
)

// How much content a timeline has.
const (
	ContentNone    = "none"
	ContentPreview = "preview"
	ContentFull    = "full"
)

// GetTimeline reads a page of what happened. Exactly one of RunID, SessionID,
// TriggerID and AgentID says where. The account's secrets are removed from it.
type GetTimeline struct {
	// RunID selects the whole tree that the run is in.
	RunID string `json:"runId,omitempty" check:"name"`
	// SessionID selects the session's runs, and their descendants.
	SessionID string `json:"sessionId,omitempty" check:"name"`
	TriggerID string `json:"triggerId,omitempty" check:"name"`
	AgentID   string `json:"agentId,omitempty" check:"name"`

	Kinds []string `json:"kinds,omitempty" check:"max=32" each:"oneof=run|end|message|model|tool|artifact|script|wait|retry|recovery|firing"`
	// Tool keeps only the calls of that name, made directly or through call.
	Tool string `json:"tool,omitempty" check:"name"`
	// Failed keeps only what went wrong.
	Failed bool `json:"failed,omitempty"`
	// Since and Until bound the entries' times, both inclusive.
	Since int64 `json:"since,omitempty" check:"min=0"`
	Until int64 `json:"until,omitempty" check:"min=0"`

	Content     string `json:"content,omitempty" check:"oneof=none|preview|full"` // The default is preview.
	NewestFirst bool   `json:"newestFirst,omitempty"`
	Limit       *int64 `json:"limit,omitempty" check:"min=1,max=1000"` // Nil means 100.
	// Cursor is the NextCursor of the page before, for the same request.
	Cursor string `json:"cursor,omitempty" check:"max=256"`
}

// Reply returns an empty response.
func (GetTimeline) Reply() *GetTimelineResponse { return new(GetTimelineResponse) }

// GetTimelineResponse answers GetTimeline. A page may be short or empty: only the
// absence of NextCursor ends the timeline.
type GetTimelineResponse struct {
	Entries    []TimelineEntry `json:"entries"`
	NextCursor string          `json:"nextCursor,omitempty"`
}

// TimelineEntry is one thing that happened. Kind says which fields apply.
type TimelineEntry struct {
	Kind string `json:"kind"`
	// At orders the timeline. StartedAt and EndedAt are the span of something that took time.
	At        int64 `json:"at"`
	StartedAt int64 `json:"startedAt,omitempty"`
	EndedAt   int64 `json:"endedAt,omitempty"`
	// Name is the model, the tool, the run's origin, the message's author, or the kind of effect, wait or step.
	Name   string `json:"name,omitempty"`
	Status string `json:"status,omitempty"`
	Failed bool   `json:"failed,omitempty"`

	RunID       string `json:"runId,omitempty"`
	ParentRunID string `json:"parentRunId,omitempty"`
	Depth       int    `json:"depth,omitempty"`
	SessionID   string `json:"sessionId,omitempty"`
	TriggerID   string `json:"triggerId,omitempty"`
	FiringID    string `json:"firingId,omitempty"`
	// CallID is the call, or for a child the call that delegated it.
	CallID string `json:"callId,omitempty"`
	// AccountID is the person who sent a message, answered or decided.
	AccountID string `json:"accountId,omitempty"`

	// Round is what GetModelRequest takes.
	Round    int64    `json:"round,omitempty"`
	Provider string   `json:"provider,omitempty"`
	TTFTMs   int64    `json:"ttftMs,omitempty"` // Until the first token.
	Usage    *Usage   `json:"usage,omitempty"`  // Of a request, or at its end of a run without its children.
	CostUSD  *float64 `json:"costUsd,omitempty"`

	Class    string `json:"class,omitempty"`
	Attempts int    `json:"attempts,omitempty"`
	// Deadline is when a wait ends by itself, or when a retry was due.
	Deadline int64  `json:"deadline,omitempty"`
	URL      string `json:"url,omitempty"` // Of an artifact.
	CID      string `json:"cid,omitempty"` // Of the version of a trigger that fired.
	Code     string `json:"code,omitempty"`

	// The rest is content. Input and Output are JSON text, unless they were cut.
	Text      string `json:"text,omitempty"`
	Input     string `json:"input,omitempty"`
	Output    string `json:"output,omitempty"`
	Error     string `json:"error,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
}

// GetModelRequest shows an agent's owner a request that its model answered.
type GetModelRequest struct {
	SessionID string `json:"sessionId" check:"name"`
	Round     *int64 `json:"round,omitempty" check:"min=1"` // Nil means the latest.
}

// Reply returns an empty response.
func (GetModelRequest) Reply() *GetModelRequestResponse { return new(GetModelRequestResponse) }

// GetModelRequestResponse is the request in one form for all providers.
type GetModelRequestResponse struct {
	SessionID string         `json:"sessionId"`
	Round     int64          `json:"round"`
	RunID     string         `json:"runId"`
	Meta      EventMeta      `json:"meta"`
	System    string         `json:"system"`
	Tools     []ModelTool    `json:"tools"`
	Messages  []ModelMessage `json:"messages"`
	Reply     ModelMessage   `json:"reply"`
}

// ModelTool is a tool that a request offered.
type ModelTool struct {
	Name        string      `json:"name"`
	Description string      `json:"description"`
	Parameters  dagcbor.Raw `json:"parameters"`
}

// ModelMessage is one entry of a request's conversation.
type ModelMessage struct {
	Role   string      `json:"role"`
	Text   string      `json:"text,omitempty"`
	Images []string    `json:"images,omitempty"` // Attachment ids.
	Calls  []ModelCall `json:"calls,omitempty"`
	CallID string      `json:"callId,omitempty"` // The provider's id of the call that it answers.
}

// ModelCall is a call in a ModelMessage.
type ModelCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}
