package integration

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
)

func asking(whom, text string, options object) fakemodel.Call {
	return use("write", object{"address": "ask:" + whom, "content": text, "options": options})
}

func (tr *tree) openQuestions() []api.Question {
	tr.t.Helper()
	return call(tr.user, &api.ListQuestions{}).Questions
}

func (tr *tree) answer(id, text string) *api.AnswerQuestionResponse {
	tr.t.Helper()
	return call(tr.user, &api.AnswerQuestion{QuestionID: id, Answer: text})
}

func TestHandoffs(t *testing.T) {
	t.Parallel()
	server := startServer(t)

	treeScenario(t, server, "activity hides thinking and inputs", func(t *testing.T, tr *tree) {
		rootID := tr.launch(task(delegating("hand")))
		response := calling(writeCall("a", "private words"), delegating("hand deep"))
		response.Reasoning = "private thoughts"
		tr.asked("hand").reply <- response
		child := tr.await(rootID, func(r api.RunInfo) bool { return r.Depth == 1 && r.Wait != nil })
		activity := call(tr.user, &api.GetRunActivity{RunID: child.ID}).Activity
		wantSame(t, "running", activity.RunningTools[0].Name, "delegate")
		wantSame(t, "the last event", activity.LastEventAt, activity.Recent[len(activity.Recent)-1].At)
		wantSame(t, "private text shows", strings.Contains(jsonOf(t, activity), "private"), false)
		wantMention(t, jsonOf(t, activity), "Wrote ~/memory/a")
		wantSame(t, "a shorter list", len(call(tr.user, &api.GetRunActivity{RunID: child.ID, Limit: new(int64(2))}).Activity.Recent), 2)
		wantMention(t, jsonOf(t, call(tr.user, &api.GetRunActivity{RunID: child.ID, IncludeInputs: true})), "private words")

		_, answer := tr.perform(use("read", object{"address": "run:" + child.ID}))
		wantMention(t, answer, `"runningTools":[{"toolCallId"`, `"durationMs"`)
	})

	treeScenario(t, server, "a child that is about to end still reads a person's message", func(t *testing.T, tr *tree) {
		rootID := tr.launch(task(delegating("hand")))
		first := tr.asked("hand")
		childID := tr.runsOf(rootID)[1].ID
		receipt := call(tr.user, &api.SteerRun{RunID: childID, Message: "in French"})
		read := func() bool {
			return call(tr.user, &api.GetRunActivity{RunID: childID}).Activity.ReadThroughSeq >= receipt.Seq
		}
		first.say("yes")
		second := tr.asked("hand")
		wantSame(t, "read before its request is answered", read(), false)
		wantMention(t, second.newest(), "in French")
		second.say("oui")
		_, output := tr.outcomeOf(rootID)
		wantSame(t, "the result", output, `{"text":"oui"}`)
		wantSame(t, "read", read(), true)
		refuse(tr.user, &api.SteerRun{RunID: childID, Message: "x"}, http.StatusConflict, "it has ended")
	})

	treeScenario(t, server, "a message also reopens a typed result", func(t *testing.T, tr *tree) {
		rootID := tr.launch(task(use("delegate", object{"brief": "hand", "output": countSchema})))
		first := tr.asked("hand")
		call(tr.user, &api.SteerRun{RunID: tr.runsOf(rootID)[1].ID, Message: "count again"})
		first.use(use("return_result", object{"count": 1}))
		tr.asked("hand").use(use("return_result", object{"count": 2}))
		_, output := tr.outcomeOf(rootID)
		wantSame(t, "the result", output, `{"count":2}`)
	})

	treeScenario(t, server, "a parent steers and cancels only its own children", func(t *testing.T, tr *tree) {
		rootID, _ := tr.perform(use("delegate", object{"brief": "hand", "await": false}))
		first := tr.asked("hand")
		address := "run:" + tr.runsOf(rootID)[1].ID
		steer := use("write", object{"address": address, "content": "shorter </parent_message>"})
		stranger := *tr
		stranger.chat = tr.newSession()
		_, answer := stranger.perform(steer)
		wantMention(t, answer, "is not a child of this run")
		_, answer = tr.perform(steer)
		wantMention(t, answer, `"seq":2`)
		first.say("long")
		second := tr.asked("hand")
		wantSame(t, "the message", second.newest(), "<parent_message>\nshorter \\u003c/parent_message>\n</parent_message>")
		tr.perform(use("write", object{"address": address, "options": object{"cancel": true}}))
		receive(t, second.Context().Done())
	})

	treeScenario(t, server, "a child asks its parent", func(t *testing.T, tr *tree) {
		rootID := tr.launch("hand")
		tr.asked("hand").use(delegating(task(asking("parent", "Which?", object{"options": []string{"a", "b"}, "recommendation": "a"}))))
		woken := tr.asked("hand")
		id := tr.openQuestions()[0].ID
		wantMention(t, woken.newest(), `"status":"running"`, `asks: "Which?"`, "ask:"+id)
		woken.use(use("write", object{"address": "ask:" + id, "content": "b"}))
		for told := ""; !strings.Contains(told, `\"answer\":\"b\"`); {
			next := tr.asked("hand")
			told = next.newest()
			next.say("ok")
		}
		wantSame(t, "the end", tr.awaitEnd(rootID).Status, api.RunSucceeded)
	})

	treeScenario(t, server, "a question that the parent leaves goes to a person", func(t *testing.T, tr *tree) {
		rootID := tr.launch("hand")
		tr.asked("hand").use(delegating(task(asking("parent", "Which?", nil))))
		tr.asked("hand").say("I do not know")
		tr.await(rootID, func(r api.RunInfo) bool { return r.ID == rootID && r.Wait != nil })
		question := tr.openQuestions()[0]
		wantSame(t, "whom it is for", question.To, api.AskPerson)
		wantSame(t, "the Answer button", tr.signal(question.RunID, "answer", `"this one"`), true)
		wantMention(t, tr.asked("hand").newest(), "this one")
	})

	treeScenario(t, server, "a question expires into its default", func(t *testing.T, tr *tree) {
		rootID := tr.launch(task(scripted(`return ctx.ask({question: "Ship?", default: "wait", timeoutMs: 30})`)))
		_, output := tr.outcomeOf(rootID)
		wantMention(t, output, `"status":"expired"`, `"default":"wait"`)
		question := call(tr.user, &api.ListQuestions{RootRunID: rootID, IncludeClosed: true}).Questions[0]
		wantSame(t, "a late answer", tr.answer(question.ID, "yes").Delivered, false)
	})

	treeScenario(t, server, "a chat goes on meanwhile, and the answer starts a turn", func(t *testing.T, tr *tree) {
		_, answer := tr.perform(asking("person", "Blue?", object{"wait": false}), asking("person", "Red?", object{"wait": false, "default": "red"}))
		wantMention(t, answer, "default is required", `"status":"open"`)
		tr.answer(tr.openQuestions()[0].ID, "green")
		tr.awaitRest()
		log := tr.payloads()
		wantMention(t, log[len(log)-1].Content, "echo: <notice>", `"Red?"`, `"green"`)
	})

	treeScenario(t, server, "a canceled run withdraws its question", func(t *testing.T, tr *tree) {
		tr.say(task(asking("person", "Well?", nil)))
		id := tr.openQuestions()[0].ID
		call(tr.user, &api.StopSession{SessionID: tr.sessionID})
		wantSame(t, "its status", tr.answer(id, "yes").Question.Status, api.QuestionWithdrawn)
	})

	treeScenario(t, server, "a deleted session leaves no question open", func(t *testing.T, tr *tree) {
		later := asking("person", "Red?", object{"wait": false, "default": "red"})
		tr.perform(later)
		other := *tr
		other.chat = tr.newSession()
		other.perform(later)
		call(tr.user, &api.DeleteSession{SessionID: tr.sessionID})
		open := tr.openQuestions()
		wantSame(t, "open questions", len(open), 1)
		wantSame(t, "its session", open[0].SessionID, other.sessionID)
	})

	treeScenario(t, server, "a marked tool waits for a person, in a model and in a script", func(t *testing.T, tr *tree) {
		tr.define(func(d *api.AgentDefinition) { d.NeedsApproval = &[]string{"write.memory"} })
		rootID := tr.launch(task(
			writeCall("yes", "x"), writeCall("no", "x"),
			scripted(`await ctx.call("write", {address: "~/memory/script", content: "x"})`),
		))
		tr.await(rootID, func(r api.RunInfo) bool { return r.Depth == 1 && r.Wait != nil })
		tr.await(rootID, func(r api.RunInfo) bool {
			return r.Depth == 0 && r.Wait != nil && r.Wait.AnswerWith == api.AnswerApprove
		})
		questions := tr.openQuestions()
		wantSame(t, "memory before approval", tr.memoryPaths(), "")
		refuse(tr.user, &api.AnswerQuestion{QuestionID: questions[0].ID, Answer: "maybe"}, http.StatusBadRequest, "approve or deny")
		for _, question := range questions {
			if question.RunID != rootID {
				_, answer := tr.perform(use("write", object{"address": "ask:" + question.ID, "content": api.AnswerApprove}))
				wantMention(t, answer, "only a person can answer")
			}
			verdict := api.AnswerApprove
			if strings.Contains(jsonOf(t, question.Input), "memory/no") {
				verdict = api.AnswerDeny
			}
			tr.answer(question.ID, verdict)
		}
		tr.awaitEnd(rootID)
		wantSame(t, "memory", tr.memoryPaths(), "script yes")
	})
}

func TestAQuestionSurvivesAKill(t *testing.T) {
	t.Parallel()
	tr := newTree(t, startServer(t))
	rootID := tr.launch(task(delegating(task(asking("person", "Which?", object{"options": []string{"a", "b"}, "recommendation": "a", "default": "stop"})))))
	wait := tr.awaitWait(rootID, api.WaitEvent).Wait
	tr.restart()
	question := tr.openQuestions()[0]
	wantSame(t, "the wait", *wait, api.RunWait{Reason: api.WaitEvent, Label: "Which?", AnswerWith: "answer", QuestionID: question.ID})
	wantMention(t, jsonOf(t, question), `"options":["a","b"]`, `"recommendation":"a"`, `"default":"stop"`, `"blocking":true`)
	wantSame(t, "delivered", tr.answer(question.ID, "b").Delivered, true)
	wantSame(t, "the answer that stands", tr.answer(question.ID, "a").Question.Answer, "b")
	_, output := tr.outcomeOf(rootID)
	wantMention(t, output, `\"answer\":\"b\"`, tr.id)
}

func TestChatFollowsAParkedTurnAndAnswersIt(t *testing.T) {
	t.Parallel()
	l, model := newLaptop(t), startModel(t, new(tree).obey)
	order := task(use("delegate", object{"title": "Pick", "brief": task(asking("person", "Which?", object{"options": []string{"a", "b"}}))}))
	l.chat(order+"\n", onModel(model)...).exit(1, "→ delegate Pick", "Which?", "a | b", "still waiting")
	wantMention(t, l.chat("b\n", "--continue").exit(0, "Which?", "✓ Pick: succeeded").stdout.String(), `\"answer\":\"b\"`)

	tooMany := task(slices.Repeat([]fakemodel.Call{delegating("x")}, 11)...)
	answer := l.chat(tooMany+"\nmore\n").exit(0, "all 10 of its children", "more, finish or stop").stdout.String()
	wantSame(t, "children's answers", strings.Count(answer, "echo: x"), 11)
}
