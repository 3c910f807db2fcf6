package timeline

import (
	"cmp"
	"math"
	"strconv"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

func (r *run) addQuestions() error {
	if !r.Asked || !r.wants(api.TimelineWait) {
		return nil
	}
	questions, err := store.ListQuestions(r.q, store.QuestionFilter{RunID: r.ID, IncludeClosed: true, Limit: math.MaxInt32})
	for i, q := range questions {
		r.mark(api.TimelineWait, r.place(q.CreatedAt, math.MaxInt64, sourceQuestion, int64(i)), false, func(e *api.TimelineEntry) error {
			e.Name, e.Status, e.Text, e.Output, e.AccountID = q.Kind, q.Status, q.Question, q.Answer, q.AnsweredBy
			e.StartedAt, e.EndedAt, e.Deadline = q.CreatedAt, q.ClosedAt, q.TimeoutAt
			return nil
		})
	}
	return err
}

// addJournal leaves out a script's calls, which have rows of their own.
func (r *run) addJournal() error {
	if r.Script.Entries == 0 || !r.wants(api.TimelineScript, api.TimelineWait) {
		return nil
	}
	from, to := r.storedBounds()
	return r.each(func(row database.Row) error {
		var at, seq, effect int64
		var kind string
		var failed, endsChild bool
		if err := row.Scan(&at, &seq, &effect, &kind, &failed, &endsChild); err != nil {
			return err
		}
		if r.isPast(r.place(at, 0, 0, 0).at) {
			return errEnough
		}
		read := func(e *api.TimelineEntry) error { return r.readJournal(e, seq) }
		where := r.place(at, effect, sourceJournal, seq)
		if endsChild { // it shares a write with the child's end, and comes between that and the script's own
			where.phase, where.run, where.step = phaseEnd, -r.number, -1
		}
		if kind == api.EntryTimer || kind == api.EntryWait {
			r.mark(api.TimelineWait, where, failed, read)
		} else if kind != api.EntryCall {
			r.mark(api.TimelineScript, where, failed, read)
		}
		return nil
	}, `SELECT created_at, seq, coalesce(entry ->> 'callSeq', 0), coalesce(entry ->> 'kind', ''),
			coalesce(entry ->> 'status' = 'failed' OR entry ->> 'level' = 'error', 0),
			entry ->> 'kind' IS 'result' AND EXISTS (SELECT 1 FROM tool_calls WHERE run_id = ?1 AND number = entry ->> 'callSeq' AND name = 'delegate')
		FROM journal WHERE run_id = ?1 AND created_at BETWEEN ?2 AND ?3 ORDER BY seq`+r.direction(), r.ID, from, to)
}

func (r *run) readJournal(e *api.TimelineEntry, seq int64) error {
	rows, err := store.Journal(r.q, r.ID, seq-1, seq)
	if err != nil {
		return err
	}
	j, err := rows[0].Entry()
	e.Name, e.CallID, e.Status, e.Deadline = j.Kind, r.ID+"."+strconv.Itoa(j.CallSeq), cmp.Or(j.Status, j.Phase, j.Level), cmp.Or(j.WakeAt, j.TimeoutAt)
	e.Text, e.Input, e.Output = *cmp.Or(j.Message, &j.Label), cmp.Or(string(j.Match), string(j.Data)), cmp.Or(string(j.Output), string(j.Delivery))
	if j.Error != nil {
		e.Code, e.Error = j.Error.Code, j.Error.Message
	}
	if j.Plan != nil && err == nil {
		var plan []byte
		plan, err = store.JSON(j.Plan)
		e.Input = string(plan)
	}
	return err
}

func (r *run) addIncidents() error {
	if !r.wants(api.TimelineRetry, api.TimelineRecovery, api.TimelineWait) {
		return nil
	}
	incidents, err := store.Incidents(r.q, r.ID)
	for _, incident := range incidents {
		r.mark(incident.Kind, r.place(incident.At, math.MaxInt64, sourceIncident, incident.Number), incident.Failed, func(e *api.TimelineEntry) error {
			runID, depth, sessionID := e.RunID, e.Depth, e.SessionID
			*e = incident.TimelineEntry
			e.RunID, e.Depth, e.SessionID = runID, depth, sessionID
			return nil
		})
	}
	return err
}
