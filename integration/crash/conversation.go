package crash

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

// conversation is a session, and all that its owner has been told about it.
type conversation struct {
	*actor
	id       string
	created  ack
	messages []*message
	// mayStop and mayBeGone are set before the request that could bring them about.
	mayStop, mayBeGone bool
	stopped, deleted   ack
}

// message is a script that has been sent, or is about to be.
type message struct {
	script
	hasID    bool
	posted   ack
	answerID string
}

// newConversation returns nil once the run is cut short.
func (a *actor) newConversation() *conversation {
	title := a.nextID()
	created, word, err := send(a, &api.CreateSession{AgentID: a.agentID, Title: title, ClientRequestID: title}, true)
	if err != nil {
		return nil
	}
	return &conversation{actor: a, id: created.SessionID, created: word}
}

// compose makes a message with a call for each class named, round by round.
func (c *conversation) compose(rounds ...[]string) *message {
	m := &message{script: script{ID: c.nextID()}, hasID: true}
	for i, round := range rounds {
		var calls []call
		for j, class := range round {
			calls = append(calls, call{class, fmt.Sprintf("%s.%d.%d", m.ID, i, j)})
		}
		m.Rounds = append(m.Rounds, calls)
	}
	c.messages = append(c.messages, m)
	return m
}

// improvise makes a message with up to two rounds of up to four parallel calls.
func (c *conversation) improvise() *message {
	rounds := make([][]string, pick(c.rng, 0, 1, 1, 1, 2))
	for i := range rounds {
		for range 1 + c.rng.IntN(4) {
			rounds[i] = append(rounds[i], pick(c.rng, atomicClass, repeatable, keyed, unsafe))
		}
	}
	m := c.compose(rounds...)
	m.hasID, m.Flaky = !c.oneIn(3), c.oneIn(10)
	return m
}

// post may run alongside posts of other messages.
func (c *conversation) post(m *message) {
	request := harness.Message(c.id, m.text())
	if m.hasID {
		request.ClientMessageID = m.ID
	}
	// The audit judges a missing session (404) and a failed run (500).
	response, word, err := send(c.actor, request, m.hasID, http.StatusNotFound, http.StatusInternalServerError)
	if m.posted = word; err == nil {
		m.answerID = response.AssistantEventID
	} else if statusOf(err) == http.StatusInternalServerError && !byCrashGuard(err.Error()) {
		c.violate(ruleRefused, "the message %s: %v", m.ID, err)
	}
}

// burst posts messages without waiting for answers, then calls meanwhile, and
// returns when the session is at rest.
func (c *conversation) burst(size int, meanwhile func()) {
	var posts sync.WaitGroup
	for range size {
		m := c.improvise()
		posts.Go(func() { c.post(m) })
		c.think(20 * time.Millisecond)
	}
	meanwhile()
	posts.Wait()
	c.awaitRest()
}

func (c *conversation) stop() {
	c.mayStop = true
	if response, word, err := send(c.actor, &api.StopSession{SessionID: c.id}, true, http.StatusNotFound); err == nil && response.Stopped {
		c.stopped = word
	}
}

func (c *conversation) remove() {
	c.mayStop, c.mayBeGone = true, true
	_, c.deleted, _ = send(c.actor, &api.DeleteSession{SessionID: c.id}, true, http.StatusNotFound)
}

func (c *conversation) awaitRest() {
	err := c.poll(50*time.Millisecond, func() bool {
		found := read(c.actor, &api.GetSession{SessionID: c.id, Limit: new(int64(1))})
		return found == nil || found.Session.Status != api.SessionStreaming
	})
	if err != nil {
		c.abort(fmt.Errorf("the session %s of %s is stuck: %w", c.id, c.name, err))
	}
}

// conversations is the memory of a routine that chats.
type conversations []*conversation

func (all *conversations) add(a *actor) *conversation {
	c := a.newConversation()
	if c != nil {
		*all = append(*all, c)
	}
	return c
}

func (all *conversations) audit() {
	for _, c := range *all {
		c.audit()
	}
}
