package store

import (
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Gate is a live run's place in admission. A finished run has none.
type Gate string

// The gates, in the order that a run passes them.
const (
	GateBehind  Gate = "behind"  // an earlier run has its session
	GateReady   Gate = "ready"   // it waits for a slot
	GateHolding Gate = "holding" // it has a slot, and a job
	GateResting Gate = "resting" // it gave up its slot until a wake job is due
)

// Run is a stored run.
type Run struct {
	ID        string
	Account   string
	AgentID   string
	SessionID string // empty once the session is deleted
	Origin    string
	Title     string
	Timezone  string
	// InputSeq is the last event that the run answers. Later messages have runs
	// of their own.
	InputSeq int64
	Status   string
	Gate     Gate
	RunProgress
	CreatedAt, UpdatedAt, StartedAt, FinishedAt int64
}

// RunProgress is the part of a run that its steps change and no query selects by.
type RunProgress struct {
	Rounds    int       `json:"rounds,omitempty"`
	Calls     int       `json:"calls,omitempty"`
	OpenCalls int       `json:"openCalls,omitempty"`
	Usage     api.Usage `json:"usage,omitzero"`
	// Vision says whether the model that made the latest reply can see images.
	Vision bool `json:"vision,omitempty"`
	// Failures counts transient provider failures since the last reply.
	Failures int `json:"failures,omitempty"`
	// FailingCall is a digest of the latest call, if it failed, and Repeats says
	// how many times in a row it has.
	FailingCall string        `json:"failingCall,omitempty"`
	Repeats     int           `json:"repeats,omitempty"`
	AnswerID    string        `json:"answerId,omitempty"` // the latest assistant event
	Error       *api.RunError `json:"error,omitempty"`
	// UserCall is set when the run is one call that a person made.
	UserCall *UserCall `json:"userCall,omitempty"`
}

// UserCall is the progress of a call that a person made.
type UserCall struct {
	ThenTurn  bool  `json:"thenTurn,omitempty"`
	ResultSeq int64 `json:"resultSeq,omitempty"`
}

// Live reports whether the run has yet to reach a final status.
func (r *Run) Live() bool { return r.Gate != "" }

// Info is the run as clients see it.
func (r *Run) Info() api.RunInfo {
	info := api.RunInfo{
		ID: r.ID, Account: r.Account, RootRunID: r.ID, Kind: api.RunKindAgent, Origin: r.Origin, Title: r.Title,
		Status: r.Status, AgentID: r.AgentID, SessionID: r.SessionID, Error: r.Error,
		CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt, StartedAt: r.StartedAt, FinishedAt: r.FinishedAt,
	}
	if r.Rounds > 0 || r.Usage.Total > 0 {
		info.Usage = &api.RunUsage{Usage: r.Usage}
	}
	return info
}

const selectRun = `
	SELECT id, account, agent_id, coalesce(session_id, ''), origin, title, timezone, input_seq, status, coalesce(gate, ''),
		progress, created_at, updated_at, started_at, finished_at
	FROM runs `

func scanRun(row database.Row) (r Run, err error) {
	err = row.Scan(&r.ID, &r.Account, &r.AgentID, &r.SessionID, &r.Origin, &r.Title, &r.Timezone, &r.InputSeq, &r.Status, &r.Gate,
		encoded{&r.RunProgress}, &r.CreatedAt, &r.UpdatedAt, &r.StartedAt, &r.FinishedAt)
	return r, err
}

// GetRun reads a run.
func GetRun(q database.Reader, id string) (Run, error) {
	return database.One(q, scanRun, ErrNoRun, selectRun+`WHERE id = ?`, id)
}

// AgentOfRun returns the id of a run's agent.
func AgentOfRun(q database.Reader, id string) (string, error) {
	return database.One(q, database.ScanValue[string], ErrNoRun, `SELECT agent_id FROM runs WHERE id = ?`, id)
}

// SessionRuns lists a session's latest runs, newest first.
func SessionRuns(q database.Reader, sessionID string, limit int) ([]Run, error) {
	return database.All(q, scanRun, selectRun+`WHERE session_id = ? ORDER BY number DESC LIMIT ?`, sessionID, limit)
}

// AgentRuns lists an agent's latest runs, newest first.
func AgentRuns(q database.Reader, agentID string, limit int) ([]Run, error) {
	return database.All(q, scanRun, selectRun+`WHERE agent_id = ? ORDER BY number DESC LIMIT ?`, agentID, limit)
}

// LiveRuns lists up to limit of a session's unfinished runs, oldest first.
func LiveRuns(q database.Reader, s *Session, limit int) ([]Run, error) {
	return database.All(q, scanRun, selectRun+`INDEXED BY runs_live
		WHERE agent_id = ? AND session_id = ? AND gate IS NOT NULL ORDER BY number LIMIT ?`, s.AgentID, s.ID, limit)
}

// BusySessions lists the ids of an agent's sessions that have unfinished runs.
func BusySessions(q database.Reader, agentID string) ([]string, error) {
	return database.All(q, database.ScanValue[string],
		`SELECT DISTINCT session_id FROM runs INDEXED BY runs_live WHERE agent_id = ? AND gate IS NOT NULL`, agentID)
}

// CreateRun stores a new run and gives it its id.
func CreateRun(tx *database.Tx, r *Run) error {
	r.ID, r.CreatedAt, r.UpdatedAt = NewID(), tx.Now, tx.Now
	tx.Announce(RunChanged{r.Info()})
	return tx.Exec(`
		INSERT INTO runs (id, account, agent_id, session_id, origin, title, timezone, input_seq, status, gate, progress, created_at, updated_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		r.ID, r.Account, r.AgentID, r.SessionID, r.Origin, r.Title, r.Timezone, r.InputSeq, r.Status, r.Gate,
		encoded{r.RunProgress}, r.CreatedAt, r.UpdatedAt)
}

// MoveRun stores r with a new status and gate.
func MoveRun(tx *database.Tx, r *Run, status string, gate Gate) error {
	changed := r.Status != status
	r.Status, r.Gate, r.UpdatedAt = status, gate, tx.Now
	if gate == GateHolding && r.StartedAt == 0 {
		r.StartedAt = tx.Now
	}
	if !r.Live() {
		r.FinishedAt = tx.Now
	}
	if changed {
		tx.Announce(RunChanged{r.Info()})
	}
	return tx.Exec(`UPDATE runs SET status = ?, gate = ?, progress = ?, updated_at = ?, started_at = ?, finished_at = ? WHERE id = ?`,
		r.Status, orNull(string(r.Gate)), encoded{r.RunProgress}, r.UpdatedAt, r.StartedAt, r.FinishedAt, r.ID)
}

// SaveProgress stores r's progress.
func SaveProgress(tx *database.Tx, r *Run) error {
	r.UpdatedAt = tx.Now
	return tx.Exec(`UPDATE runs SET progress = ?, updated_at = ? WHERE id = ?`, encoded{r.RunProgress}, r.UpdatedAt, r.ID)
}
