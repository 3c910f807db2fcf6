package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/coder/websocket"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
)

func init() {
	sequences["subscriptions"] = subscriptions
	sequences["frames"] = frames
	sequences["hints"] = hints
}

func subscriptions(s *side) {
	c, stranger := s.chat(nil), s.account("stranger")
	socket := c.dial()
	s.record("on opening", socket.next())
	subscribe := func(a *account, key any) []byte { return encode(a.envelope("Subscribe", obj{"key": key})) }
	bodies := map[string][]byte{
		"1 own account": subscribe(c.account, "account/"+c.id), "2 agent": subscribe(c.account, "agents/"+c.agentID), "3 agent again": subscribe(c.account, "agents/"+c.agentID),
		"another's account": subscribe(c.account, "account/"+stranger.id), "as another account": subscribe(stranger, "account/"+stranger.id),
		"unknown kind": subscribe(c.account, "things/1"), "no id": subscribe(c.account, "agents/"), "no key": subscribe(c.account, absent{}),
		"unknown agent": subscribe(c.account, "agents/"+unknownID), "unknown session": subscribe(c.account, "sessions/"+unknownID), "unknown run": subscribe(c.account, "runs/"+unknownID),
		"not CBOR": []byte("hello"), "another action": encode(c.envelope("ListAgents", nil)),
		"unsigned":        encode(with(c.envelope("Subscribe", obj{"key": "account/" + c.id}), obj{"sig": make([]byte, 64)})),
		"negative cursor": encode(c.envelope("Subscribe", obj{"key": "sessions/" + c.sessionID, "afterSeq": -1})),
	}
	for _, label := range slices.Sorted(maps.Keys(bodies)) {
		socket.send(bodies[label])
		s.record(label, socket.next())
	}
	var numbers []int
	for _, b := range subscribe(c.account, "agents/"+c.agentID) {
		numbers = append(numbers, int(b))
	}
	asText, err := json.Marshal(numbers)
	must(err)
	for i, text := range [][]byte{asText, []byte("ping")} {
		must(socket.conn.Write(s.ctx, websocket.MessageText, text))
		s.record(fmt.Sprint("text frame ", i+1), socket.next())
	}
}

func frames(s *side) {
	c := s.chat(cues{
		"plain": {{Chunks: []string{"Crème ", "日本", "語"}}}, "refused": {fakemodel.Failure(http.StatusBadRequest, "No")},
		"tool":  {{Text: "Noting.", Calls: fakemodel.ToolCall("write", obj{"address": "~/memory/a.md", "content": "A"}).Calls}},
		"large": {fakemodel.Text(strings.Repeat("x", 70_000))},
	})
	for _, cue := range []string{"plain", "tool", "refused"} {
		c := c.newSession(cue)
		key := "sessions/" + c.sessionID
		live := c.follow(key, nil)
		live.recordFrames("before " + cue)
		c.do("", "MessageSession", c.message("Go on #"+cue))
		c.settle()
		live.recordFrames("live " + cue)
		c.follow(key, obj{"afterSeq": 1}).recordFrames("replay of " + cue)
		c.follow(fmt.Sprint("runs/", at(c.setUp("ListRuns", c.session), "runs.0.id")), nil).recordFrames("run of " + cue)
	}
	c.setUp("MessageSession", c.message("Go on #large"))
	c.do("with a large event", "GetSession", with(c.session, obj{"afterSeq": 1}))

	c = c.newSession("stopped")
	finish := c.begin("", "MessageSession", c.message("Wait #hold"))
	await(s, "the model", c.held)
	session := c.follow("sessions/"+c.sessionID, nil)
	run := c.follow(fmt.Sprint("runs/", at(c.setUp("ListRuns", c.session), "runs.0.id")), nil)
	session.recordFrames("joining in a turn")
	run.recordFrames("joining a run")
	c.setUp("StopSession", c.session)
	finish()
	c.settle()
	session.recordFrames("a stopped turn")
	run.recordFrames("a stopped run")
}

func hints(s *side) {
	c, member, visitor := s.chat(nil), s.account("member"), s.account("visitor")
	sockets := map[string]*socket{"agent": c.follow("agents/"+c.agentID, nil), "owner": c.follow("account/"+c.id, nil), "member": member.follow("account/"+member.id, nil)}
	after := func(a *account, action string, fields obj) any {
		answer := a.setUp(action, fields)
		for _, name := range slices.Sorted(maps.Keys(sockets)) {
			sockets[name].recordKinds(action + " to the " + name)
		}
		return answer
	}
	s.name("second", after(c.account, "CreateAgent", obj{"definition": plainDefinition}), "agentId")
	after(c.account, "InviteAgentCollaborator", with(c.agent, obj{"accountId": member.id, "role": "writer"}))
	after(member, "AcceptAgentInvite", c.agent)
	after(c.account, "SetAgentPublicRead", with(c.agent, obj{"publicRead": true}))
	sockets["visitor"] = visitor.follow("agents/"+c.agentID, nil)
	after(c.account, "UpdateAgent", with(c.agent, obj{"definition": with(plainDefinition, obj{"name": "Renamed"})}))
	s.name("new session", after(member, "CreateSession", c.agent), "sessionId")
	after(c.account, "UpdateSession", with(c.session, obj{"title": "Named"}))
	after(c.account, "WriteAgentMemoryFile", with(c.agent, obj{"path": "a", "content": "a"}))
	after(c.account, "DeleteAgentMemoryFile", with(c.agent, obj{"path": "a"}))
	after(c.account, "SetSecret", obj{"name": "key", "value": []byte("a")})
	after(c.account, "SetModelProvider", obj{"name": "other", "provider": obj{"type": "ollama", "baseUrl": c.model.URL}})
	after(c.account, "MessageSession", c.message("Hello"))
	after(c.account, "DeleteSession", c.session)
	after(c.account, "RemoveAgentCollaborator", with(c.agent, obj{"accountId": member.id}))
	after(c.account, "DeleteAgent", c.agent)
}
