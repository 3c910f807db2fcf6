package integration

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

const watchFile = `agent:
  name: Watch
  modelProvider: fake
  model: fake
  systemPrompt: |
    # Duties

    * Keep **notes**
    * Stay brief
  budget: {maxRounds: "7"}
tools:
  - name: count
    description: Count words. Quickly.
    runtime: py
    source: "def main(input): return 1"
triggers:
  - name: morning
    source: {type: schedule, schedule: {kind: weekly, daysOfWeek: [fri, Mon], timeOfDay: 9:00, timezone: Europe/Berlin}}
    prompt: Good morning
    cooldownMs: 1m
  - name: hook
    source: {type: webhook}
    continuation: {kind: tool, tool: write, input: {address: ~/memory/last, content: $event.payload.text}}
`

func (c *console) apply(file string, flags ...string) string {
	c.t.Helper()
	return strings.Join(strings.Fields(c.pipe(file, append([]string{"apply", "-"}, flags...)...).exit(0).stdout.String()), " ")
}

func (c *console) auditLength() int { return len(call(c.user, &api.ListAuditLog{}).Entries) }

func (c *console) applyExample(name string) {
	c.t.Helper()
	path, err := filepath.Abs("../docs/examples/" + name)
	check(c.t, err)
	args := []string{"apply", path, "--provider", harness.ProviderName, "--model", "fake"}
	wantSame(c.t, "warnings", c.pipe("", args...).exit(0).stderr.String(), "")
	wantSame(c.t, "a second apply changes something", printedJSON[struct{ Changed bool }](c, args...).Changed, false)
}

func TestApply(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	const unchanged = "unchanged agent Watch unchanged tool count unchanged trigger morning unchanged trigger hook"

	consoleScenario(t, server, "create, repeat, edit and prune", func(t *testing.T, c *console) {
		before := c.auditLength()
		wantMention(t, c.apply(watchFile, "--dry-run"), "create agent Watch", "+name: Watch", "create trigger hook")
		wantSame(t, "changes of a dry run", c.auditLength(), before)
		wantSame(t, "the report", c.apply(watchFile), strings.ReplaceAll(unchanged, "unchanged", "created"))
		secret, before := c.ok("triggers", "secret", "hook"), c.auditLength()
		wantSame(t, "again", c.apply(watchFile), unchanged)
		wantSame(t, "as Notepad saves it", c.apply("\ufeff"+strings.ReplaceAll(watchFile, "\n", "\r\n")), unchanged)
		wantSame(t, "as the server prints it", c.apply(c.ok("agents", "show", "Watch", "--yaml")), unchanged)
		wantSame(t, "changes of a repeat", c.auditLength(), before)

		rewrapped := strings.NewReplacer("Stay brief", "Stay\n      brief", "Good morning", `"Good\nmorning"`).Replace(watchFile)
		wantSame(t, "new line breaks", c.apply(rewrapped), "updated agent Watch unchanged tool count updated trigger morning unchanged trigger hook")
		wantSame(t, "again", c.apply(rewrapped), unchanged)
		wantMention(t, c.ok("agents", "show", "Watch"), "* Stay\n    brief")

		c.ok("triggers", "disable", "morning")
		edited := strings.NewReplacer("  budget: {maxRounds: \"7\"}\n", "", "9:00", "10:30", "    cooldownMs: 1m\n", "", "return 1", "return 2", "last", "latest").Replace(watchFile)
		wantMention(t, c.apply(edited, "--dry-run"), "update agent Watch", "- maxRounds: 7", "- timeOfDay: 09:00 + timeOfDay: 10:30", "-cooldownMs: 60000")
		wantSame(t, "the report", c.apply(edited), strings.ReplaceAll(unchanged, "unchanged", "updated"))
		wantSame(t, "again", c.apply(edited), unchanged)
		agent, morning := printedJSON[api.GetAgentResponse](c, "agents", "show", "Watch").Agent, printedJSON[api.GetAgentTriggerResponse](c, "triggers", "show", "morning").Trigger
		wantSame(t, "what was left out", fmt.Sprint(agent.Definition.Budget, morning.CooldownMs, morning.Enabled), "<nil> 0 false")
		wantMention(t, c.ok("tools", "show", "Watch", "count"), "return 2")
		wantSame(t, "the webhook's secret", c.ok("triggers", "secret", "hook"), secret)

		bare, _, _ := strings.Cut(strings.Replace(edited, "Watch", "Guard", 1), "tools:")
		wantMention(t, c.apply(bare, "--agent", "Watch"), "updated agent Guard kept trigger morning", "kept tool count")
		wantSame(t, "the report", c.apply(bare, "--prune"), "unchanged agent Guard deleted trigger morning deleted trigger hook deleted tool count")
		wantSame(t, "triggers", c.ok("triggers", "list", "--json"), "[]\n")
	})

	consoleScenario(t, server, "a fault changes nothing, and names its line", func(t *testing.T, c *console) {
		before := c.auditLength()
		for _, fault := range []struct{ old, new, message string }{
			{"modelProvider: fake", "modelProvider: fkae", `stdin:3: agent.modelProvider: there is no provider "fkae"; did you mean "fake"?`},
			{"runtime: py", "runtime: ruby", "stdin:14: tools[0].runtime must be"},
			{"runtime: py", "input: {type: object, requierd: [a]}", "stdin:14: tools[0].input"},
			{"Europe/Berlin", "Europe/Berlim", "stdin:18: triggers[0].source.schedule.timezone"},
			{"kind: weekly", "kind: weekly, every: 2", "stdin:18: triggers[0].source.schedule.every does not go with"},
			{"name: hook", "name: morning", "stdin:21: triggers[1].name"},
			{"tool: write", "tool: cuont", `stdin:23: triggers[1].continuation.tool names "cuont", which the agent does not have; did you mean "count"?`},
			{"kind: tool, tool: write", `kind: script, script: "export default () => {"`, "stdin:23: triggers[1].continuation.script fails"},
			{`budget: {maxRounds: "7"}`, "reasoningLevel: high", "stdin:10: agent.reasoningLevel cannot be set"},
		} {
			c.pipe(strings.Replace(watchFile, fault.old, fault.new, 1), "apply", "-").exit(2, fault.message).wantAnswers("")
		}
		wantSame(t, "changes", c.auditLength(), before)

		// Only the server can tell that this session is another agent's.
		late := watchFile + "  - {name: late, source: {type: webhook}, prompt: Hi, continuation: {kind: appendTo, sessionId: " + c.sessionID + "}}\n"
		c.pipe(late, "apply", "-").exit(2, "stdin:24: triggers[2].continuation.sessionId", "deleted again")
		wantSame(t, "agents", len(call(c.user, &api.ListAgents{}).Agents), 1)
		c.apply(watchFile)
		c.pipe(strings.Replace(late, "return 1", "return 2", 1), "apply", "-").exit(2, `Already changed: tool "count".`)
	})

	consoleScenario(t, server, "triggers are fired by hand", func(t *testing.T, c *console) {
		c.apply(watchFile)
		wantMention(t, c.ok("triggers", "list"), "morning", "Mon, Fri at 09:00")
		c.ok("runs", "wait", c.firedRun("hook", `{"text": "knock"}`))
		wantSame(t, "the file", c.ok("memory", "cat", "Watch", "last"), "knock")
		c.fails(2, "not valid JSON", "triggers", "fire", "hook", "knock")
		secret := strings.TrimSpace(c.ok("triggers", "secret", "hook"))
		if shown := c.ok("triggers", "show", "hook", "--json") + c.ok("triggers", "secret", "hook", "--rotate"); strings.Contains(shown, secret) {
			t.Errorf("the old secret is in %s", shown)
		}
		c.ok("triggers", "delete", "hook", "--yes")
		c.ok("tools", "delete", "Watch", "count", "--yes")
		wantSame(t, "the report", c.apply(watchFile), "unchanged agent Watch created tool count unchanged trigger morning created trigger hook")
	})

	consoleScenario(t, server, "the briefing example", func(t *testing.T, c *console) {
		c.applyExample("morning-briefing.yaml")
		run := printedJSON[api.GetRunResponse](c, "runs", "wait", c.firedRun("weekday-briefing")).Run
		wantMention(t, c.ok("sessions", "show", run.SessionID), "echo:", "Read each source")
	})

	consoleScenario(t, server, "the triage example", func(t *testing.T, c *console) {
		c.applyExample("alert-triage.yaml")
		wantMention(t, c.ok("runs", "wait", c.firedRun("alert", `{"severity": "info"}`)), `"triaged": false`)
		wantSame(t, "model requests", len(c.model.Requests()), 0)
		wantMention(t, c.ok("runs", "wait", c.firedRun("alert", `{"severity": "critical"}`)), `"triaged": true`)
		wantSame(t, "files", len(printedJSON[[]api.AgentMemoryEntry](c, "memory", "list", "Alert triage", "alerts")), 3)
	})

	consoleScenario(t, server, "the librarian example", func(t *testing.T, c *console) {
		c.applyExample("librarian.yaml")
		requireRuntimes(t, server, "python")
		c.ok("memory", "upload", "Librarian", filepath.Dir(c.writeFile("notes/tea.md", "Coffee\nGreen TEA is hot\n")), "library")
		session := strings.TrimSpace(c.ok("sessions", "create", "Librarian"))
		answer := c.ok("sessions", "send", session, task(use("call", object{"tool": "find_text", "input": object{"words": []string{"tea", "green"}}})))
		wantMention(t, answer, "library/tea.md", "Green TEA is hot")
	})
}

// firedRun fires a trigger and returns its run, which a busy machine may start after the command has ended.
func (c *console) firedRun(args ...string) string {
	c.t.Helper()
	firing := printedJSON[api.TriggerFiringInfo](c, append([]string{"triggers", "fire"}, args...)...)
	for ctx := patient(c.t); firing.RunID == ""; check(c.t, ctx.Err()) {
		firing = printedJSON[api.GetAgentTriggerResponse](c, "triggers", "show", args[0]).Firings[0]
	}
	return firing.RunID
}
