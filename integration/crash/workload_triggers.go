package crash

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

const (
	triggersWorkload = "triggers"
	// triggerMark is where a trigger's prompt ends in its message.
	triggerMark = "\n\n<trigger_data_warning>"
	// triggersPerAgent is under an agent's limit.
	triggersPerAgent = 150
)

func init() {
	workloads[triggersWorkload] = workload{
		actors:   1,
		begin:    beginTriggers,
		required: []string{"firing keys audited"},
	}
}

// triggers makes schedules that soon come due, and webhooks to which it delivers, with
// repeats and edits in between.
type triggers struct {
	*actor
	// beat comes due every minute, throughout.
	beat *api.CreateAgentTriggerResponse
	made []*madeTrigger
}

type madeTrigger struct {
	api.AgentTriggerInfo
	does api.TriggerContinuation
	// owed has the word that was given for each key. A schedule's is that for its creation.
	owed map[string]ack
}

func beginTriggers(a *actor) routine {
	t := &triggers{actor: a}
	t.beat, _, _ = send(a, &api.CreateAgentTrigger{AgentID: a.agentID, ClientRequestID: a.nextID(), Trigger: api.TriggerInput{
		Name: "beat", Prompt: &api.Prompt{Markdown: "-"}, Continuation: &api.TriggerContinuation{Kind: api.ContinueWake, Signal: "beat"},
		Source: api.TriggerSource{Type: api.SourceSchedule, Schedule: &api.Schedule{Kind: api.ScheduleInterval, Every: 1, Unit: api.UnitMinutes}},
	}}, true)
	return t
}

func (t *triggers) step() {
	defer t.think(300 * time.Millisecond)
	name := t.nextID()
	if len(t.made)%triggersPerAgent == triggersPerAgent-1 {
		if created, _, err := send(t.actor, &api.CreateAgent{Definition: harness.Definition(), ClientRequestID: name}, true); err == nil {
			t.agentID = created.AgentID
		}
	}
	input := api.TriggerInput{
		Name: name, Source: api.TriggerSource{Type: api.SourceWebhook}, Prompt: &api.Prompt{Markdown: script{ID: name}.text()}, Continuation: t.continuation(name),
		TriggerSettings: api.TriggerSettings{Overlap: pick(t.rng, api.OverlapAllow, api.OverlapQueue)},
	}
	runAt := time.Now().Add(upTo(t.rng, time.Second)).UnixMilli()
	if len(t.made)%2 == 1 {
		input.Source = api.TriggerSource{Type: api.SourceSchedule, Schedule: &api.Schedule{Kind: api.ScheduleOnce, RunAt: runAt}}
	}
	// A wipe may have taken the agent or the session, if the mode allows that.
	created, word, err := send(t.actor, &api.CreateAgentTrigger{AgentID: t.agentID, Trigger: input, ClientRequestID: name}, true, t.lostStatuses()...)
	if err != nil {
		return
	}
	made := &madeTrigger{created.Trigger, *input.Continuation, map[string]ack{}}
	t.made = append(t.made, made)
	if input.Source.Schedule != nil {
		made.owed[fmt.Sprintf("schedule:%s:%d", made.ID, runAt)] = word
		return
	}
	for range 4 {
		key := fmt.Sprintf("%s-%d", name, t.rng.IntN(3))
		word, duplicate := t.deliver(made.ID+"/"+created.WebhookSecret, key)
		if earlier := made.owed["webhook:"+key]; word.by != nil && !duplicate {
			t.missing(earlier, "the key %s", key)
		}
		if word.by != nil {
			made.owed["webhook:"+key] = word
		}
		if t.oneIn(4) {
			_, _, _ = send(t.actor, &api.UpdateAgentTrigger{TriggerID: made.ID, Patch: api.TriggerPatch{Name: t.nextID()}}, true, t.lostStatuses()...)
		}
	}
}

func (t *triggers) lostStatuses() []int {
	if t.Promise == "replica" {
		return nil
	}
	return []int{http.StatusBadRequest, http.StatusNotFound}
}

func (t *triggers) continuation(name string) *api.TriggerContinuation {
	switch t.rng.IntN(6) {
	case 0:
		input, _ := dagcbor.Marshal(map[string]string{"address": "~/memory/" + name, "content": "$event.type"}) // text always encodes
		return &api.TriggerContinuation{Kind: api.ContinueTool, Tool: "write", Input: input}
	case 1, 2:
		if session, _, err := send(t.actor, &api.CreateSession{AgentID: t.agentID, ClientRequestID: name}, true, t.lostStatuses()...); err == nil {
			return &api.TriggerContinuation{Kind: api.ContinueAppendTo, SessionID: session.SessionID}
		}
	}
	return &api.TriggerContinuation{Kind: api.ContinueNewThread}
}

// deliver posts under a key until it has an answer, as a careful sender would.
func (t *triggers) deliver(path, key string) (_ ack, duplicate bool) {
	var word ack
	err := t.poll(10*time.Millisecond, func() bool {
		m, err := t.awaitServer()
		if err != nil {
			return false
		}
		ctx, cancel := context.WithTimeout(t.ctx, harness.Patience)
		defer cancel()
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://127.0.0.1/agents/api/webhooks/"+path, strings.NewReader(strconv.Quote(key)))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Idempotency-Key": {key}}
		sent := time.Now()
		response, err := m.HTTP().Do(request)
		if err != nil {
			t.count("deliveries cut short", 1)
			return false
		}
		defer func() { _ = response.Body.Close() }()
		var receipt api.WebhookReceipt
		switch status := response.StatusCode; {
		case status == http.StatusServiceUnavailable, json.NewDecoder(response.Body).Decode(&receipt) != nil:
			return false
		case status == http.StatusAccepted:
			word, duplicate = ack{by: m, sent: sent, at: time.Now()}, receipt.Duplicate
			t.acknowledged()
		case status != http.StatusUnauthorized || t.Promise == "replica":
			t.violate(ruleRefused, "the delivery %s: %s", key, response.Status)
		}
		return true
	})
	if err != nil && t.ctx.Err() == nil {
		t.abort(fmt.Errorf("the delivery %s is stuck", key))
	}
	return word, duplicate
}
