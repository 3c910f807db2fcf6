package integration

import (
	"net/http"
	"testing"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/envelope"
)

const idMismatch = "Client request ID payload mismatch"

func (c *chat) messageWithID(id, text string) *api.MessageSession {
	message := c.message(text)
	message.ClientMessageID = id
	return message
}

func TestRepeatedRequestsHaveOneEffect(t *testing.T) {
	t.Parallel()
	server := startServer(t)

	puppetScenario(t, server, "a message repeated in mid-turn", func(t *testing.T, c *chat, model *puppet) {
		pending := []<-chan outcome[api.MessageSessionResponse]{begin(c.user, c.messageWithID("m", "hi"))}
		asked := model.next("hi")
		for range 4 {
			pending = append(pending, begin(c.user, c.messageWithID("m", "hi")))
		}
		refuse(c.user, c.messageWithID("m", "something else"), http.StatusConflict, idMismatch)
		refuse(c.user, c.newSession().messageWithID("m", "hi"), http.StatusConflict, idMismatch)
		asked.say("hello")

		c.awaitRest()
		pending = append(pending, begin(c.user, c.messageWithID("m", "hi")))
		for _, request := range pending {
			wantSame(t, "the answer", answered(t, request).AssistantEventID, c.session().Events[1].ID)
		}
		c.wantLog("user: hi", "assistant: hello")
		wantSame(t, "runs", c.runStatuses(), "succeeded")
	})

	scenario(t, server, "creations sent at once", echo, func(t *testing.T, c *chat) {
		var agents []<-chan outcome[api.CreateAgentResponse]
		var sessions []<-chan outcome[api.CreateSessionResponse]
		for range 5 {
			agents = append(agents, begin(c.user, &api.CreateAgent{Definition: harness.Definition(), ClientRequestID: "r"}))
			sessions = append(sessions, begin(c.user, &api.CreateSession{AgentID: c.agentID, ClientRequestID: "r"}))
		}
		ids := map[string]bool{}
		for i := range agents {
			ids[answered(t, agents[i]).AgentID], ids[answered(t, sessions[i]).SessionID] = true, true
		}
		wantSame(t, "distinct ids", len(ids), 2)
		wantSame(t, "agents", len(call(c.user, &api.ListAgents{}).Agents), 2)
		wantSame(t, "sessions", call(c.user, &api.GetAgent{AgentID: c.agentID}).SessionCount, 2)

		renamed := harness.Definition()
		renamed.Name = "Other"
		refuse(c.user, &api.CreateAgent{Definition: renamed, ClientRequestID: "r"}, http.StatusConflict, idMismatch)
		refuse(c.user, &api.CreateSession{AgentID: c.agentID, Title: "Other", ClientRequestID: "r"}, http.StatusConflict, idMismatch)

		stranger := newChat(t, server, c.model)
		if ids[call(stranger.user, &api.CreateAgent{Definition: harness.Definition(), ClientRequestID: "r"}).AgentID] {
			t.Error("another account's id gave away this one's agent")
		}
	})

	scenario(t, server, "a refusal does not use up its id", echo, func(t *testing.T, c *chat) {
		broken := harness.Definition()
		broken.ModelProvider = "absent"
		refuse(c.user, &api.CreateAgent{Definition: broken, ClientRequestID: "r"}, http.StatusBadRequest, "Model provider not found")
		call(c.user, &api.CreateAgent{Definition: harness.Definition(), ClientRequestID: "r"})
	})

	scenario(t, server, "the very same envelope, without an id", echo, func(t *testing.T, c *chat) {
		body, err := envelope.Seal(c.key, c.message("hi"))
		check(t, err)
		for range 2 {
			response, data := postBytes(t, server, body, nil)
			var answer api.MessageSessionResponse
			check(t, dagcbor.Unmarshal(data, &answer))
			wantSame(t, "status", response.StatusCode, http.StatusOK)
			wantSame(t, "the answer", answer.AssistantEventID, c.session().Events[1].ID)
		}
		c.wantLog("user: hi", "assistant: echo: hi")
	})
}

func TestRequestIDsSurviveAKillInMidTurn(t *testing.T) {
	t.Parallel()
	model := newPuppet(t)
	c := startChat(t, model.script)
	create := &api.CreateSession{AgentID: c.agentID, ClientRequestID: "s"}
	c.sessionID = call(c.user, create).SessionID
	begin(c.user, c.messageWithID("m", "one"))
	model.next("one")
	call(c.user, c.messageWithID("queued", "two"))

	c.server.Kill()
	check(t, c.server.Start())

	wantSame(t, "the session", call(c.user, create).SessionID, c.sessionID)
	again := begin(c.user, c.messageWithID("m", "one"))
	call(c.user, c.messageWithID("queued", "two"))
	refuse(c.user, c.messageWithID("m", "three"), http.StatusConflict, idMismatch)
	model.next("one").say("1")
	model.next("two").say("2")
	c.awaitRest()
	c.wantLog("user: one", "user: two", "assistant: 1", "assistant: 2")
	wantSame(t, "the answer", answered(t, again).AssistantEventID, c.session().Events[2].ID)
}
