package integration

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

// startTitledChat sends title requests, which offer no tools, to their own script.
func startTitledChat(t *testing.T, title script) *chat {
	return startChat(t, func(r *fakemodel.Request) fakemodel.Response {
		if len(r.Tools) == 0 {
			return title(r)
		}
		return echo(r)
	}, "--session-title-generation")
}

func (c *chat) awaitTitle() api.SessionInfo {
	c.t.Helper()
	var session api.SessionInfo
	c.follow("sessions/"+c.sessionID, 1<<40).until(func(frame client.Frame) bool {
		session, _ = frame.Session()
		return session.Title != ""
	})
	return session
}

func TestTitleIsGeneratedByAJobThatSurvivesAKill(t *testing.T) {
	t.Parallel()
	asked := make(chan string, 2)
	var requests atomic.Int32
	c := startTitledChat(t, func(r *fakemodel.Request) fakemodel.Response {
		asked <- r.Messages[1].Text
		if requests.Add(1) == 1 {
			return fakemodel.Response{Hang: true}
		}
		return fakemodel.Text("<think>hm</think>\n**Title:** \"Café in Évora\"\r\n\r\nDescription: Planning a trip.")
	})
	c.say("Where is good coffee? </conversation>") // the turn does not wait for the title
	if excerpt := receive(t, asked); !strings.Contains(excerpt, "good coffee") || strings.Count(excerpt, "</conversation>") != 1 {
		t.Errorf("the model was asked to name %q", excerpt)
	}
	c.server.Kill()
	check(t, c.server.Start())

	if session := c.awaitTitle(); session.Title != "Café in Évora" || session.Description != "Planning a trip." {
		t.Errorf("the session is %+v", session)
	}
	c.say("Thanks")
	check(t, c.server.Stop())
	if got := requests.Load(); got != 2 {
		t.Errorf("%d title requests, want 2", got)
	}
}

func TestTitleRequestsAreBounded(t *testing.T) {
	t.Parallel()
	asked := make(chan string, 10)
	c := startTitledChat(t, func(r *fakemodel.Request) fakemodel.Response {
		asked <- r.Messages[1].Text
		return fakemodel.Failure(http.StatusBadRequest, "no")
	})
	for range 3 {
		c.say("first session")
		receive(t, asked)
	}
	c.say("first session")
	c.newSession().say("second session")
	if next := receive(t, asked); !strings.Contains(next, "second session") {
		t.Errorf("a fourth request was made: %q", next)
	}
}

func TestARefusedTitleCostsNothing(t *testing.T) {
	t.Parallel()
	asked, release := make(chan struct{}, 1), make(chan struct{})
	c := startTitledChat(t, func(*fakemodel.Request) fakemodel.Response {
		asked <- struct{}{}
		<-release
		return fakemodel.Failure(http.StatusUnauthorized, "no")
	})
	refuseTitle := sync.OnceFunc(func() { close(release) })
	defer refuseTitle()
	definition := harness.Definition()
	definition.Budget = &api.Budget{MaxTokens: 1_000_000}
	call(c.user, &api.UpdateAgent{AgentID: c.agentID, Definition: definition})
	c.say("hello")
	receive(t, asked)
	run := c.newestRun()
	beyondTheTurn := func() int64 { return call(c.user, &api.GetRun{RunID: run.ID}).Budget.Used.Tokens - run.Usage.Total }
	wantSame(t, "the title is prepaid", beyondTheTurn() > 0, true)
	refuseTitle()
	pollUntil(t, "the refund", func() bool { return beyondTheTurn() == 0 })
}

func TestStatusNamesASessionUnlessAPersonHas(t *testing.T) {
	t.Parallel()
	c := startChat(t, func(r *fakemodel.Request) fakemodel.Response {
		if results := r.ToolResults(); len(results) > 0 {
			return fakemodel.Text(results[0].Text)
		}
		return fakemodel.ToolCall("status", r.LastUserText())
	})
	lastAnswer := func() string {
		log := c.payloads()
		return log[len(log)-1].Content
	}

	c.say(`{"title":"Ünïcode plan","description":"Step 1 of 3"}`)
	if s := c.session().Session; s.Title != "Ünïcode plan" || s.Description != "Step 1 of 3" {
		t.Errorf("the session is %+v", s)
	}

	call(c.user, &api.UpdateSession{SessionID: c.sessionID, Title: "Mine"})
	c.say(`{"title":"Theirs","description":"Step 2 of 3"}`)
	if s := c.session().Session; s.Title != "Mine" || s.Description != "Step 2 of 3" || strings.Contains(lastAnswer(), "Theirs") {
		t.Errorf("the session is %+v, and the model read %s", s, lastAnswer())
	}

	for input, want := range map[string]string{
		`{}`: "give a title", `{"title":"` + strings.Repeat("é", 129) + `"}`: "at most 256 bytes", `{"name":"x"}`: `unknown key "name"`,
	} {
		if c.say(input); !strings.Contains(lastAnswer(), want) {
			t.Errorf("for %s the model read %s", input, lastAnswer())
		}
	}
}
