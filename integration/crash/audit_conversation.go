package crash

import (
	"slices"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	// guardDeaths is how many deaths of the server make the crash guard give up on a step.
	guardDeaths = 6
	// What the result of an interrupted call claims.
	saysUnknown  = "outcome is unknown"
	saysNoEffect = "had no effect"
)

func byCrashGuard(message string) bool { return strings.Contains(message, "the server died") }

func (c *conversation) audit() {
	c.awaitRest()
	t := c.transcript()
	if t == nil {
		if c.mayBeGone {
			c.count("sessions deleted", 1)
		} else {
			c.missing(c.created, "the session %s", c.id)
		}
		return
	}
	c.missing(c.deleted, "the deletion of session %s", c.id)
	canceled := false
	for _, m := range c.messages {
		c.auditMessage(t, m)
		canceled = canceled || slices.ContainsFunc(t.runs[m.ID], func(r api.RunInfo) bool { return r.Status == api.RunCanceled })
		delete(t.posts, m.text())
	}
	if !canceled {
		c.missing(c.stopped, "the stop of session %s", c.id)
	}
	for text := range t.posts {
		c.violate(ruleLog, "the session %s holds a message that nobody sent to it: %q", c.id, text)
	}
}

func (c *conversation) auditMessage(t *transcript, m *message) {
	posts, runs := t.posts[m.text()], t.runs[m.ID]
	if posts == 0 {
		c.missing(m.posted, "the message %s", m.ID)
	} else if _, kept := t.answerByID[m.answerID]; m.answerID != "" && !kept {
		c.missing(m.posted, "the answer to %s", m.ID)
	} else if m.posted.by != nil && m.answerID == "" {
		c.count("messages queued behind a turn", 1)
	}
	c.repeated(posts, m.hasID, m.posted, "the message "+m.ID)
	if len(runs) != posts {
		c.violate(ruleLog, "the message %s is in the log %d times, with %d runs", m.ID, posts, len(runs))
	}
	if len(runs) > 1 {
		c.receiver.excuse(m.script) // reported above, and each run rightly made its own calls
		return
	}
	var run api.RunInfo
	if len(runs) == 1 {
		run = runs[0]
		c.auditRun(t, m, run)
	}
	for _, meant := range slices.Concat(m.Rounds...) {
		c.auditCall(t.calls[meant.Label], meant, run)
	}
}

func (c *conversation) auditRun(t *transcript, m *message, run api.RunInfo) {
	wantAnswers := 0
	switch {
	case run.Status == api.RunSucceeded:
		c.count("turns answered", 1)
		wantAnswers = 1
	case run.Status == api.RunCanceled && c.mayStop:
		c.count("turns stopped", 1)
		wantAnswers = min(1, t.answers[m.answer()]) // a stop keeps the text that was streamed
	case run.Status == api.RunFailed && byCrashGuard(run.Error.Message) && c.deathsDuring(run) >= guardDeaths:
		c.count("turns ended by the crash guard", 1)
	case run.FinishedAt == 0:
		c.violate(ruleStuck, "the run %s of %s is %s in a session at rest", run.ID, m.ID, run.Status)
	default:
		c.violate(ruleLog, "the run %s of %s is %s for no reason: %+v", run.ID, m.ID, run.Status, run.Error)
	}
	if got := t.answers[m.answer()]; got != wantAnswers {
		c.violate(ruleLog, "the %s run of %s has %d answers", run.Status, m.ID, got)
	}
}

// deathsDuring allows for the time between deciding on a kill and its landing.
func (w *world) deathsDuring(run api.RunInfo) (n int) {
	for _, death := range w.deaths {
		if death.Add(time.Second).UnixMilli() >= run.CreatedAt && death.UnixMilli() <= run.FinishedAt {
			n++
		}
	}
	return n
}

// auditCall compares what the model meant, what the log says and what happened.
func (c *conversation) auditCall(logged []*loggedCall, meant call, run api.RunInfo) {
	happened := c.traces(meant)
	if len(logged) == 0 {
		if run.Status == api.RunSucceeded || len(happened) > 0 && meant.Class != repeatable {
			c.violate(ruleLost, "the call %s left %d traces, and is not in the log of its %q run", meant.Label, len(happened), run.Status)
		}
		return
	}
	if len(logged) > 1 {
		c.violate(ruleDoubled, "the call %s is in the log %d times", meant.Label, len(logged))
	}
	if len(logged[0].results) == 0 {
		return // reported with the log's shape
	}
	result := logged[0].results[0]
	if outcome, truthful := c.judge(meant, logged[0].key, result, happened, run); truthful {
		if run.Kind == api.RunKindWorkflow {
			c.count("script "+meant.Class+" calls "+outcome, 1)
		} else {
			c.count(meant.Class+" calls "+outcome, 1)
		}
	} else {
		c.violate(ruleEffect, "the %s call %s of a %s run has the error %q, but left %+v", meant.Class, meant.Label, run.Status, result.Error, happened)
	}
}

func (c *conversation) judge(meant call, key string, result api.Payload, happened []delivery, run api.RunInfo) (outcome string, truthful bool) {
	cutShort := run.Status != api.RunSucceeded
	switch {
	case result.Error == "" && meant.Class == atomicClass:
		return "succeeded", len(happened) == 1 && happened[0].body == meant.Label
	case result.Error == "":
		receipt := field(result.Output, "receipt") + field(result.Output, "text") // the latter from MCP
		return "succeeded", slices.ContainsFunc(happened, func(d delivery) bool { return d.receipt == receipt && d.key == key })
	case strings.Contains(result.Error, saysNoEffect):
		return "ended with no effect", cutShort && (len(happened) == 0 || meant.Class == repeatable)
	case strings.Contains(result.Error, saysUnknown):
		if outcome = "ended unknown"; len(happened) == 0 {
			outcome = "ended unknown, though never sent"
		}
		return outcome, meant.Class == keyed && cutShort || meant.Class == unsafe && (cutShort || c.deathsDuring(run) > 0)
	}
	return "", false
}

// traces returns what a call did: its arrivals, or for an atomic call its file.
func (c *conversation) traces(meant call) []delivery {
	if meant.Class != atomicClass {
		return c.receiver.deliveries(meant.Label)
	}
	found := read(c.actor, &api.ReadAgentMemoryFile{AgentID: c.agentID, Path: meant.path()})
	if found == nil {
		return nil
	}
	return []delivery{{body: string(contentOf(found.File))}}
}

func contentOf(file api.AgentMemoryFile) []byte {
	if file.Content != nil {
		return []byte(*file.Content)
	}
	return file.Data
}
