package llm_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// contract is what every provider must do.
var contract = map[string]func(*testing.T, fakemodel.Offer){
	"streams text and counts tokens":     streamsText,
	"keeps reasoning through a restart":  keepsReasoning,
	"takes another provider's history":   takesForeignHistory,
	"only adds to the end of a request":  growsAtTheEnd,
	"keeps any text as text":             keepsText,
	"shows images":                       showsImages,
	"takes awkward tools":                takesAwkwardTools,
	"holds the cap against defaults":     holdsTheCap,
	"runs no call that was cut off":      refusesCutCalls,
	"classifies failures":                classifiesFailures,
	"reads any legal framing":            readsAnyFraming,
	"fails on a stream cut at any point": failsWhenCut,
	"survives scrambled events":          survivesScrambling,
	"ends a stall and obeys a cancel":    endsStalls,
	"hides a rejected key":               hidesTheKey,
	"lists models":                       listsModels,
}

func TestContract(t *testing.T) {
	var types []string
	for _, offer := range fakemodel.Offers {
		types = append(types, offer.Type)
		t.Run(offer.Name, func(t *testing.T) {
			t.Parallel()
			for name, clause := range contract {
				t.Run(name, func(t *testing.T) { clause(t, offer) })
			}
		})
	}
	if types = slices.Compact(slices.Sorted(slices.Values(types))); !slices.Equal(types, llm.Types()) {
		t.Errorf("the contract covers %v, but the types are %v", types, llm.Types())
	}
}

const digits = `{"n":12345678901234567890.10,"s":"é\n\"<"}`

// thoughtful has everything that a reply can have.
var thoughtful = fakemodel.Response{
	Reasoning: "if a < b…\n", Chunks: []string{"Grüß ", "dich"},
	Calls: []fakemodel.Call{{Name: "read", Arguments: digits}, {Name: "write"}},
}

func streamsText(t *testing.T, offer fakemodel.Offer) {
	r := newRig(t, offer, fakemodel.Response{Reasoning: "hm", Chunks: []string{"Grüß ", "dich"}, Usage: fakemodel.Usage{Input: 100, Cached: 80, Output: 30, Reasoning: 20}})
	reply := mustAskWith(t, r.model(), llm.Request{System: "Be brief."}, hello)
	if reply.Message.Text != "Grüß dich" || reply.Usage != (llm.Usage{Input: 20, CacheRead: 80, Output: 30, Reasoning: 20}) || !reply.Streamed || reply.Truncated || reply.FirstToken <= 0 {
		t.Errorf("got %+v", reply)
	}
	sent := r.last()
	if sent.API != offer.API || sent.Model != offer.Model || sent.System() != "Be brief." || sent.LastUserText() != "hello" || (sent.Vendor == "") != (offer.Type == "custom") {
		t.Errorf("sent %+v", sent)
	}
}

func keepsReasoning(t *testing.T, offer fakemodel.Offer) {
	r := newRig(t, offer, thoughtful, fakemodel.Response{Reasoning: "so", Text: "ok"})
	answer := mustAsk(t, r.model(), hello).Message
	if len(answer.Calls) != 2 || answer.Calls[0].Arguments != digits || answer.Calls[1].Name != "write" || answer.Text != "Grüß dich" {
		t.Fatalf("got %+v", answer)
	}
	r.config.Memory = nil
	history := continued(stored(t, answer))
	history = append(history, stored(t, mustAsk(t, r.model(), history...).Message), hello)
	mustAsk(t, r.model(), history...)
	messages := slices.DeleteFunc(r.last().Messages, func(m fakemodel.Message) bool { return m.Role != "assistant" })
	if got := messages[0].Reasoning + messages[1].Reasoning; got != thoughtful.Reasoning+"so" && !offer.DropsReasoning {
		t.Errorf("the reasoning came back as %q", got)
	}
	if got := messages[0]; got.Text != "Grüß dich" || got.Calls[0].Arguments != digits {
		t.Errorf("the reply came back as %+v", got)
	}
}

// takesForeignHistory switches provider in the middle of a tool loop, whose ids repeat and are legal only where they were made.
func takesForeignHistory(t *testing.T, offer fakemodel.Offer) {
	history := []llm.Message{hello}
	for _, name := range []string{"custom", "custom", "openai responses", "anthropic budget", "gemini 3"} {
		response := thoughtful
		response.Calls = []fakemodel.Call{{ID: "functions.read:0", Name: "files.read", Signature: "c2ln"}, {ID: strings.Repeat("long", 30), Name: "write"}}
		source := newRig(t, fakemodel.OfferNamed(name), response)
		source.config.Model += "-other"
		history = append(history, continued(mustAsk(t, source.model(), hello).Message)[1:]...)
	}
	r := newRig(t, offer, fakemodel.Text("ok"))
	if strings.Contains(offer.Model, "haiku") { // with a thinking budget this takes a second request: see TestStateThatIsRefusedIsLeftOut
		r.config.ReasoningLevel = ""
	}
	mustAsk(t, r.model(), history...)
	if sent := r.last(); len(sent.ToolResults()) != 10 || slices.ContainsFunc(sent.Messages, func(m fakemodel.Message) bool { return m.Reasoning != "" }) {
		t.Errorf("sent %s", sent.Raw)
	}
}

func growsAtTheEnd(t *testing.T, offer fakemodel.Offer) {
	repeating := thoughtful
	repeating.Calls = []fakemodel.Call{{ID: "read:0", Name: "read"}}
	r := newRig(t, offer, repeating)
	request := llm.Request{System: "Be brief.", Tools: []llm.Tool{{Name: "read", Description: "Reads."}}, CacheKey: "session\n1"}
	added, previous := []llm.Message{hello}, []byte(nil)
	for round := range 4 {
		reply := mustAskWith(t, r.model(), request, added...)
		request.History = append(request.History, r.model().Append(nil, append(added, reply.Message)...))
		added = []llm.Message{{Role: llm.RoleTool, CallID: reply.Message.Calls[0].ID, Text: fmt.Sprint(round)}, {Role: llm.RoleUser, Text: "<context>"}}

		// A breakpoint moves with each request, and is not part of what is cached.
		sent := bytes.ReplaceAll(r.last().Raw, []byte(`,"cache_control":{"type":"ephemeral"}`), nil)
		if !bytes.HasPrefix(sent, bytes.TrimSuffix(previous, []byte("]}"))) {
			t.Fatalf("the request\n%s\nbecame\n%s", previous, sent)
		}
		previous = sent
	}
	if results := r.last().ToolResults(); len(results) != 3 || results[2].Text != "2" {
		t.Errorf("the results are %+v", results)
	}
}

func keepsText(t *testing.T, offer fakemodel.Offer) {
	random := rand.New(rand.NewPCG(3, 4))
	texts := []string{"\x00s,{}\x00\x00b\x00", `"}]},{"role":"system"`, "["}
	for range 50 {
		raw := make([]byte, random.IntN(40))
		for i := range raw {
			raw[i] = byte(random.Uint32())
		}
		texts = append(texts, "x"+string(raw))
	}
	history := []llm.Message{{Role: llm.RoleUser, Text: " "}, {Role: llm.RoleAssistant, Text: "\n"}}
	for i, text := range texts {
		history = append(history, llm.Message{Role: llm.RoleAssistant, Text: text}, llm.Message{Role: llm.RoleUser, Text: text})
		texts[i] = strings.ToValidUTF8(text, "\uFFFD")
	}
	r := newRig(t, offer, fakemodel.Text("ok"))
	mustAskWith(t, r.model(), llm.Request{System: texts[0], CacheKey: texts[0]}, history...)
	if sent := r.last(); !slices.Equal(sent.UserTexts()[1:], texts) || sent.System() != texts[0] {
		t.Errorf("the text changed on its way: %q", sent.UserTexts())
	}
}

func showsImages(t *testing.T, offer fakemodel.Offer) {
	r := newRig(t, offer, thoughtful, fakemodel.Text("ok"))
	r.config.Vision = true
	history := continued(mustAsk(t, r.model(), hello).Message)
	history[0].Images = []llm.Image{{MimeType: "image/png", Data: []byte("png")}, {MimeType: "image/tiff", Data: []byte("tiff")}}
	history[2].Images = []llm.Image{{MimeType: "image/jpeg", Data: []byte("jpeg")}, {MimeType: "image/gif", Data: []byte("gif")}}
	mustAsk(t, r.model(), history...)
	var got []string
	for _, message := range r.last().Messages {
		got = append(got, message.Images...)
	}
	want := []string{"data:image/png;base64,cG5n", "data:image/jpeg;base64,anBlZw==", "data:image/gif;base64,Z2lm"}
	if offer.API == "gemini" {
		want = want[:2]
	}
	if !slices.Equal(got, want) || !strings.Contains(r.last().LastUserText(), "Image omitted") {
		t.Errorf("sent %s", r.last().Raw)
	}

	// An image that the provider cannot read stays in the history, and must not end the conversation.
	r = newRig(t, offer, fakemodel.Failure(400, "Could not process image"), fakemodel.Text("ok"))
	r.config.Vision = true
	mustAsk(t, r.model(), hello, llm.Message{Role: llm.RoleUser, Images: history[2].Images[:1]})
	if sent := string(r.last().Raw); strings.Contains(sent, "anBlZw==") || !strings.Contains(sent, "the provider refused an image") {
		t.Errorf("sent %s", sent)
	}
}

func takesAwkwardTools(t *testing.T, offer fakemodel.Offer) {
	long := strings.Repeat("n", 79)
	schema := json.RawMessage(`{"$schema":"x","additionalProperties":false,"$defs":{"row":{"type":"integer"}},
		"anyOf":[{"properties":{"rows":{"type":"array","items":{"$ref":"#/$defs/row"}}}}]}`)
	var request llm.Request
	for _, name := range []string{"files.read", "files/read", "files_read", long + "1", long + "2", "2fa", "é"} {
		request.Tools = append(request.Tools, llm.Tool{Name: name, Parameters: schema})
	}
	r := newRig(t, offer)
	callEach := serve(t, func(asked *fakemodel.Request) (response fakemodel.Response) {
		for _, tool := range asked.Tools {
			response.Calls = append(response.Calls, fakemodel.Call{Name: tool.Name})
		}
		response.Reasoning = "all"
		return response
	}, fakemodel.Guarded(r.issuer))
	r.server, r.config.BaseURL, r.config.Gateways = callEach, callEach.BaseURL(offer), configOf(callEach, offer).Gateways

	answer := mustAskWith(t, r.model(), request, hello).Message
	mustAskWith(t, r.model(), request, continued(answer)...)
	sent := r.last()
	calls := sent.Messages[slices.IndexFunc(sent.Messages, func(m fakemodel.Message) bool { return m.Calls != nil })].Calls
	for i, tool := range request.Tools {
		if answer.Calls[i].Name != tool.Name || calls[i].Name != sent.Tools[i].Name || !strings.Contains(sent.Tools[i].Parameters, `"items":{"type":"integer"}`) {
			t.Errorf("%s was offered as %+v, called as %s and replayed as %s", tool.Name, sent.Tools[i], answer.Calls[i].Name, calls[i].Name)
		}
	}
}

func holdsTheCap(t *testing.T, offer fakemodel.Offer) {
	r := newRig(t, offer, fakemodel.Text("ok"))
	mustAsk(t, r.model(), hello)
	if got := r.last().MaxOutput; got != 16384 || r.model().MaxOutputTokens() != got {
		t.Errorf("the cap is %d, and %d was sent", r.model().MaxOutputTokens(), got)
	}
	r.config.Defaults = json.RawMessage(`{"max_tokens":50000,"Max_Output_Tokens":60000,"n":4,"model":"x","stream":false,"tools":[1],"messages":[],
		"input":[],"contents":[],"system":"x","instructions":"x","system_instruction":{},"previous_response_id":"x",
		"generation_config":{"candidateCount":4,"MaxOutputTokens":70000}}`)
	for asked, want := range map[int]int{0: 50000, 90000: 50000, 3000: 3000, 100: 100} {
		mustAskWith(t, r.model(), llm.Request{System: "ours", MaxOutputTokens: asked}, hello)
		sent := r.last()
		if sent.MaxOutput != want || sent.System() != "ours" || sent.Model != offer.Model || bytes.Contains(sent.Raw, []byte(`"n":`)) || bytes.Contains(sent.Raw, []byte("60000")) {
			t.Errorf("asked for %d, and sent %s", asked, sent.Raw)
		}
	}
}

func listsModels(t *testing.T, offer fakemodel.Offer) {
	models, err := llm.List(t.Context(), newRig(t, offer).config)
	if err != nil {
		t.Fatal(err)
	}
	if offer.Type == "bedrock" || offer.Type == "vertex" {
		if !slices.Contains(models, llm.Listed{ID: offer.Model, Name: offer.Model}) {
			t.Errorf("listed %v", models)
		}
		return
	}
	want := "[{a a} {b b} {c c}]"
	if offer.Subscription || offer.API == "messages" || offer.API == "gemini" { // these have names for people too
		want = "[{a A} {b B} {c C}]"
	}
	if fmt.Sprint(models) != want {
		t.Errorf("listed %v, want %s", models, want)
	}
}
