package api_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

func TestEncode(t *testing.T) {
	for want, value := range map[string]any{
		`{"_":"ListAgents"}`:                     api.ListAgents{},
		`{"_":"ListAgentsResponse","agents":[]}`: &api.ListAgentsResponse{},
		`{"_":"Error","message":"Run 7 failed"}`: api.Errorf(502, "Run %d failed", 7),
		`{"_":"error","code":"c","message":"m"}`: api.ErrorFrame{Message: "m", Code: "c"},
		`{"_":"connected","connectedAt":5}`:      &api.ConnectedFrame{ConnectedAt: 5},
		`{"_":"UpdateSession","sessionId":"s","thoroughness":null}`: api.UpdateSession{
			SessionID: "s", Thoroughness: api.Nullable[string]{Set: true, Null: true},
		},
		`{"_":"change","key":"account/a","value":{"reason":"agent-created"}}`: api.ChangeFrame{
			Key: "account/a", Value: api.Hint{Reason: api.HintAgentCreated},
		},
		`{"_":"appendPartial","key":"k","patch":{"textDelta":"<\"é\n"},"partialId":"p"}`: api.PartialFrame{
			Key: "k", PartialID: "p", Patch: api.Patch{TextDelta: "<\"é\n"},
		},
	} {
		if got, err := api.EncodeJSON(value); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
		if got, err := api.Encode(value); err != nil || !bytes.Equal(got, raw(t, want)) {
			t.Errorf("got %x, %v; want the CBOR of %s", got, err, want)
		}
	}
	for _, value := range []any{nil, "text", map[string]any{}, (*api.GetAgent)(nil)} {
		if got, err := api.Encode(value); err == nil {
			t.Errorf("Encode(%#v) = %x, want an error", value, got)
		}
	}
}

func TestEmptyValuesThatClientsNeed(t *testing.T) {
	for _, c := range []struct {
		value   any
		field   string
		present bool
	}{
		{api.GetAgentResponse{}, `"sessions"`, false},
		{api.GetAgentResponse{Sessions: []api.SessionInfo{}}, `"sessions":[]`, true},
		{api.AgentDefinition{}, `"tools"`, false},
		{api.AgentDefinition{Tools: new([]string)}, `"tools":[]`, true},
		{api.AgentDefinition{SystemPrompt: api.Prompt{Blocks: []api.Block{}}}, `"systemPrompt":[]`, true},
		{api.AgentMemoryFile{Content: new("")}, `"content":""`, true},
		{api.AgentMemoryFile{Content: new("")}, `"data"`, false},
		{api.ModelProviderConfig{}, `"secretRefs"`, false},
		{api.Payload{Type: api.PayloadMessage}, `"content":""`, true},
		{api.Payload{Type: api.PayloadToolResult}, `"content"`, false},
		{api.Payload{Type: api.PayloadToolResult}, `"output"`, false},
		{api.RunUsage{}, `"total":0`, true},
	} {
		data, err := dagcbor.Marshal(c.value)
		if err != nil {
			t.Fatal(err)
		}
		if text, err := json.Marshal(dagcbor.Raw(data)); err != nil || strings.Contains(string(text), c.field) != c.present {
			t.Errorf("%s in %s should be %v: %v", c.field, text, c.present, err)
		}
	}
	if text, err := json.Marshal(api.Health{}); err != nil || !strings.Contains(string(text), `"codeExecRuntimes":[]`) {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestPayloadSurvivesAnEvent(t *testing.T) {
	for _, kind := range []string{api.PayloadMessage, api.PayloadToolCall} {
		var sent api.Payload
		fill(reflect.ValueOf(&sent).Elem(), "", 0)
		sent.Type = kind
		data, err := dagcbor.Marshal(sent)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := (api.SessionEvent{Event: data}).Payload(); err != nil || !reflect.DeepEqual(got, sent) {
			t.Errorf("got %+v, %v; want %+v", got, err, sent)
		}
	}
}

func TestUnmarshalReadsTextAndNull(t *testing.T) {
	var got struct {
		Prompt  api.Prompt           `json:"p"`
		Content api.Content          `json:"c"`
		Cleared api.Nullable[string] `json:"n"`
	}
	err := dagcbor.Unmarshal(raw(t, `{"p":"# Hi","c":"é","n":null}`), &got)
	if err != nil || got.Prompt.Markdown != "# Hi" || string(got.Content) != "é" || !got.Cleared.Set || !got.Cleared.Null {
		t.Errorf("got %+v, %v", got, err)
	}
}
