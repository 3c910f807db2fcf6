package api

// GetUsageReport lists what one agent, or all that the caller owns, used on each
// UTC day, the latest first.
type GetUsageReport struct {
	AgentID string `json:"agentId,omitempty" check:"name"`
	// From and To are the first and last day, as in 2026-01-31.
	From   string       `json:"from,omitempty" check:"name"`
	To     string       `json:"to,omitempty" check:"name"`
	Limit  *int64       `json:"limit,omitempty"` // Nil means 50. Clamped to 1-200.
	Cursor *UsageCursor `json:"cursor,omitempty"`
}

// Reply returns an empty response.
func (GetUsageReport) Reply() *GetUsageReportResponse { return new(GetUsageReportResponse) }

// GetUsageReportResponse answers GetUsageReport.
type GetUsageReportResponse struct {
	Days       []AgentDay   `json:"days"`
	NextCursor *UsageCursor `json:"nextCursor,omitempty"`
}

// UsageCursor is the exclusive start of a page of a usage report.
type UsageCursor struct {
	Day     string `json:"day" check:"name"`
	AgentID string `json:"agentId" check:"name"`
}

// AgentDay is what an agent used on one day.
type AgentDay struct {
	Day     string `json:"day"`
	AgentID string `json:"agentId"`
	UsageTotal
	Models []ModelUsage `json:"models"`
}

// ModelUsage is one model's part of an AgentDay.
type ModelUsage struct {
	Provider string `json:"provider"` // The type, not the name.
	Model    string `json:"model"`
	UsageTotal
}

// UsageTotal sums model requests.
type UsageTotal struct {
	Requests int64 `json:"requests"`
	Usage    Usage `json:"usage"`
	// CostUSD is absent if the cost of any request is unknown. UnpricedRequests
	// counts those, and KnownCostUSD sums what is known.
	CostUSD          *float64 `json:"costUsd,omitempty"`
	KnownCostUSD     float64  `json:"knownCostUsd"`
	UnpricedRequests int64    `json:"unpricedRequests,omitempty"`
}
