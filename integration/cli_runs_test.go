package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

func TestCommandsForRuns(t *testing.T) {
	t.Parallel()
	server := startServer(t)

	consoleScenario(t, server, "a tree and its timeline", func(t *testing.T, c *console) {
		nested := use("delegate", object{"title": "Middle", "brief": task(use("delegate", object{"title": "Leaf", "brief": "leaf"}))})
		root, _ := c.perform(nested, use("delegate", object{"title": "Last", "brief": "last"}), use("read", object{"address": "~/memory/absent"}))
		runs := c.runsOf(root)
		if shown := c.ok("runs", "tree", runs[3].ID[28:]); !printedInOrder(shown, []string{root, "  ├─ Middle\n", "  │  └─ Leaf\n", "  └─ Last\n"}) {
			t.Errorf("the tree is:\n%s", shown)
		}
		wantMention(t, c.ok("runs", "show", root), "succeeded", "children 3")
		wantMention(t, c.ok("runs", "timeline", root), "model", "round 1", "delegate", root[28:])

		var kinds []string
		for line := range strings.Lines(c.ok("timeline", "--session", c.sessionID, "--kind", "run,tool", "--content", "none", "--since", "1h", "--json")) {
			var entry api.TimelineEntry
			check(t, json.Unmarshal([]byte(line), &entry))
			kinds = append(kinds, entry.Kind+entry.Input)
		}
		slices.Sort(kinds)
		wantSame(t, "the export", strings.Join(kinds, " "), "run run run run tool tool tool tool")
		failed := c.ok("timeline", "--agent", c.agentID, "--failed", "--content", "full")
		wantMention(t, failed, "! tool", `input: {"address":"~/memory/absent"}`)
		wantSame(t, "entries", strings.Count(c.pipe("", "runs", "timeline", root, "-L", "2").exit(0, "There are more").stdout.String(), "\n"), 2)
		c.fails(2, `did you mean "tool"?`, "timeline", "--run", root, "--kind", "tools")
		c.fails(2, "say whose timeline", "timeline", "--failed")
		c.fails(2, "before --since", "timeline", "--run", root, "--since", "1h", "--until", "2h")
		wantMention(t, c.ok("sessions", "request", c.sessionID, "--round", "1"), "system:", "The reply:", "delegate {")
	})

	consoleScenario(t, server, "a question", func(t *testing.T, c *console) {
		c.fails(7, "Which colour?", "sessions", "send", c.sessionID, task(asking("person", "Which colour?", object{"options": []string{"red", "blue"}})))
		root := c.newestRun().ID
		wantMention(t, c.ok("runs", "questions"), root, "red | blue")
		wantMention(t, c.ok("runs", "list", "--status", "waiting"), "waiting:answer")
		c.ok("runs", "answer", root, "blue")
		wantMention(t, c.ok("runs", "wait", root), "succeeded")
		wantMention(t, c.ok("sessions", "show", c.sessionID, "-L", "1"), "blue")
		c.fails(5, "no open question", "runs", "answer", root, "red")
	})

	consoleScenario(t, server, "a budget pause", func(t *testing.T, c *console) {
		c.limit(api.Budget{MaxRounds: 1}, "")
		root := c.launch(task(writeCall("a", "b")))
		c.fails(7, "runs grant "+root, "runs", "wait", root)
		c.fails(2, "above 0", "runs", "grant", root, "--rounds", "0")
		c.ok("runs", "grant", root, "--rounds", "5")
		wantSame(t, "the limit", printedJSON[api.GetRunResponse](c, "runs", "wait", root).Budget.Limits.MaxRounds, 6)
		c.fails(5, "not paused", "runs", "finish", root)
	})

	consoleScenario(t, server, "a signal", func(t *testing.T, c *console) {
		waiting := c.awaitWait(c.launch(task(scripted(`return (await ctx.waitForEvent({signal: "go"})).payload`))), api.WaitEvent).ID
		c.fails(5, "not waiting", "runs", "signal", waiting, "stop")
		c.ok("runs", "signal", waiting, "go", `{"n": 42}`)
		wantMention(t, c.ok("runs", "wait", waiting), `"n": 42`)
	})

	consoleScenario(t, server, "steering, Ctrl-C, cancelling and a retry", func(t *testing.T, c *console) {
		sending := c.pipe("", "sessions", "send", c.sessionID, "hand")
		first := c.asked("hand")
		check(t, sending.command.Process.Signal(os.Interrupt))
		sending.exit(130, "interrupted")
		root := c.newestRun().ID
		c.ok("runs", "steer", root, "Be brief")
		first.use(writeCall("a", "b"))
		wantMention(t, c.asked("hand").newest(), "Be brief")
		wantSame(t, "the report", c.ok("runs", "cancel", root), "Canceled.\n")
		c.pipe("", "runs", "wait", root).exit(1, "ended as canceled")

		sending = c.pipe("", "sessions", "send", c.sessionID, "again")
		c.asked("hand").reply <- fakemodel.Failure(400, "the model is unwell")
		sending.exit(1, "the model is unwell")
		retrying := c.pipe("", "sessions", "retry", c.sessionID)
		c.asked("hand").say("better")
		retrying.exit(0).wantAnswers("better\n")
	})

	consoleScenario(t, server, "a queued message gets its own answer", func(t *testing.T, c *console) {
		c.launch("hand")
		busy, log := c.asked("hand"), c.follow("sessions/"+c.sessionID, 1)
		mine := c.pipe("", "sessions", "send", c.sessionID, "mine")
		log.until(func(frame client.Frame) bool { return frame.Event != nil })
		c.say("theirs")
		busy.say("first")
		c.asked("hand").say("for me")
		mine.exit(0).wantAnswers("for me\n")
		c.asked("hand")
		wantSame(t, "the report", c.ok("sessions", "stop", c.sessionID), "Stopped.\n")
	})

	consoleScenario(t, server, "lists longer than a page", func(t *testing.T, c *console) {
		const count = 205
		for i := range count {
			call(c.user, &api.InvokeSessionTool{SessionID: c.sessionID, Verb: "read", Input: rawOf(t, `{"address":"~/memory/"}`), ContinueAgent: new(false)})
			call(c.user, &api.CreateSession{AgentID: c.agentID, Title: fmt.Sprint("Session ", i)})
		}
		seen := map[string]bool{}
		runs := printedJSON[[]api.RunInfo](c, "runs", "list", "--limit", "0")
		for _, run := range runs {
			seen[run.ID] = true
		}
		wantSame(t, "runs", fmt.Sprint(len(runs), len(seen)), "205 205")
		wantSame(t, "a session's runs", len(printedJSON[[]api.RunInfo](c, "runs", "list", "--session", c.sessionID, "-L", "0")), count)
		wantSame(t, "sessions", len(printedJSON[[]api.SessionInfo](c, "sessions", "list", "-L", "0")), count+1)
		wantSame(t, "rows", strings.Count(c.pipe("", "sessions", "list").exit(0, "more than these 30").stdout.String(), "\n"), 31)
		events := printedJSON[api.GetSessionResponse](c, "sessions", "show", c.sessionID, "-L", "0").Events
		wantSame(t, "events", fmt.Sprint(len(events), events[0].Seq, events[len(events)-1].Seq), "410 1 410")
		c.ok("sessions", "rename", "Session 0", "Oldest")
		c.ok("sessions", "delete", "Oldest", "--yes")
	})

	treeScenario(t, server, "a tree comes in pages", func(t *testing.T, tr *tree) {
		root, _ := tr.perform(delegating("a"), delegating("b"))
		request := &api.ListRuns{RootRunID: root, Limit: new(int64(2))}
		first := call(tr.user, request)
		request.Cursor = first.NextCursor
		second := call(tr.user, request)
		wantSame(t, "the pages", jsonOf(t, append(first.Runs, second.Runs...))+second.NextCursor, jsonOf(t, tr.runsOf(root)))
	})
}
