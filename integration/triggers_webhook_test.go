package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/api"
)

func TestWebhooks(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--rate-limit-webhook=40", "--quota-storage-mib=1")

	scenario(t, server, "every route, also through a proxy", echo, func(t *testing.T, c *chat) {
		hook := c.addWebhook("-", wakeUp)
		wantSame(t, "the secret shown again", hook.get().WebhookSecret, hook.secret)
		for _, prefix := range []string{"/api", "/agents/api", "/hm/api/agents", "/hm/api/apps"} {
			path := prefix + "/webhooks/" + hook.ID
			for _, got := range []delivered{
				c.postTo(path+"/"+hook.secret+"/", `1`, "X-Forwarded-For", "192.0.2.1", "Authorization", "Bearer other"),
				c.postTo(path, `1`, "Authorization", "bearer "+hook.secret),
				c.postTo(path+"/short", `1`, "Authorization", "Bearer "+hook.secret),
			} {
				if got.status != 202 || !got.Accepted || got.header.Get("Access-Control-Allow-Origin") != "" {
					t.Errorf("%s answered %+v", prefix, got)
				}
			}
		}
		wantSame(t, "the firings", hook.get().Trigger.FiredCount, 12)
	})

	scenario(t, server, "what real senders send", echo, func(t *testing.T, c *chat) {
		hook := c.addWebhook("-", nil)
		for contentType, body := range map[string]string{
			"Application/JSON; charset=UTF-8":      "\ufeff\"é\"\r\n",
			"application/cloudevents+json":         `"\u00e9"`,
			"application/json;charset=":            `"é"`,
			"application/json; charset=iso-8859-1": "\"\xe9\"",
			"text/json; charset=latin1":            `"é"`,
			"application/json":                     "\xff\xfe\"\x00\xe9\x00\"\x00",
			"application/json; charset=utf-16be":   "\x00\"\x00\xe9\x00\"",
		} {
			hook.deliver(body, "Content-Type", contentType)
		}
		for _, session := range hook.await(func(got *api.GetAgentTriggerResponse) bool { return len(got.Sessions) == 7 }).Sessions {
			wantMention(t, jsonOf(t, c.at(session.ID).session().TriggerContext.Activity), `"payload":"é"`)
		}
		hook.deliver(`"` + strings.Repeat("x", 64<<10-2) + `"`)
		hook.deliver(`1`, "Idempotency-Key", `"quoted"`)
		wantSame(t, "the same key bare", hook.post(`1`, "Idempotency-Key", "quoted").Duplicate, true)
		hook.deliver(`1`, "X-GitHub-Delivery", "guid")
		wantSame(t, "a redelivery", hook.post(`1`, "X-GitHub-Delivery", "guid").Duplicate, true)
	})

	scenario(t, server, "refusals", echo, func(t *testing.T, c *chat) {
		hook, other := c.addWebhook("-", wakeUp), c.addWebhook("-", wakeUp)
		hourly := c.addTrigger(api.TriggerInput{Name: "Hourly", Source: every(1, api.UnitHours), Prompt: prompted("-")})
		hook.deliver(`1`, "Idempotency-Key", "k")
		hook.edit(api.TriggerPatch{Prompt: prompted("Edits keep keys.")})
		other.edit(api.TriggerPatch{Enabled: new(false)})
		const path = "/agents/api/webhooks/"
		for _, refusal := range []struct {
			got  delivered
			want string
		}{
			{hook.post(`a=1`, "Content-Type", "application/x-www-form-urlencoded"), "415 Content-Type"},
			{hook.post(`1`, "Content-Encoding", "gzip"), "415 Content-Encoding"},
			{hook.post(`1`, "Idempotency-Key", "-a"), "400 Idempotency-Key"},
			{hook.post(`1`, "Idempotency-Key", strings.Repeat("k", 129)), "400 Idempotency-Key"},
			{hook.post(strings.Repeat("1", 64<<10+1)), "413 "},
			{hook.post(``), "400 The body is not valid JSON"},
			{hook.post(`{} {}`), "400 The body is not valid JSON"},
			{hook.post("\"\xe9\""), "400 The body is not valid UTF-8"},
			{hook.post(strings.Repeat("[", 101) + strings.Repeat("]", 101)), "400 The body is nested"},
			{hook.post(`2`, "Idempotency-Key", "k"), "409 "},
			{other.post(`1`), "401 Invalid webhook credentials"},
			{c.postTo(path+hook.ID+"/"+other.secret, `not JSON`), "401 Invalid webhook credentials"},
			{c.postTo(path+hook.ID, `1`), "401 Invalid webhook credentials"},
			{c.postTo(path+hourly.ID, `1`), "401 Invalid webhook credentials"},
			{c.postTo(path+"unknown/"+hook.secret, `1`), "401 Invalid webhook credentials"},
		} {
			wantMention(t, fmt.Sprint(refusal.got.status, " ", refusal.got.Error), refusal.want)
		}
		wantSame(t, "the firings", hook.get().Trigger.FiredCount, 1)

		rotated := call(c.user, &api.UpdateAgentTrigger{TriggerID: hook.ID, Patch: api.TriggerPatch{RotateSecret: true}}).WebhookSecret
		wantSame(t, "the old secret", hook.post(`1`).status, 401)
		hook.secret = rotated
		hook.deliver(strings.Repeat("[", 100) + strings.Repeat("]", 100))
		call(c.user, &api.DeleteAgent{AgentID: c.agentID})
		wantSame(t, "without its agent", hook.post(`1`).status, 401)
	})

	scenario(t, server, "deliveries count against storage until their trigger goes", echo, func(t *testing.T, c *chat) {
		hook, large := c.addWebhook("-", wakeUp), `"`+strings.Repeat("é", 31<<10)+`"`
		for i := range 16 {
			hook.deliver(large, "Idempotency-Key", fmt.Sprint(i))
		}
		wantSame(t, "one more", hook.post(large).status, 413)
		wantSame(t, "a repeat", hook.post(large, "Idempotency-Key", "0").Duplicate, true)
		got := hook.get().Trigger
		wantMention(t, got.Missed[0].Reason+" "+got.LastError, "quota This does not fit")
		call(c.user, &api.DeleteAgentTrigger{TriggerID: hook.ID})
		call(c.user, &api.WriteAgentMemoryFile{AgentID: c.agentID, Path: "all", Content: make([]byte, 1<<20-4096)})
		refuse(c.user, &api.CreateAgentTrigger{AgentID: c.agentID, Trigger: api.TriggerInput{Name: "x", Source: onWebhook, Prompt: prompted("-")}}, 413, "quota")
	})

	scenario(t, server, "the rate is each trigger's", echo, func(t *testing.T, c *chat) {
		hook := c.addWebhook("-", wakeUp)
		got := hook.post(`1`)
		for i := 0; i < 1000 && got.status == 202; i++ {
			got = hook.post(`1`)
		}
		wantMention(t, fmt.Sprint(got.status, got.Error), "429", "--rate-limit-webhook")
		c.addWebhook("-", wakeUp).deliver(`1`)
	})
}
