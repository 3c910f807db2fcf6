package integration

import (
	"math"
	"slices"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

func TestUsageReport(t *testing.T) {
	t.Parallel()
	const reported = `data: {"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}],` +
		`"usage":{"prompt_tokens":10,"completion_tokens":5,"cost":0.25}}` + "\n\ndata: [DONE]\n\n"
	const unmetered = `data: {"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
	w := startCloud(t, func(r *fakemodel.Request) fakemodel.Response {
		usage := fakemodel.Usage{Input: 1000, Cached: 600, Output: 100, Reasoning: 40}
		switch {
		case r.LastUserText() == "reported":
			return fakemodel.Response{Raw: []byte(reported)}
		case r.LastUserText() == "unmetered":
			return fakemodel.Response{Raw: []byte(unmetered)}
		case r.LastUserText() == "refused":
			return fakemodel.Failure(400, "no")
		case r.LastUserText() == "plan" && len(r.ToolResults()) == 0:
			return fakemodel.Response{Calls: []fakemodel.Call{use("plan", object{"steps": []string{}})}, Usage: usage}
		}
		return fakemodel.Response{Text: "Hi", Usage: usage}
	})
	report := func(c *chat) api.AgentDay {
		c.t.Helper()
		days := call(c.user, &api.GetUsageReport{AgentID: c.agentID}).Days
		if len(days) == 2 {
			c.t.Skip("the UTC day changed")
		}
		return days[0]
	}

	t.Run("it counts what logs no event, and outlasts the session", func(t *testing.T) {
		c := w.chatOn(t, fakemodel.OfferNamed("openai chat"))
		c.say("plan")
		each := *c.payloads()[1].Meta.CostUSD
		refuse(c.user, c.message("refused"), 502, "no")
		call(c.user, &api.DeleteSession{SessionID: c.sessionID})
		day := report(c)
		wantSame(t, "requests", day.Requests, 2)
		wantSame(t, "tokens", day.Usage, api.Usage{Input: 800, CacheRead: 1200, Output: 200, Reasoning: 80, Total: 2200})
		wantSame(t, "the cost is that of both", each > 0 && math.Abs(*day.CostUSD-2*each) < 1e-12, true)
	})
	t.Run("a reported cost wins, and an unknown one is not zero", func(t *testing.T) {
		c := w.chatOn(t, fakemodel.OfferNamed("openrouter"))
		c.say("reported")
		wantSame(t, "the event's cost", *c.payloads()[1].Meta.CostUSD, 0.25)
		wantSame(t, "the day's cost", *report(c).CostUSD, 0.25)
		c.say("unmetered")
		wantSame(t, "an unmetered event's cost", c.payloads()[3].Meta.CostUSD, nil)
		w.switchTo(c, fakemodel.OfferNamed("custom"))
		c.say("hello")
		day := report(c)
		wantSame(t, "the day's cost", day.CostUSD, nil)
		wantSame(t, "its known part", day.KnownCostUSD, 0.25)
		wantSame(t, "unpriced requests", day.UnpricedRequests, 2)
		wantSame(t, "models", day.Models[0].Provider+" "+day.Models[1].Provider, "custom openrouter")
	})
	t.Run("pages and ranges", func(t *testing.T) {
		c := w.chatOn(t, fakemodel.OfferNamed("custom"))
		other := *c
		other.agentID = call(c.user, &api.CreateAgent{Definition: harness.Definition()}).AgentID
		c.say("hello")
		other.newSession().say("hello")
		first := call(c.user, &api.GetUsageReport{Limit: new(int64(1))})
		second := call(c.user, &api.GetUsageReport{Limit: new(int64(1)), Cursor: first.NextCursor})
		wantSame(t, "agents", first.Days[0].AgentID+second.Days[0].AgentID, other.agentID+c.agentID)
		wantSame(t, "a third page", second.NextCursor, nil)
		wantSame(t, "days from the first", len(call(c.user, &api.GetUsageReport{From: second.Days[0].Day}).Days), 2)
		wantSame(t, "days long ago", len(call(c.user, &api.GetUsageReport{To: "2020-01-01"}).Days), 0)
		refuse(c.user, &api.GetUsageReport{From: "yesterday"}, 400, "dates such as")
		refuse(c.user, &api.GetUsageReport{From: "2020-01-02", To: "2020-01-01"}, 400, "after")
	})
}

func TestARequestThatBreaksOffLeavesTheCostOfItsRunUnknown(t *testing.T) {
	t.Parallel()
	metered := fakemodel.Usage{Input: 1000, Output: 100}
	wantUnknown := func(c *chat) {
		c.t.Helper()
		got := call(c.user, &api.GetRun{RunID: c.newestRun().ID})
		wantSame(c.t, "the run's cost is known", got.Run.Usage.CostUSD != nil, false)
		wantSame(c.t, "the tree's cost is known", got.Budget.Used.USD != nil, false)
		wantSame(c.t, "a day's cost is unknown", slices.ContainsFunc(call(c.user, &api.GetUsageReport{AgentID: c.agentID}).Days,
			func(day api.AgentDay) bool { return day.CostUSD == nil }), true)
	}
	for name, half := range map[string]fakemodel.Response{
		"by a cut":    {Text: "half", Cut: true},
		"by an error": {Text: "half", Error: &fakemodel.Error{Code: 503, Message: "busy"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := startCloud(t, fakemodel.Sequence(half, fakemodel.Response{Text: "whole", Usage: metered}))
			c := w.chatOn(t, fakemodel.OfferNamed("openai chat"))
			c.say("hi")
			wantUnknown(c)
		})
	}
	t.Run("by a stop", func(t *testing.T) {
		w := startCloud(t, fakemodel.Sequence(
			fakemodel.Response{Calls: []fakemodel.Call{writeCall("a", "1")}, Usage: metered}, fakemodel.Response{Text: "half", Hang: true}))
		c := w.chatOn(t, fakemodel.OfferNamed("openai chat"))
		feed := c.follow("sessions/"+c.sessionID, 0)
		begin(c.user, c.message("hi"))
		feed.until(showsText)
		call(c.user, &api.StopSession{SessionID: c.sessionID})
		// The request's job settles it after the stop, and no event tells of that.
		pollUntil(t, "both requests are reported", func() bool {
			var requests int64
			for _, day := range call(c.user, &api.GetUsageReport{AgentID: c.agentID}).Days {
				requests += day.Requests
			}
			return requests == 2
		})
		wantUnknown(c)
	})
}
