package api

import "github.com/seed-agents/seed-agents/wire/dagcbor"

// Statuses of a firing.
const (
	FiringCreated    = "created"
	FiringRunning    = "running"
	FiringSucceeded  = "succeeded"
	FiringDelivered  = "delivered"
	FiringNoListener = "no-listener"
	FiringError      = "error"
	FiringEscalated  = "escalated"
)

// Why a trigger did not fire for a time or an event that it matched.
const (
	MissDowntime = "downtime"
	MissOverlap  = "overlap"
	MissCooldown = "cooldown"
	MissBudget   = "budget"
	MissBacklog  = "backlog"
	MissQuota    = "quota"
	MissLoop     = "loop"
)

// Reasons for a hint about a trigger.
const (
	HintTriggerCreated = "trigger-created"
	HintTriggerUpdated = "trigger-updated"
	HintTriggerDeleted = "trigger-deleted"
)

// AgentTriggerInfo describes a trigger.
type AgentTriggerInfo struct {
	ID      string `json:"id"`
	Account string `json:"account"`
	AgentID string `json:"agentId"`
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
	Prompt  Prompt `json:"prompt"`
	// PromptText, if ListAgentTriggers asks for it, is Prompt as Markdown, exactly as it was written.
	PromptText string `json:"promptText,omitempty"`
	// Source and Continuation are of kinds that released clients know. Where the
	// rule has a newer kind they stand in for it, and the Exact field has the rule.
	Source            TriggerSource        `json:"source"`
	Continuation      *TriggerContinuation `json:"continuation,omitempty"`
	ExactSource       *TriggerSource       `json:"exactSource,omitempty"`
	ExactContinuation *TriggerContinuation `json:"exactContinuation,omitempty"`
	TriggerSettings
	// Policy is that of the narrowed run that wrote the trigger, which binds its firings.
	Policy RunPolicy `json:"policy,omitzero"`
	CID    string    `json:"cid"` // Of the current version.
	TriggerStatus
	MergedInto string `json:"mergedInto,omitempty"`
	CreatedAt  int64  `json:"createdAt"`
	UpdatedAt  int64  `json:"updatedAt"`
}

// TriggerStatus is what a trigger has done, and will do next.
type TriggerStatus struct {
	LastCheckedAt int64         `json:"lastCheckedAt,omitempty"`
	LastFiredAt   int64         `json:"lastFiredAt,omitempty"`
	LastError     string        `json:"lastError,omitempty"`
	NextFireAt    int64         `json:"nextFireAt,omitempty"` // Of an enabled schedule.
	LastMatch     *TriggerMatch `json:"lastMatch,omitempty"`
	FiredCount    int64         `json:"firedCount,omitempty"`
	MissedCount   int64         `json:"missedCount,omitempty"`
	Missed        []TriggerMiss `json:"missed,omitempty"` // The latest 20, newest first.
	PausedReason  string        `json:"pausedReason,omitempty"`
	PausedUntil   int64         `json:"pausedUntil,omitempty"` // Absent if only an edit ends the pause.
}

// TriggerMatch is a time or an event that a trigger matched, whether it then fired or not.
type TriggerMatch struct {
	At              int64  `json:"at"`
	ActivityKey     string `json:"activityKey"`
	ActivitySummary string `json:"activitySummary"`
}

// TriggerMiss is a stretch of matches that did not fire, all for one reason.
type TriggerMiss struct {
	Reason      string `json:"reason"`
	Count       int64  `json:"count"`
	FirstAt     int64  `json:"firstAt"`
	LastAt      int64  `json:"lastAt"`
	ActivityKey string `json:"activityKey"` // Of the last.
}

// TriggerFiringInfo describes a firing.
type TriggerFiringInfo struct {
	ID                string             `json:"id"`
	Status            string             `json:"status"`
	ActivityKey       string             `json:"activityKey"`
	ActivitySummary   string             `json:"activitySummary"`
	CID               string             `json:"cid"` // Of the version that fired.
	Error             string             `json:"error,omitempty"`
	SessionID         string             `json:"sessionId,omitempty"`
	RunID             string             `json:"runId,omitempty"`
	MatchedConditions []TriggerCondition `json:"matchedConditions,omitempty"`
	CreatedAt         int64              `json:"createdAt"`
}

// TriggerSummary is the cause of a session, as it was when the trigger fired.
type TriggerSummary struct {
	TriggerID         string             `json:"triggerId"`
	TriggerName       string             `json:"triggerName"`
	FiringID          string             `json:"firingId"`
	ActivityKey       string             `json:"activityKey"`
	ActivitySummary   string             `json:"activitySummary"`
	Source            TriggerSource      `json:"source"` // One that every client knows.
	MatchedConditions []TriggerCondition `json:"matchedConditions,omitempty"`
	FiredAt           int64              `json:"firedAt"`
}

// TriggerContext is a TriggerSummary with the prompt and the event.
type TriggerContext struct {
	TriggerSummary
	Prompt       string      `json:"prompt"`
	PromptBlocks []Block     `json:"promptBlocks,omitempty"`
	Activity     dagcbor.Raw `json:"activity"`
	Status       string      `json:"status"`
	Error        string      `json:"error,omitempty"`
}

// TriggerVersion is an entry of a trigger's history.
type TriggerVersion struct {
	Number    int64  `json:"number"`
	CID       string `json:"cid"`
	CreatedAt int64  `json:"createdAt"`
	// AccountID or RunID is who wrote it. With neither, the server did.
	AccountID string `json:"accountId,omitempty"`
	RunID     string `json:"runId,omitempty"`
	// Document is what CID is the hash of. Only a version that was asked for has it.
	Document dagcbor.Raw `json:"document,omitzero"`
}

// WebhookReceipt answers a delivery to a webhook.
type WebhookReceipt struct {
	Accepted  bool `json:"accepted"`
	Duplicate bool `json:"duplicate"`
	// Skipped is MissOverlap if the trigger's setting left this delivery without a firing.
	Skipped string `json:"skipped,omitempty"`
}
