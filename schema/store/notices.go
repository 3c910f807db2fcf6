package store

import "github.com/seed-agents/seed-agents/wire/api"

// Notices are what transactions announce (see database.Tx.Announce).

// EventAppended says that Session has a new event.
type EventAppended struct {
	Session Session
	Event   api.SessionEvent
}

// SessionChanged says that a session's status, title or settings changed.
type SessionChanged struct{ Session Session }

// RunChanged says that a run was made, or that its status, wait or plan changed.
type RunChanged struct{ Run api.RunInfo }

// RunPlace says whom a notice about a run is for.
type RunPlace struct{ Account, AgentID, RootID, RunID string }

// Place returns r's.
func (r *Run) Place() RunPlace { return RunPlace{r.Account, r.AgentID, r.RootID, r.ID} }

// JournalAppended says that a script's journal has a new entry.
type JournalAppended struct {
	RunPlace
	Row JournalRow
}

// Progress is what a run is doing between events. It is not stored. Streamed text is
// always followed by a patch with Done, however its round ends.
type Progress struct {
	RunPlace
	SessionID string // empty for a script
	PartialID string
	Patch     api.Patch
}

// AgentChanged says that an agent's definition or public flags changed.
type AgentChanged struct{ Owner, AgentID string }

// AccessChanged says that someone may have gained or lost access to an agent.
type AccessChanged struct {
	AgentID string
	// Member is the account whose membership changed, if that is what happened.
	Member string
}

// AgentHint is for everyone who follows the agent that Hint names.
type AgentHint struct {
	Owner string
	Hint  api.Hint
}

// AccountHint is for one account alone.
type AccountHint struct {
	Account string
	Hint    api.Hint
}
