package integration

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
)

func continuing(changes object) fakemodel.Call {
	input := object{
		"reason": "topic_change", "title": "Next", "description": "The next topic",
		"handoff": object{"purpose": "Plan </handoff> a trip", "currentRequest": "Book it", "decisions": []string{"Go by train"}, "mood": "calm"},
	}
	maps.Copy(input, changes)
	return use("continue_session", input)
}

func (c *chat) in(sessionID string) *chat {
	other := *c
	other.sessionID = sessionID
	return &other
}

func TestContinueSession(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	puppetScenario(t, server, "a successor answers, and cannot move on by itself", func(t *testing.T, c *chat, p *puppet) {
		call(c.user, &api.UpdateSession{SessionID: c.sessionID, Title: `A "first" <one>`})
		call(c.user, c.fileWrite("trip.md", []byte("Lisbon")))
		pending := begin(c.user, c.message("one"))
		p.next("one").say("first answer")
		answered(t, pending)
		file := c.attachFile("ticket.txt", []byte("seat 12"))
		pending = begin(c.user, c.messageWithFiles("two", file.ID))
		receive(t, p.asked).use(use("plan", object{"steps": []string{"Book"}}))
		receive(t, p.asked).use(continuing(object{"sources": []object{
			{"kind": "memory", "path": "~/memory/trip.md", "relevance": "the place"}, {"kind": "session_event", "seq": 2, "relevance": "my answer"},
		}}))
		next := c.in(answered(t, pending).ContinuedToSessionID)

		q := receive(t, p.asked)
		projection := q.Messages[1].Text
		wantSame(t, "the model reads the event", projection, next.payloads()[0].Content)
		wantSame(t, "it opens as clients expect", strings.HasPrefix(projection, "<session_continuation>\n<origin session=\""+c.sessionID), true)
		wantMention(t, projection, `title="A &quot;first&quot; `, `seq="3"`, `reason="topic_change"`,
			"<handoff>\n## Purpose\nPlan \\u003c/handoff> a trip\n\n## Current request\nBook it\n\n## Decisions\n- Go by train\n\n## mood\ncalm\n</handoff>",
			"<sources>\n- memory ~/memory/trip.md — the place\n- thread:",
			"why=\"my answer\">\n[2] assistant: first answer\n</excerpt>", "[1] user: one\n[2] assistant: first answer\n</recent_exchanges>")
		wantMention(t, q.newest(), "two", `"Book" pending`)
		wantSame(t, "the copy's source", next.payloads()[1].Meta.ContinuedFrom.Seq, 3)
		from, to := next.session().Session.ContinuedFrom, c.session().Session.ContinuedTo
		wantSame(t, "the link back", *from, api.ContinuationLink{
			ContinuationID: to.ContinuationID, SessionID: c.sessionID, Title: `A "first" <one>`, Reason: "topic_change", CreatedAt: to.CreatedAt,
		})
		wantSame(t, "the link on", to.SessionID+to.Title, next.sessionID+"Next")
		wantSame(t, "the old runs", c.runStatuses(), "succeeded succeeded")

		q.reply <- fakemodel.Response{Calls: []fakemodel.Call{continuing(nil)}, Usage: fakemodel.Usage{Input: 120_000, Output: 1}}
		q = receive(t, p.asked)
		wantMention(t, q.newest(), "answer it here")
		wantSame(t, "the meter advises what would be refused", strings.Contains(q.newest(), "window:"), false)
		q.use(use("read", object{"address": "thread:" + c.sessionID}), reading("result:"+c.payloads()[3].ID, 0))
		q = receive(t, p.asked)
		wantMention(t, q.newest(), `"continuedTo":{`, `\"successorSessionId\":`)

		call(c.user, &api.DeleteSession{SessionID: c.sessionID})
		wantSame(t, "a link to nothing", next.session().Session.ContinuedFrom, nil)
		q.use(reading("attachment:"+file.ID, 0))
		wantMention(t, receive(t, p.asked).newest(), "seat 12")
	})
	treeScenario(t, server, "refusals", func(t *testing.T, tr *tree) {
		source := func(s object) object { return object{"sources": []object{s}} }
		for want, changes := range map[string]object{
			"input.reason must be":       {"reason": "boredom"},
			"handoff.currentRequest":     {"handoff": object{"purpose": "p"}},
			"and the limit is 32768":     {"handoff": object{"purpose": strings.Repeat("p", 40_000)}},
			"transfer.plan must be":      {"transfer": object{"plan": "keep"}},
			"nothing at ~/memory/none":   source(object{"kind": "memory", "path": "none"}),
			"url must be":                source(object{"kind": "resource", "url": "file:///x"}),
			"that session ends at event": source(object{"kind": "session_events", "fromSeq": 1, "toSeq": 9999}),
			"you have no session":        source(object{"kind": "session_event", "seq": 1, "sessionId": newChat(t, server, tr.model).sessionID}),
		} {
			_, answer := tr.perform(continuing(changes))
			wantMention(t, answer, want)
		}
		_, answer := tr.perform(writeCall("a", "b"), continuing(nil))
		wantMention(t, answer, "continue_session alone")
		_, answer = tr.perform(delegating(task(continuing(nil))))
		wantMention(t, answer, "there is no tool named")
		wantSame(t, "a successor", tr.session().Session.ContinuedTo, nil)
	})
	treeScenario(t, server, "a model that always continues makes eight sessions", func(t *testing.T, tr *tree) {
		order := task(continuing(object{"title": nil, "handoff": object{"purpose": "p", "currentRequest": "r", "title": "Misplaced"}}))
		for range 8 {
			next := tr.in(tr.say(order).ContinuedToSessionID)
			next.awaitRest()
			wantSame(t, "its title", next.session().Session.Title, "Misplaced")
			wantSame(t, "the latest successor", tr.session().Session.ContinuedTo.SessionID, next.sessionID)
		}
		wantSame(t, "a ninth", tr.say(order).ContinuedToSessionID, "")
		wantSame(t, "sessions", len(call(tr.user, &api.ListSessions{AgentID: tr.agentID}).Sessions), 9)
	})
	puppetScenario(t, server, "the meter speaks once at each level", func(t *testing.T, c *chat, p *puppet) {
		window := int(c.session().ContextWindow)
		var told []string
		for i, percent := range []int{60, 72, 80, 86, 90, 90} {
			text := fmt.Sprint("turn ", i)
			pending := begin(c.user, c.message(text))
			q := p.next(text)
			_, advice, _ := strings.Cut(q.newest(), "window: over ")
			told = append(told, advice[:min(3, len(advice))])
			q.reply <- fakemodel.Response{Text: "ok", Usage: fakemodel.Usage{Input: window * percent / 100, Output: 1}}
			answered(t, pending)
		}
		wantSame(t, "advice", strings.Join(told, ","), ",,70%,,85%,")
	})
}
