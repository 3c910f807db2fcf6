package crash

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/fakesite"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	feedWorkload = "feed"
	// atCatchUp is while the server is part-way back through a burst of the feed.
	atCatchUp = "catch-up"
	// pollEvents is the most that a poll takes under feedFlags.
	pollEvents = 8
)

var feedFlags = []string{"--activity-poll-interval-ms=150", "--activity-page-size=4", "--activity-max-pages=2"}

func init() {
	workloads[feedWorkload] = workload{actors: 1, begin: beginFeed, required: []string{"feed firings audited"}}
	moments[atCatchUp] = moment{reach: duringCatchUp, workload: feedWorkload}
	usualKills = append(usualKills, atCatchUp)
}

// mentions comments on the site, whether a server is up or not. The site keeps its feed
// through every fault, so each mention must fire once in every mode.
type mentions struct {
	*actor
	author    *fakesite.Author
	triggerID string
	owed      []string
}

func beginFeed(a *actor) routine {
	m := &mentions{actor: a, author: a.site.Author(a.name)}
	model := fakemodel.Start(fakemodel.Sequence(fakemodel.Text("Noted.")), fakemodel.WithoutRecording())
	context.AfterFunc(a.ctx, model.Close)
	provider := api.ModelProviderConfig{Type: "custom", BaseURL: model.URL}
	_, _, _ = send(a, &api.SetModelProvider{Name: harness.ProviderName, Provider: provider}, true) // it reports a refusal
	m.mention()
	a.site.LetHistoryPass()
	created, _, err := send(a, &api.CreateAgentTrigger{AgentID: a.agentID, ClientRequestID: a.name, Trigger: api.TriggerInput{
		Name: a.name, Prompt: &api.Prompt{Markdown: "Answer."},
		Source: api.TriggerSource{Type: api.SourceUserMention, MentionedAccounts: []string{m.author.UID}},
	}}, true)
	if err == nil { // send reports a refusal
		m.triggerID = created.Trigger.ID
	}
	return m
}

// mention gives two events, a comment and a citation, and returns their key.
func (m *mentions) mention() string {
	return "blob-" + m.author.Comment(m.author.URL, fakesite.Mention("p", m.nextID(), m.author.URL)).CID
}

func (m *mentions) step() {
	for range pick(m.rng, 1, 1, 1, 1, pollEvents) {
		m.owed = append(m.owed, m.mention())
	}
	if m.oneIn(5) {
		_, _, _ = send(m.actor, &api.UpdateAgentTrigger{TriggerID: m.triggerID, Patch: api.TriggerPatch{Name: m.nextID()}}, true) // it reports a refusal
	}
	m.think(2 * time.Second)
}

func (m *mentions) audit() {
	now, counted := time.Now().UnixMilli(), 0
	var fired map[string]int
	err := m.poll(100*time.Millisecond, func() (settled bool) {
		got := read(m.actor, &api.GetAgentTrigger{TriggerID: m.triggerID})
		if got == nil || got.Trigger.LastCheckedAt <= now {
			return false
		}
		counted = int(got.Trigger.FiredCount)
		fired, settled = m.threadsByKey(counted)
		return settled
	})
	if err != nil {
		m.violate(ruleStuck, "the feed was not caught up with, or its %d firings have not all had their runs", counted)
	}
	for _, key := range m.owed {
		if m.repeated(fired[key], true, ack{}, "the firing "+key); fired[key] == 0 {
			m.violate(ruleLost, "the mention %s did not fire", key)
		}
		m.count("feed firings audited", 1)
	}
	if counted > len(m.owed) {
		m.violate(ruleDoubled, "%d mentions gave %d firings", len(m.owed), counted)
	}
}

// threadsByKey counts the agent's sessions, and reports whether there are so many and all are at rest.
func (m *mentions) threadsByKey(wanted int) (fired map[string]int, settled bool) {
	fired, settled = map[string]int{}, true
	for request := (api.ListSessions{AgentID: m.agentID, Limit: new(int64(200))}); ; {
		page := read(m.actor, &request)
		if page == nil {
			return fired, false
		}
		for _, session := range page.Sessions {
			fired[session.StartedByTrigger.ActivityKey]++
			wanted, settled = wanted-1, settled && session.Status != api.SessionStreaming
		}
		if request.Cursor = page.NextCursor; page.NextCursor == nil {
			return fired, settled && wanted <= 0
		}
	}
}

// duringCatchUp buries the feed's latest events, and strikes once a poll has stored a part of the way back.
func duringCatchUp(w *world, strike func() error) error {
	arrived, struck := make(chan struct{}), make(chan struct{})
	announce, deep := sync.OnceFunc(func() { close(arrived) }), make(chan struct{}, 1)
	buried := make(chan struct{})
	defer w.site.Inject("ListEvents", func(response http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if <-buried; r.URL.Query().Has("pageToken") {
			select {
			case deep <- struct{}{}: // the first poll's second page
			default:
				announce()
				<-struck
			}
		}
		serve(response, r)
	})()
	defer close(struck)
	// The publishing audit reads the same site, and takes a repeated name for a repeated publication.
	name := "filler " + rand.Text()
	filler := w.site.Author(name)
	for i := range 3 * pollEvents {
		filler.Publish(&fakesite.Profile{Name: fmt.Sprint(name, " ", i)})
	}
	close(buried)
	if err := w.await("a poll part-way through a burst", arrived); err != nil {
		return err
	}
	w.count("catch-ups cut short", 1)
	return strike()
}
