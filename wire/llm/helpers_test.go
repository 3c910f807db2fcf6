package llm_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/chatgpt"
	"github.com/seed-agents/seed-agents/wire/llm"
	"github.com/seed-agents/seed-agents/wire/netguard"
)

var hello = llm.Message{Role: llm.RoleUser, Text: "hello"}

func serve(t testing.TB, script func(*fakemodel.Request) fakemodel.Response, options ...fakemodel.Option) *fakemodel.Server {
	server := fakemodel.Start(script, options...)
	t.Cleanup(server.Close)
	return server
}

// loopback refuses any other host before it resolves the name, so a mistake here cannot reach a vendor.
var loopback = func() netguard.Policy {
	hosts, _ := netguard.ParseHostList("127.0.0.1")
	denied, _ := netguard.ParseHostList("*.com,*.ai")
	return netguard.Policy{Local: true, AllowHosts: hosts, DenyHosts: denied}
}()

func configFor(url string) llm.Config {
	return llm.Config{Type: "custom", BaseURL: url, Model: "fake", HTTP: loopback.Client(netguard.ByOwner)}
}

func configOf(server *fakemodel.Server, offer fakemodel.Offer) llm.Config {
	return configThrough(server.Gateways(), server.BaseURL(offer), offer)
}

func configThrough(gateways []string, baseURL string, offer fakemodel.Offer) llm.Config {
	config := configFor(baseURL)
	config.Type, config.Model, config.Region, config.ReasoningLevel, config.APIKey = offer.Type, offer.Model, offer.Region, offer.Level, offer.Key()
	config.Gateways, _ = llm.ParseGateways(gateways) // a mistake shows as a nil pointer
	config.Gateways.HTTP, config.Memory = config.HTTP, llm.NewMemory()
	return config
}

// rig is one offer, served by a strict fake that demands its credentials and its reasoning back.
type rig struct {
	fakemodel.Offer
	t      *testing.T
	server *fakemodel.Server
	issuer *fakemodel.Issuer
	config llm.Config
}

func newRig(t *testing.T, offer fakemodel.Offer, responses ...fakemodel.Response) *rig {
	r := &rig{Offer: offer, t: t, issuer: fakemodel.StartIssuer()}
	t.Cleanup(r.issuer.Close)
	options := []fakemodel.Option{fakemodel.Guarded(r.issuer), fakemodel.WithModels("a", "b", "c")}
	if !offer.DropsReasoning {
		options = append(options, fakemodel.InsistOnReasoning())
	}
	r.server = serve(t, fakemodel.Sequence(responses...), options...)
	if r.config = configOf(r.server, offer); offer.Subscription {
		r.config.SignIn = signInAt(t, r.issuer)
	}
	return r
}

func signInAt(t *testing.T, fake *fakemodel.Issuer) llm.SignIn {
	issuer, login := chatgpt.Issuer{URL: fake.URL, HTTP: loopback.Client(netguard.ByOwner)}, chatgpt.NewLogin()
	redirect, err := fake.Approve(issuer.Page(login))
	code, _ := login.Code(redirect)
	held, refusal := issuer.Exchange(t.Context(), login, code)
	if err != nil || refusal != nil {
		t.Fatal(err, refusal)
	}
	return func(ctx context.Context, rejected string) (_, _ string, err error) {
		if rejected != "" {
			held, err = issuer.Refresh(ctx, held)
		}
		return held.Access, held.AccountID, err
	}
}

func (r *rig) model() llm.Model { return open(r.t, r.config) }

// last returns the latest request, and fails if any had to be refused.
func (r *rig) last() *fakemodel.Request {
	r.t.Helper()
	requests := r.server.Requests()
	if refused := r.server.Rejections(); len(refused) > 0 || len(requests) == 0 {
		r.t.Fatalf("the provider took %d requests, and refused %q", len(requests), refused)
	}
	return requests[len(requests)-1]
}

func open(t testing.TB, config llm.Config) llm.Model {
	t.Helper()
	model, err := llm.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// ask sends one request and checks what holds for every reply.
func ask(t *testing.T, model llm.Model, history ...llm.Message) (llm.Reply, error) {
	t.Helper()
	return askWith(t, model, llm.Request{}, history...)
}

func askWith(t *testing.T, model llm.Model, request llm.Request, history ...llm.Message) (llm.Reply, error) {
	t.Helper()
	var streamed strings.Builder
	request.History = append(request.History, model.Append(nil, history...))
	reply, err := model.Stream(t.Context(), request, func(delta string) {
		if delta == "" || !utf8.ValidString(delta) {
			t.Errorf("bad delta %q", delta)
		}
		streamed.WriteString(delta)
	})
	if err == nil && streamed.String() != reply.Message.Text {
		t.Errorf("streamed %q, but the reply is %q", streamed.String(), reply.Message.Text)
	}
	if err != nil && (reply.Message.Text != "" || reply.Message.Calls != nil) {
		t.Errorf("a failure came with a message: %+v", reply.Message)
	}
	return reply, err
}

func mustAsk(t *testing.T, model llm.Model, history ...llm.Message) llm.Reply {
	t.Helper()
	return mustAskWith(t, model, llm.Request{}, history...)
}

func mustAskWith(t *testing.T, model llm.Model, request llm.Request, history ...llm.Message) llm.Reply {
	t.Helper()
	reply, err := askWith(t, model, request, history...)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// replyTo returns the reply to a scripted response, once the strict fake has accepted it back as history.
func replyTo(t *testing.T, response fakemodel.Response) llm.Reply {
	t.Helper()
	model := open(t, configFor(serve(t, fakemodel.Sequence(response, fakemodel.Text("ok"))).URL))
	reply := mustAsk(t, model, hello)
	mustAsk(t, model, continued(reply.Message)...)
	return reply
}

func continued(answer llm.Message) []llm.Message {
	history := []llm.Message{hello, answer}
	for _, call := range answer.Calls {
		history = append(history, llm.Message{Role: llm.RoleTool, CallID: call.ID, Text: "done"})
	}
	return history
}

func wantFailure(t *testing.T, err error, transient bool, words string) *llm.Error {
	t.Helper()
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Transient != transient || !strings.Contains(failure.Message, words) {
		t.Fatalf("got %#v, want transient=%t with %q", err, transient, words)
	}
	return failure
}

func sse(events ...string) fakemodel.Response {
	return fakemodel.Response{Raw: []byte("data: " + strings.Join(events, "\n\ndata: ") + "\n\n")}
}

func delta(members string) string { return `{"choices":[{"delta":{` + members + `}}]}` }

func text(escaped string) string { return delta(`"content":"` + escaped + `"`) }

func finish(reason string) string {
	return fmt.Sprintf(`{"choices":[{"delta":{},"finish_reason":%q}]}`, reason)
}

// fragment leaves out an index of -1, and an empty id or name.
func fragment(index int, id, name, arguments string) string {
	var members, function string
	if index >= 0 {
		members += fmt.Sprintf(`"index":%d,`, index)
	}
	if id != "" {
		members += fmt.Sprintf(`"id":%q,`, id)
	}
	if name != "" {
		function = fmt.Sprintf(`"name":%q,`, name)
	}
	return delta(fmt.Sprintf(`"tool_calls":[{%s"function":{%s"arguments":%q}}]`, members, function, arguments))
}
