package integration

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

func TestTriggerActions(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--allow-private-network")
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Hypermedia-Id", r.URL.Query().Get("id"))
	}))
	t.Cleanup(page.Close)
	hourly := api.TriggerInput{Name: "Hourly", Source: every(1, api.UnitHours), Prompt: prompted("Look *around*.")}

	scenario(t, server, "versions, hints and the audit log", echo, func(t *testing.T, c *chat) {
		feed := c.follow("account/"+c.id, 0)
		create := &api.CreateAgentTrigger{AgentID: c.agentID, Trigger: hourly, ClientRequestID: "a"}
		tg := &trigger{AgentTriggerInfo: call(c.user, create).Trigger, chat: c}
		wantSame(t, "a repeat", call(c.user, create).Trigger.ID, tg.ID)
		wantSame(t, "the first time", tg.NextFireAt, tg.CreatedAt+3_600_000)

		saved := tg.edit(api.TriggerPatch{Name: tg.Name, Source: &tg.Source, Prompt: &tg.Prompt, Enabled: new(true)})
		if saved.CID != tg.CID || saved.UpdatedAt <= tg.UpdatedAt || saved.NextFireAt != tg.NextFireAt {
			t.Errorf("saving it as it was gives %s", jsonOf(t, saved))
		}
		refuse(c.user, &api.UpdateAgentTrigger{TriggerID: tg.ID, Patch: api.TriggerPatch{Name: "x"}, ExpectedUpdatedAt: &tg.UpdatedAt}, 409, "has changed")
		refuse(c.user, &api.UpdateAgentTrigger{TriggerID: tg.ID}, 400, "at least one field")
		refuse(c.user, &api.UpdateAgentTrigger{TriggerID: tg.ID, Patch: api.TriggerPatch{Source: &onWebhook}}, 400, "to or from webhook")
		wantSame(t, "the next time while off", tg.edit(api.TriggerPatch{Enabled: new(false)}).NextFireAt, 0)
		wantSame(t, "a longer interval keeps its anchor", tg.edit(api.TriggerPatch{Enabled: new(true), Source: new(every(2, "Hours"))}).NextFireAt, tg.CreatedAt+7_200_000)

		versions := call(c.user, &api.GetTriggerHistory{TriggerID: tg.ID}).Versions
		first := call(c.user, &api.GetTriggerHistory{TriggerID: tg.ID, CID: tg.CID}).Versions[0]
		sum := sha256.Sum256(first.Document)
		if len(versions) != 3 || versions[2].CID != tg.CID || first.AccountID != c.id || !strings.HasSuffix(cid.MustParse(tg.CID).KeyString(), string(sum[:])) {
			t.Errorf("the history is %+v", versions)
		}

		firing := call(c.user, &api.RunTriggerNow{TriggerID: tg.ID}).Firing
		c.at(firing.SessionID).awaitRest()
		wantSame(t, "the next time after a firing by hand", tg.get().Trigger.NextFireAt, tg.CreatedAt+7_200_000)
		refuse(c.user, &api.RunTriggerNow{TriggerID: c.addWebhook("-", nil).ID}, 400, "Only a schedule")

		call(c.user, &api.DeleteAgentTrigger{TriggerID: tg.ID})
		refuse(c.user, &api.GetAgentTrigger{TriggerID: tg.ID}, 404, "Agent trigger not found")
		wantSame(t, "its run", call(c.user, &api.GetRun{RunID: firing.RunID}).Run.Status, api.RunSucceeded)
		for _, reason := range []string{api.HintTriggerCreated, api.HintTriggerUpdated, api.HintTriggerDeleted} {
			feed.until(func(frame client.Frame) bool {
				hint, _ := frame.Hint()
				return hint.Reason == reason && hint.AgentID == c.agentID
			})
		}
		var audited []string
		for _, entry := range slices.Backward(call(c.user, &api.ListAuditLog{}).Entries) {
			if entry.Subject == tg.ID {
				audited = append(audited, strings.TrimSuffix(entry.Action, "AgentTrigger"))
			}
		}
		wantSame(t, "the audit log", strings.Join(audited, " "), "Create Update Update Update RunTriggerNow Delete")
	})

	scenario(t, server, "a rule that cannot work is refused with the cause", echo, func(t *testing.T, c *chat) {
		for cause, edit := range map[string]func(*api.TriggerInput){
			"trigger.source.schedule.expression": func(in *api.TriggerInput) {
				in.Source = scheduled(api.Schedule{Kind: "cron", Expression: "0 0 30 2 *"})
			},
			"resource is a web URL whose document was not found": func(in *api.TriggerInput) {
				in.Source = api.TriggerSource{Type: api.SourceDocumentChange, Resource: page.URL}
			},
			"trigger.prompt is required":   func(in *api.TriggerInput) { in.Prompt = prompted(" ") },
			"at most 64 KiB":               func(in *api.TriggerInput) { in.Prompt = prompted(strings.Repeat("x", 64<<10+1)) },
			"continuation.kind must be":    func(in *api.TriggerInput) { in.Continuation = &api.TriggerContinuation{Kind: "email"} },
			"signal is required":           func(in *api.TriggerInput) { in.Continuation = &api.TriggerContinuation{Kind: api.ContinueWake} },
			`agent's tools, not "unknown"`: func(in *api.TriggerInput) { in.Continuation = &api.TriggerContinuation{Kind: "tool", Tool: "unknown"} },
			"fails at line 2":              func(in *api.TriggerInput) { in.Continuation = runningScript(`return )`) },
			"no default export": func(in *api.TriggerInput) {
				in.Continuation = &api.TriggerContinuation{Kind: "script", Script: "let a"}
			},
			"has no session": func(in *api.TriggerInput) { in.Continuation = appendingTo(newChat(t, server, c.model).sessionID) },
		} {
			input := hourly
			edit(&input)
			refuse(c.user, &api.CreateAgentTrigger{AgentID: c.agentID, Trigger: input}, 400, cause)
		}
		byURL := api.TriggerSource{Type: api.SourceDocumentComment, Resource: page.URL + "/plan/?id=hm://" + c.id + "/plan"}
		saved := c.addTrigger(api.TriggerInput{Name: "URL", Source: byURL, Prompt: prompted("-"), Enabled: new(false)})
		wantSame(t, "the document at a site's own URL", saved.Source.Resource, "hm://"+c.id+"/plan")
		for range 199 {
			c.addTrigger(hourly)
		}
		refuse(c.user, &api.CreateAgentTrigger{AgentID: c.agentID, Trigger: hourly}, 403, "at most 200 triggers")
	})

	scenario(t, server, "released clients list newer rules, and saving keeps them", echo, func(t *testing.T, c *chat) {
		for _, source := range []api.TriggerSource{
			scheduled(api.Schedule{Kind: api.ScheduleCron, Expression: "0 9 1 1 *", Timezone: "Asia/Tokyo"}),
			{Type: api.SourceDocumentChange, Resource: "hm://" + c.id + "/plan", IncludeChildren: true},
		} {
			tg := c.addTrigger(api.TriggerInput{Name: "New", Source: source, Prompt: prompted("Look."), Continuation: appendingTo(c.sessionID), Enabled: new(false)})
			for protocol := 1; protocol <= 3; protocol++ {
				old := userWithKey(t, server, c.key, client.WithProtocol(protocol))
				shown := call(old, &api.ListAgentTriggers{AgentID: c.agentID}).Triggers[0]
				if known := jsonOf(t, []any{shown.Source, shown.Continuation}); shown.ID != tg.ID || strings.Contains(known, "cron") || strings.Contains(known, "document-change") || strings.Contains(known, "appendTo") {
					t.Errorf("protocol %d is shown %s", protocol, known)
				}
				patch := api.TriggerPatch{Name: fmt.Sprint("Saved ", protocol), Source: &shown.Source, Prompt: &shown.Prompt, Continuation: shown.Continuation}
				if protocol == 3 && source.Schedule == nil {
					patch.Source = &api.TriggerSource{Type: api.SourceActivity, Conditions: []api.TriggerCondition{{Source: shown.Source}}}
				}
				saved := call(old, &api.UpdateAgentTrigger{TriggerID: tg.ID, Patch: patch}).Trigger
				wantSame(t, "the rule", jsonOf(t, []any{saved.Name, saved.ExactSource, saved.ExactContinuation}), jsonOf(t, []any{patch.Name, source, appendingTo(c.sessionID)}))
			}
			meant := tg.edit(api.TriggerPatch{Source: &tg.Source, Continuation: tg.Continuation, Exact: true})
			wantSame(t, "a stand-in that is meant", jsonOf(t, []any{meant.ExactSource, meant.ExactContinuation}), "[null,null]")
		}
	})

	scenario(t, server, "conditions, combining and protocol 2", echo, func(t *testing.T, c *chat) {
		add := func(source api.TriggerSource, prompt string) *trigger {
			return c.addTrigger(api.TriggerInput{Name: "Feed", Source: source, Prompt: prompted(prompt), Enabled: new(false)})
		}
		replies := api.TriggerSource{Type: api.SourceCommentReply, RepliedToAccounts: []string{c.id}}
		kept, other, timed := add(mentionOf(c.id), "Kept."), add(replies, "Other."), c.addTrigger(hourly)
		combine := &api.CombineAgentTriggers{TriggerID: kept.ID, OtherTriggerID: timed.ID, ExpectedUpdatedAt: kept.UpdatedAt, OtherExpectedUpdatedAt: timed.UpdatedAt, UseOtherAction: true}
		refuse(c.user, combine, 400, "can be combined")
		combine.OtherTriggerID, combine.OtherExpectedUpdatedAt = other.ID, other.UpdatedAt-1
		refuse(c.user, combine, 409, "has changed")
		combine.OtherExpectedUpdatedAt++

		old := userWithKey(t, server, c.key, client.WithProtocol(2))
		wantSame(t, "the code", refuse(old, combine, 426, "newer app").Code, api.CodeProtocolTooOld)
		refuse(old, &api.GetAgentTrigger{TriggerID: other.ID}, 426, "")
		refuse(old, &api.UpdateAgentTrigger{TriggerID: other.ID, Patch: api.TriggerPatch{Name: "x"}}, 426, "")
		refuse(old, &api.UpdateAgentTrigger{TriggerID: kept.ID, Patch: api.TriggerPatch{Source: &replies}}, 426, "")
		refuse(old, &api.CreateAgentTrigger{AgentID: c.agentID, Trigger: api.TriggerInput{Name: "x", Source: replies}}, 426, "")
		refuse(newUser(t, server, client.WithProtocol(2)), &api.GetAgentTrigger{TriggerID: other.ID}, 404, "")
		wantSame(t, "its list", len(call(old, &api.ListAgentTriggers{AgentID: c.agentID}).Triggers), 2)

		combined := call(c.user, combine).Trigger
		wantSame(t, "the conditions", jsonOf(t, combined.Source.Conditions), jsonOf(t, []api.TriggerCondition{{ID: "condition-1", Source: mentionOf(c.id)}, {ID: "condition-2", Source: replies}}))
		wantMention(t, jsonOf(t, combined.Prompt), "Other.")
		wantSame(t, "a repeat", call(c.user, combine).Trigger.CID, combined.CID)
		wantSame(t, "the other", other.get().Trigger.MergedInto, kept.ID)
		refuse(c.user, &api.UpdateAgentTrigger{TriggerID: other.ID, Patch: api.TriggerPatch{Enabled: new(true)}}, 409, "combined into")
	})

	scenario(t, server, "a reader gets no secret", echo, func(t *testing.T, c *chat) {
		hook, reader := c.addWebhook("-", nil), newUser(t, server)
		wantMention(t, jsonOf(t, readAs[object](c, `{"address":"~/triggers/Hook"}`)), hook.secret)
		c.admit(reader, api.RoleReader)
		if shown := jsonOf(t, []any{call(reader, &api.GetAgentTrigger{TriggerID: hook.ID}), readAs[object](c, `{"address":"~/triggers/Hook"}`)}); strings.Contains(shown, hook.secret) {
			t.Errorf("a reader can see the secret in %s", shown)
		}
		wantSame(t, "the account's secrets", len(call(c.user, &api.ListSecrets{}).Secrets), 0)
	})
}
