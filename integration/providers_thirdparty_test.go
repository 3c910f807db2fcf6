package integration

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Our fakes and our clients could share a misreading, so each is also tried against other people's code.

func TestTheVendorsSDKsUnderstandTheFakes(t *testing.T) {
	t.Parallel()
	nodeModules(t)
	model := startModel(t, func(r *fakemodel.Request) fakemodel.Response {
		if results := r.ToolResults(); len(results) > 0 {
			return fakemodel.Text("it is " + results[0].Text)
		}
		response := fakemodel.ToolCall("write", `{"text":"éé"}`)
		if response.Chunks = []string{"a", "b"}; r.API != "chat" { // OpenAI's own Chat Completions has none
			response.Reasoning = "hm"
		}
		return response
	}, fakemodel.WithAPIKey("key"), fakemodel.InsistOnReasoning())

	command := exec.Command("node", append([]string{"node/vendors.js", "key"}, model.Gateways()...)...)
	command.Env = []string{} // the SDKs take addresses and credentials from it
	const understood = ` ab write {"text":"éé"} 5 it is done` + "\n"
	startCommand(t, command).exit(0).wantAnswers("chat" + understood + "responses" + understood + "messages" + understood + "gemini" + understood)
}

const mockFixtures = `{"fixtures": [
	{"match": {"systemMessage": "Be refused"}, "response": {"status": 400, "error": {"message": "its own words", "type": "invalid_request_error"}}},
	{"match": {"toolResultContains": "a.md"}, "response": {"content": "Grüß dich, it is \"written\"."}},
	{"match": {"toolName": "write"}, "response": {"content": "Noting.", "reasoning": "if a < b", "toolCalls": [
		{"name": "write", "arguments": {"address": "~/memory/a.md", "content": "é\n"}}]}}
]}`

func TestEveryProviderAgainstAThirdPartyMock(t *testing.T) {
	t.Parallel()
	fixtures := filepath.Join(t.TempDir(), "fixtures.json")
	check(t, os.WriteFile(fixtures, []byte(mockFixtures), 0o600))
	mock := startCommand(t, exec.Command("node", filepath.Join(nodeModules(t), ".bin", "llmock"),
		"--host=127.0.0.1", "--port=0", "--strict", "--chunk-size=3", "--fixtures="+fixtures))
	mock.stdout.await(t, "listening on http://", "\n")
	url := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(mock.stdout.String())

	issuer := fakemodel.StartIssuer()
	defer issuer.Close()
	gateways := strings.NewReplacer("MOCK", url, "ISSUER", issuer.URL).Replace(`--provider-gateways=openai=MOCK/v1 openai-subscription=MOCK/v1
		xai=MOCK/v1 openrouter=MOCK/api/v1 deepseek=MOCK/v1 groq=MOCK/openai/v1 anthropic=MOCK google=MOCK/v1beta bedrock=MOCK vertex=MOCK
		openai-auth=ISSUER vertex-auth=ISSUER`)
	w := &cloud{startServer(t, gateways, noVendors, "--subscription-auth"), startModel(t, echo), issuer}
	for _, offer := range fakemodel.Offers {
		if offer.Name == "vertex claude" { // the mock has no such route
			continue
		}
		t.Run(offer.Name, func(t *testing.T) {
			c := w.chatOn(t, offer)
			if offer.Type == "custom" || offer.Type == "ollama" {
				call(c.user, &api.SetModelProvider{Name: harness.ProviderName, Provider: api.ModelProviderConfig{Type: offer.Type, BaseURL: url + "/v1"}})
			}
			c.say("hi")
			c.wantLog("user: hi", "assistant: Noting.", "call write", "result write", `assistant: Grüß dich, it is "written".`)
			wantSame(t, "the note", c.noteAt("a.md"), "é\n")

			definition := harness.Definition()
			definition.Model, definition.SystemPrompt.Markdown = offer.Model, "Be refused."
			call(c.user, &api.UpdateAgent{AgentID: c.agentID, Definition: definition})
			refuse(c.user, c.message("again"), http.StatusBadGateway, "its own words")
		})
	}
}
