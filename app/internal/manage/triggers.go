package manage

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/seed-agents/seed-agents/app/internal/display"
	"github.com/seed-agents/seed-agents/app/internal/exit"
	"github.com/seed-agents/seed-agents/app/internal/remote"
	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/wire/api"
)

func init() { commands = append(commands, triggersCommand) }

func triggersCommand() *cobra.Command {
	fire := verb("fire TRIGGER [JSON]", "Fire a schedule now, or deliver a payload to a webhook (- for standard input)", fireTrigger)
	secret := verb("secret TRIGGER", "Print a webhook's secret", showWebhookSecret)
	secret.Flags().Bool("rotate", false, "make a new one, and end the old")
	verbs := []*cobra.Command{
		verb("list", "List triggers", listTriggers),
		verb("show TRIGGER", "Show a trigger, and its latest firings and misses", showTrigger),
		simulateVerb(), fire, secret,
		verb("enable TRIGGER", "Switch a trigger on", switchTrigger(true, "Enabled")),
		verb("disable TRIGGER", "Switch a trigger off", switchTrigger(false, "Disabled")),
		confirmed(verb("delete TRIGGER", "Delete a trigger and its firings", deleteTrigger)),
	}
	for _, command := range verbs {
		nameFlag(command, new(string), "agent", "look only at the triggers of an `AGENT`")
	}
	return group("triggers", "See, try and fire triggers; `apply` writes them", verbs...)
}

// when puts a source into words. One from a newer server goes by its type.
func when(t api.AgentTriggerInfo) string {
	source, err := triggerrule.Source(*cmp.Or(t.ExactSource, &t.Source))
	if err != nil {
		return cmp.Or(t.ExactSource, &t.Source).Type
	}
	return triggerrule.When(source)
}

func triggerState(t api.AgentTriggerInfo) string {
	switch {
	case t.MergedInto != "":
		return "combined"
	case !t.Enabled:
		return "off"
	case t.PausedReason != "":
		return "paused"
	case t.LastError != "":
		return "failing"
	}
	return "on"
}

func listTriggers(c *call, _ []string) error {
	triggers, err := c.server.Triggers(c.agentID)
	if err != nil {
		return err
	}
	return list(c, "triggers", triggers, "NAME AGENT STATE FIRED NEXT WHEN", func(t api.AgentTriggerInfo) []string {
		return []string{t.Name, c.server.AgentName(t.AgentID), triggerState(t), display.Count(t.FiredCount), display.Time(t.NextFireAt), when(t)}
	})
}

func showTrigger(c *call, args []string) error {
	got, err := remote.Call(c.server, &api.GetAgentTrigger{TriggerID: args[0]})
	if err != nil {
		return err
	}
	got.WebhookSecret = "" // only `triggers secret` prints it
	return c.show(got, nil, func() {
		t, address := got.Trigger, ""
		does := valueOf(cmp.Or(t.ExactContinuation, t.Continuation))
		if t.Source.Type == api.SourceWebhook {
			address = c.server.WebhookURL(t.ID)
		}
		c.Fields("ID", t.ID, "Name", t.Name, "Agent", c.server.AgentName(t.AgentID), "State", triggerState(t), "When", when(t), "Webhook", address,
			"Does", triggerrule.Does(does), "Overlap", t.Overlap, "Next", display.Time(t.NextFireAt), "Last fired", display.Time(t.LastFiredAt),
			"Fired", nonZero(t.FiredCount), "Missed", nonZero(t.MissedCount), "Paused", t.PausedReason, "Last error", t.LastError)
		c.Section("Prompt:", promptText(t.Prompt))
		c.Section("Script:", does.Script)
		var rows [][]string
		for _, f := range got.Firings {
			rows = append(rows, []string{display.Time(f.CreatedAt), f.Status, f.RunID, cmp.Or(f.Error, f.ActivitySummary)})
		}
		for _, m := range t.Missed {
			rows = append(rows, []string{display.Time(m.LastAt), "missed", "", fmt.Sprintf("%d for %s", m.Count, m.Reason)})
		}
		if len(rows) > 0 {
			c.Printf("")
			c.Table("TIME STATUS RUN DETAIL", rows)
		}
	})
}

func fireTrigger(c *call, args []string) error {
	got, err := remote.Call(c.server, &api.GetAgentTrigger{TriggerID: args[0]})
	switch t := valueOf(got).Trigger; {
	case err != nil:
		return err
	case t.Source.Type == api.SourceWebhook:
		return c.deliver(got, cmp.Or(args[1], "{}"))
	case t.Source.Schedule == nil:
		return exit.Errorf(exit.BadInput, "only a schedule or a webhook can be fired by hand, and %q fires on %s; try `seed-agents triggers simulate`", t.Name, when(t))
	case args[1] != "":
		return exit.Usagef("only a webhook takes a payload, and %q is a schedule", t.Name)
	}
	fired, err := remote.Call(c.server, &api.RunTriggerNow{TriggerID: args[0]})
	if err != nil {
		return err
	}
	return c.fired(fired.Firing)
}

func (c *call) fired(f api.TriggerFiringInfo) error {
	if f.Status == api.FiringError {
		return exit.Errorf(exit.Failure, "the firing failed: %s", f.Error)
	}
	return c.show(f, nil, func() { c.Fields("Firing", f.ID, "Status", f.Status, "Run", f.RunID, "Session", f.SessionID) })
}

// deliver goes the way of any sender, so that it meets the same limits.
func (c *call) deliver(hook *api.GetAgentTriggerResponse, payload string) error {
	payload, err := c.textOrStdin(payload, "the payload")
	switch {
	case err != nil:
		return err
	case hook.WebhookSecret == "":
		return exit.Errorf(exit.Denied, "only the agent's owner and writers can fire its webhook")
	case !hook.Trigger.Enabled:
		return exit.Errorf(exit.Conflict, "the webhook is off; switch it on with `seed-agents triggers enable`")
	}
	key := rand.Text()
	receipt, err := c.server.Deliver(hook.Trigger.ID, hook.WebhookSecret, key, []byte(payload))
	if err != nil {
		return err
	}
	if receipt.Skipped != "" {
		return exit.Errorf(exit.Conflict, "the trigger skipped this delivery, because of its %s setting", receipt.Skipped)
	}
	return c.awaitFiring(hook.Trigger.ID, "webhook:"+key)
}

// awaitFiring gives a firing a moment to start, so that it has a run to show. One that is
// queued behind others may take any time.
func (c *call) awaitFiring(triggerID, key string) error {
	firing := api.TriggerFiringInfo{Status: api.FiringCreated, ActivityKey: key}
	for pause := firstPoll; ; pause *= 2 {
		got, err := remote.Call(c.server, &api.GetAgentTrigger{TriggerID: triggerID})
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(got.Firings, func(f api.TriggerFiringInfo) bool { return f.ActivityKey == key }); at >= 0 {
			firing = got.Firings[at]
		}
		if firing.Status != api.FiringCreated || firing.SessionID != "" || pause > 2*slowestPoll {
			return c.fired(firing)
		}
		if err := c.server.Pause(pause); err != nil {
			return err
		}
	}
}

func showWebhookSecret(c *call, args []string) error {
	got, err := remote.Call(c.server, &api.GetAgentTrigger{TriggerID: args[0]})
	switch {
	case err != nil:
		return err
	case got.Trigger.Source.Type != api.SourceWebhook:
		return exit.Errorf(exit.BadInput, "%q is not a webhook, so it has no secret", got.Trigger.Name)
	case got.WebhookSecret == "":
		return exit.Errorf(exit.Denied, "only the agent's owner and writers can see its webhook's secret")
	}
	secret := got.WebhookSecret
	if c.flag("rotate") == "true" {
		var updated *api.UpdateAgentTriggerResponse
		updated, err = remote.Call(c.server, &api.UpdateAgentTrigger{TriggerID: args[0], Patch: api.TriggerPatch{RotateSecret: true}})
		secret = valueOf(updated).WebhookSecret
	}
	return c.done(map[string]string{"url": c.server.WebhookURL(args[0]), "secret": secret}, err, "%s", secret)
}

func switchTrigger(on bool, did string) func(*call, []string) error {
	return func(c *call, args []string) error {
		updated, err := remote.Call(c.server, &api.UpdateAgentTrigger{TriggerID: args[0], Patch: api.TriggerPatch{Enabled: &on}})
		trigger := valueOf(updated).Trigger
		return c.done(trigger, err, "%s %s.", did, trigger.Name)
	}
}

func deleteTrigger(c *call, args []string) error {
	if err := c.confirm("delete the trigger %q and its firings", c.given); err != nil {
		return err
	}
	deleted, err := remote.Call(c.server, &api.DeleteAgentTrigger{TriggerID: args[0]})
	return c.done(deleted, err, "Deleted the trigger %s.", c.given)
}
