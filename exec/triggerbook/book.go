// Package triggerbook keeps agents' triggers. The actions and the ~/triggers address are
// both views of it, so a rule meets the same checks, limits and audit whoever writes it.
//
// Not for import outside this module.
package triggerbook

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/seed-agents/seed-agents/exec/schedule"
	"github.com/seed-agents/seed-agents/exec/script"
	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

const (
	// MaxPerAgent holds on every server, since triggers are listed without paging.
	MaxPerAgent = 200
	// OnTime is how late a time may be and still fire under catchUp: none.
	OnTime = time.Minute
)

// Book reads and writes triggers.
type Book struct {
	DB      *database.DB
	Vault   *secrets.Vault
	Scripts *script.Host
	// StorageMiB is each account's quota, unless it is zero.
	StorageMiB int
	// HasTool reports whether an agent has an enabled callable of a name.
	HasTool func(q database.Reader, agent store.Agent, name string) (bool, error)
	// Site is the operator's, and Web reaches the others, to find the document at a web URL.
	Site *site.Client
	Web  *http.Client
	// Saved runs in the transaction of every edit, so that whatever listens for the trigger can begin to.
	Saved func(tx *database.Tx, t *store.Trigger) error
	// Feed says how the polls of the activity feed are going.
	Feed func() api.FeedHealth
	// Simulate tries a trigger, which need not be stored.
	Simulate func(context.Context, store.Trigger, api.Trial) (*api.SimulateTriggerResponse, error)
}

// Author is who makes an edit: a person, or a run.
type Author struct {
	AccountID, SignerID string
	// Protocol is that of a person's client.
	Protocol int
	RunID    string
	// Authority is the run's.
	Authority store.Authority
}

// New returns a trigger of an agent that has no rule yet.
func New(account, agentID string) store.Trigger {
	return store.Trigger{ID: store.NewID(), Account: account, AgentID: agentID}
}

// Save applies an edit to t, which may come from New, and stores it.
func (b *Book) Save(tx *database.Tx, t *store.Trigger, edit Edit, by Author) error {
	before, action := *t, api.Name(api.UpdateAgentTrigger{})
	if err := b.Apply(tx, t, edit, by); err != nil {
		return err
	}
	if before.Version == 0 {
		action = api.Name(api.CreateAgentTrigger{})
		if count, err := store.CountTriggers(tx, t.AgentID); err != nil || count >= MaxPerAgent {
			return cmp.Or(err, error(api.Errorf(http.StatusForbidden, "An agent can have at most %d triggers; delete one first", MaxPerAgent)))
		}
	}
	if t.Source.Type == api.SourceWebhook && (before.Version == 0 || edit.RotateSecret) {
		if err := b.newSecret(tx, t); err != nil {
			return err
		}
	}
	if before.Enabled && !t.Enabled {
		t.WithdrawnThrough = t.FiredCount
	} else if !reflect.DeepEqual(t.TriggerDocument, before.TriggerDocument) { // a full account can still turn one off
		if err := (files.Quota{Account: t.Account, MiB: b.StorageMiB}).Check(tx, files.EntryCost); err != nil {
			return err
		}
	}
	return b.keep(tx, t, before, by, action)
}

// keep stores t with the state that follows from its rule.
func (b *Book) keep(tx *database.Tx, t *store.Trigger, before store.Trigger, by Author, action string) error {
	t.CreatedAt, t.LastError = cmp.Or(t.CreatedAt, tx.Now), ""
	// An edit of a rule on the feed does not forfeit the events that have yet to be read.
	staysOnFeed := triggerrule.FromFeed(t.Source) && triggerrule.FromFeed(before.Source)
	if t.Enabled != before.Enabled || !staysOnFeed && !reflect.DeepEqual(t.Source, before.Source) {
		if err := listen(tx, t); err != nil {
			return err
		}
	}
	if err := cmp.Or(Pause(tx, t), store.SaveTrigger(tx, t, by.AccountID, by.RunID), audit(tx, t, by, action)); err != nil {
		return err
	}
	return b.Saved(tx, t)
}

// listen starts t afresh from now. Times that passed while it was off, or under another rule, are not misses.
func listen(tx *database.Tx, t *store.Trigger) error {
	t.ListeningSince, t.NextFireAt = tx.Now, 0
	if !t.Enabled || t.Source.Schedule == nil {
		return nil
	}
	if once := t.Source.Schedule; once.Kind == api.ScheduleOnce {
		spent, _, err := store.FindTriggerKey(tx, t.ID, SlotKey(t.ID, once.RunAt))
		if t.NextFireAt = once.RunAt; spent {
			return invalid("This trigger has had its one time, %s, so it would never fire; give it a new runAt", schedule.Local(*once, once.RunAt))
		}
		if t.CatchUp == api.CatchUpNone && tx.Now-once.RunAt >= OnTime.Milliseconds() {
			return invalid("runAt, %s, has passed and catchUp is none, so it would never fire", schedule.Local(*once, once.RunAt))
		}
		return err
	}
	times, err := Times(t)
	if err == nil {
		t.NextFireAt = times.Next(max(tx.Now, t.LastSlot))
	}
	return err
}

// Times returns the occurrences of a schedule trigger.
func Times(t *store.Trigger) (schedule.Times, error) {
	return schedule.Of(*t.Source.Schedule, cmp.Or(t.LastSlot, t.CreatedAt))
}

// SlotKey is the firing key of one of a schedule's times.
func SlotKey(triggerID string, at int64) string {
	return "schedule:" + triggerID + ":" + strconv.FormatInt(at, 10)
}

// Delete removes a trigger.
func (b *Book) Delete(tx *database.Tx, t store.Trigger, by Author) error {
	return cmp.Or(store.DeleteTrigger(tx, t), audit(tx, &t, by, api.Name(api.DeleteAgentTrigger{})))
}

func audit(tx *database.Tx, t *store.Trigger, by Author, action string) error {
	details := map[string]string{
		"agentId": t.AgentID, "name": t.Name, "cid": t.CID, "source": t.Source.Type, "continuation": t.Does().Kind, "enabled": strconv.FormatBool(t.Enabled),
	}
	if by.RunID != "" {
		details["runId"] = by.RunID
	}
	return store.Audit(tx, t.Account, api.AuditEntry{
		AccountID: cmp.Or(by.AccountID, t.Account), SignerID: by.SignerID, Action: action, Subject: t.ID, Details: details,
	})
}

// Info is a trigger as clients see it at a time.
func Info(t *store.Trigger, now int64) api.AgentTriggerInfo {
	info := api.AgentTriggerInfo{
		ID: t.ID, Account: t.Account, AgentID: t.AgentID, Name: t.Name, Enabled: t.Enabled, Prompt: api.Prompt{Blocks: t.Prompt},
		TriggerSettings: t.TriggerSettings, Policy: t.Authority.Policy, CID: t.CID, TriggerStatus: t.Status(now),
		MergedInto: t.MergedInto, CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt,
	}
	var standsIn bool
	if info.Source, standsIn = triggerrule.ShownSource(t.Source, now); standsIn {
		info.ExactSource = new(t.Source)
	}
	if info.Continuation, standsIn = triggerrule.ShownContinuation(t.Continuation); standsIn {
		info.ExactContinuation = t.Continuation
	}
	return info
}

func invalid(format string, args ...any) error {
	return api.Errorf(http.StatusBadRequest, format, args...)
}
