package crash

import (
	"encoding/json"
	"slices"

	"github.com/seed-agents/seed-agents/wire/api"
)

// record is what became of a task.
type record struct {
	// run is the last of a script's laps, and the zero value if the task never began.
	run api.RunInfo
	// calls holds its log or its journals, by label.
	calls map[string][]*loggedCall
	outcome
}

func (r record) succeeded() bool { return r.run.Status == api.RunSucceeded }

// auditTask checks a task and all below it. A racing child may lose, and be canceled.
func (t *treeAudit) auditTask(meant *task, racing bool) record {
	r := t.recordOf(meant, racing)
	timers := 0
	for _, a := range slices.Concat(meant.Rounds...) {
		if given := t.auditAct(r, a); r.succeeded() && r.Seen[a.Label] != given {
			t.violate(ruleLost, "the run of %s saw %q as the result of %s, and its log has %q", meant.ID, r.Seen[a.Label], a.Label, given)
		}
		timers += map[string]int{opSleep: 1, opRace: 2}[a.Op]
	}
	t.count("waits for a timer", len(r.calls[timerLabel]))
	if got := len(r.calls[timerLabel]); got > timers || got < timers && r.succeeded() {
		t.violate(ruleJournal, "the %s script %s has %d timers, and means %d", r.run.Status, meant.ID, got, timers)
	}
	if r.succeeded() && meant.Typed > 0 {
		t.count("model children, typed", 1)
	} else if r.succeeded() && meant.Detached {
		t.count("model children, detached", 1)
	}
	return r
}

func (t *treeAudit) recordOf(meant *task, racing bool) record {
	r := record{calls: map[string][]*loggedCall{}}
	for i, run := range t.unclaimed[meant.ID] {
		if run.ContinuedFromRunID != r.run.ID || i > 0 && (!meant.Laps || i >= len(meant.Rounds)) {
			t.violate(ruleDoubled, "the child %s has the runs %s and %s", meant.ID, r.run.ID, run.ID)
			continue
		}
		t.count("scripts continued as new", min(i, 1))
		t.auditEnd(run, racing)
		if r.run = run; meant.Script {
			t.readJournal(run, r.calls)
		}
	}
	delete(t.unclaimed, meant.ID)
	var answers []string
	if r.run.SessionID != "" {
		answers = t.readSession(meant, &r)
	}
	if !r.succeeded() {
		return r
	}
	if meant.Script || meant.Typed > 0 {
		if found := read(t.actor, &api.GetRun{RunID: r.run.ID}); found != nil {
			answers = append(answers, jsonOf(found.Output))
		}
	}
	if len(answers) != 1 || json.Unmarshal([]byte(answers[0]), &r.outcome) != nil || r.Result == "" {
		t.violate(ruleLog, "the run of %s succeeded with the answers %q", meant.ID, answers)
	}
	return r
}

// readSession fills in a model's calls, and returns its answers.
func (t *treeAudit) readSession(meant *task, r *record) (answers []string) {
	session := (&conversation{actor: t.actor, id: r.run.SessionID}).transcript()
	if session == nil {
		t.violate(ruleLost, "the session of %s", meant.ID)
		return nil
	}
	if len(session.posts) != 1 || len(session.runs[meant.ID]) != 1 {
		t.violate(ruleLog, "the session of %s has %d messages and %d runs", meant.ID, len(session.posts), len(session.runs[meant.ID]))
	}
	r.calls = session.calls
	for _, text := range session.answerByID {
		answers = append(answers, text)
	}
	return answers
}

// auditAct returns the gist of the act's result in the log.
func (t *treeAudit) auditAct(r record, a act) string {
	switch a.Op {
	case opSleep, opDoom:
		return ""
	case opChild:
		return t.auditChild(r, a.Child, false)
	case opAsk, opSignal:
		return t.auditReply(r, a)
	case opRace:
		return t.auditRace(r, a)
	}
	return t.auditEffect(r, call{a.Op, a.Label})
}

func (t *treeAudit) auditEffect(r record, meant call) string {
	logged, run := r.calls[meant.Label], r.run
	if len(logged) == 0 {
		t.auditCall(nil, meant, run)
		return ""
	}
	if logged[0].run.ID != "" {
		run = logged[0].run
	}
	t.auditCall(logged, meant, run)
	return logged[0].gist()
}

// once returns the one entry that a label has in the log, or nil.
func (t *treeAudit) once(r record, what, label string) *loggedCall {
	logged := r.calls[label]
	if len(logged) > 1 {
		t.violate(ruleDoubled, "the %s %s is in the log %d times", what, label, len(logged))
	}
	if len(logged) > 0 {
		return logged[0]
	}
	if r.succeeded() {
		t.violate(ruleLost, "the %s %s is not in the log of a run that succeeded", what, label)
	}
	return nil
}

func (t *treeAudit) auditChild(parent record, meant *task, racing bool) string {
	child, logged := t.auditTask(meant, racing), t.once(parent, "delegation", meant.ID)
	if (logged == nil) != (child.run.ID == "") {
		t.violate(ruleLost, "the child %s has the run %q, and its parent's log has it %d times", meant.ID, child.run.ID, len(parent.calls[meant.ID]))
	}
	if logged == nil || meant.Detached {
		return ""
	}
	t.count("waits for a child", 1)
	if logged.gist() != gist(child.Result) {
		t.violate(ruleLost, "the %s child %s returned %q, and its parent was given %q", child.run.Status, meant.ID, child.Result, logged.gist())
	}
	return logged.gist()
}

// auditReply checks a wait for a signal or an answer against those that were sent.
func (t *treeAudit) auditReply(r record, a act) (given string) {
	noun := map[string]string{opAsk: "answer", opSignal: "signal"}[a.Op]
	if logged := t.once(r, "wait", a.Label); logged != nil {
		t.count("waits for a signal or an answer", 1)
		given = logged.gist()
	}
	for _, sent := range t.replies[a.Label] {
		if sent.gist != given {
			t.missing(sent.ack, "the %s %s to %s", noun, sent.gist, a.Label)
		}
	}
	switch {
	case slices.ContainsFunc(t.replies[a.Label], func(sent reply) bool { return sent.gist == given }):
		t.count(noun+"s delivered", 1)
	case given == "" && a.Ms > 0:
		t.count("waits that ended without their signal", 1)
	case given != "" || r.succeeded():
		t.violate(ruleLog, "the wait %s ended with the %s %q, which nobody sent", a.Label, noun, given)
	}
	return given
}

// auditRace fails if replays of the script did not all have the same winner.
func (t *treeAudit) auditRace(r record, a act) (given string) {
	t.auditEffect(r, call{repeatable, a.Label})
	if a.Child != nil {
		t.auditChild(r, a.Child, true)
	}
	winners := slices.DeleteFunc(slices.Clone(racers), func(name string) bool {
		return len(r.calls[a.Label+"."+name])+len(t.receiver.deliveries(a.Label+"."+name)) == 0
	})
	if len(winners) > 1 || len(winners) == 0 && r.succeeded() {
		t.violate(ruleDoubled, "the race %s had the winners %q", a.Label, winners)
	}
	for _, name := range winners {
		t.count("script races", 1)
		given = t.auditEffect(r, call{unsafe, a.Label + "." + name})
	}
	return given
}
