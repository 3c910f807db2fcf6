package integration

import (
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

func TestTextSurvivesInEveryPlace(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	for name, text := range map[string]string{
		"accents":           "Café cafe\u0301 Straße İı",
		"other scripts":     "日本語 مرحبا\u200f עברית हिन्दी 👩‍👩‍👧",
		"CRLF":              "one\r\ntwo\rthree\u2028four",
		"a byte-order mark": "\ufeffstart\ufeff",
		"markup":            `<b>"a" & 'b' %41 ?x#y;--`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := startModel(t, fakemodel.Sequence(calling(writeCall("by model "+text, text)), fakemodel.Text(text)))
			textSurvivesWhole(t, newChat(t, server, model), text)
		})
	}
}

func textSurvivesWhole(t *testing.T, c *chat, text string) {
	want := func(what string, got ...string) {
		t.Helper()
		for i, value := range got {
			if value != text {
				t.Errorf("%s: value %d is %+q, want %+q", what, i+1, value, text)
			}
		}
	}
	metadata, err := dagcbor.Marshal(map[string]string{text: text})
	check(t, err)
	call(c.user, &api.SetSecret{Name: text, Value: []byte("x"), Metadata: metadata})
	secret := call(c.user, &api.ListSecrets{}).Secrets[0]
	provider := call(c.user, &api.SetModelProvider{Name: text, Provider: api.ModelProviderConfig{Type: "custom", BaseURL: c.model.URL}}).Provider
	call(c.user, &api.UpdateAgent{AgentID: c.agentID, Definition: api.AgentDefinition{
		Name: text, SystemPrompt: api.Prompt{Markdown: "Prompt " + text}, ModelProvider: text, Model: text, Metadata: metadata,
	}})
	definition := call(c.user, &api.GetAgent{AgentID: c.agentID}).Agent.Definition
	want("names", secret.Name, provider.Name, definition.Name, definition.ModelProvider, definition.Model)
	wantSame(t, "metadata", [2]string{string(secret.Metadata), string(definition.Metadata)}, [2]string{string(metadata), string(metadata)})

	invitee := newUser(t, c.server)
	call(c.user, &api.InviteAgentCollaborator{AgentID: c.agentID, AccountID: invitee.id, Role: "reader"})
	want("the invitation", call(invitee, &api.ListAgentInvites{}).Invites[0].AgentName)

	c.sessionID = call(c.user, &api.CreateSession{AgentID: c.agentID, Title: text}).SessionID
	live := c.follow("sessions/"+c.sessionID, 0)
	message := harness.Message(c.sessionID, text)
	message.Content[0].ClientMessageID = text
	message.Content = append(message.Content, api.MessagePart{Type: api.PartContext, Lines: []string{text}})
	call(c.user, message)

	log := c.payloads()
	want("the log", c.session().Session.Title, log[0].Content, log[0].RawMarkdown, log[0].ClientMessageID, log[0].ContextLines[0], log[3].Content)
	var streamed string
	frames := live.until(func(frame client.Frame) bool {
		streamed += frame.Patch.TextDelta
		return frame.Event != nil && frame.Event.Seq == 4
	})
	session, _ := frames[0].Session()
	answer, err := frames[len(frames)-1].Event.Payload()
	check(t, err)
	want("the frames", session.Title, streamed, answer.Content)

	request := c.model.Requests()[0]
	want("the model's name", request.Model)
	wantMention(t, request.System(), "Prompt "+text)
	wantMention(t, request.LastUserText(), text)
	want("the model's file", c.noteAt("by model "+text))

	// Paths that differ only in white space or composition are different files.
	for _, path := range []string{text + "/a", text + " /a", text + "/á", text + "/a\u0301"} {
		call(c.user, c.fileWrite(path, []byte(path)))
	}
	wantSame(t, "the file beside its near namesakes", c.noteAt(text+"/a")+c.noteAt(text+"/á"), text+"/a"+text+"/á")
	listing := call(c.user, &api.ListAgentMemoryDir{AgentID: c.agentID, Path: text})
	want("the folder", listing.Path)
	wantSame(t, "the folder's files", len(listing.Entries), 3)
}
