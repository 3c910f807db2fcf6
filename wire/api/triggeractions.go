package api

// ListAgentTriggers lists an agent's triggers, the latest edited first.
type ListAgentTriggers struct {
	AgentID           string `json:"agentId" check:"name"`
	IncludePromptText bool   `json:"includePromptText,omitempty"`
}

// Reply returns an empty response.
func (ListAgentTriggers) Reply() *ListAgentTriggersResponse { return new(ListAgentTriggersResponse) }

// ListAgentTriggersResponse answers ListAgentTriggers.
type ListAgentTriggersResponse struct {
	Triggers []AgentTriggerInfo `json:"triggers"`
}

// GetAgentTrigger reads a trigger with its latest sessions and firings.
type GetAgentTrigger struct {
	TriggerID string `json:"triggerId" check:"name"`
}

// Reply returns an empty response.
func (GetAgentTrigger) Reply() *GetAgentTriggerResponse { return new(GetAgentTriggerResponse) }

// GetAgentTriggerResponse answers GetAgentTrigger.
type GetAgentTriggerResponse struct {
	Trigger       AgentTriggerInfo    `json:"trigger"`
	Sessions      []SessionInfo       `json:"sessions"`
	Firings       []TriggerFiringInfo `json:"firings"`
	WebhookSecret string              `json:"webhookSecret,omitempty"` // For the owner and writers.
}

// TriggerInput is a new trigger.
type TriggerInput struct {
	Name   string        `json:"name" check:"name"`
	Source TriggerSource `json:"source"`
	// Prompt may be absent for a tool or a script, and beside an appendTo's message.
	Prompt       *Prompt              `json:"prompt,omitempty"`
	Enabled      *bool                `json:"enabled,omitempty"` // Nil means true.
	Continuation *TriggerContinuation `json:"continuation,omitempty"`
	TriggerSettings
}

// CreateAgentTrigger adds a trigger, which is live at once.
type CreateAgentTrigger struct {
	AgentID         string       `json:"agentId" check:"name"`
	Trigger         TriggerInput `json:"trigger"`
	ClientRequestID string       `json:"clientRequestId,omitempty" check:"name"`
}

// Reply returns an empty response.
func (CreateAgentTrigger) Reply() *CreateAgentTriggerResponse { return new(CreateAgentTriggerResponse) }

// CreateAgentTriggerResponse answers CreateAgentTrigger.
type CreateAgentTriggerResponse struct {
	Trigger       AgentTriggerInfo `json:"trigger"`
	WebhookSecret string           `json:"webhookSecret,omitempty"`
}

// TriggerPatch holds the parts of a trigger that an update replaces.
type TriggerPatch struct {
	Name         string               `json:"name,omitempty" check:"name"`
	Source       *TriggerSource       `json:"source,omitempty"`
	Prompt       *Prompt              `json:"prompt,omitempty"`
	Enabled      *bool                `json:"enabled,omitempty"`
	Continuation *TriggerContinuation `json:"continuation,omitempty"`
	Overlap      string               `json:"overlap,omitempty" check:"oneof=allow|skip|queue"`
	CatchUp      string               `json:"catchUp,omitempty" check:"oneof=latest|none|all"`
	CooldownMs   *int64               `json:"cooldownMs,omitempty" check:"min=0,max=31622400000"`
	Budget       *FiringBudget        `json:"budget,omitempty"` // An empty one removes the limits.
	// Exact says that Source and Continuation are meant even if they equal the
	// stand-ins that the trigger is shown with. Otherwise those change nothing.
	Exact bool `json:"exact,omitempty"`
	// RotateSecret gives a webhook a new secret, and ends the old one.
	RotateSecret bool `json:"rotateSecret,omitempty"`
	// Unrestrict frees the trigger from the policy and budget share of the run that wrote it.
	Unrestrict bool `json:"unrestrict,omitempty"`
}

// UpdateAgentTrigger edits a trigger, and clears its last error.
type UpdateAgentTrigger struct {
	TriggerID         string       `json:"triggerId" check:"name"`
	Patch             TriggerPatch `json:"patch"`
	ExpectedUpdatedAt *int64       `json:"expectedUpdatedAt,omitempty"`
}

// Reply returns an empty response.
func (UpdateAgentTrigger) Reply() *UpdateAgentTriggerResponse { return new(UpdateAgentTriggerResponse) }

// UpdateAgentTriggerResponse answers UpdateAgentTrigger and CombineAgentTriggers.
type UpdateAgentTriggerResponse struct {
	Trigger       AgentTriggerInfo `json:"trigger"`
	WebhookSecret string           `json:"webhookSecret,omitempty"` // After RotateSecret.
}

// DeleteAgentTrigger removes a trigger with its firings. Its sessions and runs stay.
type DeleteAgentTrigger struct {
	TriggerID string `json:"triggerId" check:"name"`
}

// Reply returns an empty response.
func (DeleteAgentTrigger) Reply() *DeleteAgentTriggerResponse { return new(DeleteAgentTriggerResponse) }

// DeleteAgentTriggerResponse answers DeleteAgentTrigger.
type DeleteAgentTriggerResponse struct {
	TriggerID string `json:"triggerId"`
}

// CombineAgentTriggers gives a feed trigger the conditions of another, which it retires.
type CombineAgentTriggers struct {
	TriggerID              string `json:"triggerId" check:"name"`
	OtherTriggerID         string `json:"otherTriggerId" check:"name"`
	ExpectedUpdatedAt      int64  `json:"expectedUpdatedAt"`
	OtherExpectedUpdatedAt int64  `json:"otherExpectedUpdatedAt"`
	UseOtherAction         bool   `json:"useOtherAction,omitempty"`
}

// Reply returns an empty response.
func (CombineAgentTriggers) Reply() *UpdateAgentTriggerResponse {
	return new(UpdateAgentTriggerResponse)
}

// RunTriggerNow fires a schedule once, and leaves its times as they are.
type RunTriggerNow struct {
	TriggerID string `json:"triggerId" check:"name"`
}

// Reply returns an empty response.
func (RunTriggerNow) Reply() *RunTriggerNowResponse { return new(RunTriggerNowResponse) }

// RunTriggerNowResponse answers RunTriggerNow.
type RunTriggerNowResponse struct {
	Firing TriggerFiringInfo `json:"firing"`
}

// GetTriggerHistory lists a trigger's versions, newest first, or with CID reads one.
type GetTriggerHistory struct {
	TriggerID string `json:"triggerId" check:"name"`
	CID       string `json:"cid,omitempty" check:"name"`
}

// Reply returns an empty response.
func (GetTriggerHistory) Reply() *GetTriggerHistoryResponse { return new(GetTriggerHistoryResponse) }

// GetTriggerHistoryResponse answers GetTriggerHistory.
type GetTriggerHistoryResponse struct {
	Versions []TriggerVersion `json:"versions"`
}
