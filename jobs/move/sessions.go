package move

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/moving"
	"github.com/seed-agents/seed-agents/schema/reference"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

func (c *converter) session(tx *database.Tx, row reference.Row) error {
	s := store.Session{TitleSource: cmp.Or(row.Text("title_source"), store.TitleBySystem), SessionInfo: api.SessionInfo{
		ID: row.Text("id"), Account: row.Text("account_id"), AgentID: row.Text("agent_id"), Status: row.Text("status"),
		Title: row.Text("title"), Description: row.Text("description"), Thoroughness: row.Text("thoroughness"),
		CreatedAt: row.Int("created_at"), UpdatedAt: row.Int("updated_at"),
	}}
	if s.Status != api.SessionError && s.Status != api.SessionStopped {
		s.Status = api.SessionIdle
	}
	s.Plan = optional[api.Plan](c, "the plan of session "+s.ID, row.Bytes("plan_cbor"))
	s.ModelOverride = optional[api.ModelOverride](c, "the model of session "+s.ID, row.Bytes("model_override_cbor"))
	return moving.PutSession(tx, s)
}

// optional decodes a column that may be null.
func optional[T any](c *converter, what string, data []byte) (value *T) {
	if data == nil {
		return nil
	}
	if err := dagcbor.Unmarshal(data, &value); err != nil {
		c.lose(what, "it cannot be read: %v", err)
		return nil
	}
	return value
}

func (c *converter) continuation(tx *database.Tx, row reference.Row) error {
	to := row.Text("successor_session_id")
	if id, err := ifStored(tx, to); id == "" {
		return err
	}
	return moving.PutContinuation(tx, to, row.Text("origin_session_id"), api.ContinuationLink{
		ContinuationID: row.Text("id"), SessionID: row.Text("predecessor_session_id"), Reason: row.Text("reason"), CreatedAt: tx.Now,
	})
}

// ifStored returns a session's id, or "" if there is no such session.
func ifStored(q database.Reader, sessionID string) (string, error) {
	_, err := store.AgentOfSession(q, sessionID)
	if errors.Is(err, store.ErrNoSession) {
		return "", nil
	}
	return sessionID, err
}

// run keeps a run as history. The other server's scripts and waits cannot be resumed here.
func (c *converter) run(tx *database.Tx, row reference.Row) (err error) {
	r := store.Run{
		ID: row.Text("id"), Account: row.Text("account_id"), AgentID: row.Text("agent_id"), ParentID: row.Text("parent_run_id"),
		Origin: row.Text("origin"), Title: row.Text("title"), Status: row.Text("status"),
		CreatedAt: row.Int("created_at"), StartedAt: row.Int("started_at"), FinishedAt: cmp.Or(row.Int("finished_at"), tx.Now),
		Spec: store.Spec{
			Depth: int(row.Int("depth")), Source: row.Text("source_text"), ParentCallID: row.Text("parent_tool_call_id"), ContinuedFrom: row.Text("continued_from_run_id"),
		},
	}
	what := "run " + r.ID
	if root := row.Text("root_run_id"); root != r.ID {
		r.RootID = root
	}
	if r.SessionID, err = ifStored(tx, row.Text("session_id")); err != nil {
		return err
	}
	if !slices.Contains([]string{api.RunSucceeded, api.RunFailed, api.RunCanceled}, r.Status) {
		c.lose("the rest of "+what, "it was %s, and arrives canceled", r.Status)
		r.Status = api.RunCanceled
	}
	firing, err := c.from.Last(where("trigger_firings", "id", row.Text("trigger_firing_id")))
	if err != nil {
		return err
	}
	if firing != nil {
		r.Spec.Trigger = &store.Lineage{Chain: []string{firing.Text("trigger_id")}}
	} else if r.IsScript() && r.ParentID == "" {
		r.Spec.Trigger = &store.Lineage{} // only a deleted trigger leaves a script without a parent
	}
	r.Plan, r.Error = optional[api.Plan](c, "the plan of "+what, row.Bytes("plan_cbor")), optional[api.RunError](c, "the error of "+what, row.Bytes("error_cbor"))
	r.Spent.Usage = *cmp.Or(optional[api.Usage](c, "the usage of "+what, row.Bytes("usage_cbor")), &api.Usage{})
	if r.Status == api.RunFailed && r.Error == nil {
		r.Error = &api.RunError{Code: "executor-error", Message: "The run failed."}
	}
	var given struct {
		Input    dagcbor.Raw `json:"input"`
		AnswerID string      `json:"assistantEventId"`
	}
	// Both are whatever the run made them, and most have neither field.
	_ = dagcbor.Unmarshal(row.Bytes("output_cbor"), &given)
	given.Input = nil
	_ = dagcbor.Unmarshal(row.Bytes("input_cbor"), &given)
	r.AnswerID = given.AnswerID
	err = c.from.Each(reference.Query{Table: "runs", Column: "parent_run_id", Value: r.ID}, func(reference.Row) error {
		r.Spawned++
		return nil
	})
	if err := cmp.Or(err, moving.PutRun(tx, r, string(asJSON(given.Input))), store.SaveOutput(tx, r.ID, asJSON(row.Bytes("output_cbor")))); err != nil {
		return err
	}
	err = c.from.Each(reference.Query{Table: "run_journal", Column: "run_id", Value: r.ID, Order: "seq"}, func(entry reference.Row) error {
		row := store.JournalRow{RunID: r.ID, Seq: entry.Int("seq"), CreatedAt: entry.Int("created_at"), JSON: asJSON(entry.Bytes("entry_cbor"))}
		if read, err := row.Entry(); err != nil || read.Kind == "" {
			c.lose(fmt.Sprintf("entry %d of the journal of %s", row.Seq, what), "it cannot be read")
			return nil
		}
		return moving.PutEntry(tx, row)
	})
	return cmp.Or(err, moving.CountRows(tx, r.ID))
}

// asJSON is null for what is missing or is not DAG-CBOR.
func asJSON(data []byte) []byte {
	var raw dagcbor.Raw
	if dagcbor.Unmarshal(data, &raw) == nil {
		if text, err := raw.MarshalJSON(); err == nil {
			return text
		}
	}
	return []byte("null")
}
