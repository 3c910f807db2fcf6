package triggers

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/seed-agents/seed-agents/exec/triggerbook"
	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

// callScript is the script of a tool continuation.
const callScript = `export default (call, ctx) => ctx.call(call.tool, call.input)`

// A continuation starts a firing's work, and notes on the firing what came of that. An
// *api.Error, which comes before any change, is the firing's error.
type continuation func(tx *database.Tx, t *store.Trigger, r *ready) error

func (s *Service) continuation(r *ready) continuation {
	if r.Failure != nil {
		return s.newThread
	}
	return map[string]continuation{
		api.ContinueNewThread: s.newThread, api.ContinueAppendTo: s.appendTo, api.ContinueWake: s.wake,
		api.ContinueTool: s.callTool, api.ContinueScript: s.runScript,
	}[r.rule.Does().Kind]
}

// newRun returns the run that does r's work, within the authority of whoever wrote the rule.
func newRun(t *store.Trigger, r *ready) *store.Run {
	authority, title := r.rule.Authority, r.ActivitySummary
	if r.Failure != nil {
		title = "automation failed: " + title
	}
	run := &store.Run{
		ID: r.NextRunID(), Account: t.Account, AgentID: t.AgentID, Origin: api.OriginTrigger,
		Title: cliptext.Bytes(r.rule.Name+" — "+title, store.MaxTitleBytes),
		Spec: store.Spec{
			Config: api.RunConfig{Policy: authority.Policy}, Shares: authority.Shares, Level: authority.Level,
			Trigger: &store.Lineage{FiringID: r.ID, Chain: append(slices.Clip(r.Chain), t.ID)},
		},
	}
	if times := r.rule.Source.Schedule; times != nil {
		run.Timezone = times.Timezone
	}
	return run
}

func (s *Service) newThread(tx *database.Tx, t *store.Trigger, r *ready) error {
	run, does := newRun(t, r), r.rule.Does()
	run.Spec.Config.Guidance = does.SystemPrompt
	run.Spec.WithoutAgentPrompt = does.IncludeAgentSystemPrompt != nil && !*does.IncludeAgentSystemPrompt
	message, err := messageOf(r)
	if err = cmp.Or(err, s.engine.NarrowTools(tx, run, does.Tools)); err != nil {
		return err
	}
	session := &store.Session{TitleSource: store.TitleByAgent, TriggerRunID: run.ID, SessionInfo: api.SessionInfo{
		Account: t.Account, AgentID: t.AgentID, Title: run.Title, StartedByTrigger: summaryOf(r),
	}}
	if err := store.CreateSession(tx, session); err != nil {
		return err
	}
	r.Phase, r.Started, r.SessionID = store.PhaseActive, session.ID, session.ID
	if r.Failure != nil {
		r.Status = api.FiringEscalated // its run is still the one that failed
	} else {
		r.RunID = run.ID
	}
	return s.engine.PostTriggered(tx, session, run, message)
}

func summaryOf(r *ready) *api.TriggerSummary {
	source := r.rule.Source
	if conditions := slices.Concat(r.MatchedConditions, source.Conditions); len(conditions) > 0 {
		source = conditions[0].Source
	}
	source, _ = triggerrule.ShownSource(source, r.CreatedAt)
	return &api.TriggerSummary{
		TriggerID: r.TriggerID, TriggerName: r.rule.Name, FiringID: r.ID, ActivityKey: r.ActivityKey, ActivitySummary: r.ActivitySummary,
		Source: source, MatchedConditions: r.MatchedConditions, FiredAt: r.CreatedAt,
	}
}

func (s *Service) appendTo(tx *database.Tx, t *store.Trigger, r *ready) error {
	session, err := triggerbook.Target(tx, t.AgentID, r.rule.Does().SessionID)
	if err != nil {
		return err
	}
	message, err := messageOf(r)
	if err != nil {
		return err
	}
	run := newRun(t, r)
	message.Actor = api.ActorTrigger
	r.Phase, r.SessionID, r.RunID = store.PhaseActive, session.ID, run.ID
	return s.engine.PostTriggered(tx, &session, run, message)
}

func (s *Service) wake(tx *database.Tx, t *store.Trigger, r *ready) (err error) {
	does, payload := r.rule.Does(), r.Event
	if !does.Payload.IsZero() {
		if payload, err = does.Payload.MarshalJSON(); err != nil {
			return err
		}
	}
	to := store.Listener{Account: t.Account, RunID: does.RunID, Signal: does.Signal}
	if shared, err := store.IsShared(tx, t.AgentID); err != nil {
		return err
	} else if shared { // see triggerbook.Reaches
		to.AgentID = t.AgentID
	}
	r.Status = api.FiringDelivered
	if r.RunID, err = s.engine.Wake(tx, to, payload); r.RunID == "" {
		r.Status = api.FiringNoListener
	}
	return err
}

func (s *Service) callTool(tx *database.Tx, t *store.Trigger, r *ready) error {
	does := r.rule.Does()
	input, err := fillTemplate(does.Input, r.Event)
	if err != nil {
		return err
	}
	return s.startHeadless(tx, t, r, callScript, map[string]any{"tool": does.Tool, "input": input})
}

func (s *Service) runScript(tx *database.Tx, t *store.Trigger, r *ready) error {
	does := r.rule.Does()
	return s.startHeadless(tx, t, r, does.Script, map[string]any{
		"event": r.Event, "input": does.Input, "trigger": map[string]string{"id": t.ID, "name": r.rule.Name, "firingId": r.ID},
	})
}

func (s *Service) startHeadless(tx *database.Tx, t *store.Trigger, r *ready, source string, input any) error {
	text, err := store.JSON(input)
	if err != nil {
		return err
	}
	run := newRun(t, r)
	run.Spec.Source = source
	r.Phase, r.Status, r.RunID = store.PhaseActive, api.FiringRunning, run.ID
	return s.engine.StartScript(tx, run, json.RawMessage(text))
}
