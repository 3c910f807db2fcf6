package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/exec/triggerbook"
	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// The numbered cases are ways in which triggers have been seen to miss, double or stall.

// afterDowntime kills the server, and starts it as if these schedules had last come due so long ago.
func afterDowntime(t *testing.T, server *harness.Server, down time.Duration, schedules ...*trigger) {
	t.Helper()
	server.Kill()
	db, err := database.Open(t.Context(), server.DBPath())
	check(t, err)
	for _, tg := range schedules {
		check(t, db.Write(t.Context(), func(tx *database.Tx) error {
			stored, err := store.GetTrigger(tx, tg.ID)
			if err != nil {
				return err
			}
			stored.LastSlot = tg.CreatedAt - down.Milliseconds()
			times, err := triggerbook.Times(&stored)
			if err != nil {
				return err
			}
			stored.NextFireAt = times.Next(stored.LastSlot)
			return store.SaveTrigger(tx, &stored, "", "")
		}))
	}
	check(t, db.Close())
	check(t, server.Start())
}

func TestTriggerCase01AScheduleAdvancesWithNoListener(t *testing.T) {
	t.Parallel()
	c := startChat(t, echo)
	hourly := c.addTrigger(api.TriggerInput{Name: "Hourly", Source: every(1, api.UnitHours), Prompt: prompted("-"), Continuation: wakeUp})
	once := c.addTrigger(api.TriggerInput{Name: "Once", Source: onceAt(time.Now()), Prompt: prompted("-"), Continuation: wakeUp})
	once.awaitFirings(api.FiringNoListener)
	wantSame(t, "the single time, enabled", once.get().Trigger.Enabled, false)
	refuse(c.user, &api.UpdateAgentTrigger{TriggerID: once.ID, Patch: api.TriggerPatch{Enabled: new(true)}}, 400, "would never fire")

	afterDowntime(t, c.server, time.Hour, hourly)
	hourly.awaitFirings(api.FiringNoListener)
	wantSame(t, "the next time", hourly.get().Trigger.NextFireAt, hourly.CreatedAt+time.Hour.Milliseconds())
	once.edit(api.TriggerPatch{Source: new(onceAt(time.Now())), Enabled: new(true)})
	once.awaitFirings(api.FiringNoListener, api.FiringNoListener)
}

func TestTriggerCase02CatchUpAfterDowntime(t *testing.T) {
	t.Parallel()
	c := startChat(t, echo)
	add := func(source api.TriggerSource, catchUp string) *trigger {
		return c.addTrigger(api.TriggerInput{
			Name: "Beat", Source: source, Prompt: prompted("-"), Continuation: wakeUp, TriggerSettings: api.TriggerSettings{CatchUp: catchUp},
		})
	}
	// Its latest time is half a day ago, far east of UTC.
	zone, err := time.LoadLocation("Pacific/Kiritimati")
	check(t, err)
	latest := time.Now().Add(-12 * time.Hour).Truncate(time.Minute).In(zone)
	weekly := add(scheduled(api.Schedule{
		Kind: api.ScheduleWeekly, DaysOfWeek: []api.Weekday{api.Weekday(latest.Weekday())}, TimeOfDay: latest.Format("15:04"), Timezone: zone.String(),
	}), "")
	refuse(c.user, &api.CreateAgentTrigger{AgentID: c.agentID, Trigger: api.TriggerInput{
		Name: "Late", Source: onceAt(latest), Prompt: prompted("-"), TriggerSettings: api.TriggerSettings{CatchUp: api.CatchUpNone},
	}}, 400, "would never fire")
	const hours = 21 * 24
	one, none, all := add(every(5, api.UnitHours), ""), add(every(5, api.UnitHours), api.CatchUpNone), add(every(4, api.UnitHours), api.CatchUpAll)
	afterDowntime(t, c.server, hours*time.Hour, weekly, one, none, all)

	wantSame(t, "the weekly key", weekly.awaitFirings(api.FiringNoListener)[0].ActivityKey, fmt.Sprintf("schedule:%s:%d", weekly.ID, latest.UnixMilli()))
	for tg, want := range map[*trigger][2]int64{weekly: {1, 2}, one: {1, 99}, none: {0, 100}, all: {100, 26}} {
		got := tg.await(func(got *api.GetAgentTriggerResponse) bool { return got.Trigger.MissedCount > 0 }).Trigger
		wantSame(t, "fired and missed", [2]int64{got.FiredCount, got.MissedCount}, want)
		if len(got.Missed) != 1 || got.Missed[0].Reason != api.MissDowntime || got.Missed[0].Count != want[1] || got.NextFireAt <= tg.CreatedAt {
			t.Errorf("after the catch-up it is %s", jsonOf(t, got))
		}
	}
	wantSame(t, "the interval's next time, on its old grid", one.get().Trigger.NextFireAt, one.CreatedAt+time.Hour.Milliseconds())
}

// firingRun waits for a trigger's only firing to have a run.
func (tg *trigger) firingRun() string {
	tg.chat.t.Helper()
	return tg.await(func(got *api.GetAgentTriggerResponse) bool {
		return len(got.Firings) == 1 && got.Firings[0].RunID != ""
	}).Firings[0].RunID
}

func (tr *tree) restartHeld(held bool) {
	tr.t.Helper()
	tr.server.Args = []string{fmt.Sprint("--hold=", held)}
	tr.restart()
}

func TestTriggerCase04ATimeoutBeatsALatePayload(t *testing.T) {
	t.Parallel()
	tr := newTree(t, startServer(t))
	late := tr.addWebhook("-", wakeUp)
	waiter := tr.addWebhook("-", runningScript(`return [await ctx.waitForEvent({signal: "up"}, {timeoutMs: 2000})]`))
	waiter.deliver(`{}`)
	runID := waiter.firingRun()
	run := tr.await(runID, func(run api.RunInfo) bool { return run.Wait != nil || run.FinishedAt != 0 })
	tr.restartHeld(true) // so that no timer ends the wait first
	if run.Wait != nil {
		<-time.After(time.Until(time.UnixMilli(run.Wait.WakeAt + 1)))
	}
	late.deliver(`{}`)
	tr.restartHeld(false)
	late.awaitFirings(api.FiringNoListener)
	tr.awaitEnd(runID)
	wantSame(t, "the output", jsonOf(t, tr.run(runID).Output), `[null]`)
}

func TestTriggerCase07AFiringSurvivesACrashBeforeItsRun(t *testing.T) {
	t.Parallel()
	tr := newTree(t, startServer(t, "--hold"))
	hook := tr.addWebhook("Look.", nil)
	due := tr.addTrigger(api.TriggerInput{Name: "Due", Source: onceAt(time.Now()), Prompt: prompted("Look.")})
	hook.deliver(`{}`, "Idempotency-Key", "a")
	if got := hook.get(); len(got.Firings) != 1 || len(got.Sessions) != 0 || len(due.get().Firings) != 0 {
		t.Fatalf("a held server has %s", jsonOf(t, got))
	}
	tr.restartHeld(false)
	wantSame(t, "the repeat is a duplicate", hook.post(`{}`, "Idempotency-Key", "a").Duplicate, true)
	for _, tg := range []*trigger{hook, due} {
		wantSame(t, "the run", tr.awaitEnd(tg.firingRun()).Status, api.RunSucceeded)
	}
	wantSame(t, "the runs", len(call(tr.user, &api.ListRuns{AgentID: tr.agentID}).Runs), 2)
}

func TestTriggerCases(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	onRuns := api.TriggerSource{Type: api.SourceRunCompleted}

	treeScenario(t, server, "Case05 parallel waits end at the earliest deadline", func(t *testing.T, tr *tree) {
		hook := tr.addWebhook("-", runningScript(`
			const wait = (signal, timeoutMs) => ctx.waitForEvent({signal}, {timeoutMs}).then(() => signal)
			return Promise.race([wait("slow", ctx.hours(1)), wait("quick", 200), wait("slower", ctx.hours(2))])`))
		hook.deliver(`{}`)
		wantSame(t, "the winner", jsonOf(t, tr.run(hook.awaitFirings(api.FiringSucceeded)[0].RunID).Output), `"quick"`)
	})

	treeScenario(t, server, "Case06 a provider that cannot be set up", func(t *testing.T, tr *tree) {
		hook := tr.addWebhook("Look.", nil)
		call(tr.user, &api.DeleteModelProvider{Name: harness.ProviderName})
		hook.deliver(`1`)
		failed := hook.awaitFirings(api.FiringError)[0]
		cause := tr.run(failed.RunID).Run.Error.Message
		wantMention(t, cause, "provider")
		wantSame(t, "the errors", [3]string{failed.Error, hook.get().Trigger.LastError, tr.at(failed.SessionID).session().TriggerContext.Error}, [3]string{cause, cause, cause})

		call(tr.user, &api.SetModelProvider{Name: harness.ProviderName, Provider: api.ModelProviderConfig{Type: "custom", BaseURL: tr.model.URL}})
		hook.deliver(`2`)
		wantSame(t, "the next run", tr.awaitEnd(hook.awaitFirings(api.FiringError, api.FiringCreated)[1].RunID).Status, api.RunSucceeded)
		wantSame(t, "the last error", hook.get().Trigger.LastError, "")
	})

	treeScenario(t, server, "Case12 a script's children and successors do not fire it again", func(t *testing.T, tr *tree) {
		tg := tr.addTrigger(api.TriggerInput{Name: "After", Source: onRuns, Continuation: runningScript(`
			await ctx.delegate({brief: "Help."})
			return input.lap ? "done" : ctx.continueAsNew({lap: 1})`)})
		tr.say("hello")
		firing := tg.awaitFirings(api.FiringSucceeded)[0]
		wantSame(t, "the key", firing.ActivityKey, "run:"+tr.newestRun().ID)
		wantSame(t, "the tree", tr.statusesOf(firing.RunID), "succeeded succeeded succeeded succeeded")
		wantSame(t, "its children's sessions are top-level", len(call(tr.user, &api.ListSessions{AgentID: tr.agentID, IncludeChildren: new(false)}).Sessions), 3)
	})

	puppetScenario(t, server, "Case12 nor does a thread's successor, but a person's turn there does", func(t *testing.T, c *chat, p *puppet) {
		tg := c.addTrigger(api.TriggerInput{Name: "After", Source: onRuns, Prompt: prompted("Review."), TriggerSettings: api.TriggerSettings{Overlap: api.OverlapSkip}})
		pending := begin(c.user, c.message("hello"))
		p.next("hello").say("hi")
		answered(t, pending)
		receive(t, p.asked).use(use("continue_session", object{"reason": "topic_change", "title": "Next", "description": "More.", "handoff": object{"purpose": "Go on.", "currentRequest": "Review."}}))
		q := receive(t, p.asked)
		first := c.at(tg.get().Sessions[0].ID).session().Session
		if first.ContinuedTo == nil {
			t.Fatalf("the session was not continued: %s", q.newest())
		}
		next := c.at(first.ContinuedTo.SessionID)
		q.say("reviewed")
		next.awaitRest()
		if got := tg.get().Trigger; got.FiredCount != 1 || got.MissedCount != 0 {
			t.Fatalf("the trigger is %s", jsonOf(t, got))
		}
		pending = begin(c.user, next.message("thanks"))
		p.next("thanks").say("welcome")
		answered(t, pending)
		wantSame(t, "the firings", tg.get().Trigger.FiredCount, 2)
	})

	treeScenario(t, server, "Case12 two triggers do not fire each other for ever", func(t *testing.T, tr *tree) {
		both := []*trigger{
			tr.addTrigger(api.TriggerInput{Name: "Ping", Source: onRuns, Prompt: prompted("Ping.")}),
			tr.addTrigger(api.TriggerInput{Name: "Pong", Source: onRuns, Prompt: prompted("Pong.")}),
		}
		tr.say("hello")
		for _, tg := range both {
			for _, firing := range tg.awaitFirings(api.FiringCreated, api.FiringCreated) {
				tr.awaitEnd(firing.RunID)
			}
		}
		wantSame(t, "the firings", both[0].get().Trigger.FiredCount+both[1].get().Trigger.FiredCount, 4)
	})

	treeScenario(t, server, "Case12 a chain ends after eight hops", func(t *testing.T, tr *tree) {
		chain := []*trigger{tr.addTrigger(api.TriggerInput{Name: "s0", Source: onWebhook, Prompt: prompted("Go.")})}
		for i := 1; i <= 9; i++ {
			source := api.TriggerSource{Type: api.SourceRunCompleted, Status: api.RunSucceeded, TitleMatch: fmt.Sprintf("S%d —", i-1)}
			chain = append(chain, tr.addTrigger(api.TriggerInput{Name: fmt.Sprint("s", i), Source: source, Prompt: prompted("Go.")}))
		}
		chain[0].deliver(`{}`)
		last := chain[9].await(func(got *api.GetAgentTriggerResponse) bool { return got.Trigger.LastMatch != nil }).Trigger
		if last.FiredCount != 0 || last.Missed[0].Reason != api.MissLoop || slices.ContainsFunc(chain[:9], func(tg *trigger) bool { return tg.get().Trigger.FiredCount != 1 }) {
			t.Errorf("the last is %s", jsonOf(t, last))
		}
	})

	scenario(t, server, "a shared agent hears only of its own runs", func(r *fakemodel.Request) fakemodel.Response {
		return fakemodel.Text(strings.ToUpper(r.LastUserText()))
	}, func(t *testing.T, c *chat) {
		other := *c
		other.agentID = call(c.user, &api.CreateAgent{Definition: harness.Definition()}).AgentID
		source := api.TriggerSource{Type: api.SourceRunCompleted, AgentID: other.agentID}
		input := api.TriggerInput{Name: "Watch", Source: source, Prompt: prompted("-"), Continuation: wakeUp}
		tg := c.addTrigger(input)
		c.say("its own")
		other.newSession().say("heard")
		c.admit(newUser(t, server), api.RoleReader)
		other.newSession().say("private")
		wantSame(t, "the one firing", tg.awaitFirings(api.FiringNoListener)[0].ActivitySummary, "Run succeeded: heard")
		refuse(c.user, &api.CreateAgentTrigger{AgentID: c.agentID, Trigger: input}, 400, "would never fire")
	})
}
