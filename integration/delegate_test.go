package integration

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

var countSchema = object{"type": "object", "properties": object{"count": object{"type": "integer"}}, "required": []string{"count"}}

func TestDelegation(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--allow-private-network")

	treeScenario(t, server, "a batch runs in parallel and the parent parks", func(t *testing.T, tr *tree) {
		wantSame(t, "the answer's id", tr.say(task(delegating("hand a"), delegating("hand b"))).AssistantEventID, "")
		root := tr.newestRun()
		wantSame(t, "the wait", *root.Wait, api.RunWait{Reason: api.WaitChildren, PendingChildren: 2})
		wantSame(t, "the session", tr.session().Session.Status, api.SessionIdle)
		a, b := tr.asked("hand a"), tr.asked("hand b")
		b.say("B")
		tr.await(root.ID, func(r api.RunInfo) bool { return r.Wait != nil && r.Wait.PendingChildren == 1 })
		a.say("A")

		root = tr.awaitEnd(root.ID)
		log := tr.payloads()
		wantMention(t, log[len(log)-1].Content, `"output":{"text":"A"}}`+"\n", `"output":{"text":"B"}}`, `"parentChildrenRemaining":8`)
		child := tr.runsOf(root.ID)[1]
		wantSame(t, "the spawn", jsonOf(t, log[3]), jsonOf(t, api.Payload{
			Type: api.PayloadToolSpawn, Name: "delegate", ToolCallID: child.ParentToolCallID, RunID: child.ID, SessionID: child.SessionID, Title: "hand a",
		}))
		session := call(tr.user, &api.GetSession{SessionID: child.SessionID}).Session
		wantSame(t, "the child's session", session.ParentSessionID+session.RunID, tr.sessionID+child.ID)
		wantSame(t, "own tokens, across the park", root.Usage.Total, 30)
		wantSame(t, "children's tokens", root.Usage.Children.Total, 30)
		wantSame(t, "model requests", tr.model.Count(), 4)
	})

	treeScenario(t, server, "usage rolls up, and depth ends in leaves", func(t *testing.T, tr *tree) {
		rootID, _ := tr.perform(delegating(task(delegating(task(delegating(task(delegating("too deep"))))))))
		wantSame(t, "the tree", tr.statusesOf(rootID), "succeeded succeeded succeeded succeeded")
		wantMention(t, jsonOf(t, tr.run(tr.runsOf(rootID)[3].ID).Output), "no tool named")
		root := tr.run(rootID)
		wantSame(t, "descendants", *root.Run.Usage.Children, api.ChildUsage{Usage: api.Usage{Input: 60, Output: 30, Total: 90}, Runs: 3})
		wantSame(t, "the tree's use", [3]int64{root.Budget.Used.Tokens, root.Budget.Used.Children, root.Budget.Used.Deepest}, [3]int64{120, 3, 3})
	})

	treeScenario(t, server, "the session's thoroughness comes before the agent's", func(t *testing.T, tr *tree) {
		tr.define(func(d *api.AgentDefinition) { d.Thoroughness = api.ThoroughnessDeep })
		tr.sessionID = call(tr.user, &api.CreateSession{AgentID: tr.agentID, Thoroughness: api.ThoroughnessQuick}).SessionID
		tr.launch("hand root")
		root := tr.asked("hand root")
		wantMention(t, root.newest(), "you may start 4 children, and 256 runs execute at once; they cannot delegate")
		root.use(delegating("hand leaf"))
		wantSame(t, "a leaf is offered delegate", tr.asked("hand leaf").HasTool("delegate"), false)
	})

	treeScenario(t, server, "a typed result is corrected", func(t *testing.T, tr *tree) {
		rootID := tr.launch(task(use("delegate", object{"brief": "hand", "output": countSchema})))
		tr.asked("hand").say("three")
		reminded := tr.asked("hand")
		wantMention(t, reminded.newest(), "<notice>", "call return_result")
		reminded.use(use("return_result", object{"count": "three"}))
		corrected := tr.asked("hand")
		wantMention(t, corrected.newest(), "$.count", "want integer")
		corrected.use(use("return_result", object{"count": 3}))
		_, output := tr.outcomeOf(rootID)
		wantSame(t, "the result", output, `{"count":3}`)
	})

	treeScenario(t, server, "a result need not be an object", func(t *testing.T, tr *tree) {
		_, output := tr.outcomeOf(tr.launch(task(use("delegate", object{
			"brief": task(use("return_result", object{"value": []int{1, 2}})), "output": object{"type": "array"},
		}))))
		wantSame(t, "the result", output, `[1,2]`)
	})

	for name, reply := range map[string]struct {
		fakemodel.Response
		times int
	}{
		"three bad results fail the child":   {calling(use("return_result", object{})), 3},
		"no result at all fails it likewise": {fakemodel.Text("done"), 4},
	} {
		treeScenario(t, server, name, func(t *testing.T, tr *tree) {
			rootID := tr.launch(task(use("delegate", object{"brief": "hand", "output": countSchema})))
			for range reply.times {
				tr.asked("hand").reply <- reply.Response
			}
			child, _ := tr.outcomeOf(rootID)
			wantSame(t, "the code", child.Error.Code, "output-schema")
			wantSame(t, "what it owes", jsonOf(t, child.UnmetObligations), `[{"kind":"typed-result"}]`)
			wantSame(t, "the tree", tr.statusesOf(rootID), "succeeded failed")
		})
	}

	treeScenario(t, server, "a bad delegation is an error that names its cause", func(t *testing.T, tr *tree) {
		for want, input := range map[string]object{
			"give a brief":                 {"title": "x"},
			"same agent":                   {"brief": "x", "agentId": "other"},
			"both model and":               {"brief": "x", "model": "fake"},
			"names 0 of this agent's":      {"brief": "x", "model": "nope", "reasoningLevel": "off"},
			"must be one of off":           {"brief": "x", "model": "fake", "reasoningLevel": "high"},
			"not a valid JSON Schema":      {"brief": "x", "output": object{"type": "thing"}},
			"cannot use $ref":              {"brief": "x", "output": object{"$ref": "file:///etc/hosts"}},
			"neither output nor tools":     {"brief": "x", "await": false, "output": countSchema},
			"cannot be detached":           {"script": "1", "await": false},
			"a script has no model":        {"script": "1", "model": "fake"},
			"no preset named":              {"brief": "x", "preset": "nope"},
			"names no tool":                {"brief": "x", "policy": object{"tools": []string{"raed"}}},
			"give a host alone":            {"brief": "x", "policy": object{"hosts": []string{"https://example.com"}}},
			"can only narrow":              {"brief": "x", "policy": object{"signingKeys": []string{"key"}}},
			"needs a budget":               {"brief": "x", "policy": object{"share": 0.5}},
			"must be at least 1":           {"brief": "x", "policy": object{"budget": object{"maxTokens": -1}}},
			"has no price":                 {"brief": "x", "policy": object{"budget": object{"maxUsd": 1}}},
			"this agent has no run absent": {"brief": "x", "after": object{"runId": "absent"}},
		} {
			rootID, answer := tr.perform(use("delegate", input))
			wantMention(t, answer, "Error: ", want)
			wantSame(t, "runs after: "+want, len(tr.runsOf(rootID)), 1)
		}
	})

	treeScenario(t, server, "a detached child outlives its parent, and still counts", func(t *testing.T, tr *tree) {
		rootID, answer := tr.perform(use("delegate", object{"brief": "hand", "await": false}))
		wantMention(t, answer, `"status":"detached"`)
		tr.asked("hand").say("late")
		tr.await(rootID, func(r api.RunInfo) bool { return r.Depth == 1 && r.Status == api.RunSucceeded })
		wantSame(t, "children's tokens", tr.run(rootID).Run.Usage.Children.Total, 15)
	})

	treeScenario(t, server, "the session takes turns while a run is parked", func(t *testing.T, tr *tree) {
		rootID := tr.launch("hand root")
		tr.asked("hand root").use(delegating("hand child"))
		child := tr.asked("hand child")
		tr.awaitWait(rootID, api.WaitChildren)
		tr.launch("how is it going?")
		meanwhile := tr.asked("hand root")
		wantMention(t, meanwhile.newest(), `"status":"running"`, tr.runsOf(rootID)[1].ID, "how is it going?")

		child.say("found it")
		tr.await(rootID, func(r api.RunInfo) bool { return r.ID == rootID && r.Status == api.RunQueued })
		meanwhile.say("still busy")
		resumed := tr.asked("hand root")
		wantMention(t, resumed.newest(), "<background_work_update>", "found it")
		wantSame(t, "the earlier request is a prefix", jsonOf(t, resumed.Messages[:len(meanwhile.Messages)]), jsonOf(t, meanwhile.Messages))
		resumed.say("here it is")
		tr.awaitEnd(rootID)
		wantSame(t, "the session's runs", tr.runStatuses(), "succeeded succeeded")
	})

	treeScenario(t, server, "cancelling covers a subtree and nothing else", func(t *testing.T, tr *tree) {
		rootID := tr.launch(task(delegating(task(delegating("hand deep"), use("delegate", object{"brief": "hand loose", "await": false}))), delegating("hand other")))
		deep, loose, other := tr.asked("hand deep"), tr.asked("hand loose"), tr.asked("hand other")
		middle := tr.runsOf(rootID)[1].ID
		wantSame(t, "canceled", call(tr.user, &api.CancelRun{RunID: middle}).Canceled, true)
		receive(t, deep.Context().Done())
		receive(t, loose.Context().Done())
		wantSame(t, "canceled again", call(tr.user, &api.CancelRun{RunID: middle}).Canceled, false)
		other.say("fine")
		tr.awaitEnd(rootID)
		wantSame(t, "the tree", tr.statusesOf(rootID), "succeeded canceled succeeded canceled canceled")
	})

	treeScenario(t, server, "stopping a parked session ends its tree", func(t *testing.T, tr *tree) {
		tr.say(task(delegating("hand")))
		child := tr.asked("hand")
		wantSame(t, "stopped", call(tr.user, &api.StopSession{SessionID: tr.sessionID}).Stopped, true)
		receive(t, child.Context().Done())
		wantSame(t, "the tree", tr.statusesOf(tr.newestRun().ID), "canceled canceled")
		tr.say("again")
		tr.wantLog("user: "+task(delegating("hand")), "call delegate", "tool_spawn", "result delegate", "assistant: Stopped.", "user: again", "assistant: echo: again")
	})

	treeScenario(t, server, "deleting a child's session or the agent leaves nothing running", func(t *testing.T, tr *tree) {
		rootID := tr.launch(task(delegating("hand a"), delegating("hand b")))
		a, b := tr.asked("hand a"), tr.asked("hand b")
		call(tr.user, &api.DeleteSession{SessionID: tr.runsOf(rootID)[1].SessionID})
		receive(t, a.Context().Done())
		wantSame(t, "the tree", tr.statusesOf(rootID), "waiting canceled running")
		tr.chat = tr.newSession()
		parked := tr.awaitWait(tr.launch(task(scripted(`await ctx.sleep(ctx.hours(1))`))), api.WaitTimer)
		call(tr.user, &api.DeleteAgent{AgentID: tr.agentID})
		receive(t, b.Context().Done())
		refuse(tr.user, &api.GetRun{RunID: parked.ID}, http.StatusNotFound, "not found")
	})

	treeScenario(t, server, "narrowed tools are inherited by children, scripts and later runs", func(t *testing.T, tr *tree) {
		write := writeCall("leak", "x")
		rootID, answer := tr.perform(use("delegate", object{"tools": []string{}, "brief": task(
			write,
			use("delegate", object{"tools": []string{"write"}, "brief": task(write)}),
			scripted(`return ctx.call("write", {address: "~/memory/leak", content: "x"}).catch(e => e.code)`),
		)}))
		wantSame(t, "refusals", strings.Count(answer, "delegated without write.memory"), 2)
		wantMention(t, answer, "unknown-tool")
		child := tr.runsOf(rootID)[1]
		wantMention(t, jsonOf(t, child.Config.Policy), "read.memory")
		call(tr.user, harness.Message(child.SessionID, task(write)))
		wantSame(t, "memory", tr.memoryPaths(), "")
		log := tr.payloads()
		wantMention(t, log[len(log)-1].Content, "A person continued the child")
	})

	treeScenario(t, server, "memory paths and hosts are enforced, and only narrow", func(t *testing.T, tr *tree) {
		var web *httptest.Server
		web = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/away" {
				http.Redirect(w, r, strings.Replace(web.URL, "127.0.0.1", "localhost", 1), http.StatusFound)
			}
			_, _ = w.Write([]byte("page"))
		}))
		defer web.Close()
		download := func(path, url string) fakemodel.Call {
			return use("write", object{"address": "~/memory/" + path, "options": object{"fromUrl": url}})
		}
		call(tr.user, &api.WriteAgentMemoryFile{AgentID: tr.agentID, Path: "secret", Content: []byte("x")})
		_, answer := tr.perform(use("delegate", object{
			"policy": object{"memoryPaths": []string{"~/memory/work"}, "hosts": []string{"127.0.0.1"}},
			"brief": task(
				writeCall("work/a", "x"), writeCall("workshop", "x"), use("read", object{"address": "~/memory/secret"}), use("read", object{"address": "~/memory"}),
				download("work/b.txt", web.URL), download("work/c.txt", web.URL+"/away"), download("", web.URL+"/d.txt"),
				use("delegate", object{"brief": "x", "policy": object{"memoryPaths": []string{""}}}),
				use("delegate", object{"brief": "x", "policy": object{"hosts": []string{"*.example.com"}}}),
			),
		}))
		wantSame(t, "memory", tr.memoryPaths(), "secret work work/a work/b.txt")
		wantSame(t, "refused paths", strings.Count(answer, "keeps it out of"), 4)
		wantSame(t, "refused widenings", strings.Count(answer, "can only narrow"), 2)
		wantMention(t, answer, "keeps it from the host localhost")
	})

	treeScenario(t, server, "a preset is overridden, shown and inherited", func(t *testing.T, tr *tree) {
		tr.define(func(d *api.AgentDefinition) {
			d.EnabledModels = []api.ModelRef{{Provider: harness.ProviderName, Model: "small"}}
			d.Presets = &[]api.Preset{{
				Name: "counter", Model: "small", Guidance: "Count things.", Output: rawOf(t, jsonOf(t, countSchema)), Budget: &api.Budget{MaxRounds: 9, MaxTokens: 1e6},
			}}
		})
		rootID := tr.launch(task(use("delegate", object{
			"brief": "hand", "preset": "counter", "systemPrompt": "Be exact.", "includeAgentSystemPrompt": false, "policy": object{"budget": object{"maxRounds": 5}},
		})))
		child := tr.asked("hand")
		wantSame(t, "the prompt starts so", strings.HasPrefix(child.System(), "Count things.\n\nBe exact.\n\n#"), true)
		wantSame(t, "typed", child.HasTool("return_result"), true)
		config := tr.runsOf(rootID)[1].Config
		wantSame(t, "the budget", *config.Budget, api.Budget{MaxRounds: 5, MaxTokens: 1e6})
		wantSame(t, "the preset and model", config.Preset+" "+config.Model.Model, "counter small")
		child.use(scripted(`return ctx.delegate({brief: "hand grandchild"})`))
		wantSame(t, "the grandchild's model", tr.asked("hand grandchild").Model, "small")
	})

	treeScenario(t, server, "a follow-up carries no result that its parent may not read", func(t *testing.T, tr *tree) {
		rootID, _ := tr.perform(delegating("the secret"))
		earlier := tr.runsOf(rootID)[1].ID
		rootID, answer := tr.perform(use("delegate", object{"policy": object{"tools": []string{"delegate"}}, "brief": task(
			use("delegate", object{"brief": "x", "after": object{"runId": earlier}}),
			use("delegate", object{"brief": "y", "after": object{"runId": earlier, "summary": "mine"}}),
		)}))
		wantSame(t, "the secret shows", strings.Contains(jsonOf(t, tr.runsOf(rootID)), "the secret"), false)
		wantMention(t, answer, "may not read runs", "echo: y")
	})

	treeScenario(t, server, "a result that is too dear to check is refused", func(t *testing.T, tr *tree) {
		branches := slices.Repeat([]object{{"minimum": 0}}, 1000)
		rootID := tr.launch(task(use("delegate", object{"brief": "hand", "output": object{"items": object{"anyOf": branches}}})))
		tr.asked("hand").use(use("return_result", object{"value": make([]int, 10_000)}))
		second := tr.asked("hand")
		wantMention(t, second.newest(), "too large for a schema with so many alternatives")
		second.use(use("return_result", object{"value": []json.Number{"1e-9999999"}}))
		wantMention(t, tr.asked("hand").newest(), "exponent")
		wantSame(t, "the child", tr.runsOf(rootID)[1].Status, api.RunRunning)
	})

	treeScenario(t, server, "a follow-up discloses what changed", func(t *testing.T, tr *tree) {
		rootID, _ := tr.perform(delegating(task(writeCall("same", "1"), writeCall("edited", "1"), writeCall("gone", "1"))))
		first := tr.runsOf(rootID)[1]
		for written := int64(0); written <= first.FinishedAt; {
			written = call(tr.user, &api.WriteAgentMemoryFile{AgentID: tr.agentID, Path: "edited", Content: []byte("2")}).Entry.UpdatedAt
		}
		call(tr.user, &api.DeleteAgentMemoryFile{AgentID: tr.agentID, Path: "gone"})
		rootID = tr.launch(task(use("delegate", object{
			"brief": "hand", "after": object{"runId": first.ID, "summary": "Three files.", "artifacts": []string{"same", "~/memory/edited", "gone"}},
		})))
		wantMention(t, tr.asked("hand").newest(), first.ID, "Three files.", `same": as that run left it`, `edited": CHANGED`, `gone": MISSING`)
		wantMention(t, jsonOf(t, tr.runsOf(rootID)[1].Config.FollowUp), `{"path":"edited","state":"changed"}`)
	})
}

func TestChildrenNeedNoSlotFromAParkedParent(t *testing.T) {
	t.Parallel()
	tr := newTree(t, startServer(t, "--max-concurrent-model-runs=1"))
	rootID, _ := tr.perform(delegating(task(delegating("a"), delegating("b"))), scripted(`return ctx.delegate({brief: "c"})`))
	wantSame(t, "the tree", tr.statusesOf(rootID), strings.TrimSpace(strings.Repeat("succeeded ", 6)))
}

func planOf(steps ...string) fakemodel.Call {
	var list []object
	for _, step := range steps {
		label, status, _ := strings.Cut(step, " ")
		list = append(list, object{"label": label, "status": status})
	}
	return use("plan", object{"steps": list})
}

func stepsOf(plan *api.Plan) string {
	var steps []string
	for _, step := range plan.Steps {
		steps = append(steps, strings.TrimSpace(step.Label+" "+step.Status+" "+step.ResolvedBy))
	}
	return strings.Join(steps, ", ")
}

func TestPlans(t *testing.T) {
	t.Parallel()
	server := startServer(t)

	treeScenario(t, server, "children settle their step", func(t *testing.T, tr *tree) {
		rootID := tr.launch("hand")
		tr.asked("hand").use(planOf("find running", "tell pending"), delegating("a"), delegating("b"))
		resumed := tr.asked("hand")
		wantMention(t, resumed.newest(), `"find" done`)
		wantSame(t, "the child's step", tr.runsOf(rootID)[1].StepLabel, "find")
		resumed.use(planOf("find done", "tell done"))
		tr.asked("hand").say("told")
		wantSame(t, "the run's copy", stepsOf(tr.awaitEnd(rootID).Plan), "find done runtime, tell done")
		for _, payload := range tr.payloads() {
			wantSame(t, "a plan call is logged", payload.Name == "plan", false)
		}
		tr.launch("next")
		wantSame(t, "the next run's plan", tr.session().Session.Plan, nil)
	})

	treeScenario(t, server, "a failed child settles nothing, and an open plan is not called done", func(t *testing.T, tr *tree) {
		rootID := tr.launch("hand")
		tr.asked("hand").use(planOf("find running"), delegating("a"), scripted(`throw new Error("no")`))
		tr.asked("hand").say("done")
		for range 3 {
			reminded := tr.asked("hand")
			wantMention(t, reminded.newest(), `open plan steps ["find"]`)
			reminded.say("done")
		}
		root := tr.awaitEnd(rootID)
		wantSame(t, "the end", root.Status+jsonOf(t, root.UnmetObligations), `succeeded[{"kind":"plan","steps":["find"]}]`)
		wantSame(t, "the plan", stepsOf(tr.session().Session.Plan), "find pending")
	})

	treeScenario(t, server, "a bad plan is refused", func(t *testing.T, tr *tree) {
		_, answer := tr.perform(planOf("a soon"), planOf(strings.Split(strings.Repeat("a done,", 100)+"a done", ",")...))
		wantMention(t, answer, "steps[0].status must be one of", "the limit is 100")
	})
}
