package triggers

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/exec/triggerbook"
	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

// runEnded commits with the end of every run. It only stores firings and jobs, and so
// leaves alone the runs that the engine is changing.
func (s *Service) runEnded(tx *database.Tx, run *store.Run) error {
	lineage := cmp.Or(run.Spec.Trigger, &store.Lineage{})
	if lineage.FiringID != "" && !run.HandedOn() {
		if err := s.settle(tx, lineage.FiringID, run); err != nil {
			return err
		}
	}
	if !s.hearsRuns.Load() {
		return nil
	}
	listeners, err := store.ListeningTriggers(tx, run.Account, api.SourceRunCompleted)
	for i := 0; i < len(listeners) && err == nil; i++ {
		t := &listeners[i]
		if RunMismatch(t.Source, run) != "" || slices.Contains(lineage.Chain, t.ID) {
			continue
		}
		var reaches bool
		if reaches, err = triggerbook.Reaches(tx, t, run.AgentID); reaches {
			_, err = s.Fire(tx, t, RunEvent(run))
		}
	}
	return err
}

// RunMismatch names the field of a run-completed source that an ended run does not meet, or returns "".
func RunMismatch(source api.TriggerSource, run *store.Run) string {
	switch {
	case source.AgentID != "" && source.AgentID != run.AgentID:
		return "agentId"
	case source.Status != "" && source.Status != run.Status:
		return "status"
	case !strings.Contains(strings.ToLower(run.Title), strings.ToLower(source.TitleMatch)):
		return "titleMatch"
	}
	return ""
}

// RunEvent is the event of a run's end.
func RunEvent(run *store.Run) Event {
	event, _ := store.JSON(struct { // text always encodes
		Type      string `json:"type"`
		RunID     string `json:"runId"`
		RunTitle  string `json:"runTitle"`
		RunStatus string `json:"runStatus"`
		AgentID   string `json:"agentId"`
		SessionID string `json:"sessionId,omitempty"`
	}{api.SourceRunCompleted, run.ID, run.Title, run.Status, run.AgentID, run.SessionID})
	return Event{
		Key: "run:" + run.ID, Summary: "Run " + run.Status + ": " + run.Title, JSON: event,
		unrepeatable: true, chain: cmp.Or(run.Spec.Trigger, &store.Lineage{}).Chain,
	}
}

// settle gives a firing the outcome of its run.
func (s *Service) settle(tx *database.Tx, firingID string, run *store.Run) error {
	f, err := store.GetFiring(tx, firingID)
	if errors.Is(err, store.ErrNoFiring) || err == nil && f.Phase != store.PhaseActive {
		return nil
	}
	if err != nil {
		return err
	}
	t, err := store.GetTrigger(tx, f.TriggerID)
	if err != nil {
		return err
	}
	t.Active--
	switch f.Phase = ""; {
	case run.Status == api.RunFailed && f.Failure != nil:
		fail(tx, &t, &f, f.Failure.Error+" The thread about that failed too: "+run.Error.Message)
	case run.Status == api.RunFailed:
		fail(tx, &t, &f, run.Error.Message)
		err = escalate(tx, &t, &f, run)
	case run.IsScript() && run.Status == api.RunCanceled:
		f.Status, f.Error = api.FiringError, "Its run was canceled."
	case run.IsScript():
		f.Status = api.FiringSucceeded
	}
	return cmp.Or(err, store.SaveFiring(tx, &f), s.save(tx, &t))
}

// escalate has a failed firing wait again, for a thread, if its rule says so.
func escalate(q database.Reader, t *store.Trigger, f *store.Firing, run *store.Run) error {
	rule, err := store.FiredDocument(q, f)
	if does := rule.Does(); err == nil && triggerrule.IsHeadless(does) && does.OnFailure == api.OnFailureThread {
		t.Waiting++
		f.Phase, f.Failure = store.PhaseWaiting, &store.AutomationFailure{
			Kind: does.Kind, Tool: does.Tool, RunID: run.ID, Error: f.Error, Code: cliptext.Bytes(run.Error.Code, summaryLength),
		}
	}
	return err
}
