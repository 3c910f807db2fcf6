package crash

import (
	"slices"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/wire/api"
)

func (t *triggers) audit() {
	t.auditBeat()
	for _, made := range t.made {
		got := t.awaitFirings(made)
		if got == nil {
			got = &api.GetAgentTriggerResponse{}
		}
		fired := map[string]int{}
		for _, firing := range got.Firings {
			fired[firing.ActivityKey]++
			t.auditFiring(made, firing)
		}
		t.count("firing keys audited", len(made.owed))
		for key, word := range made.owed {
			if t.repeated(fired[key], true, word, "the firing "+key); fired[key] == 0 {
				t.missing(word, "the firing %s", key)
			}
		}
		if len(got.Sessions) > len(got.Firings) || got.Trigger.FiredCount != int64(len(got.Firings)) {
			t.violate(ruleDoubled, "the trigger %s counts %d firings, and has %d with %d sessions", made.Name, got.Trigger.FiredCount, len(got.Firings), len(got.Sessions))
		}
	}
}

// auditBeat requires each minute to have fired or to be on record as missed, and then stops the beat.
func (t *triggers) auditBeat() {
	if t.beat == nil {
		return
	}
	var beat api.AgentTriggerInfo
	now := time.Now().UnixMilli()
	err := t.poll(50*time.Millisecond, func() bool {
		if got := read(t.actor, &api.GetAgentTrigger{TriggerID: t.beat.Trigger.ID}); got != nil {
			beat = got.Trigger
		}
		return beat.NextFireAt > now
	})
	if owed := (beat.FiredCount + beat.MissedCount + 1) * time.Minute.Milliseconds(); err != nil || beat.NextFireAt != beat.CreatedAt+owed {
		t.violate(ruleLost, "the beat has fired %d times and missed %d, and is next due %d ms after it was made", beat.FiredCount, beat.MissedCount, beat.NextFireAt-beat.CreatedAt)
	}
	t.count("times of a recurring schedule audited", int(beat.FiredCount+beat.MissedCount))
	_, _, _ = send(t.actor, &api.DeleteAgentTrigger{TriggerID: t.beat.Trigger.ID}, true)
}

// awaitFirings returns the trigger once its time has come and all its firings have started, or nil if it is gone.
func (t *triggers) awaitFirings(made *madeTrigger) (got *api.GetAgentTriggerResponse) {
	err := t.poll(20*time.Millisecond, func() bool {
		got = read(t.actor, &api.GetAgentTrigger{TriggerID: made.ID})
		return got == nil || got.Trigger.NextFireAt == 0 && !slices.ContainsFunc(got.Firings, func(f api.TriggerFiringInfo) bool {
			return f.RunID == "" && f.Error == "" || f.Status == api.FiringRunning
		})
	})
	if err != nil {
		t.violate(ruleStuck, "the trigger %s stays at %s", made.Name, jsonOf(got))
	}
	return got
}

// auditFiring requires a firing's work to have been done, once.
func (t *triggers) auditFiring(made *madeTrigger, firing api.TriggerFiringInfo) {
	cause, status := firing.Error, ""
	if firing.RunID != "" {
		_ = t.poll(20*time.Millisecond, func() bool { // a run that stays live has the wrong status
			got := read(t.actor, &api.GetRun{RunID: firing.RunID})
			if got != nil {
				if status = got.Run.Status; got.Run.Error != nil {
					cause = got.Run.Error.Message
				}
			}
			return got == nil || got.Run.FinishedAt != 0
		})
	}
	if strings.Contains(cause, queue.ErrKeepsCrashing.Error()) {
		t.count("firings ended by the crash guard, with an error", 1)
		return
	}
	if t.count("firings audited", 1); status != api.RunSucceeded {
		t.violate(ruleLost, "the work of the firing %s, whose run is %q: %s", firing.ActivityKey, status, cause)
	}
	if made.does.Kind == api.ContinueTool {
		return
	}
	messages := 0
	if session := read(t.actor, &api.GetSession{SessionID: firing.SessionID}); session != nil {
		for _, event := range session.Events {
			if payload, _ := event.Payload(); strings.Contains(payload.Content, `"activityKey":"`+firing.ActivityKey+`"`) {
				messages++
			}
		}
	}
	if messages != 1 {
		t.violate(ruleDoubled, "the firing %s has %d messages", firing.ActivityKey, messages)
	}
}
