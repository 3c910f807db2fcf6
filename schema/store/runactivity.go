package store

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// How much of a run's activity is shown.
const (
	DefaultRecentEvents = 10
	MaxRecentEvents     = 50
	shownTextBytes      = 240
)

// ActivityView says how to show a run's activity.
type ActivityView struct {
	Now    int64
	Limit  int64
	Inputs bool
}

// RunActivity says what a run is doing.
func RunActivity(q database.Reader, r *Run, view ActivityView) (activity api.RunActivity, err error) {
	open, err := OpenToolCalls(q, r.ID)
	if err != nil {
		return activity, err
	}
	activity.RunningTools = []api.RunningTool{}
	for _, call := range open[:min(len(open), MaxRecentEvents)] {
		activity.RunningTools = append(activity.RunningTools, api.RunningTool{
			ToolCallID: call.ID(), Name: call.Name, StartedAt: call.CreatedAt, DurationMs: max(0, view.Now-call.CreatedAt),
			Input: view.input([]byte(call.Arguments)),
		})
	}
	if activity.Questions, err = ListQuestions(q, QuestionFilter{RunID: r.ID, Limit: MaxRecentEvents}); err != nil {
		return activity, err
	}
	for i := 0; i < len(activity.Questions) && !view.Inputs; i++ {
		activity.Questions[i].Input = nil
	}
	if r.IsScript() {
		activity.Recent, err = view.recentEntries(q, r)
	} else if activity.Recent, err = view.recentEvents(q, r); err == nil {
		activity.ReadThroughSeq, err = database.Value[int64](q,
			`SELECT through_seq FROM rounds WHERE session_id = ? ORDER BY number DESC LIMIT 1`, r.SessionID)
	}
	if n := len(activity.Recent); n > 0 {
		activity.LastEventAt = activity.Recent[n-1].At
	}
	return activity, err
}

func (v ActivityView) input(text []byte) string {
	if !v.Inputs {
		return ""
	}
	return cliptext.Bytes(string(text), shownTextBytes)
}

// recentEvents takes the run's own events and the messages that it answers.
func (v ActivityView) recentEvents(q database.Reader, r *Run) ([]api.RecentEvent, error) {
	recent, err := database.All(q, func(row database.Row) (e api.RecentEvent, err error) {
		var p api.Payload
		err = row.Scan(&e.Seq, &e.At, encoded{&p})
		e.Type, e.Name = p.Type, cmp.Or(p.Name, p.Role)
		var output struct {
			Summary string `json:"summary"`
		}
		_ = dagcbor.Unmarshal(p.Output, &output) // most events have none
		e.Text = cliptext.Bytes(cmp.Or(p.Content, p.Error, p.Message, p.Title, output.Summary), shownTextBytes)
		if v.Inputs && p.Type == api.PayloadToolCall {
			text, _ := p.Input.MarshalJSON() // it was valid when it was stored
			e.Input = v.input(text)
		}
		return e, err
	}, `SELECT seq, created_at, payload FROM events WHERE session_id = ? AND (run_id = ? OR seq = ?) ORDER BY seq DESC LIMIT ?`,
		r.SessionID, r.ID, r.InputSeq, v.Limit)
	slices.Reverse(recent)
	return recent, err
}

func (v ActivityView) recentEntries(q database.Reader, r *Run) ([]api.RecentEvent, error) {
	rows, err := Journal(q, r.ID, r.Script.Entries-v.Limit, r.Script.Entries)
	recent := make([]api.RecentEvent, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		var entry Entry
		err = json.Unmarshal(rows[i].JSON, &entry)
		text := cmp.Or(*cmp.Or(entry.Message, new("")), entry.Label, entry.Description, entry.Status)
		if entry.Error != nil {
			text = entry.Error.Message
		}
		recent[i] = api.RecentEvent{
			Seq: rows[i].Seq, At: rows[i].CreatedAt, Type: entry.Kind, Name: cmp.Or(entry.Tool, entry.Op),
			Text: cliptext.Bytes(text, shownTextBytes), Input: v.input(entry.Input),
		}
	}
	return recent, err
}
