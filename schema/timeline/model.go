package timeline

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// addMessages finds what started the run, and what it was told later.
func (r *run) addMessages() error {
	if r.SessionID == "" || r.UserCall != nil || !r.wants(api.TimelineMessage) {
		return nil
	}
	return r.each(func(row database.Row) error {
		var at, seq int64
		err := row.Scan(&at, &seq)
		r.mark(api.TimelineMessage, r.place(at, 0, sourceMessage, seq), false, func(e *api.TimelineEntry) error { return r.readMessage(e, seq) })
		return err
	}, `SELECT created_at, seq FROM events WHERE session_id = ? AND seq BETWEEN ? AND ? AND is_input
		AND (run_id = ? OR run_id IS NULL AND created_at = ?)`, r.SessionID, cmp.Or(r.FirstSeq, r.InputSeq), r.InputSeq, r.ID, r.CreatedAt)
}

func (r *run) readMessage(e *api.TimelineEntry, seq int64) error {
	event, err := store.GetEvent(r.q, r.SessionID, seq)
	if err != nil {
		return err
	}
	payload, err := event.Payload()
	e.Name, e.Text = cmp.Or(payload.Actor, payload.Role), payload.Content
	if payload.Meta != nil {
		e.AccountID = payload.Meta.AccountID
	}
	return err
}

// addRounds goes back from the run's last round, since rounds have no index by run.
func (r *run) addRounds() error {
	if r.SessionID == "" || r.Rounds == 0 || !r.wants(api.TimelineModel) {
		return nil
	}
	return r.each(func(row database.Row) error {
		var at, number int64
		err := row.Scan(&at, &number)
		r.mark(api.TimelineModel, r.place(at, number, sourceRound, 0), false, func(e *api.TimelineEntry) error { return r.readRound(e, at, number) })
		return err
	}, `SELECT created_at, number FROM rounds WHERE session_id = ? AND number <= ? AND run_id = ? ORDER BY number DESC LIMIT ?`,
		r.SessionID, r.LastRound, r.ID, r.Rounds)
}

func (r *run) readRound(e *api.TimelineEntry, at, number int64) error {
	round, err := store.GetRound(r.q, r.SessionID, number)
	meta := round.Meta
	e.Round, e.Name, e.Provider, e.Usage, e.CostUSD = number, meta.Model, meta.Provider, meta.Usage, meta.CostUSD
	if e.StartedAt, e.EndedAt = at-meta.DurationMs, at; meta.Turn != nil {
		e.TTFTMs = meta.Turn.TTFTMs
	}
	if messages := gjson.GetBytes(round.Body, "messages").Array(); len(messages) > 0 {
		e.Text = messages[len(messages)-1].Get("text").String() // the reply is the last
	}
	return err
}
