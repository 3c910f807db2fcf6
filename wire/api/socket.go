package api

// Names of the socket frames, as found in their "_" field.
const (
	FrameConnected    = "connected"
	FrameSubscribed   = "subscribed"
	FrameUnsubscribed = "unsubscribed"
	FrameChange       = "change"
	FrameAppend       = "append"
	FramePartial      = "appendPartial"
	FrameError        = "error"
)

// SubprotocolCBOR is the WebSocket subprotocol that makes the server send binary
// CBOR frames instead of JSON text.
const SubprotocolCBOR = "seed-agents.cbor"

// Phases of a turn in progress.
const (
	PhaseStarting   = "starting"
	PhaseThinking   = "thinking"
	PhaseResponding = "responding"
	PhaseTool       = "tool"
	PhaseFinalizing = "finalizing"
)

// Reasons for a hint.
const (
	HintModelProviderChanged      = "model-provider-changed"
	HintAgentCreated              = "agent-created"
	HintAgentUpdated              = "agent-updated"
	HintAgentDeleted              = "agent-deleted"
	HintAgentCollaboratorsChanged = "agent-collaborators-changed"
	HintAgentInvitesChanged       = "agent-invites-changed"
	HintAgentMemoryChanged        = "agent-memory-changed"
	HintAgentToolsChanged         = "agent-tools-changed"
	HintSessionCreated            = "session-created"
	HintSessionContinued          = "session-continued"
	HintSessionDeleted            = "session-deleted"
	HintSessionUpdated            = "session-updated"
	HintSessionEvent              = "session-event"
)

// Subscribe asks, over the socket only, for the frames of a key: account/<id>,
// agents/<id>, sessions/<id> or runs/<root run id>.
type Subscribe struct {
	Key      string `json:"key" check:"name"`
	AfterSeq *int64 `json:"afterSeq,omitempty" check:"min=0"`
}

// Reply returns an empty response.
func (Subscribe) Reply() *SubscribedFrame { return new(SubscribedFrame) }

// Unsubscribe ends a subscription of the same socket.
type Unsubscribe struct {
	Key string `json:"key" check:"name"`
}

// Reply returns an empty response.
func (Unsubscribe) Reply() *UnsubscribedFrame { return new(UnsubscribedFrame) }

// UnsubscribedFrame is the last frame of a key that the client has left.
type UnsubscribedFrame struct {
	Key string `json:"key"`
}

func (UnsubscribedFrame) frameName() string { return FrameUnsubscribed }

// ConnectedFrame is sent when a socket opens.
type ConnectedFrame struct {
	ConnectedAt int64 `json:"connectedAt"`
}

func (ConnectedFrame) frameName() string { return FrameConnected }

// SubscribedFrame confirms a subscription. Its replay follows.
type SubscribedFrame struct {
	Key       string `json:"key"`
	AccountID string `json:"accountId"`
}

func (SubscribedFrame) frameName() string { return FrameSubscribed }

// ChangeFrame carries the current state of something: by its key, an
// AgentInfo, a SessionInfo, a RunInfo or, for an account, a Hint.
type ChangeFrame struct {
	Key   string `json:"key"`
	Value any    `json:"value"`
}

func (ChangeFrame) frameName() string { return FrameChange }

// AppendFrame carries a stored event of a session.
type AppendFrame struct {
	Key   string       `json:"key"`
	Event SessionEvent `json:"event"`
}

func (AppendFrame) frameName() string { return FrameAppend }

// PartialFrame carries progress that is not stored and never replayed.
type PartialFrame struct {
	Key       string `json:"key"`
	RunID     string `json:"runId,omitempty"` // On the key of a run tree only.
	PartialID string `json:"partialId"`
	Patch     Patch  `json:"patch"`
}

func (PartialFrame) frameName() string { return FramePartial }

// ErrorFrame reports a subscription that failed or was ended. The socket stays open.
type ErrorFrame struct {
	Key     string `json:"key,omitempty"` // Absent if the request could not be read.
	Message string `json:"message"`
	Code    string `json:"code,omitempty"`
}

func (ErrorFrame) frameName() string { return FrameError }

// Patch is a step of progress. Clients discard a TextDelta that comes with Done.
type Patch struct {
	TextDelta string          `json:"textDelta,omitempty"`
	Done      bool            `json:"done,omitempty"`
	Usage     *Usage          `json:"usage,omitempty"` // The run's total so far.
	Activity  *Activity       `json:"activity,omitempty"`
	Progress  *ScriptProgress `json:"progress,omitempty"`
}

// ScriptProgress is what a script says of its own progress.
type ScriptProgress struct {
	Fraction *float64 `json:"fraction,omitempty"`
	Label    string   `json:"label,omitempty"`
}

// Activity says what a turn is doing.
type Activity struct {
	Phase      string `json:"phase"`
	ToolName   string `json:"toolName,omitempty"`
	ToolCallID string `json:"toolCallId,omitempty"`
	Detail     string `json:"detail,omitempty"`
	OutputTail string `json:"outputTail,omitempty"`
}

// Hint tells an account's clients that something they may show has changed.
type Hint struct {
	Reason    string         `json:"reason"`
	AgentID   string         `json:"agentId,omitempty"`
	SessionID string         `json:"sessionId,omitempty"`
	Activity  *AgentActivity `json:"activity,omitempty"`
	Session   *SessionInfo   `json:"session,omitempty"`
}
