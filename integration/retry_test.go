package integration

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

// The turns all run at once, so that their pauses overlap.
func TestTransientFailuresAreRetried(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	halfCall := []fakemodel.Call{writeCall("never", "x")}
	var verifications []func()
	for name, failure := range map[string]fakemodel.Response{
		"429":                          fakemodel.Failure(http.StatusTooManyRequests, "slow down"),
		"500":                          fakemodel.Failure(http.StatusInternalServerError, "oops"),
		"502 from a proxy":             {Status: http.StatusBadGateway, Raw: []byte("<html>Bad Gateway</html>")},
		"503 inside the stream":        {Text: "The whole", Error: &fakemodel.Error{Code: 503, Message: "busy"}},
		"connection cut in the text":   {Text: "The whole", Cut: true},
		"clean end without a reason":   {Raw: eventStream(textChunk("The whole"))},
		"cut in a call's arguments":    {Calls: halfCall, StopAfter: 2, Cut: true},
		"cut after a call's arguments": {Calls: halfCall, Cut: true},
	} {
		c := newChat(t, server, startModel(t, fakemodel.Sequence(failure, fakemodel.Text("The whole answer"))))
		feed := c.follow("sessions/"+c.sessionID, 0)
		pending := begin(c.user, c.message(name))
		verifications = append(verifications, func() {
			answered(t, pending)
			c.wantLog("user: "+name, "assistant: The whole answer")
			wantSame(t, name+": requests", c.model.Count(), 2)
			wantSame(t, name+": memory", c.memoryPaths(), "")
			wantTold(t, c.model.Requests()[1], "user: "+name)

			shown := ""
			for _, frame := range feed.until(func(frame client.Frame) bool { return frame.Event != nil && frame.Event.Seq == 2 }) {
				shown += frame.Patch.TextDelta
			}
			if !strings.HasPrefix("The whole answer", strings.TrimSpace(shown)) {
				t.Errorf("%s: subscribers saw %q", name, shown)
			}
		})
	}
	verifications = append(verifications,
		expectBackoff(t, func(answer script) *chat { return newChat(t, server, startModel(t, answer)) }),
		expectRetryAfter(t, func(answer script) *chat { return newChat(t, server, startModel(t, answer)) }))
	for _, verify := range verifications {
		verify()
	}
}

// timed notes when each request arrives.
func timed(arrivals chan<- time.Time, answer script) script {
	return func(r *fakemodel.Request) fakemodel.Response {
		arrivals <- time.Now()
		return answer(r)
	}
}

func expectBackoff(t *testing.T, open func(script) *chat) (verify func()) {
	arrivals := make(chan time.Time, 100)
	c := open(timed(arrivals, fakemodel.Sequence(fakemodel.Failure(http.StatusServiceUnavailable, "overloaded"))))
	pending := begin(c.user, c.message("hi"))
	return func() {
		wantRefusal(t, receive(t, pending).err, http.StatusBadGateway, "overloaded")
		c.wantLog("user: hi", "error")
		wantSame(t, "requests before giving up", len(arrivals), 4)
		for previous, least := <-arrivals, 490*time.Millisecond; len(arrivals) > 0; least *= 2 {
			next := <-arrivals
			if next.Sub(previous) < least {
				t.Errorf("tried again after %v, want at least %v", next.Sub(previous), least)
			}
			previous = next
		}
	}
}

func expectRetryAfter(t *testing.T, open func(script) *chat) (verify func()) {
	arrivals := make(chan time.Time, 100)
	c := open(timed(arrivals, fakemodel.Sequence(fakemodel.Response{Status: http.StatusTooManyRequests, RetryAfter: "2"}, fakemodel.Text("ok"))))
	pending := begin(c.user, c.message("hi"))
	return func() {
		answered(t, pending)
		if first, second := <-arrivals, <-arrivals; second.Sub(first) < 1990*time.Millisecond {
			t.Errorf("tried again after %v, and the provider asked for 2 s", second.Sub(first))
		}
	}
}

func TestLastingFailuresEndTheTurnUntilItIsRetried(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	for name, failure := range map[string]fakemodel.Response{
		"400":                   fakemodel.Failure(http.StatusBadRequest, "the provider's words"),
		"401":                   fakemodel.Failure(http.StatusUnauthorized, "the provider's words"),
		"404":                   fakemodel.Failure(http.StatusNotFound, "the provider's words"),
		"400 inside the stream": {Text: "Half", Error: &fakemodel.Error{Code: 400, Message: "the provider's words"}},
		"429 for an hour":       {Status: http.StatusTooManyRequests, RetryAfter: "3600", Error: &fakemodel.Error{Message: "the provider's words"}},
	} {
		answers := fakemodel.Sequence(calling(writeCall("a", "1")), failure, fakemodel.Text("ok"))
		scenario(t, server, name, answers, func(t *testing.T, c *chat) {
			refusal := refuse(c.user, c.message("hi"), http.StatusBadGateway, "the provider's words")
			wantSame(t, "requests", c.model.Count(), 2)
			wantSame(t, "the logged error", c.payloads()[3].Message, refusal.Message)
			wantSame(t, "status", c.session().Session.Status, api.SessionError)
			wantSame(t, "code", c.newestRun().Error.Code, "provider-error")

			retried := call(c.user, &api.RetrySession{SessionID: c.sessionID})
			c.wantLog("user: hi", "call write", "result write", "error", "assistant: ok")
			wantTold(t, c.model.Requests()[2], "user: hi", "assistant: +write", "tool")
			wantSame(t, "the answer", retried.AssistantEventID, c.session().Events[4].ID)
			wantSame(t, "status", c.session().Session.Status, api.SessionIdle)
			wantSame(t, "runs", c.runStatuses(), "succeeded failed")
		})
	}

	silence := fakemodel.Sequence(fakemodel.Response{}, fakemodel.Response{Reasoning: "Hm.", Text: " \n"}, fakemodel.Text("ok"))
	scenario(t, server, "an empty reply is no answer", silence, func(t *testing.T, c *chat) {
		refuse(c.user, c.message("one"), http.StatusBadGateway, "empty reply")
		refuse(c.user, c.message("two"), http.StatusBadGateway, "empty reply")
		c.say("three")
		c.wantLog("user: one", "error", "user: two", "error", "user: three", "assistant: ok")
	})

	puppetScenario(t, server, "RetrySession needs a failed run and a quiet session", func(t *testing.T, c *chat, model *puppet) {
		retry := func() *api.RetrySession { return &api.RetrySession{SessionID: c.sessionID} }
		refuse(c.user, retry(), http.StatusBadRequest, "nothing to retry")
		pending := begin(c.user, c.message("hi"))
		asked := model.next("hi")
		refuse(c.user, retry(), http.StatusConflict, "")
		asked.say("ok")
		answered(t, pending)
		refuse(c.user, retry(), http.StatusBadRequest, "nothing to retry")
	})
}
