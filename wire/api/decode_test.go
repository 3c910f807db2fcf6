package api_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

func raw(t *testing.T, text string) dagcbor.Raw {
	t.Helper()
	data, err := dagcbor.FromJSON([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return data
}

// agent is a valid CreateAgent action, with some fields added or replaced.
func agent(fields string) string {
	return `{"definition":{"name":"n","systemPrompt":"p","modelProvider":"mp","model":"m",` + fields + `}}`
}

func message(parts string) string { return `{"sessionId":"s","content":[` + parts + `]}` }

func repeated(item string, n int) string { return strings.Repeat(item+",", n-1) + item }

func TestDecodeNamesTheFieldAndTheCause(t *testing.T) {
	model := `{"provider":"p","model":"m"}`
	for _, c := range []struct {
		req          any
		action, want string
	}{
		{&api.GetAgent{}, `[]`, "action must be a map, not a list"},
		{&api.GetAgent{}, `{"AgentId":"a"}`, "agentId is required"},
		{&api.GetAgent{}, `{"agentId":" \n"}`, "agentId must not be empty"},
		{&api.GetAgent{}, `{"agentId":"` + strings.Repeat("é", 129) + `"}`, "agentId must have at most 256 bytes, not 258"},
		{&api.ListSessions{}, `{"agentId":null}`, "agentId must be text, not null"},
		{&api.ListSessions{}, `{"cursor":null}`, "cursor must be a map, not null"},
		{&api.ListSessions{}, `{"cursor":{"idBefore":"i"}}`, "cursor.updatedBefore is required"},
		{&api.ListSessions{}, `{"includeChildren":0}`, "includeChildren must be a boolean, not a number"},
		{&api.ListSessions{}, `{"limit":"5"}`, "limit must be a whole number, not text"},
		{&api.ListSessions{}, `{"limit":1.5}`, "limit must be a whole number within range, not 1.5"},
		{&api.GetSession{}, `{"sessionId":"s","afterSeq":-1}`, "afterSeq must be at least 0, not -1"},
		{&api.SetSecret{}, `{"name":"n","value":"v"}`, "value must be bytes, not text"},
		{&api.SetAgentPublicRead{}, `{"agentId":"a"}`, "publicRead is required"},
		{&api.WriteAgentMemoryFile{}, `{"content":true}`, "content must be text or bytes, not a boolean"},
		{&api.UpdateSession{}, `{"title":null}`, "title must be text, not null"},
		{&api.UpdateSession{}, `{"thoroughness":"x"}`, `thoroughness must be one of quick, normal, deep, not "x"`},
		{&api.UpdateSession{}, `{"modelOverride":{"provider":"p"}}`, "modelOverride.model is required"},
		{&api.BeginFileUpload{}, `{"size":1,"target":{"kind":"memory","agentId":"a"}}`, "target.path is required"},
		{&api.BeginFileUpload{}, `{"size":1,"target":{"kind":"session-attachment"}}`, "target.sessionId is required"},
		{&api.CreateAgent{}, agent(`"enabledModels":[` + repeated(model, 2) + `,{"provider":"p","model":4}]`),
			"definition.enabledModels[2].model must be text, not a number"},
		{&api.CreateAgent{}, agent(`"enabledModels":[` + repeated(model, 33) + `]`), "definition.enabledModels must have at most 32 items, not 33"},
		{&api.CreateAgent{}, agent(`"tools":["a",""]`), "definition.tools[1] must not be empty"},
		{&api.CreateAgent{}, agent(`"tools":{}`), "definition.tools must be a list, not a map"},
		{&api.CreateAgent{}, agent(`"metadata":null`), "definition.metadata must be a map, not null"},
		{&api.CreateAgent{}, agent(`"metadata":{"a":"` + strings.Repeat("x", 16379) + `"}`),
			"definition.metadata must have at most 16384 bytes when encoded, not 16385"},
		{&api.CreateAgent{}, agent(`"systemPrompt":1`), "definition.systemPrompt must be text or a list of blocks, not a number"},
		{&api.CreateAgent{}, agent(`"systemPrompt":[{"block":{},"children":[{}]}]`), "definition.systemPrompt[0].children[0].block is required"},
		{&api.CreateAgent{}, agent(`"systemPrompt":"` + strings.Repeat("x", 4<<20) + `"`),
			"definition.systemPrompt must have at most 4194304 bytes when encoded, not 4194309"},
		{&api.CreateAgent{}, agent(`"systemPrompt":[{"block":{},"children":[` + repeated("0", 100_000) + `]}]`),
			"definition.systemPrompt[0].children takes the request over its limit of 100000 list items"},
		{&api.MessageSession{}, message(``), "content must not be empty"},
		{&api.MessageSession{}, message(`{"type":"text"}`), "content[0].text is required"},
		{&api.MessageSession{}, message(`{"type":"attachment"}`), "content[0].id is required"},
		{&api.MessageSession{}, message(`{"type":"context","lines":["` + strings.Repeat("x", 2049) + `"]}`),
			"content[0].lines[0] must have at most 2048 bytes, not 2049"},
	} {
		err := api.Decode(raw(t, c.action), c.req)
		if e, ok := errors.AsType[*api.Error](err); !ok || e.Status != 400 || e.Message != c.want {
			t.Errorf("got %#v, want 400 %s", err, c.want)
		}
	}
	err := api.Decode(dagcbor.Raw{0xa1}, &api.GetAgent{})
	if e, ok := errors.AsType[*api.Error](err); !ok || e.Status != 400 {
		t.Errorf("a cut action gave %#v", err)
	}
}

func TestDecodeAccepts(t *testing.T) {
	for action, want := range map[string]any{
		`{"_":"GetAgent","ts":1,"new":[null],"agentId":" a "}`: &api.GetAgent{AgentID: "a"},
		`{"agentId":"a","title":" "}`:                          &api.CreateSession{AgentID: "a"},
		`{"agentId":"a","title":"\ufeffÉté 世界"}`:               &api.CreateSession{AgentID: "a", Title: "\ufeffÉté 世界"},
		`{"limit":0,"includeChildren":false}`:                  &api.ListSessions{Limit: new(int64(0)), IncludeChildren: new(false)},
		`{"sessionId":"s","verb":"read","input":null}`:         &api.InvokeSessionTool{SessionID: "s", Verb: "read", Input: dagcbor.Raw{0xf6}},
		`{"agentId":"a","path":"p","content":" x\r\n"}`:        &api.WriteAgentMemoryFile{AgentID: "a", Path: "p", Content: api.Content(" x\r\n")},
		`{"sessionId":"s","modelOverride":null,"thoroughness":"deep"}`: &api.UpdateSession{
			SessionID:     "s",
			ModelOverride: api.Nullable[api.ModelOverride]{Set: true, Null: true},
			Thoroughness:  api.Nullable[string]{Set: true, Value: "deep"},
		},
		agent(`"tools":[],"systemPrompt":[{"block":{"x":[1]}}]`): &api.CreateAgent{Definition: api.AgentDefinition{
			Name: "n", ModelProvider: "mp", Model: "m", Tools: &[]string{},
			SystemPrompt: api.Prompt{Blocks: []api.Block{{Block: raw(t, `{"x":[1]}`)}}},
		}},
	} {
		got := newLike(want)
		if err := api.Decode(raw(t, action), got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", action, got, err)
		}
	}
}

func newLike(pointer any) any { return reflect.New(reflect.TypeOf(pointer).Elem()).Interface() }

func TestAppendingToDecodedBytesLeavesTheActionAlone(t *testing.T) {
	action, err := dagcbor.Marshal(api.SetSecret{Name: "n", Value: []byte("v"), Metadata: raw(t, `{}`)})
	if err != nil {
		t.Fatal(err)
	}
	var req api.SetSecret
	if err := api.Decode(action, &req); err != nil || cap(req.Value) != 1 || cap(req.Metadata) != 1 {
		t.Errorf("got capacities %d and %d, %v", cap(req.Value), cap(req.Metadata), err)
	}
}

func TestAMistakeInTheTargetIsNotBadInput(t *testing.T) {
	type badTag struct {
		A string `json:"a" check:"no-such-rule"`
	}
	type badType struct {
		A chan int `json:"a"`
	}
	for _, req := range []any{nil, api.GetAgent{}, (*api.GetAgent)(nil), &badTag{}, &badType{}} {
		err := api.Decode(raw(t, `{"a":"x"}`), req)
		if _, isInput := errors.AsType[*api.Error](err); err == nil || isInput {
			t.Errorf("%T: got %#v", req, err)
		}
	}
}
