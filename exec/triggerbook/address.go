package triggerbook

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/exec/schedule"
	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/exec/verbs"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	prefix        = "~/triggers"
	recentFirings = 5
	contract      = "Write JSON {source, prompt, enabled?, continuation?} to ~/triggers/<name>. Read ~/tools/write/triggers first."
)

//go:embed guide.md
var guide string

// Address returns ~/triggers.
func (b *Book) Address() verbs.Address {
	return verbs.Address{
		Prefix: prefix, Guides: map[string]string{"triggers": guide},
		Read: &verbs.Handler{
			Class: tool.Repeatable, Plan: b.planRead, Help: "~/triggers/[<name>]: your triggers, or one.",
			Details: "One trigger comes with its next time, misses and latest firings. `options.history: true` lists its versions, and `options.cid` reads one.",
		},
		Write: &verbs.Handler{
			Class: tool.Atomic, Plan: b.planWrite, DryRuns: true, Details: contract,
			Help: "~/triggers/<name>: act later, on a schedule or on an event. Read ~/tools/write/triggers first.",
		},
	}
}

func nameIn(r verbs.Request) string { return strings.TrimSpace(strings.Trim(r.Rest, `/\`)) }

// find returns nil if the agent has no trigger of that name or id.
func find(q database.Reader, agentID, nameOrID string) (*store.Trigger, error) {
	found, err := store.TriggersAt(q, agentID, nameOrID)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	if len(found) == 1 {
		return &found[0], nil
	}
	ids := make([]string, len(found))
	for i, t := range found {
		ids[i] = t.ID
	}
	return nil, fmt.Errorf("%d triggers are named %q; use one of their ids: %s", len(ids), nameOrID, strings.Join(ids, ", "))
}

type listing struct {
	Summary  string             `json:"summary"`
	Triggers []triggerrule.Line `json:"triggers"`
	Contract string             `json:"contract"`
}

// view is a trigger as a model reads it. The long fields come last, so that an excerpt keeps the others.
type view struct {
	Summary    string            `json:"summary"`
	ID         string            `json:"id"`
	Name       string            `json:"name"`
	Enabled    bool              `json:"enabled"`
	CID        string            `json:"cid"`
	MergedInto string            `json:"mergedInto,omitempty"`
	CreatedAt  int64             `json:"createdAt"`
	UpdatedAt  int64             `json:"updatedAt"`
	Source     api.TriggerSource `json:"source"`
	api.TriggerSettings
	api.TriggerStatus
	Policy        api.RunPolicy            `json:"policy,omitzero"`
	Webhook       *webhook                 `json:"webhook,omitempty"`
	RecentFirings []recentFiring           `json:"recentFirings,omitzero"`
	Prompt        string                   `json:"prompt"`
	Continuation  *api.TriggerContinuation `json:"continuation,omitempty"`
}

type webhook struct {
	EndpointPath    string            `json:"endpointPath"`
	Secret          string            `json:"secret,omitempty"`
	Alternative     string            `json:"alternative"`
	RequiredHeaders map[string]string `json:"requiredHeaders"`
	OptionalHeaders map[string]string `json:"optionalHeaders"`
	Note            string            `json:"note,omitempty"`
}

type recentFiring struct {
	FiringID  string `json:"firingId"`
	Status    string `json:"status"`
	Error     string `json:"error,omitempty"`
	FiredAt   int64  `json:"firedAt"`
	CID       string `json:"cid"`
	SessionID string `json:"sessionId,omitempty"`
	Thread    string `json:"thread,omitempty"`
	RunID     string `json:"runId,omitempty"`
	Run       string `json:"run,omitempty"`
}

type history struct {
	Summary  string               `json:"summary"`
	Versions []api.TriggerVersion `json:"versions"`
}

type readOptions struct {
	History bool   `json:"history"`
	CID     string `json:"cid"`
}

func (b *Book) planRead(r verbs.Request) (tool.Operation, error) {
	var options readOptions
	err := tool.Decode("options", r.Options, &options)
	return tool.Repeat(func(ctx context.Context) (any, error) {
		return database.Get(ctx, b.DB, func(q database.Reader) (any, error) { return b.read(q, r, options) })
	}), err
}

func (b *Book) read(q database.Reader, r verbs.Request, options readOptions) (any, error) {
	name, now := nameIn(r), time.Now().UnixMilli()
	t, err := find(q, r.AgentID, name)
	switch {
	case err != nil:
		return nil, err
	case t == nil:
		triggers, err := store.AgentTriggers(q, r.AgentID)
		for i := range triggers {
			b.ShowFeed(&triggers[i])
		}
		summary := fmt.Sprintf("Listed %d triggers", len(triggers))
		if name != "" {
			summary = fmt.Sprintf("There is no trigger %q. %s", name, summary)
		}
		return listing{summary, triggerrule.Lines(triggers, now), contract}, err
	case options.CID != "":
		version, err := store.FindTriggerVersion(q, t.ID, options.CID)
		return history{fmt.Sprintf("Read version %d of %s", version.Number, t.Name), []api.TriggerVersion{version}}, err
	case options.History:
		versions, err := store.TriggerHistory(q, t.ID)
		return history{fmt.Sprintf("Listed %d versions of %s", len(versions), t.Name), versions}, err
	}
	b.ShowFeed(t)
	out := viewOf(t, "Read", now)
	firings, err := store.LatestFirings(q, t.ID, recentFirings)
	out.RecentFirings = make([]recentFiring, len(firings))
	for i, f := range firings {
		out.RecentFirings[i] = recentFiring{f.ID, f.Status, f.Error, f.CreatedAt, f.CID, f.SessionID, addressOf("thread:", f.SessionID), f.RunID, addressOf("run:", f.RunID)}
	}
	hook, hookErr := b.webhookOf(q, t, r.Call)
	out.Webhook = hook
	return out, errors.Join(err, hookErr)
}

func addressOf(scheme, id string) string {
	if id == "" {
		return ""
	}
	return scheme + id
}

func viewOf(t *store.Trigger, verb string, now int64) view {
	summary := fmt.Sprintf("%s the trigger %q (%s), which %s.", verb, t.Name, triggerrule.When(t.Source), triggerrule.Does(t.Does()))
	if !t.Enabled {
		summary += " It is disabled."
	} else if t.NextFireAt != 0 {
		summary += " Next: " + schedule.Local(*t.Source.Schedule, t.NextFireAt) + "."
	}
	return view{
		Summary: summary, ID: t.ID, Name: t.Name, Enabled: t.Enabled, CID: t.CID, MergedInto: t.MergedInto, CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt,
		Source: t.Source, TriggerSettings: t.TriggerSettings, TriggerStatus: t.Status(now), Policy: t.Authority.Policy,
		Prompt: t.PromptText, Continuation: t.Continuation,
	}
}

// webhookOf returns nil for another kind of trigger. A result goes into a log that all who can read
// the agent see, so that of a shared agent has no secret. Nor does a narrowed run get one.
func (b *Book) webhookOf(q database.Reader, t *store.Trigger, call tool.Call) (*webhook, error) {
	secret, err := b.Secret(q, t)
	if err != nil || secret == "" {
		return nil, err
	}
	path := "/agents/api/webhooks/" + t.ID
	hook := &webhook{
		EndpointPath: path + "/" + secret, Secret: secret, Alternative: "POST " + path + " with the header Authorization: Bearer <secret>",
		RequiredHeaders: map[string]string{"Content-Type": "application/json"},
		OptionalHeaders: map[string]string{"Idempotency-Key": "A name for the delivery, so that sending it again fires nothing"},
	}
	shared, err := store.IsShared(q, t.AgentID)
	if shared || call.Policy != (api.RunPolicy{}) {
		hook.EndpointPath, hook.Secret = path+"/<secret>", ""
		hook.Note = "The secret is not shown here. The agent's owner and writers find it on the trigger's page."
	}
	return hook, err
}
