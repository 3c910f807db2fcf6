package integration

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakesite"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

// listener is an account that listens to a site, where Ada has a document and Bo comments.
type listener struct {
	*tree
	site    *fakesite.Site
	ada, bo *fakesite.Author
	doc     string
}

// startPolling starts a site, and a server that polls it often and in small pages.
func startPolling(t *testing.T, args ...string) (*harness.Server, *fakesite.Site) {
	site := fakesite.Start(t)
	return startServer(t, append([]string{site.Flag(), "--activity-poll-interval-ms=60", "--activity-page-size=5", "--activity-max-pages=2"}, args...)...), site
}

func newListener(t *testing.T, server *harness.Server, site *fakesite.Site) *listener {
	l := &listener{tree: newTree(t, server), site: site, ada: site.Author("Ada"), bo: site.Author("Bo")}
	l.doc = l.ada.Create("/doc", object{"name": "Tides"}, fakesite.Paragraph("p", "High at noon."))
	return l
}

// startListener gives a listener a server and a site of its own.
func startListener(t *testing.T, args ...string) *listener {
	server, site := startPolling(t, args...)
	return newListener(t, server, site)
}

// listenerScenarios returns a function that runs parallel subtests on one server and site.
func listenerScenarios(t *testing.T) func(name string, test func(*testing.T, *listener)) {
	server, site := startPolling(t)
	return func(name string, test func(*testing.T, *listener)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newListener(t, server, site))
		})
	}
}

func commentsOn(resource string) api.TriggerSource {
	return api.TriggerSource{Type: api.SourceDocumentComment, Resource: resource}
}

func saying(text string) fakesite.Node { return fakesite.Paragraph("p", text) }

func keyOf(comment *fakesite.Comment) string { return "blob-" + comment.CID }

// listen adds a trigger whose firings start no run.
func (l *listener) listen(source api.TriggerSource) *trigger {
	l.t.Helper()
	l.site.LetHistoryPass()
	return l.addTrigger(api.TriggerInput{Name: "Listen", Source: source, Prompt: prompted("Look."), Continuation: wakeUp})
}

// signAs gives the agent a new identity, and returns it as an author.
func (l *listener) signAs(name string) *fakesite.Author {
	author := l.site.Author(name)
	identity := call(l.user, &api.ImportSigningIdentity{Seed: author.Seed, Label: name}).Identity
	l.define(func(d *api.AgentDefinition) { d.SigningKeys = []string{identity.Name} })
	return author
}

func (l *listener) awaitFeed(what string, met func(api.FeedHealth) bool) (state api.FeedHealth) {
	l.t.Helper()
	pollUntil(l.t, what, func() bool {
		health, _ := probeHealth(l.t, l.server)
		state = *health.Feed
		return met(state)
	})
	return state
}

// catchUp waits until all that the site has now has been delivered.
func (l *listener) catchUp() {
	l.t.Helper()
	now := time.Now().UnixMilli()
	l.awaitFeed("the feed is caught up with", func(h api.FeedHealth) bool { return h.CaughtUpAt > now })
}

func (l *listener) awaitOutage() api.FeedHealth {
	l.t.Helper()
	now := time.Now().UnixMilli()
	return l.awaitFeed("a poll fails", func(h api.FeedHealth) bool { return h.State == api.FeedFailing && h.LastPollAt > now })
}

// wantFired catches up, and checks the trigger's count and the keys of its latest firings, oldest first.
func (l *listener) wantFired(tg *trigger, keys ...string) {
	l.t.Helper()
	l.catchUp()
	got := tg.get()
	var fired []string
	for _, firing := range slices.Backward(got.Firings) {
		fired = append(fired, firing.ActivityKey)
	}
	wantSame(l.t, "the count of firings", int(got.Trigger.FiredCount), len(keys))
	wantSame(l.t, "the firings", strings.Join(fired, " "), strings.Join(keys[max(0, len(keys)-len(fired)):], " "))
}

// firstMessage waits for a trigger's nth session, counted from 1, and returns what began it.
func (tg *trigger) firstMessage(n int) string {
	tg.chat.t.Helper()
	sessions := tg.await(func(got *api.GetAgentTriggerResponse) bool { return len(got.Sessions) == n }).Sessions
	return tg.chat.at(sessions[0].ID).payloads()[0].Content
}

// between returns the text inside a tag.
func between(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	inside, _, _ := strings.Cut(rest, "</"+tag+">")
	return inside
}
