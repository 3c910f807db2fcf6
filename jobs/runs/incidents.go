package runs

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// noteRetry records a failed request that is to be sent again after delay.
func (s step) noteRetry(r *request, failure *llm.Error, delay time.Duration) error {
	entry := api.TimelineEntry{
		Kind: api.TimelineRetry, Failed: true, Name: r.meta.Model, Provider: r.meta.Provider,
		Attempts: r.run.Failures + 1, Deadline: s.tx.Now + delay.Milliseconds(), Error: failure.Error(),
	}
	if failure.Status != 0 {
		entry.Code = strconv.Itoa(failure.Status)
	}
	return store.AddIncident(s.tx, s.run.ID, entry)
}

// notePause records that this root's tree was paused, or what an account decided about that.
func (s step) notePause(status, note, account string) error {
	return store.AddIncident(s.tx, s.run.ID, api.TimelineEntry{
		Kind: api.TimelineWait, Name: api.WaitBudgetPause, Status: status, Code: s.run.Tree.Pause.Exhausted, Text: note, AccountID: account,
	})
}

// NoteRecovery records that a crash or a restore interrupted a run's job.
func NoteRecovery(tx *database.Tx, job queue.Interrupted) error {
	var args toolCall // every job of a run names it this way
	if json.Unmarshal(job.Args, &args) != nil || args.RunID == "" {
		return nil
	}
	entry := api.TimelineEntry{Kind: api.TimelineRecovery, Failed: true, Name: job.Kind, Attempts: job.Attempts}
	if call, err := store.GetToolCall(tx, args.RunID, args.Number); err == nil {
		entry.CallID = call.ID()
	}
	return store.AddIncident(tx, args.RunID, entry)
}
