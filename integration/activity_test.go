package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

// nextHint skips to a hint that matches.
func (f *feed) nextHint(match func(api.Hint) bool) (hint api.Hint) {
	f.t.Helper()
	f.until(func(frame client.Frame) (ok bool) {
		hint, ok = frame.Hint()
		return ok && match(hint)
	})
	return hint
}

func TestHintsAndActivity(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	scenario(t, server, "each change has its hint", echo, eachChangeHasItsHint)
	scenario(t, server, "event hints are spaced out", echo, eventHintsAreSpacedOut)
	puppetScenario(t, server, "activity follows a turn", activityFollowsATurn)
}

func eachChangeHasItsHint(t *testing.T, c *chat) {
	feed := c.follow("account/"+c.id, 0)
	want := func(reason, agentID, sessionID string) api.Hint {
		t.Helper()
		hint := feed.nextHint(func(api.Hint) bool { return true })
		wantSame(t, "the hint", [3]string{hint.Reason, hint.AgentID, hint.SessionID}, [3]string{reason, agentID, sessionID})
		return hint
	}
	agentID := call(c.user, &api.CreateAgent{Definition: harness.Definition()}).AgentID
	want("agent-created", agentID, "")
	call(c.user, &api.UpdateAgent{AgentID: agentID, Definition: harness.Definition()})
	want("agent-updated", agentID, "")
	call(c.user, &api.SetAgentPublicRead{AgentID: agentID, PublicRead: true})
	want("agent-collaborators-changed", agentID, "")
	call(c.user, &api.WriteAgentMemoryFile{AgentID: agentID, Path: "a", Content: api.Content("a")})
	want("agent-memory-changed", agentID, "")
	sessionID := call(c.user, &api.CreateSession{AgentID: agentID}).SessionID
	want("session-created", agentID, sessionID)
	call(c.user, &api.UpdateSession{SessionID: sessionID, Title: "Named"})
	wantSame(t, "the title in the hint", want("session-updated", agentID, sessionID).Session.Title, "Named")
	call(c.user, &api.DeleteSession{SessionID: sessionID})
	want("session-deleted", agentID, sessionID)
	call(c.user, &api.DeleteAgent{AgentID: agentID})
	want("agent-deleted", agentID, "")
}

func eventHintsAreSpacedOut(t *testing.T, c *chat) {
	feed, began := c.follow("account/"+c.id, 0), time.Now()
	for range 10 {
		c.say("hello")
	}
	// Apps copy a hint into their lists, so the last must come and be current.
	last, hints := c.session().Events[19].CreatedAt, 0
	feed.nextHint(func(hint api.Hint) bool {
		if hint.Reason != "session-event" {
			return false
		}
		hints++
		return hint.Session.Activity.MessageAt == last && hint.Session.Activity.MessageFrom == "agent" && hint.Activity.MessageAt == last
	})
	if elapsed := time.Since(began); hints < 2 || hints > 1+int(elapsed/(1500*time.Millisecond)) {
		t.Errorf("%d hints came in %v", hints, elapsed)
	}
}

func activityFollowsATurn(t *testing.T, c *chat, model *puppet) {
	// want checks the latest event of any kind, and the latest message.
	want := func(kind string, seq int, from string, messageSeq int, busy bool) api.AgentActivity {
		t.Helper()
		log := c.session()
		activity := api.AgentActivity{
			At: log.Events[seq-1].CreatedAt, Kind: kind, MessageAt: log.Events[messageSeq-1].CreatedAt, MessageFrom: from, SessionID: c.sessionID, Busy: busy,
		}
		wantSame(t, "GetAgent's activity", *call(c.user, &api.GetAgent{AgentID: c.agentID}).Agent.Activity, activity)
		wantSame(t, "ListAgents' activity", *call(c.user, &api.ListAgents{}).Agents[0].Activity, activity)
		wantSame(t, "the session's activity", *log.Session.Activity, api.SessionActivity{MessageAt: activity.MessageAt, MessageFrom: from})
		return activity
	}
	wantSame(t, "activity before any message", fmt.Sprint(call(c.user, &api.GetAgent{AgentID: c.agentID}).Agent.Activity, c.session().Session.Activity), "<nil> <nil>")
	feed := c.follow("agents/"+c.agentID, 0)
	wantHinted := func(status string, activity api.AgentActivity) {
		t.Helper()
		hint := feed.nextHint(func(hint api.Hint) bool { return hint.Reason == "session-updated" })
		wantSame(t, "the hinted status", hint.Session.Status, status)
		wantSame(t, "the hinted activity", *hint.Activity, activity)
	}

	turn := begin(c.user, c.message("note it"))
	question := model.next("note it")
	wantHinted("streaming", want("user", 1, "user", 1, true))
	question.reply <- calling(writeCall("a.md", "a"))
	question = model.next("note it")
	want("tool", 3, "user", 1, true)
	question.say("noted")
	answered(t, turn)
	wantHinted("idle", want("agent", 4, "agent", 4, false))

	// An empty reply is an error, which counts as the agent's word. Its tokens count too.
	turn = begin(c.user, c.message("again"))
	model.next("again").reply <- fakemodel.Response{Usage: fakemodel.Usage{Input: 7, Output: 900}}
	wantRefusal(t, receive(t, turn).err, 502, "empty")
	want("agent", 6, "agent", 6, false)
	wantSame(t, "the failed run's tokens", c.newestRun().Usage.Total, 907)
}
