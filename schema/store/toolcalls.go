package store

import (
	"errors"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// ErrNoOpenCall means that a call has its result, or that its session is gone.
var ErrNoOpenCall = errors.New("the tool call is not open")

// ErrorPrefix starts the result of a call that failed.
const ErrorPrefix = "Error: "

const userCallPrefix = "user-"

// ToolCall is a call that a model or a person made.
type ToolCall struct {
	RunID     string
	Number    int    // from 1 in its run
	SessionID string // empty for a script's call
	Round     int64  // 0 for a person's or a script's call
	// ProviderID pairs the call with its result in requests. Providers reuse ids.
	ProviderID string
	Name       string
	Arguments  string
	// Class and Intent are set once an outside effect may have started.
	Class  string
	Intent []byte
	// Result is the text that the model reads.
	Result string
	// ContentID, unless zero, holds the whole of which Result is an excerpt.
	ContentID int64
	Images    []llm.Image
	Failed    bool
	Closed    bool
	// Approved says that a person has allowed it.
	Approved bool
	// Callable is what it reaches through the call verb.
	Callable string
	// RanAs is its class, Attempts how often it was begun, and Artifacts the URLs that it published.
	RanAs                 string
	Attempts              int
	Artifacts             []string
	CreatedAt, FinishedAt int64
}

// ID is the call's identity, for clients and for the receivers of its effect.
func (c ToolCall) ID() string {
	if c.Round == 0 && c.SessionID != "" {
		return userCallPrefix + c.RunID
	}
	return c.RunID + "." + strconv.Itoa(c.Number)
}

const selectToolCall = `
	SELECT run_id, number, coalesce(session_id, ''), round, provider_id, name, arguments, coalesce(class, ''), intent,
		coalesce(result, ''), coalesce(content_id, 0), images, failed, result IS NOT NULL, approved, callable, ran_as, attempts, created_at, finished_at
	FROM tool_calls `

func scanToolCall(row database.Row) (c ToolCall, err error) {
	err = row.Scan(&c.RunID, &c.Number, &c.SessionID, &c.Round, &c.ProviderID, &c.Name, &c.Arguments, &c.Class, &c.Intent,
		&c.Result, &c.ContentID, encoded{&c.Images}, &c.Failed, &c.Closed, &c.Approved, &c.Callable, &c.RanAs, &c.Attempts, &c.CreatedAt, &c.FinishedAt)
	return c, err
}

// AddToolCall stores an open call.
func AddToolCall(tx *database.Tx, c *ToolCall) error {
	if c.CreatedAt = tx.Now; c.Name == "call" {
		c.Callable = cliptext.Bytes(strings.TrimSpace(gjson.Get(c.Arguments, "tool").Str), 256)
	}
	return tx.Exec(`INSERT INTO tool_calls (run_id, number, session_id, round, provider_id, name, callable, arguments, created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		c.RunID, c.Number, orNull(c.SessionID), c.Round, c.ProviderID, c.Name, c.Callable, c.Arguments, c.CreatedAt)
}

// OpenToolCall reads a call that has no result yet.
func OpenToolCall(q database.Reader, runID string, number int) (ToolCall, error) {
	return database.One(q, scanToolCall, ErrNoOpenCall, selectToolCall+`WHERE run_id = ? AND number = ? AND result IS NULL`, runID, number)
}

// GetToolCall reads a call, open or not.
func GetToolCall(q database.Reader, runID string, number int) (ToolCall, error) {
	return database.One(q, scanToolCall, ErrNoOpenCall, selectToolCall+`WHERE run_id = ? AND number = ?`, runID, number)
}

// FindToolCall reads the call that has an ID.
func FindToolCall(q database.Reader, id string) (ToolCall, error) {
	if runID, ok := strings.CutPrefix(id, userCallPrefix); ok {
		return GetToolCall(q, runID, 1)
	}
	runID, digits, _ := strings.Cut(id, ".")
	number, _ := strconv.Atoi(digits) // no call has the number 0
	return GetToolCall(q, runID, number)
}

// ApproveToolCall records that a person has allowed a call.
func ApproveToolCall(tx *database.Tx, runID string, number int) error {
	return tx.Exec(`UPDATE tool_calls SET approved = 1 WHERE run_id = ? AND number = ?`, runID, number)
}

// OpenToolCalls lists a run's calls that have no result yet.
func OpenToolCalls(q database.Reader, runID string) ([]ToolCall, error) {
	return database.All(q, scanToolCall, selectToolCall+`WHERE run_id = ? AND result IS NULL ORDER BY number`, runID)
}

// RoundToolCalls lists the calls of one round, in the model's order.
func RoundToolCalls(q database.Reader, sessionID string, round int64) ([]ToolCall, error) {
	return database.All(q, scanToolCall, selectToolCall+`WHERE session_id = ? AND round = ? ORDER BY number`, sessionID, round)
}

// SaveIntent stores c's class and intent, if it is still open. An empty class
// withdraws them.
func SaveIntent(tx *database.Tx, c ToolCall) error {
	changed, err := tx.Change(`UPDATE tool_calls SET class = ?, intent = ? WHERE run_id = ? AND number = ? AND result IS NULL`,
		orNull(c.Class), c.Intent, c.RunID, c.Number)
	if err == nil && changed == 0 {
		return ErrNoOpenCall
	}
	return err
}

// SaveResult closes a call with c's result.
func SaveResult(tx *database.Tx, c ToolCall) error {
	return tx.Exec(`UPDATE tool_calls SET result = ?, content_id = nullif(?, 0), images = ?, failed = ?, intent = NULL,
		ran_as = ?, attempts = ?, artifacts = ?, finished_at = ? WHERE run_id = ? AND number = ?`,
		c.Result, c.ContentID, encoded{c.Images}, c.Failed, c.RanAs, c.Attempts, strings.Join(c.Artifacts, "\n"), tx.Now, c.RunID, c.Number)
}

// SaveAttempt stores the class and attempts of a call that goes on to wait.
func SaveAttempt(tx *database.Tx, c ToolCall) error {
	return tx.Exec(`UPDATE tool_calls SET ran_as = ?, attempts = ? WHERE run_id = ? AND number = ?`, c.RanAs, c.Attempts, c.RunID, c.Number)
}
