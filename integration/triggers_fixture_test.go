package integration

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
)

var (
	onWebhook = api.TriggerSource{Type: api.SourceWebhook}
	wakeUp    = &api.TriggerContinuation{Kind: api.ContinueWake, Signal: "up"}
)

func prompted(text string) *api.Prompt { return &api.Prompt{Markdown: text} }

func scheduled(s api.Schedule) api.TriggerSource {
	return api.TriggerSource{Type: api.SourceSchedule, Schedule: &s}
}

func every(count int64, unit string) api.TriggerSource {
	return scheduled(api.Schedule{Kind: api.ScheduleInterval, Every: count, Unit: unit})
}

func onceAt(at time.Time) api.TriggerSource {
	return scheduled(api.Schedule{Kind: api.ScheduleOnce, RunAt: at.UnixMilli()})
}

func mentionOf(account string) api.TriggerSource {
	return api.TriggerSource{Type: api.SourceUserMention, MentionedAccounts: []string{account}}
}

func runningScript(body string) *api.TriggerContinuation {
	return &api.TriggerContinuation{Kind: api.ContinueScript, Script: "export default async (input, ctx) => {\n" + body + "\n}"}
}

// trigger is a stored trigger of a chat's agent, as it was created.
type trigger struct {
	api.AgentTriggerInfo
	chat   *chat
	secret string
}

func (c *chat) addTrigger(input api.TriggerInput) *trigger {
	c.t.Helper()
	created := call(c.user, &api.CreateAgentTrigger{AgentID: c.agentID, Trigger: input})
	return &trigger{created.Trigger, c, created.WebhookSecret}
}

// addWebhook adds a webhook with a prompt, and a continuation unless that is nil.
func (c *chat) addWebhook(prompt string, does *api.TriggerContinuation) *trigger {
	c.t.Helper()
	return c.addTrigger(api.TriggerInput{Name: "Hook", Source: onWebhook, Prompt: prompted(prompt), Continuation: does})
}

func (tg *trigger) get() *api.GetAgentTriggerResponse {
	tg.chat.t.Helper()
	return call(tg.chat.user, &api.GetAgentTrigger{TriggerID: tg.ID})
}

func (tg *trigger) edit(patch api.TriggerPatch) api.AgentTriggerInfo {
	tg.chat.t.Helper()
	return call(tg.chat.user, &api.UpdateAgentTrigger{TriggerID: tg.ID, Patch: patch}).Trigger
}

// await reads the trigger until it meets a condition. Most firings send no frame.
func (tg *trigger) await(met func(*api.GetAgentTriggerResponse) bool) *api.GetAgentTriggerResponse {
	tg.chat.t.Helper()
	for ctx := patient(tg.chat.t); ; {
		got := tg.get()
		if met(got) {
			return got
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			tg.chat.t.Fatalf("the trigger stays at %s", jsonOf(tg.chat.t, got))
		}
	}
}

// awaitFirings waits until the trigger's firings have started with these statuses, and returns them, oldest first.
func (tg *trigger) awaitFirings(statuses ...string) []api.TriggerFiringInfo {
	tg.chat.t.Helper()
	return tg.await(func(got *api.GetAgentTriggerResponse) bool {
		slices.Reverse(got.Firings)
		return slices.EqualFunc(got.Firings, statuses, func(f api.TriggerFiringInfo, status string) bool {
			return f.Status == status && (status != api.FiringCreated || f.RunID != "")
		})
	}).Firings
}

// delivered is a webhook's answer.
type delivered struct {
	api.WebhookReceipt
	Error  string `json:"error"`
	status int
	header http.Header
}

// postTo sends JSON to a path, with headers given as name and value in turn.
func (c *chat) postTo(path, body string, headers ...string) (answer delivered) {
	c.t.Helper()
	request, err := http.NewRequestWithContext(patient(c.t), http.MethodPost, "http://127.0.0.1"+path, strings.NewReader(body))
	check(c.t, err)
	request.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := c.server.HTTP().Do(request)
	check(c.t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	check(c.t, err)
	if answer.status, answer.header = response.StatusCode, response.Header; json.Unmarshal(text, &answer) != nil {
		answer.Error = string(text)
	}
	return answer
}

func (tg *trigger) post(body string, headers ...string) delivered {
	tg.chat.t.Helper()
	return tg.chat.postTo("/agents/api/webhooks/"+tg.ID+"/"+tg.secret, body, headers...)
}

// deliver posts a delivery that must fire.
func (tg *trigger) deliver(body string, headers ...string) {
	tg.chat.t.Helper()
	if got := tg.post(body, headers...); got.status != http.StatusAccepted || got.WebhookReceipt != (api.WebhookReceipt{Accepted: true}) {
		tg.chat.t.Fatalf("the webhook answered %+v", got)
	}
}

// at returns the same chat in a session that exists.
func (c *chat) at(sessionID string) *chat {
	other := *c
	other.sessionID = sessionID
	return &other
}
