package integration

import (
	"net/http"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

// Each would break a query, a JSON frame, a header or a page that pasted it in.
// They end in a letter because the protocol trims white space from both ends.
const (
	awkwardName = "a" + fragileName + ` '); DROP TABLE agents; -- "\" <b>%s`
	awkwardText = awkwardName + fragileText + "X-Header: 1\r\n\r\n\u2028\x00\x1b[0m}]z"
)

func TestNamesAndTextSurviveWhole(t *testing.T) {
	t.Parallel()
	c := startChat(t, echo)
	call(c.user, &api.SetSecret{Name: awkwardName, Value: []byte("sk-1")})
	call(c.user, &api.SetModelProvider{Name: awkwardName, Provider: api.ModelProviderConfig{
		Type: "custom", BaseURL: c.model.URL, SecretRefs: api.SecretRefs{APIKey: awkwardName},
	}})
	definition := harness.Definition()
	definition.Name, definition.ModelProvider, definition.Model = awkwardName, awkwardName, awkwardName
	call(c.user, &api.UpdateAgent{AgentID: c.agentID, Definition: definition})
	call(c.user, &api.UpdateSession{SessionID: c.sessionID, Title: awkwardName})

	live := c.follow("sessions/"+c.sessionID, 0)
	c.say(awkwardText)
	var streamed string
	frames := live.until(func(frame client.Frame) bool {
		streamed += frame.Patch.TextDelta
		return frame.Event != nil && frame.Event.Seq == 2
	})
	session, _ := frames[0].Session()
	wantSame(t, "the title in a frame", session.Title, awkwardName)
	wantSame(t, "the streamed answer", streamed, "echo: "+awkwardText)
	wantSame(t, "the answer in a frame", frameLine(t, frames[len(frames)-1]), "assistant: echo: "+awkwardText)
	wantSame(t, "the model asked for", c.model.Requests()[0].Model, awkwardName)

	c.server.Kill()
	check(t, c.server.Start())
	c.wantLog("user: "+awkwardText, "assistant: echo: "+awkwardText)
	wantSame(t, "the title", c.session().Session.Title, awkwardName)
	stored := call(c.user, &api.GetAgent{AgentID: c.agentID}).Agent.Definition
	wantSame(t, "the agent's name and provider", stored.Name+stored.ModelProvider, awkwardName+awkwardName)
	wantSame(t, "the secret's name", call(c.user, &api.ListSecrets{}).Secrets[0].Name, awkwardName)
	c.say("again")
	wantTold(t, c.model.Requests()[1], "user: "+awkwardText, "assistant: echo: "+awkwardText, "user: again")
}

func TestASecretCannotAddAHeader(t *testing.T) {
	t.Parallel()
	c := startChat(t, echo)
	call(c.user, &api.SetSecret{Name: "key", Value: []byte("sk-hidden\r\nX-Header: 1")})
	call(c.user, &api.SetModelProvider{Name: harness.ProviderName, Provider: api.ModelProviderConfig{
		Type: "custom", BaseURL: c.model.URL, SecretRefs: api.SecretRefs{APIKey: "key"},
	}})
	refusal := refuse(c.user, c.message("hi"), http.StatusBadRequest, "line break")
	if strings.Contains(refusal.Message+c.server.Process().Log(), "sk-hidden") {
		t.Errorf("the key is in the log or in %q", refusal.Message)
	}
	wantSame(t, "the number of requests", c.model.Count(), 0)
}
