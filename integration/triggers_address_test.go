package integration

import (
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
)

// writeTrigger writes as the user, and returns the output as JSON, or the error.
func (c *chat) writeTrigger(name, rule string, options object) string {
	c.t.Helper()
	got := call(c.user, c.userCall("write", jsonOf(c.t, object{"address": "~/triggers/" + name, "content": rule, "options": options})))
	if got.Error != "" {
		return got.Error
	}
	return jsonOf(c.t, got.Output)
}

func (c *chat) onlyTrigger() *trigger {
	c.t.Helper()
	listed := call(c.user, &api.ListAgentTriggers{AgentID: c.agentID}).Triggers
	if len(listed) != 1 {
		c.t.Fatalf("the agent has %d triggers", len(listed))
	}
	got := call(c.user, &api.GetAgentTrigger{TriggerID: listed[0].ID})
	return &trigger{got.Trigger, c, got.WebhookSecret}
}

func TestTriggersAsDocuments(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	const daily = `{"source":{"type":"schedule","schedule":{"kind":"cron","expression":"0 9 1 1 *","timezone":"asia/tokyo"}},"prompt":"Look.","continuation":null}`

	scenario(t, server, "write, read, rewrite and delete", echo, func(t *testing.T, c *chat) {
		wantMention(t, c.writeTrigger("New year/", daily, nil), "Next: ", "-01-01 09:00 Asia/Tokyo")
		tg := c.onlyTrigger()
		read := readAs[object](c, `{"address":"~/triggers/New year"}`)
		read["prompt"] = "Look again."
		wantMention(t, c.writeTrigger(tg.ID, "", object{"trigger": read, "expectedUpdatedAt": tg.UpdatedAt}), `"name":"New year"`, "Look again.")
		wantMention(t, c.writeTrigger(tg.ID, daily, object{"expectedUpdatedAt": tg.UpdatedAt}), "has changed")
		wantMention(t, jsonOf(t, readAs[object](c, `{"address":"~/triggers/New year","options":{"history":true}}`)), "2 versions", tg.CID, "runId")
		wantMention(t, jsonOf(t, readAs[object](c, `{"address":"~/triggers/New year","options":{"cid":"`+tg.CID+`"}}`)), `"promptText":"Look."`)
		for _, address := range []string{"~/triggers/", "~/triggers/unknown", "~/self"} {
			wantMention(t, jsonOf(t, readAs[object](c, `{"address":"`+address+`"}`)), `"status":"active"`, `"does":"starts a new thread"`, `"nextFireAt"`)
		}
		wantMention(t, jsonOf(t, readAs[object](c, `{"address":"~/tools/write/triggers"}`)), "frequentSchedule")
		c.say("hello")
		wantMention(t, jsonOf(t, c.model.Requests()[0].Messages), `triggers: \"New year\"`)

		twin := c.addTrigger(api.TriggerInput{Name: "New year", Source: onWebhook, Prompt: prompted("-")})
		wantMention(t, c.writeTrigger("New year", daily, nil), tg.ID, twin.ID)
		wantMention(t, c.writeTrigger(twin.ID, "", object{"delete": true}), `"deleted":true`)
		wantMention(t, c.writeTrigger(twin.ID, "", object{"delete": true}), `"deleted":false`)
	})

	scenario(t, server, "mistakes name their cause", echo, func(t *testing.T, c *chat) {
		const often = `{"source":{"type":"schedule","schedule":{"kind":"cron","expression":"0,2 9 1 1 *"}},"prompt":"Look."}`
		c.writeTrigger("a", daily, nil)
		for rule, cause := range map[string]string{
			`every day`: "one JSON object",
			`{"source":{"type":"run-completed"},"prompt":"-"}`:                                      "options.replaceSource",
			`{"source":{"type":"run-completed","titleMatches":"x"},"prompt":"-"}`:                   "source.titleMatches is unknown",
			`{"source":{"type":"schedule","schedule":{"kind":"once","runAt":1900000000}}}`:          "source.schedule.runAt must be Unix milliseconds",
			`{"source":{"type":"schedule","schedule":{"kind":"once","runAt":"2031-02-30T09:00Z"}}}`: "a date that exists",
			often: "options.frequentSchedule",
		} {
			wantMention(t, c.writeTrigger("a", rule, nil), cause)
		}
		wantSame(t, "the versions", len(call(c.user, &api.GetTriggerHistory{TriggerID: c.onlyTrigger().ID}).Versions), 1)
		wantMention(t, c.writeTrigger("a", often, object{"frequentSchedule": true}), "Saved")
		wantMention(t, c.writeTrigger("a/b", daily, nil), "no slash")

		c.onlyTrigger().edit(api.TriggerPatch{Budget: &api.FiringBudget{MaxPerDay: 5}})
		wantMention(t, c.writeTrigger("a", daily, nil), `"maxPerDay":5`)
		wantMention(t, c.writeTrigger("a", strings.Replace(daily, `"continuation":null`, `"budget":{"maxPerDay":6}`, 1), nil), "can only tighten")
	})

	scenario(t, server, "a reminder to this session", echo, func(t *testing.T, c *chat) {
		c.writeTrigger("remind", `{"source":{"type":"schedule","schedule":{"kind":"once","runAt":"2020-01-31 09:00+01:00"}},
			"continuation":{"kind":"appendTo","sessionId":"this","message":"Stretch."}}`, nil)
		wantSame(t, "the session", c.onlyTrigger().awaitFirings(api.FiringCreated)[0].SessionID, c.sessionID)
		c.awaitRest()
		payloads := c.payloads()
		wantMention(t, payloads[len(payloads)-1].Content, "echo: Stretch.", `"scheduledAt":1580457600000`)
	})

	scenario(t, server, "a firing does not set the next for the past by mistake", echo, func(t *testing.T, c *chat) {
		hook := c.addWebhook("-", &api.TriggerContinuation{Kind: api.ContinueTool, Tool: "write", Input: rawOf(t, `{"address":"~/triggers/next","options":"$event.payload"}`)})
		set := func(runAt string, meant bool) {
			source := object{"type": "schedule", "schedule": object{"kind": "once", "runAt": runAt}}
			hook.deliver(jsonOf(t, object{"frequentSchedule": meant, "trigger": object{"source": source, "prompt": "Again."}}))
		}
		set("2020-01-31T09:00Z", false)
		wantMention(t, hook.awaitFirings(api.FiringError)[0].Error, "2020-01-31 09:00 UTC", "options.frequentSchedule")
		set("2999-01-31T09:00Z", false)
		set("2020-01-31T09:00Z", true)
		hook.awaitFirings(api.FiringError, api.FiringSucceeded, api.FiringSucceeded)
	})

	scenario(t, server, "combining", echo, func(t *testing.T, c *chat) {
		c.writeTrigger("a", `{"source":{"type":"user-mention","mentionedAccounts":["`+c.id+`"]},"prompt":"A.","enabled":false}`, nil)
		c.writeTrigger("b", `{"source":{"type":"document-comment","resource":"https://site.example/hm/`+c.id+`/doc/"},"prompt":"B.","enabled":false}`, nil)
		wantMention(t, c.writeTrigger("a", "", object{"combineWith": "b"}), `"type":"activity"`, `"resource":"hm://`+c.id+`/doc"`, `"prompt":"A."`)
	})

	writing := func(rule object) fakemodel.Call {
		rule["source"] = onWebhook
		return use("write", object{"address": "~/triggers/mine", "options": object{"trigger": rule}})
	}

	treeScenario(t, server, "a narrowed run's trigger keeps its policy", func(t *testing.T, tr *tree) {
		narrowed := func(rule object) string {
			_, answer := tr.perform(use("delegate", object{"brief": task(writing(rule)), "policy": object{"memoryPaths": []string{"drafts"}}}))
			return answer
		}
		wantMention(t, narrowed(object{"prompt": "-", "continuation": appendingTo(tr.sessionID)}), "narrowed run")
		narrowed(object{"continuation": object{"kind": "tool", "tool": "write", "input": object{"address": "$event.payload", "content": "x"}}})
		hook := tr.onlyTrigger()
		hook.edit(api.TriggerPatch{Name: "A person's edit keeps it"})
		hook.deliver(`"~/memory/drafts/a"`)
		hook.deliver(`"~/memory/secret"`)
		wantMention(t, hook.awaitFirings(api.FiringSucceeded, api.FiringError)[1].Error, "policy keeps it out")
		hook.edit(api.TriggerPatch{Unrestrict: true})
		hook.deliver(`"~/memory/secret"`)
		hook.awaitFirings(api.FiringSucceeded, api.FiringError, api.FiringSucceeded)
	})

	treeScenario(t, server, "and spends from its share", func(t *testing.T, tr *tree) {
		tr.perform(use("delegate", object{"brief": task(writing(object{"prompt": "Look."})), "policy": object{"budget": object{"maxRounds": 3}}}))
		hook := tr.onlyTrigger()
		hook.deliver(`1`)
		wantSame(t, "the third round", tr.awaitEnd(hook.firingRun()).Status, api.RunSucceeded)
		hook.deliver(`2`)
		wantMention(t, hook.awaitFirings(api.FiringCreated, api.FiringError)[1].Error, "This delegation")
	})
}
