package store

import (
	"bytes"
	"encoding/json"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// Entry is one entry of a script's journal. Its JSON form is stored, and is what
// clients get. Kind says which fields apply.
type Entry struct {
	Kind string `json:"kind"`
	// CallSeq groups the entries of one effect. The first of them has the Key by
	// which a replay finds the group.
	CallSeq int    `json:"callSeq"`
	Key     string `json:"key,omitempty"`

	Op          string          `json:"op,omitempty"`
	Tool        string          `json:"tool,omitempty"`
	Input       json.RawMessage `json:"input,omitempty"`
	Description string          `json:"description,omitempty"`
	ChildRunID  string          `json:"childRunId,omitempty"`

	Status string          `json:"status,omitempty"`
	Output json.RawMessage `json:"output,omitempty"`
	Error  *EntryError     `json:"error,omitempty"`

	WakeAt    int64           `json:"wakeAt,omitempty"`
	WaitID    string          `json:"waitId,omitempty"`
	Match     json.RawMessage `json:"match,omitempty"`
	TimeoutAt int64           `json:"timeoutAt,omitempty"`
	Delivery  json.RawMessage `json:"delivery,omitempty"`
	Value     int64           `json:"value,omitempty"`

	Level   string          `json:"level,omitempty"`
	Message *string         `json:"message,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
	StepID  string          `json:"stepId,omitempty"`
	Label   string          `json:"label,omitempty"`
	Phase   string          `json:"phase,omitempty"`
	OK      *bool           `json:"ok,omitempty"`
	Plan    *api.Plan       `json:"plan,omitempty"`
}

// EntryError is why a script's call failed.
type EntryError struct {
	Code      string `json:"code"`
	Message   string `json:"message"`
	Retryable bool   `json:"retryable"`
}

// JournalRow is an Entry as it is stored.
type JournalRow struct {
	RunID     string
	Seq       int64
	CreatedAt int64
	JSON      []byte
}

// Entry decodes the row.
func (r JournalRow) Entry() (entry Entry, err error) {
	err = json.Unmarshal(r.JSON, &entry)
	return entry, err
}

// Info is the row as clients see it. An entry that is nested too deeply for the
// wire goes without its values.
func (r JournalRow) Info() api.RunJournalEntryInfo {
	raw, err := dagcbor.FromJSON(r.JSON)
	if err != nil {
		entry, _ := r.Entry()
		entry.Input, entry.Output, entry.Match, entry.Delivery, entry.Data = nil, nil, nil, nil, nil
		text, _ := JSON(entry)
		raw, _ = dagcbor.FromJSON(text)
	}
	return api.RunJournalEntryInfo{RunID: r.RunID, Seq: r.Seq, CreatedAt: r.CreatedAt, Entry: raw}
}

// JSON encodes a value without escaping what only matters in HTML.
func JSON(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes()), err
}

// AppendEntry adds to a script's journal, and counts it on r, which the caller saves.
func AppendEntry(tx *database.Tx, r *Run, entry Entry) error {
	text, err := JSON(entry)
	if err != nil {
		return err
	}
	r.Script.Entries++
	r.Script.Bytes += int64(len(text))
	tx.Announce(JournalAppended{RunPlace: r.Place(), Row: JournalRow{r.ID, r.Script.Entries, tx.Now, text}})
	return tx.Exec(`INSERT INTO journal VALUES (?, ?, ?, ?)`, r.ID, r.Script.Entries, tx.Now, string(text))
}

// Journal lists a script's entries after one seq and through another.
func Journal(q database.Reader, runID string, after, through int64) ([]JournalRow, error) {
	return database.All(q, func(row database.Row) (JournalRow, error) {
		r := JournalRow{RunID: runID}
		err := row.Scan(&r.Seq, &r.CreatedAt, &r.JSON)
		return r, err
	}, `SELECT seq, created_at, entry FROM journal WHERE run_id = ? AND seq > ? AND seq <= ? ORDER BY seq`, runID, after, through)
}
