package move

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/exec/feedmatch"
	"github.com/seed-agents/seed-agents/exec/triggerbook"
	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/moving"
	"github.com/seed-agents/seed-agents/schema/reference"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/markdown"
)

func (c *converter) trigger(tx *database.Tx, row reference.Row) error {
	t := &store.Trigger{ID: row.Text("id"), Account: row.Text("account_id"), AgentID: row.Text("agent_id"), CreatedAt: row.Int("created_at")}
	t.Name, t.Enabled, t.CooldownMs, t.MergedInto = row.Text("name"), row.Int("enabled") != 0, row.Int("cooldown_ms"), row.Text("merged_into")
	t.LastCheckedAt, t.LastFiredAt, t.LastError = row.Int("last_checked_at"), row.Int("last_fired_at"), row.Text("last_error")
	t.ListeningSince, t.PersonsLimits = tx.Now, t.CooldownMs > 0
	if !c.readRule(t, row) {
		return nil
	}
	return inTurn(
		func() error { return store.SaveTrigger(tx, t, "", "") },
		func() error {
			return c.from.Each(where("trigger_firings", "trigger_id", t.ID), func(row reference.Row) error { return c.firing(tx, t, row) })
		},
		func() error {
			return c.from.Each(reference.Query{Table: "trigger_event_claims", Column: "trigger_id", Value: t.ID}, func(row reference.Row) error {
				return moving.PutTriggerKey(tx, t.ID, row.Text("activity_key"), nil)
			})
		},
		func() error {
			switch {
			case t.Source.Type == api.SourceWebhook:
				return c.webhook(tx, t)
			case t.Source.Schedule != nil:
				return resumeSchedule(tx, t)
			case triggerrule.FromFeed(t.Source):
				return c.resumeFeed(tx, t)
			}
			return nil
		},
		func() error { return triggerbook.Pause(tx, t) },
		func() error {
			t.UpdatedAt = 0 // so that it keeps the row's time
			return store.SaveTrigger(tx, t, "", "")
		},
	)
}

func (c *converter) readRule(t *store.Trigger, row reference.Row) bool {
	does := api.TriggerContinuation{Kind: api.ContinueNewThread}
	if data := row.Bytes("continuation_cbor"); !c.decode(nameOf(t), row.Bytes("source_cbor"), &t.Source) || data != nil && !c.decode(nameOf(t), data, &does) {
		return false
	}
	var sourceErr, doesErr, promptErr error
	t.Source, sourceErr = triggerrule.Source(t.Source)
	does, doesErr = triggerrule.Continuation(does)
	if does.Kind != api.ContinueNewThread || does.SystemPrompt != "" || does.IncludeAgentSystemPrompt != nil || does.Tools != nil {
		t.Continuation = &does
	}
	if t.Prompt, t.PromptText, promptErr = markdown.ReadPrompt(promptOf(row.Text("prompt"))); errors.Is(promptErr, markdown.ErrEmptyPrompt) && triggerrule.IsHeadless(does) {
		t.Prompt, t.PromptText, promptErr = markdown.ReadPrompt(api.Prompt{Markdown: triggerbook.RecoveryPrompt})
	}
	err := cmp.Or(sourceErr, doesErr, promptErr)
	if err != nil {
		c.lose(nameOf(t), "its rule is not valid here: %v", err)
	}
	return err == nil
}

// promptOf reads a prompt, which is blocks in JSON or, from early builds, text.
func promptOf(text string) api.Prompt {
	var stored struct {
		Type   string      `json:"type"`
		Blocks []api.Block `json:"blocks"`
	}
	if raw, err := dagcbor.FromJSON([]byte(text)); err == nil && dagcbor.Unmarshal(raw, &stored) == nil && stored.Type == "seed-prompt-blocks" {
		return api.Prompt{Blocks: stored.Blocks}
	}
	return api.Prompt{Markdown: text}
}

func (c *converter) firing(tx *database.Tx, t *store.Trigger, row reference.Row) (err error) {
	t.FiredCount++
	f := &store.Firing{TriggerID: t.ID, Number: t.FiredCount, Version: t.Version, Event: asJSON(row.Bytes("activity_cbor"))}
	f.TriggerFiringInfo = api.TriggerFiringInfo{
		ID: row.Text("id"), Status: row.Text("status"), ActivityKey: row.Text("activity_key"), ActivitySummary: triggerrule.When(t.Source),
		CID: t.CID, Error: row.Text("error"), RunID: row.Text("run_id"), CreatedAt: row.Int("created_at"),
	}
	if triggerrule.FromFeed(t.Source) {
		event := feedmatch.Parse(f.Event)
		f.ActivitySummary = event.Summary()
	}
	if !slices.Contains([]string{api.FiringCreated, api.FiringSucceeded, api.FiringDelivered, api.FiringNoListener, api.FiringError, api.FiringEscalated}, f.Status) {
		f.Status, f.Error = api.FiringError, cmp.Or(f.Error, "It was "+f.Status+" when it was imported.")
	}
	// The other server leaves its anchor where it was after a firing that woke nobody.
	if t.LastFiredAt = max(t.LastFiredAt, f.CreatedAt); strings.HasPrefix(f.ActivityKey, "schedule:") {
		t.LastSlot = max(t.LastSlot, f.CreatedAt)
	}
	if f.Started, err = ifStored(tx, row.Text("session_id")); err != nil {
		return err
	}
	f.SessionID = f.Started
	shown, _ := triggerrule.ShownSource(t.Source, f.CreatedAt)
	if conditions := t.Source.Conditions; len(conditions) > 0 {
		shown, _ = triggerrule.ShownSource(conditions[0].Source, f.CreatedAt)
	}
	return cmp.Or(store.AddFiring(tx, f), store.SaveFiring(tx, f), moving.PutTriggerKey(tx, t.ID, f.ActivityKey, row.Bytes("body_digest")),
		moving.PutCause(tx, f.Started, api.TriggerSummary{
			TriggerID: t.ID, TriggerName: t.Name, FiringID: f.ID, ActivityKey: f.ActivityKey, ActivitySummary: f.ActivitySummary, Source: shown, FiredAt: f.CreatedAt,
		}))
}

// resumeSchedule has a schedule go on from its last firing, or else from its creation.
func resumeSchedule(tx *database.Tx, t *store.Trigger) error {
	if t.LastSlot = max(t.LastSlot, t.LastFiredAt); !t.Enabled {
		return nil
	}
	if once := t.Source.Schedule; once.Kind == api.ScheduleOnce {
		spent, _, err := store.FindTriggerKey(tx, t.ID, triggerbook.SlotKey(t.ID, once.RunAt))
		if t.Enabled = !spent && t.LastSlot < once.RunAt; t.Enabled {
			t.NextFireAt = once.RunAt
		}
		return err
	}
	times, err := triggerbook.Times(t)
	if err == nil {
		t.NextFireAt = times.Next(cmp.Or(t.LastSlot, t.CreatedAt))
	}
	return err
}

// resumeFeed has a trigger listen from its account's last poll, and spends the events that the poll had seen.
func (c *converter) resumeFeed(tx *database.Tx, t *store.Trigger) error {
	row, err := c.from.Last(reference.Query{Table: "activity_watermarks", Column: "account_id", Value: t.Account, Order: "last_success_at"})
	if err != nil || row == nil {
		return err
	}
	t.ListeningSince = max(t.ListeningSince, row.Int("last_success_at")-feedOverlap)
	var mark struct {
		SeenKeys []string `json:"seenKeys"`
	}
	if !c.decode("the watermark of "+nameOf(t), row.Bytes("cursor_cbor"), &mark) {
		t.ListeningSince = max(t.ListeningSince, row.Int("last_success_at"))
	}
	for i := 0; i < len(mark.SeenKeys) && err == nil; i++ {
		event, _ := json.Marshal(map[string]string{"feedEventId": mark.SeenKeys[i]}) // text always encodes
		err = moving.PutTriggerKey(tx, t.ID, feedmatch.Parse(event).Key, nil)
	}
	return err
}

func (c *converter) webhook(tx *database.Tx, t *store.Trigger) error {
	row, err := c.from.Last(where("webhook_trigger_credentials", "trigger_id", t.ID))
	if err != nil {
		return err
	}
	if secret, err := c.decrypt(row.Bytes("secret_ciphertext")); err == nil {
		if err := (&triggerbook.Book{Vault: c.vault}).KeepSecret(tx, t, string(secret)); !errors.Is(err, triggerbook.ErrSecretForm) {
			return err
		}
	}
	if t.SecretHash = row.Bytes("secret_hash"); t.SecretHash == nil {
		c.lose("the secret of "+nameOf(t), "the database has none; rotate it, and give its senders the new one")
	} else {
		c.lose("the text of the secret of "+nameOf(t), "only its hash was stored, so it goes on working and cannot be shown")
	}
	return nil
}
