package integration

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
)

func TestContextOverflow(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	var mu sync.Mutex
	refused := map[*fakemodel.Request]bool{}
	// cramped runs a test with a model that refuses requests of more than limit bytes.
	cramped := func(name string, test func(t *testing.T, c *chat, limit *atomic.Int64)) {
		limit := new(atomic.Int64)
		limit.Store(1 << 30)
		scenario(t, server, name, func(r *fakemodel.Request) fakemodel.Response {
			switch {
			case int64(len(r.Raw)) > limit.Load():
				mu.Lock()
				defer mu.Unlock()
				refused[r] = true
				return fakemodel.Response{Status: 400, Error: &fakemodel.Error{Message: "too many tokens", Code: "context_length_exceeded"}}
			case strings.HasSuffix(r.LastUserText(), "read a") && len(r.ToolResults()) == 0:
				return calling(reading("~/memory/a", 0))
			}
			return fakemodel.Text("Done.")
		}, func(t *testing.T, c *chat) {
			call(c.user, c.fileWrite("a", []byte(strings.Repeat("words ", 1300))))
			test(t, c, limit)
		})
	}
	last := func(c *chat) *fakemodel.Request { return c.model.Requests()[c.model.Count()-1] }
	// wantSettled checks that the next turn needs one request, which extends the last.
	wantSettled := func(t *testing.T, c *chat) {
		t.Helper()
		before := last(c)
		c.say("and now?")
		wantSame(t, "requests", last(c).Number, before.Number+1)
		wantSame(t, "the prefix is kept", keptOf(t, before, last(c)) > 0.999, true)

		// Each answered request is shown as it was sent, whatever was left out then or since.
		mu.Lock()
		sent := slices.DeleteFunc(c.model.Requests(), func(r *fakemodel.Request) bool { return refused[r] })
		mu.Unlock()
		for i, request := range sent {
			c.wantShown(int64(i+1), request)
		}
	}

	cramped("results go first", func(t *testing.T, c *chat, limit *atomic.Int64) {
		for range 3 {
			c.say("read a")
		}
		limit.Store(20_000)
		c.say("hello")
		wantSame(t, "notes", strings.Count(string(last(c).Raw), "Elided to save room"), 3)
		wantSame(t, "requests", c.model.Count(), 8)
		wantSame(t, "events", len(c.payloads()), 14)
		wantSettled(t, c)
	})
	cramped("then the older half", func(t *testing.T, c *chat, limit *atomic.Int64) {
		for i := range 8 {
			c.say(fmt.Sprintf("part%d %s read a", i, strings.Repeat("x", 20_000)))
		}
		limit.Store(130_000)
		c.say("hello")
		wantMention(t, last(c).Messages[1].Text, "<earlier_conversation>", "thread:"+c.sessionID, "part0")
		wantMention(t, string(last(c).Raw), "part7 "+strings.Repeat("x", 20_000))
		payloads := c.payloads()
		wantMention(t, payloads[len(payloads)-2].Content, "outgrew the model's context window")
		wantSettled(t, c)
	})
	cramped("a message that cannot fit is cut", func(t *testing.T, c *chat, limit *atomic.Int64) {
		limit.Store(14_000)
		c.say("start " + strings.Repeat("é", 30_000) + " end")
		wantMention(t, last(c).LastUserText(), "start é", "to fit the context window", "é end")
		wantSettled(t, c)
	})
	cramped("a result that cannot fit loses its call", func(t *testing.T, c *chat, limit *atomic.Int64) {
		limit.Store(13_000)
		c.say("read a")
		wantMention(t, string(last(c).Raw), "Result of an earlier call", "calls read")
		wantSettled(t, c)
	})
	cramped("it gives up, and the session goes on", func(t *testing.T, c *chat, limit *atomic.Int64) {
		c.say("read a")
		limit.Store(100)
		refuse(c.user, c.message("hello"), 502, "does not fit the context window")
		wantSame(t, "requests", c.model.Count(), 2+5)
		limit.Store(1 << 30)
		call(c.user, &api.RetrySession{SessionID: c.sessionID})
		wantTold(t, last(c), "user: read a", "assistant: +read", "tool", "assistant: Done.", "user: hello")
	})
}

func TestARestartDoesNotRenewTheAttemptsAtAnOverflow(t *testing.T) {
	t.Parallel()
	model := newPuppet(t)
	c := startChat(t, model.script)
	overflow := fakemodel.Response{Status: 400, Error: &fakemodel.Error{Message: "too many tokens", Code: "context_length_exceeded"}}
	begin(c.user, c.message("hello"))
	model.next("hello").reply <- overflow
	model.next("hello") // with no history, this is the last step
	c.server.Kill()
	check(t, c.server.Start())
	model.next("hello").reply <- overflow
	c.awaitRest()
	wantMention(t, c.newestRun().Error.Message, "does not fit the context window")
	wantSame(t, "requests", c.model.Count(), 3)
}
