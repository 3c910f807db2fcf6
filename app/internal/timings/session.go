package timings

import (
	"context"
	"slices"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// A session's report covers its latest events and runs.
const (
	reportedEvents = 5000
	reportedRuns   = 200
)

// SessionReport says where a session's time went. It holds no content.
type SessionReport struct {
	SessionID  string      `json:"sessionId"`
	EventCount int64       `json:"eventCount"`
	Runs       []runReport `json:"runs"`
	Totals     struct {
		ActiveMs   int64 `json:"activeMs"`
		ModelGapMs int64 `json:"modelGapMs"`
		IdleMs     int64 `json:"idleMs"`
		ToolMs     int64 `json:"toolMs"`
		// A boot is the time that an execute call took to ready its workspace and sandbox.
		ExecBootMs    int64 `json:"execBootMs"`
		ExecBootCount int64 `json:"execBootCount"`
	} `json:"totals"`
	Tools map[string]toolReport `json:"tools"`
	Turns struct {
		Count       int   `json:"count"`
		TotalTurnMs int64 `json:"totalTurnMs"`
		TotalTTFTMs int64 `json:"totalTtftMs"`
		MaxTurnMs   int64 `json:"maxTurnMs"`
	} `json:"turns"`

	previousAt int64
}

type runReport struct {
	ID             string `json:"id"`
	Status         string `json:"status"`
	DispatchWaitMs *int64 `json:"dispatchWaitMs"`
	ActiveMs       *int64 `json:"activeMs"`
}

type toolReport struct {
	Count   int   `json:"count"`
	TotalMs int64 `json:"totalMs"`
	MaxMs   int64 `json:"maxMs"`
}

// OfSession works out a session's report from its log and runs.
func OfSession(ctx context.Context, db *database.DB, sessionID string) (*SessionReport, error) {
	return database.Get(ctx, db, func(q database.Reader) (*SessionReport, error) {
		session, err := store.GetSession(q, sessionID)
		if err != nil {
			return nil, err
		}
		r := &SessionReport{SessionID: session.ID, EventCount: session.LastSeq, Runs: []runReport{}, Tools: map[string]toolReport{}}
		runs, err := store.SessionRuns(q, session.ID, reportedRuns)
		if err != nil {
			return nil, err
		}
		for _, run := range slices.Backward(runs) {
			r.addRun(run)
		}
		return r, store.EachPayload(q, session.ID, session.LastSeq-reportedEvents, session.LastSeq, r.addEvent)
	})
}

func (r *SessionReport) addRun(run store.Run) {
	report := runReport{ID: run.ID, Status: run.Status}
	if run.StartedAt != 0 {
		report.DispatchWaitMs = new(run.StartedAt - run.CreatedAt)
	}
	if run.StartedAt != 0 && run.FinishedAt != 0 {
		report.ActiveMs = new(run.FinishedAt - run.StartedAt)
		r.Totals.ActiveMs += *report.ActiveMs
	}
	r.Runs = append(r.Runs, report)
}

// addBoot knows execute's output by its field, since the event may bear the name of call.
func (r *SessionReport) addBoot(output dagcbor.Raw) {
	var execute struct {
		BootMs *int64 `json:"bootMs"`
	}
	if dagcbor.Unmarshal(output, &execute) == nil && execute.BootMs != nil {
		r.Totals.ExecBootMs += *execute.BootMs
		r.Totals.ExecBootCount++
	}
}

// addEvent charges the time since the previous event to whoever ended it.
func (r *SessionReport) addEvent(event api.SessionEvent, payload api.Payload) {
	var gap int64
	if r.previousAt != 0 {
		gap = max(0, event.CreatedAt-r.previousAt)
	}
	r.previousAt = event.CreatedAt

	switch {
	case payload.Type == api.PayloadToolResult && payload.Meta != nil:
		tool, ms := r.Tools[payload.Name], payload.Meta.DurationMs
		r.Tools[payload.Name] = toolReport{tool.Count + 1, tool.TotalMs + ms, max(tool.MaxMs, ms)}
		r.Totals.ToolMs += ms
		r.addBoot(payload.Output)
	case payload.Role == api.RoleUser || payload.Actor == api.ActorUser:
		r.Totals.IdleMs += gap
	default:
		r.Totals.ModelGapMs += gap
	}
	if payload.Meta != nil && payload.Meta.Turn != nil {
		turn := payload.Meta.Turn
		r.Turns.Count++
		r.Turns.TotalTurnMs += turn.TurnMs
		r.Turns.TotalTTFTMs += turn.TTFTMs
		r.Turns.MaxTurnMs = max(r.Turns.MaxTurnMs, turn.TurnMs)
	}
}
