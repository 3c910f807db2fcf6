package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakesite"
	"github.com/seed-agents/seed-agents/wire/api"
)

// verdicts lists "fires", or the fields that failed, for each event.
func verdicts(events []api.SimulatedEvent) string {
	var words []string
	for _, e := range events {
		var fields []string
		for _, failed := range e.Failed {
			fields = append(fields, failed.Field)
		}
		if e.WouldFire {
			fields = append(fields, "fires")
		}
		words = append(words, strings.Join(fields, "+"))
	}
	return strings.Join(words, " ")
}

func (l *listener) simulate(source api.TriggerSource, on api.Trial) *api.SimulateTriggerResponse {
	l.t.Helper()
	return call(l.user, &api.SimulateTrigger{AgentID: l.agentID, Trigger: &api.TriggerPatch{Source: &source}, Trial: on})
}

func TestSimulator(t *testing.T) {
	t.Parallel()
	run := listenerScenarios(t)

	t.Run("real events give what production did, and change nothing", func(t *testing.T) {
		t.Parallel()
		l := startListener(t)
		eve := l.signAs("Eve")
		l.bo.Comment(l.doc, fakesite.Mention("p", "Before the trigger: ", eve.URL))
		tg := l.listen(mentionOf(eve.UID))
		asked := l.bo.Comment(l.doc, fakesite.Mention("p", "Hello ", eve.URL))
		l.bo.Comment(l.doc, saying("Nobody."))
		eve.Comment(l.doc, fakesite.Mention("p", "I am ", eve.URL))
		l.wantFired(tg, keyOf(asked))
		before := tg.get()

		got := call(l.user, &api.SimulateTrigger{TriggerID: tg.ID, Trial: api.Trial{From: tg.CreatedAt}})
		wantSame(t, "the verdicts", verdicts(got.Events), "fires activityKey mentionedAccounts ownActivity ownActivity")
		comment := got.Events[1]
		wantSame(t, "the resolved event", fmt.Sprint(comment.EventType, comment.Author, comment.AuthorName, comment.Resource, comment.ActivityKey, comment.Answered),
			fmt.Sprint("comment", l.bo.UID, "Bo", l.doc, keyOf(asked), true))

		recent := call(l.user, &api.SimulateTrigger{TriggerID: tg.ID, Trial: api.Trial{Recent: 7}})
		wantSame(t, "the latest", fmt.Sprint(recent.ScannedEvents, recent.WouldFire, recent.Events[0].BeforeListening, recent.Events[0].Answered), "7 2 true false")
		limited := call(l.user, &api.SimulateTrigger{TriggerID: tg.ID, Trigger: &api.TriggerPatch{Budget: &api.FiringBudget{MaxPerHour: 1}}, Trial: api.Trial{Recent: 7}})
		wantSame(t, "the verdicts under a budget", verdicts(limited.Events[:3]), "fires activityKey budget")
		again := call(l.user, &api.SimulateTrigger{TriggerID: tg.ID, Trial: api.Trial{Event: rawOf(t, jsonOf(t, object{"id": asked.CID, "mentions": []string{eve.UID}}))}})
		wantSame(t, "the verdict on a spent key", verdicts(again.Events), "activityKey")

		after := tg.get()
		after.Trigger.LastCheckedAt = before.Trigger.LastCheckedAt
		wantSame(t, "the trigger", jsonOf(t, after.Trigger), jsonOf(t, before.Trigger))

		l.site.Inject("ListEvents", fakesite.Nonsense)
		refuse(l.user, &api.SimulateTrigger{TriggerID: tg.ID}, http.StatusBadGateway, "activity feed")
	})

	run("a made-up event names each failed condition", func(t *testing.T, l *listener) {
		source := api.TriggerSource{Type: api.SourceActivity, Conditions: []api.TriggerCondition{
			{ID: "here", Source: commentsOn(l.doc)}, {ID: "reply", Source: api.TriggerSource{Type: api.SourceCommentReply, RepliedToAccounts: []string{l.ada.UID}}},
		}}
		try := func(event object) *api.SimulateTriggerResponse {
			return l.simulate(source, api.Trial{Event: rawOf(t, jsonOf(t, event))})
		}
		missed := try(object{"resource": l.doc + "s", "author": l.bo.UID}).Events
		wantSame(t, "the verdict", verdicts(missed), "resource+repliedToAccounts")
		wantMention(t, missed[0].Failed[0].ConditionID+" "+missed[0].Failed[0].Reason, "here", l.doc+"s")
		fired := try(object{"resource": l.bo.URL, "author": l.bo.UID, "repliesTo": l.ada.UID})
		wantSame(t, "the matches", jsonOf(t, fired.MatchesPerCondition)+verdicts(fired.Events), `{"here":0,"reply":1}fires`)
		wantSame(t, "a site's shape", verdicts(try(object{"type": "comment", "target": object{"id": object{"uid": l.ada.UID, "path": []string{"doc"}}}}).Events), "fires")

		for text, request := range map[string]api.SimulateTrigger{
			"trigger.source is required": {},
			"trigger.source.resource":    {Trigger: &api.TriggerPatch{Source: new(commentsOn("hm://"))}},
			"event.author must be":       {Trigger: &api.TriggerPatch{Source: &source}, Trial: api.Trial{Event: rawOf(t, `{"author":"Bo"}`)}},
			`unknown key "resorce"`:      {Trigger: &api.TriggerPatch{Source: &source}, Trial: api.Trial{Event: rawOf(t, `{"resorce":"x"}`)}},
			"not both":                   {Trigger: &api.TriggerPatch{Source: &source}, Trial: api.Trial{Event: rawOf(t, `{}`), Recent: 5}},
			"until is before from":       {Trigger: &api.TriggerPatch{Source: &source}, Trial: api.Trial{From: 2, Until: 1}},
		} {
			refuse(l.user, &request, http.StatusBadRequest, text)
		}
	})

	run("a schedule lists its times", func(t *testing.T, l *listener) {
		source := scheduled(api.Schedule{Kind: api.ScheduleCron, Expression: "30 2 * * *", Timezone: "America/New_York"})
		from := time.Date(2127, 3, 8, 0, 0, 0, 0, time.UTC) // clocks change on the 9th
		got := call(l.user, &api.SimulateTrigger{
			Trigger: &api.TriggerPatch{Source: &source, Budget: &api.FiringBudget{MaxTotal: 2}}, Trial: api.Trial{From: from.UnixMilli(), Until: from.AddDate(0, 0, 3).UnixMilli()},
		})
		wantSame(t, "the verdicts", verdicts(got.Events), "fires fires budget")
		wantSame(t, "the time after the gap", time.UnixMilli(got.Events[1].At).UTC().Format("02 15:04"), "09 07:00")

		tg := l.listen(every(2, api.UnitHours))
		next := call(l.user, &api.SimulateTrigger{TriggerID: tg.ID}).Events
		wantSame(t, "the next times", fmt.Sprint(len(next), next[0].At), fmt.Sprint(10, tg.NextFireAt))
	})

	run("ended runs and webhooks", func(t *testing.T, l *listener) {
		l.say("The daily report")
		l.say("Something else")
		source := api.TriggerSource{Type: api.SourceRunCompleted, TitleMatch: "REPORT"}
		wantSame(t, "the verdicts", verdicts(l.simulate(source, api.Trial{}).Events), "fires titleMatch")
		source.Status = api.RunFailed
		wantSame(t, "the verdict", verdicts(l.simulate(source, api.Trial{Event: rawOf(t, `{"runTitle":"report"}`)}).Events), "status")

		hook := l.addWebhook("Look.", wakeUp)
		hook.deliver(`{}`, "Idempotency-Key", "a")
		for key, want := range map[string]string{"a": "activityKey", "b": "fires"} {
			got := call(l.user, &api.SimulateTrigger{TriggerID: hook.ID, Trial: api.Trial{Event: rawOf(t, `{"idempotencyKey":"`+key+`"}`)}})
			wantSame(t, "the verdict on "+key, verdicts(got.Events), want)
		}
	})

	run("the command", func(t *testing.T, l *listener) {
		c := newConsole(l.tree)
		l.listen(commentsOn(l.doc))
		asked := l.bo.Comment(l.doc, saying("Hello."))
		l.bo.Comment(l.ada.URL, saying("Elsewhere."))
		text := c.ok("triggers", "simulate", "Listen", "--since", "1h")
		wantMention(t, text, "FIRES", "Bo commented on Tides", l.bo.UID, keyOf(asked), "resource: it is on "+l.ada.URL+",", "Would fire for 1 of")

		got := printedJSON[api.SimulateTriggerResponse](c, "triggers", "simulate", "--rule", jsonOf(t, every(1, api.UnitHours)), "--until", "+3h30m")
		wantSame(t, "the verdicts", verdicts(got.Events), "fires fires fires")
		c.fails(2, "give --rule", "triggers", "simulate")
	})

	run("a dry run of write saves nothing", func(t *testing.T, l *listener) {
		from := time.Now().UnixMilli()
		asked := l.bo.Comment(l.doc, saying("Hello."))
		l.bo.Comment(l.ada.URL, saying("Elsewhere."))
		rule := jsonOf(t, object{"source": commentsOn(l.doc), "prompt": "Answer."})
		_, answer := l.perform(use("write", object{"address": "~/triggers/new", "content": rule, "dryRun": true, "options": object{"from": from}}))
		var got struct {
			api.Simulation
			DryRun, Saved    bool
			Name, Action     string
			Examples, Misses []api.SimulatedEvent
		}
		if err := json.Unmarshal([]byte(answer), &got); err != nil || len(got.Examples) != 1 || len(got.Misses) == 0 {
			t.Fatalf("the dry run gave %s", answer)
		}
		wantSame(t, "the dry run", fmt.Sprint(got.DryRun, got.Saved, got.WouldFire, " ", got.Name, " ", got.Action, " ", got.Examples[0].ActivityKey), "true false 1 new create "+keyOf(asked))
		wantSame(t, "the triggers", len(call(l.user, &api.ListAgentTriggers{AgentID: l.agentID}).Triggers), 0)

		tg := l.listen(commentsOn(l.doc))
		_, answer = l.perform(
			use("write", object{"address": "~/triggers/Listen", "dryRun": true, "options": object{"event": object{"resource": l.bo.URL}}}),
			use("write", object{"address": "~/triggers/Listen", "dryRun": true, "options": object{"delete": true}}),
			use("write", object{"address": "~/triggers/Listen", "content": rule, "options": object{"recent": 5}}))
		wantMention(t, answer, `"action":"none"`, `"field":"resource"`, "Would delete", "need dryRun")
		wantSame(t, "the saved version", tg.get().Trigger.CID, tg.CID)
	})
}
