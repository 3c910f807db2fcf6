package main

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
)

func init() {
	sequences["delegation"] = delegation
	sequences["plans"] = plans
	sequences["scripts"] = scripts
	sequences["signals"] = signals
}

// start posts a cue in a new session, and returns that session with its root run's id.
func (c *chat) start(cue string) (*chat, string) {
	c = c.newSession(cue)
	c.setUp("MessageSession", c.message("Go on #"+cue)) // answers early if the run parks
	return c, c.name(cue+" run", c.setUp("ListRuns", c.session), "runs.0.id")
}

// awaitTree returns a tree's runs once one matches, or all have ended.
func (c *chat) awaitTree(root string, match func(run any) bool) list {
	for ; ; c.pause() {
		runs := items(c.setUp("ListRuns", obj{"rootRunId": root}), "runs")
		if slices.ContainsFunc(runs, match) || !slices.ContainsFunc(runs, isLive) {
			return runs
		}
	}
}

// lookAtTree records a tree once it has ended: its runs, journals, sessions and replay.
func (c *chat) lookAtTree(label, root string) {
	runs := c.awaitTree(root, func(any) bool { return false })
	var journals, sessions list
	for i, run := range runs[1:] {
		c.name(fmt.Sprint(label, " child ", i+1), run, "id")
		journals = append(journals, c.do("", "GetRunJournal", obj{"runId": at(run, "id")}))
		if at(run, "kind") == "agent" {
			id := c.name(fmt.Sprint(label, " session ", i+1), run, "sessionId")
			sessions = append(sessions, c.setUp("GetSession", obj{"sessionId": id}))
		}
	}
	c.recordLog(label)
	c.do(label, "ListRuns", obj{"rootRunId": root})
	c.record("children of "+label, obj{"journals": journals, "sessions": sessions})
	c.follow("runs/"+root, nil).recordFrames("replay of " + label)
}

// recordLog sets tool_spawn events apart, as a server without them would differ in every later event.
func (c *chat) recordLog(label string) {
	log := c.setUp("GetSession", c.session)
	c.learnNames(log)
	var events, spawns list
	for _, event := range items(log, "events") {
		if payload := at(event, "event"); at(payload, "type") == "tool_spawn" {
			spawns = append(spawns, payload)
		} else {
			events = append(events, obj{"event": payload})
		}
	}
	c.record("log of "+label, obj{"session": at(log, "session"), "events": events, "spawns": spawns})
}

func delegation(s *side) {
	answer := obj{"type": "object", "properties": obj{"n": obj{"type": "number"}}, "required": list{"n"}}
	c := s.chat(cues{
		"child":    calls("delegate", obj{"title": "Helper", "brief": "Help #plain"}),
		"typed":    calls("delegate", obj{"brief": "Count #count", "output": answer}),
		"count":    calls("return_result", obj{"n": "many"}, obj{"n": 3}),
		"untyped":  calls("delegate", obj{"brief": "Count #plain", "output": answer}),
		"detached": calls("delegate", obj{"brief": "Help #plain", "await": false}),
		"no-brief": calls("delegate", obj{"title": "Nothing"}),
		"held":     calls("delegate", obj{"brief": "Wait #hold"}),
	})
	for _, cue := range []string{"child", "typed", "untyped", "detached", "no-brief"} {
		c, root := c.start(cue)
		c.lookAtTree(cue, root)
	}
	c.do("without children", "ListSessions", with(c.agent, obj{"includeChildren": false}))

	c, root := c.start("held")
	await(s, "the child", c.held)
	child := s.name("held child 1", c.do("while parked", "ListRuns", obj{"rootRunId": root}), "runs.1.id")
	c.recordLog("a parked turn")
	c.do("of a parent", "ListSessions", obj{"parentSessionId": c.sessionID})
	c.do("of an agent run", "GetRunJournal", obj{"runId": root})
	c.do("to an agent run", "SignalRun", obj{"runId": root, "signal": "go"})
	c.do("a child", "CancelRun", obj{"runId": child})
	c.lookAtTree("held", root)
	c.do("ended", "CancelRun", obj{"runId": root})
	for _, action := range []string{"CancelRun", "SignalRun", "GetRunJournal"} {
		c.do("unknown", action, obj{"runId": unknownID, "signal": "go"})
		s.account("stranger").do("as a stranger", action, obj{"runId": root, "signal": "go"})
	}
}

func plans(s *side) {
	plan := func(first, second string) obj {
		return obj{"title": "Work", "steps": list{obj{"id": "a", "label": "First", "status": first}, obj{"id": "b", "label": "Second", "status": second}}}
	}
	c := s.chat(cues{
		"settled":  calls("plan", plan("running", "pending"), plan("done", "skipped")),
		"open":     calls("plan", plan("done", "pending")),
		"attached": append(calls("plan", plan("done", "running")), calls("delegate", obj{"brief": "Help #plain"})...),
		"failing":  append(calls("plan", plan("running", "pending")), fakemodel.Failure(http.StatusBadRequest, "No")),
	})
	for _, cue := range []string{"settled", "open", "attached"} {
		c, root := c.start(cue)
		c.lookAtTree(cue, root)
	}
	c.turn("failing")
}

func script(body string) []fakemodel.Response {
	return calls("delegate", obj{"title": "Script", "input": obj{"n": 2}, "script": "export default async function (input, ctx) {\n" + body + "\n}"})
}

func scripts(s *side) {
	replies := cues{
		"pure": script(`return {twice: input.n * 2}`),
		"effects": script(`await ctx.plan({title: "Work", steps: ["Save", "Spare"]})
			await ctx.step("Save", () => ctx.call("write", {address: "~/memory/a.md", content: "A"}, {description: "Save it"}))
			await ctx.log("info", "saved", {n: 1})
			await ctx.sleep(1)
			return typeof await ctx.now()`),
		"spawning":   script(`return await ctx.step("Ask", () => ctx.delegate({title: "Helper", brief: "Help #plain"}))`),
		"throwing":   script(`throw new Error("broken")`),
		"failed":     script(`await ctx.call("read", {address: "~/memory/none"})`),
		"caught":     script(`try { await ctx.call("dance", {}) } catch (e) { return {code: e.code, retryable: e.retryable} }`),
		"continuing": script(`if (input.n > 1) await ctx.continueAsNew({n: 1}); return input`),
		"unparsable": script(`return (`),
	}
	c := s.chat(replies)
	for _, cue := range []string{"pure", "effects", "spawning", "throwing", "failed", "caught", "continuing", "unparsable"} {
		c, root := c.start(cue)
		c.lookAtTree(cue, root)
	}
}

func signals(s *side) {
	c := s.chat(cues{
		"waiting": script(`const event = await ctx.waitForEvent({signal: "go"}, {label: "Ready?", timeoutMs: 3600000})
			ctx.progress({fraction: 0.5, label: "Half"})
			await ctx.log("info", "woken")
			return event`),
		"sleeping": script(`await ctx.sleep(ctx.hours(1))`),
	})
	parked := func(cue string) (session *chat, root string, run obj) {
		session, root = c.start(cue)
		runs := c.awaitTree(root, func(run any) bool { return at(run, "kind") == "workflow" && at(run, "status") == "waiting" })
		run = obj{"runId": s.name(cue+" child 1", runs, "1.id")}
		c.do(cue+", parked", "GetRun", run)
		return session, root, run
	}
	session, root, run := parked("waiting")
	live := c.follow("runs/"+root, obj{"afterSeq": 99})
	live.recordKinds("replay past the end")
	c.vary("SignalRun", run, map[string]obj{"1 another": {"signal": "stop"}, "2 nameless": {}, "3 awaited": {"signal": "go", "payload": obj{"ok": true}}})
	session.lookAtTree("waiting", root)
	live.recordKinds("live after a signal")
	c.do("ended", "SignalRun", with(run, obj{"signal": "go"}))
	c.vary("GetRunJournal", run, map[string]obj{"after 1": {"afterSeq": 1}, "after the end": {"afterSeq": 99}})

	session, root, _ = parked("sleeping")
	c.do("a tree", "CancelRun", obj{"runId": root})
	session.lookAtTree("sleeping", root)
}
