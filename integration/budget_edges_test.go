package integration

import (
	"net/http"
	"slices"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Some APIs report the input as a stream begins, which says nothing of its output.
func TestABrokenStreamCostsItsReservationOnEveryAPI(t *testing.T) {
	t.Parallel()
	w := startCloud(t, func(r *fakemodel.Request) fakemodel.Response {
		if r.LastUserText() == "cut" {
			return fakemodel.Response{Text: "half", Cut: true}
		}
		return fakemodel.Response{Text: "half", Error: &fakemodel.Error{Message: "it broke"}}
	})
	for _, offer := range fakemodel.Offers {
		if !slices.Contains([]string{"openai chat", "openai responses", "anthropic adaptive", "gemini 3"}, offer.Name) {
			continue
		}
		for _, fault := range []string{"cut", "error"} {
			t.Run(offer.Name+" "+fault, func(t *testing.T) {
				t.Parallel()
				tr := &tree{chat: w.chatOn(t, offer)}
				definition := call(tr.user, &api.GetAgent{AgentID: tr.agentID}).Agent.Definition
				definition.Budget, definition.OnBudgetExhausted = &api.Budget{MaxTokens: 16_000}, api.OnExhaustedFinish
				call(tr.user, &api.UpdateAgent{AgentID: tr.agentID, Definition: definition})
				rootID := tr.launch(fault)
				tr.awaitEnd(rootID)
				wantSame(t, "tokens", tr.run(rootID).Budget.Used.Tokens, 16_000)
			})
		}
	}
}

func TestBudgetPauses(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	busy := use("read", object{"address": "~/self"})

	treeScenario(t, server, "a model that thinks until its budget ends goes on after a grant", func(t *testing.T, tr *tree) {
		tr.limit(api.Budget{MaxTokens: 14_000}, "")
		rootID := tr.launch("hand")
		first := tr.asked("hand")
		first.reply <- fakemodel.Response{Reasoning: "hmm", Finish: "length", Usage: fakemodel.Usage{Input: 3000, Output: outputCap(first.Request)}}
		root := tr.await(rootID, func(r api.RunInfo) bool { return r.Wait != nil || r.FinishedAt != 0 })
		wantSame(t, "the root", root.Status, api.RunWaiting)
		tr.decide(rootID, api.DecisionGrant, nil)
		tr.asked("hand").say("done")
		wantSame(t, "the end", tr.awaitEnd(rootID).Status, api.RunSucceeded)
	})

	treeScenario(t, server, "only the owner spends past the day's limit", func(t *testing.T, tr *tree) {
		tr.define(func(d *api.AgentDefinition) { d.DailyBudget = &api.DailyBudget{MaxTokens: 1} })
		writer := newUser(t, server)
		tr.admit(writer, api.RoleWriter)
		rootID := tr.launch("hello")
		tr.awaitPause(rootID)
		more := &api.ResolveBudgetPause{RunID: rootID, Decision: api.DecisionGrant, Grant: &api.Budget{MaxTokens: 1e9}}
		refuse(writer, more, http.StatusForbidden, "Only the agent owner")
		refuse(writer, &api.ResolveBudgetPause{RunID: rootID, Decision: api.DecisionFinish}, http.StatusForbidden, "Only the agent owner")
		refuse(writer, &api.SignalRun{RunID: rootID, Signal: "resume"}, http.StatusForbidden, "Only the agent owner")
		wantSame(t, "stopped", call(writer, &api.ResolveBudgetPause{RunID: rootID, Decision: api.DecisionStop}).Resolved, true)
		wantSame(t, "requests", tr.model.Count(), 0)
	})

	treeScenario(t, server, "finishing does not wait for a parked child", func(t *testing.T, tr *tree) {
		tr.limit(api.Budget{MaxRounds: 2}, "")
		rootID := tr.launch("hand")
		tr.asked("hand").use(scripted(`await ctx.sleep(ctx.hours(24))`), delegating("hand child"))
		tr.awaitWait(rootID, api.WaitTimer)
		tr.asked("hand child").use(busy)
		tr.awaitPause(rootID)
		tr.decide(rootID, api.DecisionFinish, nil)
		wantSame(t, "the script", tr.runsOf(rootID)[1].Status, api.RunFailed)
		tr.asked("hand").say("what I have")
		tr.awaitEnd(rootID)
		wantSame(t, "the tree", tr.statusesOf(rootID), "succeeded failed failed")
	})

	treeScenario(t, server, "finishing ends a loop that costs little", func(t *testing.T, tr *tree) {
		failing := use("read", object{"address": "~/memory/none"})
		rootID := tr.launch("hand")
		tr.asked("hand").use(slices.Repeat([]fakemodel.Call{failing}, 10)...)
		wantSame(t, "what ran out", tr.awaitPause(rootID).Exhausted, api.LimitRepeats)
		tr.decide(rootID, api.DecisionFinish, nil)
		tr.asked("hand").use(failing)
		wantSame(t, "the code", tr.awaitEnd(rootID).Error.Code, "budget-exhausted")
	})

	treeScenario(t, server, "a pause ends with the run that it held", func(t *testing.T, tr *tree) {
		tr.limit(api.Budget{MaxChildren: 2}, "")
		rootID := tr.launch(task(delegating("hand slow"), use("delegate", object{"brief": "hand", "output": countSchema})))
		tr.asked("hand").use(delegating("one too many"), use("return_result", object{"count": 1}))
		tr.await(rootID, func(r api.RunInfo) bool { return r.Title == "hand" && r.Status == api.RunSucceeded })
		wantSame(t, "the root waits for", tr.run(rootID).Run.Wait.Reason, api.WaitChildren)
	})

	treeScenario(t, server, "a held delegation does not stop the clock of the others", func(t *testing.T, tr *tree) {
		tr.limit(api.Budget{MaxChildren: 1}, "")
		rootID := tr.launch(task(scripted(`
			const before = await ctx.budget(); await ctx.sleep(50)
			return (await ctx.budget()).used.wallMs - before.used.wallMs >= 50`), delegating("one too many")))
		script := tr.await(rootID, func(r api.RunInfo) bool { return r.Depth == 1 && r.FinishedAt != 0 })
		wantSame(t, "its sleep counted", jsonOf(t, tr.run(script.ID).Output), "true")
	})

	treeScenario(t, server, "denying a call grants nothing", func(t *testing.T, tr *tree) {
		tr.define(func(d *api.AgentDefinition) {
			d.Budget, d.NeedsApproval = &api.Budget{MaxChildren: 1}, &[]string{"write.memory"}
		})
		rootID := tr.launch(task(writeCall("a", "x"), delegating("hand"), delegating("one too many")))
		tr.awaitPause(rootID)
		wantSame(t, "delivered", tr.signal(rootID, api.AnswerDeny, `null`), true)
		wantSame(t, "the limit", tr.run(rootID).Budget.Limits.MaxChildren, 1)
		wantSame(t, "open questions", len(tr.openQuestions()), 0)
	})
}
