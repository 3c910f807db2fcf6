package llm_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/llm"
)

func TestOpenExplainsBadConfiguration(t *testing.T) {
	for want, config := range map[string]llm.Config{
		"anthropic, bedrock, custom":   {Type: "nope", Model: "m"},
		"needs a baseUrl":              {Type: "custom", Model: "m"},
		"http:// or https://":          {Type: "custom", Model: "m", BaseURL: "localhost:8080"},
		"needs an API key":             {Type: "openai", Model: "m", APIKey: " "},
		"line break":                   {Type: "openai", Model: "m", APIKey: "a\nb"},
		"no model":                     {Type: "ollama"},
		"modelDefaults":                {Type: "ollama", Model: "m", Defaults: []byte("[]")},
		"max_tokens in modelDefaults":  {Type: "ollama", Model: "m", Defaults: []byte(`{"max_tokens":"many"}`)},
		"storeResponses needs":         {Type: "ollama", Model: "m", StoreResponses: true},
		"needs a region":               {Type: "bedrock", Model: "claude", APIKey: "k", Region: "us-east-1.example/"},
		"runs only Claude":             {Type: "bedrock", Model: "amazon.nova", APIKey: "k", Region: "us-east-1"},
		"secretAccessKey":              {Type: "bedrock", Model: "claude", APIKey: `{"accessKeyId":"a"}`, Region: "us-east-1"},
		"bedrock needs an API key":     {Type: "bedrock", Model: "claude", Region: "us-east-1"},
		"vertex needs an API key":      {Type: "vertex", Model: "m"},
		"must be global":               {Type: "vertex", Model: "m", APIKey: "k", Region: "a.example/x-y1"},
		"a service account":            {Type: "vertex", Model: "m", APIKey: `{"type":"external_account","client_email":"a","private_key":"b"}`},
		"needs a project id":           {Type: "vertex", Model: "m", APIKey: fakemodel.ServiceAccount(""), Project: "a/../b"},
		"it offers: low, medium, high": {Type: "openai", Model: "o3", APIKey: "k", ReasoningLevel: "max"},
	} {
		config.HTTP = new(http.Client)
		if _, err := llm.Open(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// TestAddresses sends nothing: its transport only notes where a request would go.
func TestAddresses(t *testing.T) {
	const vertexPath = "/v1/projects/fake-project/locations/"
	signIn := func(context.Context, string) (string, string, error) { return "token", "account", nil }
	account := fakemodel.ServiceAccount("https://elsewhere.example/token")
	for want, config := range map[string]llm.Config{
		"https://api.openai.com/v1/chat/completions":      {Type: "openai", BaseURL: "http://other.example"},
		"https://api.openai.com/v1/responses":             {Type: "openai", Model: "o3"},
		"https://chatgpt.com/backend-api/codex/responses": {Type: "openai", SignIn: signIn},
		"https://api.anthropic.com/v1/messages":           {Type: "anthropic", BaseURL: "http://other.example"},
		"https://openrouter.ai/api/v1/chat/completions":   {Type: "openrouter"},
		"https://api.deepseek.com/chat/completions":       {Type: "deepseek"},
		"https://api.groq.com/openai/v1/chat/completions": {Type: "groq"},
		"https://api.x.ai/v1/responses":                   {Type: "xai"},
		"http://localhost:11434/v1/chat/completions":      {Type: "ollama"},
		"http://box:1/v1/chat/completions":                {Type: "ollama", BaseURL: " http://box:1/v1/ "},
		"https://a.example/v1/chat/completions?v=1":       {Type: "custom", BaseURL: "https://a.example/v1/chat/completions?v=1#x"},

		"https://generativelanguage.googleapis.com/v1beta/models/a%2F..%3Fb:streamGenerateContent?alt=sse": {Type: "google", Model: "models/a/..?b"},
		"https://bedrock-runtime.us-gov-west-1.amazonaws.com/model/arn%3Aaws%3Ax%2Fy/invoke-with-response-stream": {
			Type: "bedrock", Region: "us-gov-west-1", Model: "arn:aws:x/y",
		},
		"https://aiplatform.googleapis.com" + vertexPath + "global/publishers/google/models/m:streamGenerateContent?alt=sse": {Type: "vertex", APIKey: account},
		"https://aiplatform.eu.rep.googleapis.com" + vertexPath + "eu/publishers/anthropic/models/claude@1:streamRawPredict": {
			Type: "vertex", APIKey: account, Region: "eu", Model: "claude@1",
		},
		"https://us-east5-aiplatform.googleapis.com/v1/projects/other/locations/us-east5/publishers/anthropic/models/claude:streamRawPredict": {
			Type: "vertex", APIKey: account, Region: "us-east5", Project: "other", Model: "claude",
		},
	} {
		var noted noting
		config.HTTP, config.APIKey, config.Model = &http.Client{Transport: &noted}, cmp.Or(config.APIKey, "key"), cmp.Or(config.Model, "m")
		_, _ = ask(t, open(t, config), hello)
		if config.Type == "vertex" {
			want = "https://oauth2.googleapis.com/token " + want
		}
		if got := strings.Join(noted, " "); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

type noting []string

func (n *noting) RoundTrip(request *http.Request) (*http.Response, error) {
	*n = append(*n, request.URL.String())
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"access_token":"token"}`))}, nil
}

func TestGateways(t *testing.T) {
	for entry, want := range map[string]string{
		"custom=http://a.example": "must be TYPE=URL", "https://user:hidden@a.example": "must be TYPE=URL", "openai=a.example": "http:// or https://",
	} {
		if _, err := llm.ParseGateways([]string{entry}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
	var direct, gateway noting
	gateways, err := llm.ParseGateways([]string{"openai=http://gateway.example/v1/?tenant=1"})
	if err != nil {
		t.Fatal(err)
	}
	gateways.HTTP = &http.Client{Transport: &gateway}
	config := llm.Config{Type: "openai", Model: "m", APIKey: "key", Gateways: gateways, HTTP: &http.Client{Transport: &direct}}
	_, _ = ask(t, open(t, config), hello)
	config.SignIn = func(context.Context, string) (string, string, error) { return "token", "account", nil }
	_, _ = ask(t, open(t, config), hello)
	if got := fmt.Sprint(gateway, direct); got != "[http://gateway.example/v1/chat/completions?tenant=1] [https://chatgpt.com/backend-api/codex/responses]" {
		t.Errorf("the gateway and the direct client got %s", got)
	}
}

func TestDescribe(t *testing.T) {
	for name, want := range map[string]string{
		"openai gpt-3.5-turbo":               "{128000 false []}",
		"openai gpt-4o-mini":                 "{128000 true []}",
		"openai gpt-4.1-nano":                "{1047576 true []}",
		"openai o3-mini":                     "{200000 false [low medium high]}",
		"openai o4-mini":                     "{200000 true [low medium high]}",
		"openai gpt-5-mini":                  "{400000 true [minimal low medium high]}",
		"openai gpt-5-chat-latest":           "{400000 true []}",
		"openai gpt-5.1":                     "{400000 true [low medium high]}",
		"openai gpt-5.10":                    "{400000 true [low medium high xhigh]}",
		"openai gpt-6":                       "{400000 true [low medium high xhigh max]}",
		"anthropic claude-3-5-haiku-latest":  "{200000 true []}",
		"anthropic claude-sonnet-4-20250514": "{200000 true [minimal low medium high]}",
		"anthropic claude-opus-5-5":          "{1000000 true [minimal low medium high xhigh max]}",
		"vertex claude-sonnet-4-6@20260101":  "{1000000 true [minimal low medium high max]}",
		"google gemini-2.0-flash":            "{1048576 true []}",
		"google gemini-9-pro":                "{1048576 true [minimal low medium high]}",
		"deepseek deepseek-v4-pro":           "{1000000 false [high max]}",
		"custom gpt-5":                       "{400000 false []}",
		"custom anthropic/claude-sonnet-4":   "{200000 false []}",
		"custom claude-sonnet-4[1m]":         "{1000000 false []}",
		"custom models/gemini-2.5-pro":       "{1048576 false []}",
		"custom llama3":                      "{128000 false []}",
	} {
		kind, model, _ := strings.Cut(name, " ")
		traits := new(llm.Catalog).Describe(kind, model)
		if got := fmt.Sprintf("{%d %t %v}", traits.ContextWindow, traits.Vision, traits.ReasoningLevels); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
