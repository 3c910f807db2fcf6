package integration

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/principal"
)

func wantCORS(t testing.TB, response *http.Response, status int, methods string) {
	t.Helper()
	what := response.Request.Method + " " + response.Request.URL.Path
	wantSame(t, what, response.StatusCode, status)
	for name, want := range map[string]string{
		"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "Content-Type, Accept", "Access-Control-Allow-Methods": methods,
		"Access-Control-Expose-Headers": "X-Agents-Protocol, Retry-After", "X-Agents-Protocol": "3",
	} {
		wantSame(t, what+": "+name, response.Header.Get(name), want)
	}
}

func TestEveryPrefixServesEveryRoute(t *testing.T) {
	t.Parallel()
	c := startChat(t, echo)
	for _, prefix := range []string{"/api", "/agents/api", "/hm/api/agents", "/hm/api/apps"} {
		response, body := roundTrip(t, c.server, http.MethodPost, prefix+"/message", statingProtocol(c.user, 3, &api.ListAgents{}), nil)
		wantCORS(t, response, http.StatusOK, "POST, OPTIONS")
		wantMention(t, string(body), "ListAgentsResponse", c.agentID)
		response, _ = roundTrip(t, c.server, http.MethodPost, prefix+"/message", []byte("broken"), nil)
		wantCORS(t, response, http.StatusBadRequest, "POST, OPTIONS")
		response, _ = roundTrip(t, c.server, http.MethodOptions, prefix+"/message", nil, map[string]string{"Origin": "https://example.com"})
		wantCORS(t, response, http.StatusNoContent, "GET, POST, OPTIONS")

		for path, parts := range map[string][]string{
			"/health":                       {`"status":"ok"`, `"protocol":3`, `"minClientProtocol":1`, `"webTools":{`, `"codeExecRuntimes":[`},
			"/version":                      {`"commit":`, `"branch":`, `"date":`, `"protocol":3`, `"minClientProtocol":1`},
			"/perf":                         {`"since":`, `"action.ListAgents":{`, `"counters":{`},
			"/perf/sessions/" + c.sessionID: {`"eventCount":0`, `"runs":[]`, `"tools":{}`},
		} {
			response, body = roundTrip(t, c.server, http.MethodGet, prefix+path, nil, nil)
			wantCORS(t, response, http.StatusOK, "GET, POST, OPTIONS")
			wantSame(t, "the type of "+path, response.Header.Get("Content-Type"), "application/json")
			wantMention(t, string(body), parts...)
		}
		response, body = roundTrip(t, c.server, http.MethodGet, prefix+"/perf/sessions/none", nil, nil)
		wantCORS(t, response, http.StatusNotFound, "GET, POST, OPTIONS")
		wantSame(t, "the error", strings.TrimSpace(string(body)), `{"error":"Session not found"}`)
	}
	for _, prefix := range []string{"/agents", "/hm/api/agents", "/hm/api/apps"} {
		conn, _, err := websocket.Dial(patient(t), c.server.URL()+prefix+"/ws", nil) //nolint:bodyclose // Dial owns the body
		check(t, err)
		socket := &rawSocket{conn, t}
		socket.want("connected")
		socket.send(c.user, &api.Subscribe{Key: "account/" + c.id})
		socket.want("subscribed")
		check(t, conn.CloseNow())
		response, _ := roundTrip(t, c.server, http.MethodGet, prefix+"/ws", nil, nil)
		wantSame(t, "a socket's route without an upgrade", response.StatusCode, http.StatusBadRequest)
	}
	for _, prefix := range []string{"", "/hm/api/agents", "/hm/api/apps"} {
		_, body := roundTrip(t, c.server, http.MethodGet, prefix+"/metrics", nil, nil)
		wantMention(t, string(body), "# TYPE ")
	}
	for _, request := range []string{"GET /", "GET /api/message", "POST /api/health", "GET /api/health/", "GET //api/health", "GET /api/ws", "GET /hm/api/health"} {
		method, path, _ := strings.Cut(request, " ")
		response, body := roundTrip(t, c.server, method, path, nil, nil)
		wantSame(t, request, fmt.Sprintf("%d %s %q", response.StatusCode, body, response.Header.Get("Access-Control-Allow-Origin")), `404 Not Found ""`)
	}
}

func TestPerfTimesEachStageOfATurn(t *testing.T) {
	t.Parallel()
	const thought = 30 // milliseconds, which the timings must account for
	replies := fakemodel.Sequence(calling(writeCall("a.md", "private")), fakemodel.Text("private"))
	c := startChat(t, func(r *fakemodel.Request) fakemodel.Response {
		time.Sleep(thought * time.Millisecond)
		return replies(r)
	})
	c.say("private")
	c.awaitRest()
	get := func(path string, into any) {
		_, body := roundTrip(t, c.server, http.MethodGet, path, nil, nil)
		check(t, json.Unmarshal(body, into))
		if strings.Contains(string(body), "private") {
			t.Errorf("%s needs no signature, and shows content: %s", path, body)
		}
	}

	var perf struct {
		Since   int64
		Metrics map[string]struct {
			Count, LastAt                  int64
			Min, Max, Mean, P50, P95, Last float64
		}
		Counters map[string]struct{ Count int }
	}
	get("/api/perf", &perf)
	for stage, count := range map[string]int64{
		"request.receive": 4, "request.verify": 4, "request.commit": 4, "action.MessageSession": 1,
		"job.model_turn.wait": 2, "job.tool_call.wait": 1, "job.tool_call.work": 1, "prompt.assemble": 2, "provider.ttft": 2, "provider.turn": 2,
	} {
		m := perf.Metrics[stage]
		if m.Count != count || m.LastAt < perf.Since || m.Min < 0 || m.Min > min(m.Mean, m.P50, m.Last) || m.P50 > m.P95 || max(m.Mean, m.P95, m.Last) > m.Max {
			t.Errorf("%s is %+v, want %d samples, among %v", stage, m, count, perf.Metrics)
		}
	}
	if perf.Metrics["provider.ttft"].Min < thought || perf.Metrics["action.MessageSession"].Min < 2*thought {
		t.Errorf("the model's time is missing from %+v", perf.Metrics)
	}
	wantSame(t, "finished runs", perf.Counters["run.succeeded"].Count, 1)

	var session struct {
		EventCount int
		Runs       []struct {
			ID, Status     string
			DispatchWaitMs *int
			ActiveMs       int
		}
		Totals struct{ ActiveMs, ModelGapMs int }
		Tools  map[string]struct{ Count int }
		Turns  struct{ Count, TotalTurnMs, TotalTtftMs, MaxTurnMs int }
	}
	get("/api/perf/sessions/"+c.sessionID, &session)
	wantSame(t, "events, runs, writes and model calls", [4]int{session.EventCount, len(session.Runs), session.Tools["write"].Count, session.Turns.Count}, [4]int{4, 1, 1, 2})
	run := session.Runs[0]
	if run.ID != c.newestRun().ID || run.DispatchWaitMs == nil || session.Turns.MaxTurnMs < thought ||
		min(run.ActiveMs, session.Totals.ActiveMs, session.Totals.ModelGapMs, session.Turns.TotalTurnMs, session.Turns.TotalTtftMs) < 2*thought {
		t.Errorf("the session's timings are %+v", session)
	}
	if meta := c.payloads()[3].Meta; meta.DurationMs < thought || meta.Turn.Index != 2 {
		t.Errorf("the answer's meta is %+v", meta)
	}
}

// The app passes these flags and no variable, polls health on localhost, and quits with SIGTERM.
func TestStartingAsTheDesktopAppDoes(t *testing.T) {
	t.Parallel()
	dataDir, workDir := filepath.Join(t.TempDir(), "Application Support", "Seed", "agents"), t.TempDir()
	check(t, os.MkdirAll(dataDir, 0o755))
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	port := probe.Addr().(*net.TCPAddr).Port
	command := newServer(t).Command("--server-hostname=127.0.0.1", fmt.Sprint("--server-port=", port),
		"--db-path="+filepath.Join(dataDir, "agents.sqlite"), "--data-dir="+dataDir,
		"--hm-server-url=http://localhost:1", "--ipfs-server-url=http://localhost:2", "--subscription-auth=true")
	var output strings.Builder
	command.Dir, command.Env, command.Stdout, command.Stderr = workDir, []string{"HOME=" + workDir}, &output, &output
	check(t, probe.Close())
	check(t, command.Start())
	t.Cleanup(func() {
		_, _ = command.Process.Kill(), command.Wait() // both fail once it has exited
		if t.Failed() {
			t.Log(&output)
		}
	})

	c, err := client.New(fmt.Sprint("http://localhost:", port), principal.GenerateKey())
	check(t, err)
	var health api.Health
	for ctx := patient(t); health.Status != api.HealthOK; time.Sleep(10 * time.Millisecond) {
		check(t, ctx.Err())
		if response, err := http.Get(fmt.Sprintf("http://localhost:%d/agents/api/health", port)); err == nil { //nolint:bodyclose // drain closes it
			check(t, json.Unmarshal(drain(t, response), &health))
		}
	}
	wantSame(t, "the site and the gateway", health.HMServerURL+" "+health.IPFSServerURL, "http://localhost:1 http://localhost:2")

	// The first healthy answer must mean that a chat works, with a model on this machine.
	u := &user{Client: c, t: t}
	agentID, err := harness.CreateAgent(patient(t), c, startModel(t, echo).URL)
	check(t, err)
	desktop := (&chat{user: u, agentID: agentID}).newSession()
	desktop.say("hello")
	desktop.wantLog("user: hello", "assistant: echo: hello")

	check(t, command.Process.Signal(syscall.SIGTERM))
	check(t, command.Wait())
	if strays, _ := os.ReadDir(workDir); len(strays) > 0 {
		t.Errorf("the server wrote %v outside its data folder", strays)
	}
}
