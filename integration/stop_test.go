package integration

import (
	"net/http"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

// stopTurn stops a live session, and checks that the provider's request ends.
func stopTurn(c *chat, asked *question) {
	c.t.Helper()
	wantSame(c.t, "stopped", call(c.user, &api.StopSession{SessionID: c.sessionID}).Stopped, true)
	receive(c.t, asked.Context().Done())
	wantSame(c.t, "status", c.session().Session.Status, api.SessionIdle)
}

// carryOn takes one more turn, and checks what the strict provider gets before it.
func carryOn(c *chat, model *puppet, history ...string) {
	c.t.Helper()
	pending := begin(c.user, c.message("go on"))
	asked := model.next("go on")
	wantTold(c.t, asked.Request, append(history, "user: go on")...)
	asked.say("fine")
	answered(c.t, pending)
}

func showsText(frame client.Frame) bool { return frame.Patch.TextDelta != "" }

func TestStoppingATurn(t *testing.T) {
	t.Parallel()
	server := startServer(t)

	puppetScenario(t, server, "before any text", func(t *testing.T, c *chat, model *puppet) {
		wantSame(t, "stopped when idle", call(c.user, &api.StopSession{SessionID: c.sessionID}).Stopped, false)
		pending := begin(c.user, c.message("hi"))
		stopTurn(c, model.next("hi"))
		c.wantLog("user: hi", "assistant: Stopped.")
		wantSame(t, "the answer", answered(t, pending).AssistantEventID, c.session().Events[1].ID)
		wantSame(t, "runs", c.runStatuses(), "canceled")
		refuse(c.user, &api.RetrySession{SessionID: c.sessionID}, http.StatusBadRequest, "nothing to retry")
		carryOn(c, model, "user: hi", "assistant: Stopped.")
	})

	puppetScenario(t, server, "in the middle of its text", func(t *testing.T, c *chat, model *puppet) {
		feed := c.follow("sessions/"+c.sessionID, 0)
		begin(c.user, c.message("hi"))
		asked := model.next("hi")
		asked.reply <- fakemodel.Response{Text: "Once upon", Hang: true}
		feed.until(showsText)
		stopTurn(c, asked)
		c.wantLog("user: hi", "assistant: Once upon")
		carryOn(c, model, "user: hi", "assistant: Once upon")
	})

	puppetScenario(t, server, "in the middle of a call's arguments", func(t *testing.T, c *chat, model *puppet) {
		feed := c.follow("sessions/"+c.sessionID, 0)
		begin(c.user, c.message("hi"))
		asked := model.next("hi")
		asked.reply <- fakemodel.Response{Text: "Saving", Calls: []fakemodel.Call{writeCall("whole", "1"), writeCall("half", "2")}, StopAfter: 6, Hang: true}
		feed.until(showsText)
		stopTurn(c, asked)
		c.wantLog("user: hi", "assistant: Saving")
		carryOn(c, model, "user: hi", "assistant: Saving")
		wantSame(t, "memory", c.memoryPaths(), "")
	})

	puppetScenario(t, server, "after a tool round, with turns queued", func(t *testing.T, c *chat, model *puppet) {
		begin(c.user, c.message("one"))
		model.next("one").reply <- fakemodel.Response{Text: "Saving", Calls: []fakemodel.Call{writeCall("a", "1")}}
		asked := model.next("one")
		c.say("two")
		c.say("three")
		stopTurn(c, asked)
		wantSame(t, "runs", c.runStatuses(), "canceled canceled canceled")
		c.wantLog("user: one", "assistant: Saving", "call write", "result write", "user: two", "user: three", "assistant: Stopped.")
		carryOn(c, model, "user: one", "assistant: Saving+write", "tool", "user: two", "user: three", "assistant: Stopped.")
	})

	puppetScenario(t, server, "while it waits to try again", func(t *testing.T, c *chat, model *puppet) {
		feed := c.follow("sessions/"+c.sessionID, 0)
		pending := begin(c.user, c.message("hi"))
		asked := model.next("hi")
		asked.reply <- fakemodel.Response{Status: http.StatusTooManyRequests, RetryAfter: "59"}
		feed.until(func(frame client.Frame) bool { return frame.Patch.Activity != nil && frame.Patch.Activity.Detail != "" })
		stopTurn(c, asked)
		answered(t, pending)
		carryOn(c, model, "user: hi", "assistant: Stopped.")
	})

	puppetScenario(t, server, "by deleting its session or agent", func(t *testing.T, c *chat, model *puppet) {
		for _, remove := range []func(*chat){
			func(c *chat) { call(c.user, &api.DeleteSession{SessionID: c.sessionID}) },
			func(c *chat) { call(c.user, &api.DeleteAgent{AgentID: c.agentID}) },
		} {
			c = c.newSession()
			pending := begin(c.user, c.message("hi"))
			asked := model.next("hi")
			remove(c)
			receive(t, asked.Context().Done())
			if err := receive(t, pending).err; err != nil {
				wantRefusal(t, err, http.StatusNotFound, "not found")
			}
		}
	})
}

// The interruption races with many calls, so it finds some finished and some not.
// Wherever it lands, each call has one result and that result tells the truth.
func TestInterruptedCallsEachGetOneTrueResult(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*chat){
		"stop":    func(c *chat) { call(c.user, &api.StopSession{SessionID: c.sessionID}) },
		"message": func(c *chat) { c.say("meanwhile") },
		"kill": func(c *chat) {
			c.server.Kill()
			check(c.t, c.server.Start())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var calls []fakemodel.Call
			for i := range 60 {
				calls = append(calls, writeCall(strings.Repeat("f", i+1), "x"))
			}
			c := startChat(t, fakemodel.Sequence(calling(calls...), fakemodel.Text("done")))
			feed := c.follow("sessions/"+c.sessionID, 0)
			begin(c.user, c.message("write"))
			feed.until(func(frame client.Frame) bool { return frame.Event != nil && frame.Event.Seq > 1 })
			interrupt(c)
			c.awaitRest()
			c.say("go on") // the provider refuses a call without exactly one result behind it

			results, written := map[string]int{}, 0
			for _, payload := range c.payloads() {
				if payload.Type == api.PayloadToolResult {
					results[payload.ToolCallID]++
					wantSame(t, "results of one call", results[payload.ToolCallID], 1)
				}
				if line(payload) == "result write" {
					written++
				}
			}
			wantSame(t, "calls with a result", len(results), len(calls))
			wantSame(t, "files", len(strings.Fields(c.memoryPaths())), written)
			if name != "stop" {
				wantSame(t, "successful calls", written, len(calls))
			}
		})
	}
}
