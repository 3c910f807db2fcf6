package api

// What a run tree does when its budget runs out.
const (
	OnExhaustedPause  = "pause"  // It parks until a person decides. The default in a chat.
	OnExhaustedFinish = "finish" // It delegates no more, and a run that can make no request fails.
	OnExhaustedFail   = "fail"   // All of it ends at once.
)

// The limits of a budget, as a pause names them.
const (
	LimitTokens   = "tokens"
	LimitUSD      = "usd"
	LimitRounds   = "rounds"
	LimitWallMs   = "wallMs"
	LimitChildren = "children"
	LimitDepth    = "depth"
	LimitRepeats  = "repeats" // The same call has failed too often in a row.
)

// Decisions on a paused tree.
const (
	DecisionGrant  = "grant"
	DecisionFinish = "finish"
	DecisionStop   = "stop"
)

// Budget limits a whole run tree. A field that is absent sets no limit, or
// leaves the default one.
type Budget struct {
	MaxTokens   int64   `json:"maxTokens,omitempty" check:"min=1,max=1000000000000"`
	MaxUSD      float64 `json:"maxUsd,omitempty" check:"max=1000000"`
	MaxRounds   int64   `json:"maxRounds,omitempty" check:"min=1,max=1000000000"`
	MaxWallMs   int64   `json:"maxWallMs,omitempty" check:"min=1,max=1000000000000"`
	MaxChildren int64   `json:"maxChildren,omitempty" check:"min=1,max=10000"`
	MaxDepth    int64   `json:"maxDepth,omitempty" check:"min=1,max=16"`
}

// DailyBudget limits all of an agent's runs in one UTC day.
type DailyBudget struct {
	MaxTokens int64   `json:"maxTokens,omitempty" check:"min=1,max=1000000000000"`
	MaxUSD    float64 `json:"maxUsd,omitempty" check:"max=1000000"`
}

// BudgetStatus is where a run stands against every limit that applies to it.
type BudgetStatus struct {
	// Limits are its tree's, with what has been granted.
	Limits Budget    `json:"limits"`
	Used   BudgetUse `json:"used"`
	// Remaining is the least that its tree, its shares and the day leave it.
	Remaining BudgetLeft `json:"remaining"`
}

// BudgetUse is what a tree has spent.
type BudgetUse struct {
	Tokens   int64    `json:"tokens"`
	USD      *float64 `json:"usd,omitempty"` // Absent if a model had no price.
	Rounds   int64    `json:"rounds"`
	WallMs   int64    `json:"wallMs"`
	Children int64    `json:"children"`
	Deepest  int64    `json:"deepest"`
}

// BudgetLeft is what a run may still spend. Absent means no limit.
type BudgetLeft struct {
	Tokens   *int64   `json:"tokens,omitempty"`
	USD      *float64 `json:"usd,omitempty"`
	Rounds   *int64   `json:"rounds,omitempty"`
	WallMs   *int64   `json:"wallMs,omitempty"`
	Children *int64   `json:"children,omitempty"`
	Depth    *int64   `json:"depth,omitempty"`
}

// ResolveBudgetPause decides what a paused tree does. RunID is any of its runs.
type ResolveBudgetPause struct {
	RunID    string `json:"runId" check:"name"`
	Decision string `json:"decision" check:"oneof=grant|finish|stop"`
	// Grant is added to the limits. Without it, the limit that ran out is given again.
	Grant *Budget `json:"grant,omitempty"`
}

// Reply returns an empty response.
func (ResolveBudgetPause) Reply() *ResolveBudgetPauseResponse { return new(ResolveBudgetPauseResponse) }

// ResolveBudgetPauseResponse answers ResolveBudgetPause.
type ResolveBudgetPauseResponse struct {
	RootRunID string `json:"rootRunId"`
	Resolved  bool   `json:"resolved"` // False if the tree was not paused.
}
