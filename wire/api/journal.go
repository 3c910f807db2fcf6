package api

import "github.com/seed-agents/seed-agents/wire/dagcbor"

// Kinds of journal entry.
const (
	EntryCall   = "call"
	EntryResult = "result"
	EntryTimer  = "timer"
	EntryFired  = "fired"
	EntryWait   = "wait"
	EntryEvent  = "event"
	EntryNow    = "now"
	EntryLog    = "log"
	EntryStep   = "step"
	EntryPlan   = "plan"
)

// RunJournalEntryInfo is one entry of a script's journal.
type RunJournalEntryInfo struct {
	RunID     string `json:"runId"`
	Seq       int64  `json:"seq"` // From 1 in its run.
	CreatedAt int64  `json:"createdAt"`
	// Entry has a kind and a callSeq, which the entries of one effect share.
	Entry dagcbor.Raw `json:"entry"`
}

// GetRunJournal reads a script's journal. A model's run has none.
type GetRunJournal struct {
	RunID    string `json:"runId" check:"name"`
	AfterSeq int64  `json:"afterSeq,omitempty" check:"min=0"`
}

// Reply returns an empty response.
func (GetRunJournal) Reply() *GetRunJournalResponse { return new(GetRunJournalResponse) }

// GetRunJournalResponse answers GetRunJournal.
type GetRunJournalResponse struct {
	RunID   string                `json:"runId"`
	Entries []RunJournalEntryInfo `json:"entries"`
}

// JournalFrame carries a journal entry on the key of its run tree.
type JournalFrame struct {
	Key string `json:"key"`
	RunJournalEntryInfo
}

func (JournalFrame) frameName() string { return FrameAppend }
