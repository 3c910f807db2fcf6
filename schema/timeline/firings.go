package timeline

import (
	"errors"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// addFirings adds those of the selected triggers, or the one that led to a tree or a session.
func (p *page) addFirings(agentID string) error {
	switch r := p.request; {
	case !p.wants(api.TimelineFiring):
		return nil
	case r.RunID != "":
		return p.addFiringOfTree(r.RunID)
	case r.SessionID != "":
		return p.addFiringsWhere(`session_id = ?1`, r.SessionID)
	case r.TriggerID != "":
		return p.addFiringsWhere(`trigger_id = ?1`, r.TriggerID)
	}
	triggers, err := database.All(p.q, database.ScanValue[string], `SELECT id FROM triggers WHERE agent_id = ?`, agentID)
	for i := 0; i < len(triggers) && err == nil; i++ {
		err = p.addFiringsWhere(`trigger_id = ?1`, triggers[i])
	}
	return err
}

func (p *page) addFiringOfTree(runID string) error {
	asked, err := store.GetRun(p.q, runID)
	if err != nil {
		return err
	}
	root, err := store.GetRun(p.q, asked.RootID)
	if errors.Is(err, store.ErrNoRun) || err == nil && root.Spec.Trigger == nil {
		return nil
	}
	if err != nil {
		return err
	}
	return p.addFiringsWhere(`id = ?1`, root.Spec.Trigger.FiringID)
}

func (p *page) addFiringsWhere(condition, value string) error {
	return p.each(func(row database.Row) error {
		var at place
		var id string
		if err := row.Scan(&at.at, &at.row, &id); err != nil {
			return err
		}
		if p.isPast(at.at) {
			return errEnough
		}
		read := func() (api.TimelineEntry, error) { return p.readFiring(id) }
		if !p.request.Failed {
			p.add(mark{at, api.TimelineFiring, read}, false)
			return nil
		}
		entry, err := read()
		p.add(mark{at, api.TimelineFiring, read}, entry.Failed)
		return err
	}, `SELECT created_at, rowid, id FROM firings WHERE `+condition+` AND created_at BETWEEN ?2 AND ?3 ORDER BY number`+p.direction(), value, p.from, p.to)
}

func (p *page) readFiring(id string) (api.TimelineEntry, error) {
	f, err := store.GetFiring(p.q, id)
	return api.TimelineEntry{
		TriggerID: f.TriggerID, FiringID: f.ID, CID: f.CID, Status: f.Status, Failed: f.Error != "", RunID: f.RunID, SessionID: f.SessionID,
		Text: f.ActivitySummary, Input: string(f.Event), Error: f.Error,
	}, err
}
