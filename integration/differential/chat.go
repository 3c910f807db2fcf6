package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
)

// ownBlockPrefix starts the block ids that sequences choose, which must be kept.
const ownBlockPrefix = "own"

const unknownID = "00000000-0000-4000-8000-000000000000"

var plainDefinition = obj{"name": "Helper", "systemPrompt": "You are helpful.", "modelProvider": "fake", "model": "fake"}

// cues holds a model's replies, in order, to a message that contains "#" and their key.
type cues map[string][]fakemodel.Response

var cuePattern = regexp.MustCompile(`#([a-z-]+)`)

// A chat is an owner with an agent, a session and a model.
type chat struct {
	*account
	model *fakemodel.Server
	// agent and session hold the field that selects each.
	agent, session     obj
	agentID, sessionID string
	// The model announces a message with "#hold" on held, and answers it after release.
	held, release chan struct{}
}

func (s *side) chat(replies cues) *chat {
	c := &chat{account: s.account("owner"), held: make(chan struct{}, 16), release: make(chan struct{})}
	c.model = fakemodel.Start(func(r *fakemodel.Request) fakemodel.Response { return c.reply(replies, r) })
	s.names[c.model.URL] = "model"
	s.cleanups = append(s.cleanups, c.model.Close)
	c.setUp("SetModelProvider", obj{"name": "fake", "provider": obj{"type": "custom", "baseUrl": c.model.URL}})
	c.agentID = c.newAgent("agent")
	c.agent = obj{"agentId": c.agentID}
	return c.newSession("session")
}

func (a *account) newAgent(name string) string {
	return a.name(name, a.setUp("CreateAgent", obj{"definition": plainDefinition}), "agentId")
}

// newSession returns the same chat in another session.
func (c *chat) newSession(name string) *chat {
	other := *c
	other.sessionID = c.name(name, c.setUp("CreateSession", c.agent), "sessionId")
	other.session = obj{"sessionId": other.sessionID}
	return &other
}

// reply goes by the latest cue, because each server adds messages of its own.
func (c *chat) reply(replies cues, r *fakemodel.Request) fakemodel.Response {
	given := 0
	for _, message := range slices.Backward(r.Messages) {
		if message.Role == "assistant" {
			given++
		}
		// A server may leave earlier calls out of a resumed turn, which would upset the count.
		if slices.ContainsFunc(message.Calls, func(call fakemodel.Call) bool { return call.Name == "delegate" }) {
			break
		}
		cue := cuePattern.FindStringSubmatch(message.Text)
		if message.Role != "user" || cue == nil || strings.HasPrefix(message.Text, "<context>") || strings.HasPrefix(message.Text, "<background") {
			continue
		}
		if cue[1] == "hold" {
			c.held <- struct{}{}
			r.Wait(c.release)
		}
		if script := replies[cue[1]]; given < len(script) {
			return script[given]
		}
		break
	}
	return fakemodel.Text("Done.")
}

func textPart(text string) obj { return obj{"type": "text", "text": text} }

func (c *chat) message(text string) obj { return with(c.session, obj{"content": list{textPart(text)}}) }

// turn records the answer to a message in a new session, the log and the runs.
func (c *chat) turn(cue string) *chat {
	c = c.newSession(cue)
	c.do(cue, "MessageSession", c.message("Go on #"+cue))
	c.look(cue)
	return c
}

// look records the session and its runs, once they have all ended.
func (c *chat) look(label string) {
	c.settle()
	c.do(label, "GetSession", c.session)
	c.do(label, "ListRuns", c.session)
}

func (c *chat) settle() {
	for slices.ContainsFunc(items(c.setUp("ListRuns", c.session), "runs"), isLive) {
		c.pause()
	}
}

func isLive(run any) bool { return at(run, "finishedAt") == nil }

func items(value any, path string) list {
	found, _ := at(value, path).(list)
	return found
}

func calls(name string, arguments ...any) []fakemodel.Response {
	var replies []fakemodel.Response
	for _, input := range arguments {
		replies = append(replies, fakemodel.ToolCall(name, input))
	}
	return replies
}
