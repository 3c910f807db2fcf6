package api

import "github.com/seed-agents/seed-agents/wire/dagcbor"

// Statuses of a run. The last three are final.
const (
	RunQueued    = "queued"
	RunClaimed   = "claimed"
	RunRunning   = "running"
	RunWaiting   = "waiting"
	RunSucceeded = "succeeded"
	RunFailed    = "failed"
	RunCanceled  = "canceled"
)

// Kinds of run.
const (
	RunKindAgent    = "agent"
	RunKindWorkflow = "workflow"
)

// Origins of a run.
const (
	OriginUser     = "user"
	OriginTrigger  = "trigger"
	OriginAgent    = "agent"
	OriginWorkflow = "workflow"
	OriginSystem   = "system"
)

// Reasons for which a run waits.
const (
	WaitChildren    = "children"
	WaitTimer       = "timer"
	WaitEvent       = "event"
	WaitBudgetPause = "budget-pause"
)

// RunInfo describes one piece of work in a tree of runs.
type RunInfo struct {
	ID                 string    `json:"id"`
	Account            string    `json:"account"`
	RootRunID          string    `json:"rootRunId"` // Its own id for a root.
	Depth              int       `json:"depth"`
	Kind               string    `json:"kind"`
	Origin             string    `json:"origin"`
	Title              string    `json:"title"`
	Status             string    `json:"status"`
	ParentRunID        string    `json:"parentRunId,omitempty"`
	ParentToolCallID   string    `json:"parentToolCallId,omitempty"`
	ContinuedFromRunID string    `json:"continuedFromRunId,omitempty"`
	AgentID            string    `json:"agentId,omitempty"`
	SessionID          string    `json:"sessionId,omitempty"`
	StepLabel          string    `json:"stepLabel,omitempty"`
	PlanStepID         string    `json:"planStepId,omitempty"`
	SourceText         string    `json:"sourceText,omitempty"`
	ChildRunCount      int       `json:"childRunCount,omitempty"`
	Wait               *RunWait  `json:"wait,omitempty"`
	Error              *RunError `json:"error,omitempty"`
	Usage              *RunUsage `json:"usage,omitempty"`
	StartedAt          int64     `json:"startedAt,omitempty"`
	FinishedAt         int64     `json:"finishedAt,omitempty"`
	CreatedAt          int64     `json:"createdAt"`
	UpdatedAt          int64     `json:"updatedAt"`

	Plan             *Plan        `json:"plan,omitempty"`
	UnmetObligations []Obligation `json:"unmetObligations,omitempty"`
	Config           *RunConfig   `json:"config,omitempty"` // Of a delegated run.
}

// RunWait says what a parked run waits for.
type RunWait struct {
	Reason          string `json:"reason"`
	WakeAt          int64  `json:"wakeAt,omitempty"`
	PendingChildren int    `json:"pendingChildren,omitempty"`
	Label           string `json:"label,omitempty"`
	AnswerWith      string `json:"answerWith,omitempty"` // The signal that ends it.
	QuestionID      string `json:"questionId,omitempty"`
	// Note and Exhausted explain a budget pause, in words and by the name of the limit.
	Note      string `json:"note,omitempty"`
	Exhausted string `json:"exhausted,omitempty"`
}

// RunError says why a run failed.
type RunError struct {
	Code    string      `json:"code"`
	Message string      `json:"message"`
	Stack   string      `json:"stack,omitempty"`
	Line    int         `json:"line,omitempty"` // Of a script.
	Tool    string      `json:"tool,omitempty"`
	CallSeq int64       `json:"callSeq,omitempty"`
	Detail  dagcbor.Raw `json:"detail,omitzero"`
}

// RunUsage counts a run's own tokens, and apart from them its descendants'.
type RunUsage struct {
	Usage
	CostUSD  *float64    `json:"costUsd,omitempty"` // Absent if a model had no price.
	Children *ChildUsage `json:"children,omitempty"`
}

// ChildUsage counts the tokens of a run's descendants.
type ChildUsage struct {
	Usage
	CostUSD *float64 `json:"costUsd,omitempty"`
	Runs    int      `json:"runs"`
}

// GetRun reads a run.
type GetRun struct {
	RunID string `json:"runId" check:"name"`
}

// Reply returns an empty response.
func (GetRun) Reply() *GetRunResponse { return new(GetRunResponse) }

// GetRunResponse answers GetRun.
type GetRunResponse struct {
	Run    RunInfo      `json:"run"`
	Budget BudgetStatus `json:"budget"`
	// Output is the result of a child or a script that succeeded.
	Output dagcbor.Raw `json:"output,omitzero"`
}

// ListRuns lists the runs of a tree, a session or an agent: the first that is
// named, in that order.
type ListRuns struct {
	RootRunID string `json:"rootRunId,omitempty" check:"name"`
	SessionID string `json:"sessionId,omitempty" check:"name"`
	AgentID   string `json:"agentId,omitempty" check:"name"`
	Status    string `json:"status,omitempty" check:"oneof=queued|claimed|running|waiting|succeeded|failed|canceled"`
	Limit     *int64 `json:"limit,omitempty"`               // Nil means 50. Clamped to 1-200.
	Cursor    string `json:"cursor,omitempty" check:"name"` // The NextCursor of the page before.
}

// Reply returns an empty response.
func (ListRuns) Reply() *ListRunsResponse { return new(ListRunsResponse) }

// ListRunsResponse answers ListRuns.
type ListRunsResponse struct {
	Runs []RunInfo `json:"runs"`
	// NextCursor is set if there may be more, even when Status has left this page empty.
	NextCursor string `json:"nextCursor,omitempty"`
}

// CancelRun ends a run and all its descendants.
type CancelRun struct {
	RunID string `json:"runId" check:"name"`
}

// Reply returns an empty response.
func (CancelRun) Reply() *CancelRunResponse { return new(CancelRunResponse) }

// CancelRunResponse answers CancelRun.
type CancelRunResponse struct {
	RunID    string `json:"runId"`
	Canceled bool   `json:"canceled"` // False if all of them had ended.
}

// SignalRun ends a wait that the run is in now. Signals are not kept for later.
type SignalRun struct {
	RunID   string      `json:"runId" check:"name"`
	Signal  string      `json:"signal" check:"name"`
	Payload dagcbor.Raw `json:"payload,omitzero" check:"size=262144"`
}

// Reply returns an empty response.
func (SignalRun) Reply() *SignalRunResponse { return new(SignalRunResponse) }

// SignalRunResponse answers SignalRun.
type SignalRunResponse struct {
	RunID     string `json:"runId"`
	Delivered bool   `json:"delivered"`
}
