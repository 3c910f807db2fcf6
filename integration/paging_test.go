package integration

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

func TestPaging(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	scenario(t, server, "sessions", echo, sessionsArePaged)
	scenario(t, server, "events and runs", echo, eventsAndRunsArePaged)
}

func sessionsArePaged(t *testing.T, c *chat) {
	// Made together, many share a commit and so a time, which the cursor must get past.
	var creations []<-chan outcome[api.CreateSessionResponse]
	for range 203 {
		creations = append(creations, begin(c.user, &api.CreateSession{AgentID: c.agentID}))
	}
	for _, creation := range creations {
		answered(t, creation)
	}
	other := call(c.user, &api.CreateAgent{Definition: harness.Definition()}).AgentID
	call(c.user, &api.CreateSession{AgentID: other})

	// 204 is a whole number of pages, so the last must have no cursor.
	var all []api.SessionInfo
	request := &api.ListSessions{AgentID: c.agentID, Limit: new(int64(3))}
	for number := 1; number <= 68; number++ {
		page := call(c.user, request)
		if len(page.Sessions) != 3 || len(page.Agents) != 1 || (page.NextCursor == nil) != (number == 68) {
			t.Fatalf("page %d has %d sessions, %d agents and the cursor %v", number, len(page.Sessions), len(page.Agents), page.NextCursor)
		}
		all, request.Cursor = append(all, page.Sessions...), page.NextCursor
	}
	for i := 1; i < len(all); i++ {
		if a, b := all[i-1], all[i]; cmp.Or(cmp.Compare(a.UpdatedAt, b.UpdatedAt), cmp.Compare(a.ID, b.ID)) <= 0 {
			t.Fatalf("%+v comes before %+v", a, b)
		}
	}
	for limit, want := range map[*int64]int{nil: 50, new(int64(0)): 1, new(int64(-5)): 1, new(int64(1 << 40)): 200} {
		wantSame(t, "the size of a page", len(call(c.user, &api.ListSessions{Limit: limit}).Sessions), want)
	}

	// A cursor outlives its row, and a message moves a session to the top.
	cursor := &api.SessionCursor{UpdatedBefore: all[9].UpdatedAt, IDBefore: all[9].ID}
	call(c.user, &api.DeleteSession{SessionID: all[9].ID})
	wantSame(t, "the session after a deleted one", call(c.user, &api.ListSessions{AgentID: c.agentID, Cursor: cursor}).Sessions[0].ID, all[10].ID)
	c.say("hello")
	page := call(c.user, &api.ListSessions{})
	wantSame(t, "the first session", page.Sessions[0].ID, c.sessionID)
	wantSame(t, "the page's agents", len(page.Agents), 2)
}

func eventsAndRunsArePaged(t *testing.T, c *chat) {
	for range 3 {
		c.say("hello")
	}
	n := func(value int64) *int64 { return &value }
	for _, test := range []struct {
		after, before, limit *int64
		want                 string
	}{
		{want: "[1 2 3 4 5 6] false"},
		{after: n(4), want: "[5 6] false"},
		{after: n(6), want: "[] false"},
		{before: n(1), want: "[] false"},
		{after: n(1), before: n(4), want: "[2 3] false"},
		{limit: n(2), want: "[5 6] true"},
		{before: n(5), limit: n(2), want: "[3 4] true"},
		{before: n(3), limit: n(2), want: "[1 2] false"},
		{after: n(4), limit: n(2), want: "[5 6] false"},
		{after: n(3), limit: n(2), want: "[5 6] true"},
		{before: n(99), limit: n(1 << 50), want: "[1 2 3 4 5 6] false"},
	} {
		page := call(c.user, &api.GetSession{SessionID: c.sessionID, AfterSeq: test.after, BeforeSeq: test.before, Limit: test.limit})
		var seqs []int64
		for _, event := range page.Events {
			seqs = append(seqs, event.Seq)
		}
		wantSame(t, "the page", fmt.Sprint(seqs, page.HasMoreBefore), test.want)
	}
	refuse(c.user, &api.GetSession{SessionID: c.sessionID, AfterSeq: n(-1)}, 400, "afterSeq")
	refuse(c.user, &api.GetSession{SessionID: c.sessionID, BeforeSeq: n(0)}, 400, "beforeSeq")
	refuse(c.user, &api.GetSession{SessionID: c.sessionID, Limit: n(0)}, 400, "limit")
	refuse(c.user, &api.GetSessionEvent{SessionID: c.sessionID, Seq: 7}, 404, "not found")

	runs := call(c.user, &api.ListRuns{SessionID: c.sessionID}).Runs
	newest := call(c.user, &api.ListRuns{AgentID: c.agentID, Limit: n(2)}).Runs
	if len(runs) != 3 || runs[0].CreatedAt <= runs[2].CreatedAt || !slices.EqualFunc(newest, runs[:2], func(a, b api.RunInfo) bool { return a.ID == b.ID }) {
		t.Errorf("the runs are %+v, and the newest two %+v", runs, newest)
	}
}

func TestStoredEventsAreCutOnlyWhenLarge(t *testing.T) {
	t.Parallel()
	// The cut falls inside the first wave, which takes two UTF-16 units.
	medium, large := strings.Repeat("a", 20_000), strings.Repeat("é", 16_383)+strings.Repeat("🌊", 10_000)
	items := slices.Repeat([]string{strings.Repeat("b", 300)}, 250)
	c := startChat(t, fakemodel.Sequence(
		fakemodel.Text(medium), fakemodel.Text(large), fakemodel.ToolCall("read", map[string]any{"items": items}), fakemodel.Text("done")))
	for range 3 {
		c.say("go")
	}

	var replayed []api.SessionEvent
	c.follow("sessions/"+c.sessionID, 0).until(func(frame client.Frame) bool {
		if frame.Event != nil {
			replayed = append(replayed, *frame.Event)
		}
		return len(replayed) == 8
	})
	var whole []api.SessionEvent
	for seq := range int64(8) {
		whole = append(whole, call(c.user, &api.GetSessionEvent{SessionID: c.sessionID, Seq: seq + 1}).Event)
	}
	cut := strings.Repeat("é", 16_383) + "… [truncated: 36383 chars]"
	for source, test := range map[string]struct {
		events    []api.SessionEvent
		text      string
		items     int
		truncated string
	}{
		"GetSession": {c.session().Events, cut, 200, "[4 6]"}, "a replay": {replayed, cut, 200, "[4 6]"}, "GetSessionEvent": {whole, large, 250, "[]"},
	} {
		var truncated []int64
		var payloads []api.Payload
		for _, event := range test.events {
			payload, err := event.Payload()
			check(t, err)
			if payloads = append(payloads, payload); event.Truncated {
				truncated = append(truncated, event.Seq)
			}
		}
		var input struct {
			Items []string `json:"items"`
		}
		check(t, dagcbor.Unmarshal(payloads[5].Input, &input))
		wantSame(t, source+": the marked events", fmt.Sprint(truncated), test.truncated)
		wantSame(t, source+": the list's length", len(input.Items), test.items)
		if payloads[1].Content != medium || payloads[3].Content != test.text {
			t.Errorf("%s: the texts have %d and %d bytes", source, len(payloads[1].Content), len(payloads[3].Content))
		}
	}
	wantSame(t, "what the model is reminded of", slices.ContainsFunc(c.model.Requests()[2].Messages, func(m fakemodel.Message) bool { return m.Text == large }), true)
}
