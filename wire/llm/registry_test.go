package llm_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/llm"
)

func TestOpenExplainsBadConfiguration(t *testing.T) {
	for want, config := range map[string]llm.Config{
		"custom, ollama, openai":       {Type: "nope", Model: "m"},
		"needs a baseUrl":              {Type: "custom", Model: "m"},
		"http:// or https://":          {Type: "custom", Model: "m", BaseURL: "localhost:8080"},
		"needs an API key":             {Type: "openai", Model: "m", APIKey: " "},
		"line break":                   {Type: "openai", Model: "m", APIKey: "a\nb"},
		"no model":                     {Type: "ollama"},
		"modelDefaults":                {Type: "ollama", Model: "m", Defaults: []byte("[]")},
		"it offers: low, medium, high": {Type: "openai", Model: "o3", APIKey: "k", ReasoningLevel: "max"},
	} {
		config.HTTP = new(http.Client)
		if _, err := llm.Open(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEndpoint(t *testing.T) {
	for _, c := range []struct {
		kind, stored, want string
		ownerChosen        bool
	}{
		{"openai", "http://other.example", "https://api.openai.com/v1", false},
		{"ollama", "", "http://localhost:11434/v1", true},
		{"ollama", " http://box:1/v1/ ", "http://box:1/v1", true},
		{"custom", "https://a.example/v1/chat/completions?v=1#x", "https://a.example/v1?v=1", true},
	} {
		if got, ownerChosen, err := llm.Endpoint(c.kind, c.stored); got != c.want || ownerChosen != c.ownerChosen || err != nil {
			t.Errorf("%+v: got %s, %t, %v", c, got, ownerChosen, err)
		}
	}
}

func TestDescribe(t *testing.T) {
	for name, want := range map[string]string{
		"openai gpt-3.5-turbo":             "{128000 false []}",
		"openai gpt-4o-mini":               "{128000 true []}",
		"openai gpt-4.1-nano":              "{1047576 true []}",
		"openai o3-mini":                   "{200000 false [low medium high]}",
		"openai o4-mini":                   "{200000 true [low medium high]}",
		"openai gpt-5-mini":                "{400000 true [minimal low medium high]}",
		"openai gpt-5-chat-latest":         "{400000 true []}",
		"openai gpt-5.1":                   "{400000 true [low medium high]}",
		"openai gpt-5.10":                  "{400000 true [low medium high xhigh]}",
		"openai gpt-6":                     "{400000 true [low medium high xhigh max]}",
		"custom gpt-5":                     "{400000 false []}",
		"custom anthropic/claude-sonnet-4": "{200000 false []}",
		"custom claude-sonnet-4[1m]":       "{1000000 false []}",
		"custom models/gemini-2.5-pro":     "{1048576 false []}",
		"custom llama3":                    "{128000 false []}",
	} {
		kind, model, _ := strings.Cut(name, " ")
		traits := new(llm.Catalog).Describe(kind, model)
		if got := fmt.Sprintf("{%d %t %v}", traits.ContextWindow, traits.Vision, traits.ReasoningLevels); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
