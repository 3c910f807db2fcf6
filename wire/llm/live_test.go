package llm_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/llm"
	"github.com/seed-agents/seed-agents/wire/netguard"
)

// TestLive spends money, so it reads only variables of its own, never a vendor's
// usual ones: SEED_AGENTS_LIVE_<TYPE>_KEY, and _MODEL, _LEVEL, _REGION and _URL beside it.
func TestLive(t *testing.T) {
	for _, providerType := range llm.Types() {
		t.Run(providerType, func(t *testing.T) {
			prefix := "SEED_AGENTS_LIVE_" + strings.ToUpper(providerType)
			if os.Getenv(prefix+"_KEY") == "" {
				t.Skipf("%s_KEY is not set", prefix)
			}
			smoke(t, llm.Config{
				Type: providerType, APIKey: os.Getenv(prefix + "_KEY"), Model: os.Getenv(prefix + "_MODEL"), ReasoningLevel: os.Getenv(prefix + "_LEVEL"),
				Region: os.Getenv(prefix + "_REGION"), BaseURL: os.Getenv(prefix + "_URL"), HTTP: netguard.Policy{Local: true}.Client(netguard.ByOwner),
			})
		})
	}
}

// smoke lists the models, probes one, and takes it through a call and its result.
func smoke(t *testing.T, config llm.Config) {
	if models, err := llm.List(t.Context(), config); err != nil || len(models) == 0 {
		t.Errorf("listed %v, %v", models, err)
	}
	model := open(t, config)
	checks, _, err := llm.Probe(t.Context(), model)
	for _, check := range checks {
		if check.Status == llm.CheckFailed {
			t.Errorf("%s: %s", check.Name, check.Detail)
		}
	}
	if err != nil {
		t.Fatal(err)
	}

	request := llm.Request{System: "Use your tools, and be brief.", MaxOutputTokens: 4096, CacheKey: t.Name(), Tools: []llm.Tool{{
		Name: "notes.read", Description: "Reads a note.", Parameters: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`),
	}}}
	question := llm.Message{Role: llm.RoleUser, Text: "Which word is in the note named today?"}
	first := mustAskWith(t, model, request, question)
	history := []llm.Message{question, stored(t, first.Message)}
	for _, call := range first.Message.Calls {
		history = append(history, llm.Message{Role: llm.RoleTool, CallID: call.ID, Text: "marmalade"})
	}
	if len(first.Message.Calls) == 0 || first.Message.Calls[0].Name != "notes.read" || first.Usage.Output == 0 {
		t.Fatalf("got %+v", first)
	}
	if second := mustAskWith(t, model, request, history...); !strings.Contains(strings.ToLower(second.Message.Text), "marmalade") {
		t.Errorf("got %+v", second)
	}
}
