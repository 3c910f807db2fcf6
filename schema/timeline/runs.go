package timeline

import (
	"cmp"
	"math"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// run is a run whose entries a page looks at.
type run struct {
	store.Run
	*page
	number int64
}

// selection returns the condition on runs that the request makes, with ?1 for its value.
func (p *page) selection(agentID string) (condition, value string, err error) {
	switch r := p.request; {
	case r.RunID != "":
		asked, err := store.GetRun(p.q, r.RunID)
		return `(id = ?1 OR root_id = ?1)`, asked.RootID, err
	case r.SessionID != "":
		return `number IN (
			WITH RECURSIVE below (number, id) AS (
				SELECT child.number, child.id FROM runs own JOIN runs child ON child.parent_id = own.id WHERE own.session_id = ?1
				UNION ALL SELECT child.number, child.id FROM runs child JOIN below ON child.parent_id = below.id
			) SELECT number FROM below UNION ALL SELECT number FROM runs WHERE session_id = ?1)`, r.SessionID, nil
	case r.TriggerID != "":
		return `trigger_id = ?1`, r.TriggerID, nil
	}
	return `agent_id = ?1`, agentID, nil
}

// addRuns opens the runs that overlap the page: the oldest first, or those that ended last.
func (p *page) addRuns(agentID string) error {
	condition, value, err := p.selection(agentID)
	if err != nil {
		return err
	}
	opened, floor, first := 0, p.cursor.floor, true
	visit := func(row database.Row) error {
		var r run
		var edge int64
		if err := row.Scan(&r.number, &r.ID, &edge); err != nil {
			return err
		}
		if first && !p.request.NewestFirst {
			p.cursor.floor, first = r.number, false
		}
		// Runs that span the cursor do not count, or enough of them would keep every page from advancing.
		isNew := edge > p.from && edge < p.to
		if isNew {
			opened++
		}
		switch {
		case p.isPast(edge):
			return errEnough
		case isNew && opened > maxOpened:
			p.reach = &edge
			return errEnough
		}
		return p.open(r)
	}
	if !p.request.NewestFirst {
		return p.each(visit, `SELECT number, id, created_at FROM runs WHERE `+condition+`
			AND number >= ?4 AND (finished_at = 0 OR finished_at >= ?2) AND created_at <= ?3 ORDER BY number`, value, p.from, p.to, floor)
	}
	err = p.each(visit, `SELECT number, id, ?2 FROM runs INDEXED BY runs_live
		WHERE agent_id = ?3 AND gate IS NOT NULL AND `+condition+` AND created_at <= ?2`, value, p.to, agentID)
	if err != nil {
		return err
	}
	return p.each(visit, `SELECT number, id, finished_at FROM runs WHERE `+condition+`
		AND finished_at > 0 AND finished_at >= ?2 AND created_at <= ?3 ORDER BY finished_at DESC`, value, p.from, p.to)
}

func (p *page) open(r run) (err error) {
	if r.Run, err = store.GetRun(p.q, r.ID); err != nil {
		return err
	}
	if r.AgentID != p.agentID {
		return nil // an imported tree can span agents, and access is to one
	}
	r.page = p
	r.mark(api.TimelineRun, r.place(r.CreatedAt, math.MinInt64, sourceRun, 0), false, r.readStart)
	if !r.Live() {
		r.mark(api.TimelineEnd, place{at: r.FinishedAt, phase: phaseEnd, run: -r.number}, r.Status == api.RunFailed, r.readEnd)
	}
	return cmp.Or(r.addMessages(), r.addRounds(), r.addCalls(), r.addQuestions(), r.addJournal(), r.addIncidents())
}

// place keeps a time within the run's own, which a clock that was set back could leave.
func (r *run) place(at, step, source, row int64) place {
	at = min(max(at, r.CreatedAt), cmp.Or(r.FinishedAt, math.MaxInt64))
	return place{at, phaseWork, r.number, step, source, row}
}

// mark adds an entry of the run, which fill completes.
func (r *run) mark(kind string, at place, failed bool, fill func(*api.TimelineEntry) error) {
	r.add(mark{at, kind, func() (api.TimelineEntry, error) {
		entry := api.TimelineEntry{RunID: r.ID, Depth: r.Spec.Depth, SessionID: r.SessionID, Failed: failed}
		err := fill(&entry)
		return entry, err
	}}, failed)
}

func (r *run) readStart(e *api.TimelineEntry) (err error) {
	e.Name, e.Status, e.Text, e.ParentRunID, e.CallID = r.Origin, r.Status, r.Title, r.ParentID, r.Spec.ParentCallID
	e.StartedAt, e.EndedAt = r.StartedAt, r.FinishedAt
	if r.Spec.Trigger != nil {
		e.TriggerID, e.FiringID = r.TriggerID(), r.Spec.Trigger.FiringID
	}
	if r.IsScript() && room(r.request.Content) > 0 {
		e.Input, err = store.ScriptInput(r.q, r.ID)
	}
	return err
}

func (r *run) readEnd(e *api.TimelineEntry) error {
	e.Status, e.Text, e.ParentRunID = r.Status, r.Title, r.ParentID
	if r.Spent.Total > 0 {
		e.Usage, e.CostUSD = &r.Spent.Usage, r.Spent.USD()
	}
	if r.Error != nil {
		e.Code, e.Error = r.Error.Code, r.Error.Message
	}
	return nil
}
