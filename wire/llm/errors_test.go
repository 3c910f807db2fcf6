package llm_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/llm"
	"github.com/seed-agents/seed-agents/wire/netguard"
)

func TestFailuresAreClassified(t *testing.T) {
	type response = fakemodel.Response
	body := func(status int, raw string) response { return response{Status: status, Raw: []byte(raw)} }
	inStream := func(code any) response {
		return response{Text: "half", Error: &fakemodel.Error{Code: code, Message: "its words"}}
	}
	call := []fakemodel.Call{{Name: "write", Arguments: `{"path":"a"}`}}
	var manyCalls []string
	for i := range llm.MaxCalls + 1 {
		manyCalls = append(manyCalls, fragment(i, fmt.Sprint(i), "read", "{}"))
	}
	for name, c := range map[string]struct {
		response  response
		transient bool
		status    int
		words     string
	}{
		"400":                 {fakemodel.Failure(400, "its words"), false, 400, "its words"},
		"404 as text":         {body(404, "404 page not found\n"), false, 404, "404 page not found"},
		"404 from Ollama":     {body(404, `{"error":"model not found"}`), false, 404, "model not found"},
		"408":                 {body(408, ""), true, 408, "Request Timeout"},
		"409":                 {fakemodel.Failure(409, "no"), false, 409, "no"},
		"429":                 {fakemodel.Failure(429, "slow down"), true, 429, "slow down"},
		"429 quota":           {body(429, `{"error":{"message":"pay","code":"insufficient_quota"}}`), false, 429, "pay"},
		"502 page":            {body(502, "<html>…</html>"), true, 502, "Bad Gateway"},
		"503 in a list":       {body(503, `[{"error":{"message":"busy"}}]`), true, 503, "busy"},
		"long message":        {fakemodel.Failure(500, "x"+strings.Repeat("é", 20000)), true, 500, "xéé"},
		"200 with an error":   {body(200, `{"error":{"code":429,"message":"slow"}}`), true, 429, "slow"},
		"200 with a page":     {body(200, "<!doctype html>"), false, 0, "baseUrl"},
		"200 with nothing":    {body(200, ""), true, 0, "ended before"},
		"in-stream 503":       {inStream(503), true, 503, "its words"},
		"in-stream 400":       {inStream(400), false, 400, "its words"},
		"in-stream name":      {inStream("server_error"), true, 0, "its words"},
		"in-stream no code":   {inStream(nil), false, 0, "its words"},
		"error event":         {body(200, "event: error\ndata: {\"type\":\"overloaded_error\",\"message\":\"busy\"}\n\n"), true, 0, "busy"},
		"error in a choice":   {sse(text("half"), `{"choices":[{"error":{"code":502,"message":"down"}}]}`, "[DONE]"), true, 502, "down"},
		"finish with error":   {sse(text("half"), finish("error"), "[DONE]"), true, 0, "broke off"},
		"content filter":      {response{Text: "half", Finish: "content_filter"}, false, 0, "content filter"},
		"clean early end":     {sse(text("half")), true, 0, "ended before"},
		"cut text":            {response{Text: "half", Cut: true}, true, 0, "ended before"},
		"cut arguments":       {response{Calls: call, Cut: true, StopAfter: 2}, true, 0, "ended before"},
		"cut after a call":    {response{Calls: call, Cut: true}, true, 0, "ended before"},
		"end marker in call":  {sse(fragment(0, "a", "write", ""), "[DONE]"), true, 0, "ended before"},
		"cut after reopening": {sse(fragment(0, "a", "read", "{}"), finish("tool_calls"), fragment(1, "b", "read", "{")), true, 0, "ended before"},
		"garbled chunk":       {sse(text("a"), `{"choices":[{`, text("c"), finish("stop")), true, 0, "not valid JSON"},
		"empty":               {response{Text: " \n"}, false, 0, "empty reply"},
		"only reasoning":      {response{Reasoning: "hm", Finish: "length"}, false, 0, "output limit"},
		"too large":           {response{Raw: []byte("data: " + text(strings.Repeat("x", llm.MaxReplyBytes+1)) + "\n\n")}, false, 0, "limit of 8 MiB"},
		"too many calls":      {sse(manyCalls...), false, 0, "256 tool calls"},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, fakemodel.Sequence(c.response))
			_, err := ask(t, open(t, configFor(server.URL)), hello)
			failure := wantFailure(t, err, c.transient, c.words)
			if failure.Status != c.status || len(failure.Message) > 1024 || !utf8.ValidString(failure.Message) {
				t.Errorf("got %#v, want status %d and a short valid message", failure, c.status)
			}
			if server.Count() != 1 {
				t.Errorf("made %d requests", server.Count())
			}
		})
	}
}

func TestFailureKeepsUsage(t *testing.T) {
	reply, err := ask(t, open(t, configFor(serve(t, fakemodel.Sequence(fakemodel.Response{})).URL)), hello)
	if err == nil || reply.Usage != (llm.Usage{Input: 10, Output: 5}) {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestRetryAfter(t *testing.T) {
	inAnHour := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	for header, want := range map[string]time.Duration{
		"600": 10 * time.Minute, inAnHour: time.Hour, "1e30": 24 * time.Hour, "-900": 0, "NaN": 0, "soon": 0,
	} {
		_, err := ask(t, open(t, configFor(serve(t, fakemodel.Sequence(fakemodel.Response{Status: 429, RetryAfter: header})).URL)), hello)
		if got := wantFailure(t, err, true, "").RetryAfter; got.Round(5*time.Minute) != want {
			t.Errorf("%s: got %s, want %s", header, got, want)
		}
	}
}

func serveHandler(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestStallIsTransient(t *testing.T) {
	for name, url := range map[string]string{
		"before the headers": serve(t, func(r *fakemodel.Request) fakemodel.Response {
			r.Wait(nil)
			return fakemodel.Response{}
		}).URL,
		"in mid-answer": serve(t, fakemodel.Sequence(fakemodel.Response{Text: "half", Hang: true})).URL,
		"with keep-alives": serveHandler(t, func(w http.ResponseWriter, _ *http.Request) {
			for http.NewResponseController(w).Flush() == nil {
				_, _ = fmt.Fprintf(w, ": ping\n\ndata: %s\n\n", text(""))
			}
		}),
	} {
		t.Run(name, func(t *testing.T) {
			config := configFor(url)
			config.IdleTimeout = 50 * time.Millisecond
			_, err := ask(t, open(t, config), hello)
			_ = wantFailure(t, err, true, "produced nothing for 50ms")
		})
	}
}

func TestSlowProgressIsNotAStall(t *testing.T) {
	t.Parallel()
	config := configFor(serveHandler(t, func(w http.ResponseWriter, _ *http.Request) {
		pace := time.NewTicker(50 * time.Millisecond)
		defer pace.Stop()
		for range 30 {
			<-pace.C
			_, _ = w.Write(sse(delta(`"reasoning":"hm"`)).Raw)
			_ = http.NewResponseController(w).Flush()
		}
		_, _ = w.Write(sse(text("hi"), finish("stop")).Raw)
	}))
	config.IdleTimeout = time.Second
	mustAsk(t, open(t, config), hello)
}

func TestConnectionFailures(t *testing.T) {
	dropping := serveHandler(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	_, err := ask(t, open(t, configFor(dropping+"?token=hidden")), hello)
	if failure := wantFailure(t, err, true, "connection"); strings.Contains(failure.Message, "hidden") {
		t.Errorf("the error shows the URL: %v", err)
	}

	guarded := configFor(dropping)
	guarded.HTTP = netguard.Policy{}.Client(netguard.ByOwner)
	_, err = ask(t, open(t, guarded), hello)
	if _, ok := errors.AsType[*netguard.Refusal](wantFailure(t, err, false, "--allow-private-hosts")); !ok {
		t.Error("the refusal is not wrapped")
	}

	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	_, err = ask(t, open(t, configFor(untrusted.URL)), hello)
	_ = wantFailure(t, err, false, "certificate")
}

func TestRedirects(t *testing.T) {
	other := serve(t, fakemodel.Sequence(fakemodel.Text("hi")))
	url := serveHandler(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.String() {
		case "/old/chat/completions?v=1":
			http.Redirect(w, r, "/new", http.StatusPermanentRedirect)
		case "/new":
			_, _ = w.Write(sse(text("hi"), finish("stop")).Raw)
		default:
			http.Redirect(w, r, other.URL+"/chat/completions", http.StatusTemporaryRedirect)
		}
	})
	mustAsk(t, open(t, configFor(url+"/old?v=1")), hello)
	_, err := ask(t, open(t, configFor(url)), hello)
	_ = wantFailure(t, err, false, "redirects to "+other.URL)
	if other.Connections() != 0 {
		t.Error("the request followed a redirect to another origin")
	}
}

func TestErrorsHideTheKey(t *testing.T) {
	config := configFor(serve(t, fakemodel.Sequence(fakemodel.Text("hi")), fakemodel.WithAPIKey("sk-right")).URL)
	config.APIKey = "sk-wrong"
	_, err := ask(t, open(t, config), hello)
	_ = wantFailure(t, err, false, `incorrect API key provided: "Bearer [key]"`)
	config.APIKey = " sk-right\n"
	mustAsk(t, open(t, config), hello)
}

func TestOperatorEnvironmentNeverReachesAProvider(t *testing.T) {
	server := serve(t, fakemodel.Sequence(fakemodel.Text("hi")))
	for _, name := range []string{"API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"} {
		t.Setenv("OPENAI_"+name, "operator")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: operator")
	t.Setenv("OPENAI_BASE_URL", server.URL+"/operator")
	mustAsk(t, open(t, configFor(server.URL)), hello)
	if header := server.Requests()[0].Header; strings.Contains(fmt.Sprint(header), "operator") || header["Authorization"] != nil {
		t.Errorf("sent %v", header)
	}
}

func TestAnErrorInsideAStreamHidesAnAccessToken(t *testing.T) {
	const token = "access-token-of-the-subscription"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(sse(`{"type":"error","message":"upstream refused Bearer ` + token + `"}`).Raw)
	}))
	defer server.Close()
	config := configThrough([]string{llm.SubscriptionGateway + "=" + server.URL}, "", fakemodel.OfferNamed("chatgpt"))
	config.SignIn = func(context.Context, string) (string, string, error) { return token, "account", nil }
	_, err := ask(t, open(t, config), hello)
	_ = wantFailure(t, err, false, "upstream refused Bearer [key]")
}
