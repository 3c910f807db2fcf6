package integration

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// untilLimited sends until a 429, which a slow machine may put off by a request or two.
func untilLimited(e heldEnvelope, allowed int, flag string, headers func(i int) []string) {
	e.t.Helper()
	for i := range allowed + 10 {
		answer := e.send(headers(i)...)
		if answer.status == 200 {
			continue
		}
		wait, _ := strconv.Atoi(answer.header.Get("Retry-After"))
		if i < allowed || answer.status != 429 || !strings.Contains(answer.message(), flag) || wait < 1 || wait > 60 ||
			!strings.Contains(answer.header.Get("Access-Control-Expose-Headers"), "Retry-After") {
			e.t.Fatalf("request %d got %d %q %v", i+1, answer.status, answer.body, answer.header)
		}
		return
	}
	e.t.Fatal("no request was limited")
}

func noHeaders(int) []string { return nil }

// untilSocketLimited subscribes over and over on one socket, which must be closed for it.
func untilSocketLimited(u *user, server *harness.Server, header http.Header) {
	u.t.Helper()
	ctx := patient(u.t)
	conn, _, err := websocket.Dial(ctx, server.URL()+"/agents/ws", &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // Dial owns the body
	check(u.t, err)
	defer func() { _ = conn.CloseNow() }()
	subscribe := holdEnvelope(u, server, &api.Subscribe{Key: "account/" + u.id})
	for range 12 {
		if _, _, err = conn.Read(ctx); err != nil {
			break
		}
		_ = conn.Write(ctx, websocket.MessageBinary, subscribe.body) // the next read tells
	}
	if websocket.CloseStatus(err) != websocket.StatusTryAgainLater {
		u.t.Fatalf("the socket ended with %v", err)
	}
}

func TestRateLimitForAnAccount(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--allow-accounts", "*", "--rate-limit-account", "2")
	busy, other := newUser(t, server), newUser(t, server)
	for range 4 {
		refuse(deviceOf(busy, server, other.key, nil), &api.ListAgents{}, 401, notAuthorized)
	}
	untilLimited(holdEnvelope(busy, server, &api.ListAgents{}), 2, "--rate-limit-account", noHeaders)
	call(other, &api.ListAgents{})
	untilSocketLimited(other, server, nil)
}

func TestRateLimitForAnAddress(t *testing.T) {
	t.Parallel()
	t.Run("without a trusted proxy", func(t *testing.T) {
		t.Parallel()
		server := startServer(t, "--allow-accounts", "*", "--rate-limit-address", "1")
		u := newUser(t, server)
		untilLimited(holdEnvelope(u, server, &api.ListAgents{}), 1, "--rate-limit-address", func(i int) []string {
			return []string{"X-Forwarded-For", fmt.Sprintf("203.0.113.%d", i)}
		})
		_, err := u.Subscribe(patient(t), "account/"+u.id, 0)
		if refusal := wantRefusal(t, err, 429, "--rate-limit-address"); refusal.RetryAfter == 0 {
			t.Error("a refused socket has no Retry-After")
		}
		if status := statusWithoutBody(t, server); status != 429 {
			t.Errorf("a request whose body had not come got %d", status)
		}
		_, err = u.Health(patient(t))
		check(t, err)
	})
	t.Run("behind a trusted proxy", func(t *testing.T) {
		t.Parallel()
		server := startServer(t, "--allow-accounts", "*", "--rate-limit-address", "2", "--trusted-proxies", "127.0.0.1")
		u := newUser(t, server)
		list := holdEnvelope(u, server, &api.ListAgents{})
		untilLimited(list, 2, "--rate-limit-address", func(i int) []string {
			return []string{"X-Forwarded-For", fmt.Sprintf("203.0.113.%d, 2001:db8:0:1::%d", i, i)}
		})
		list.want(200, "X-Forwarded-For", "2001:db8:0:2::1")
		untilSocketLimited(u, server, http.Header{"X-Forwarded-For": {"198.51.100.1"}})
	})
}

func dialOwnServer(t testing.TB, server *harness.Server) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(server.URL(), "http://"))
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	check(t, conn.SetDeadline(time.Now().Add(harness.Patience)))
	return conn
}

// statusWithoutBody announces a large body and sends none of it.
func statusWithoutBody(t testing.TB, server *harness.Server) int {
	conn := dialOwnServer(t, server)
	_, err := fmt.Fprintf(conn, "POST /api/message HTTP/1.1\r\nHost: localhost\r\nContent-Type: %s\r\nContent-Length: 100000000\r\n\r\n", api.MediaType)
	check(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // the connection is closed instead
	check(t, err)
	return response.StatusCode
}

func TestConnectionLimitForAnAddress(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--allow-accounts", "*", "--max-connections-per-address", "2")
	u := newUser(t, server)
	first := u.follow("account/"+u.id, 0)
	u.follow("account/"+u.id, 0)
	refuse(u, &api.ListAgents{}, 429, "--max-connections-per-address")

	first.close()
	for ctx, list := patient(t), holdEnvelope(u, server, &api.ListAgents{}); list.send().status != 200; {
		check(t, ctx.Err())
	}

	for range 4 {
		dialOwnServer(t, server)
	}
	surplus := dialOwnServer(t, server)
	_, _ = fmt.Fprint(surplus, "GET /api/health HTTP/1.1\r\nHost: localhost\r\n\r\n")  // the read tells
	if response, err := http.ReadResponse(bufio.NewReader(surplus), nil); err == nil { //nolint:bodyclose // the connection is closed instead
		t.Errorf("a connection past twice the limit got %s", response.Status)
	}
}

func TestQuotasOnWhatAnAccountHolds(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--quota-agents", "2")
	c := newChat(t, server, startModel(t, echo))
	create := &api.CreateAgent{Definition: harness.Definition()}
	second := call(c.user, create).AgentID
	refuse(c.user, create, 403, "at most 2 agents")
	newChat(t, server, c.model)
	call(c.user, &api.DeleteAgent{AgentID: second})
	call(c.user, create)

	provider := api.ModelProviderConfig{Type: "custom"}
	fillTo(c.user, 199, func(name string) any { return &api.SetModelProvider{Name: name, Provider: provider} })
	refuse(c.user, &api.SetModelProvider{Name: "more", Provider: provider}, 403, "at most 200 model providers")
	call(c.user, &api.SetModelProvider{Name: "0", Provider: provider})

	fillTo(c.user, 1000, func(name string) any { return &api.SetSecret{Name: name, Value: []byte("x")} })
	refuse(c.user, &api.SetSecret{Name: "more", Value: []byte("x")}, 403, "at most 1000 secrets")
	call(c.user, &api.SetSecret{Name: "0", Value: []byte("y")})
	if held := len(call(c.user, &api.ListSecrets{}).Secrets); held != 1000 {
		t.Errorf("the account holds %d secrets", held)
	}

	invite := func(string) any {
		return &api.InviteAgentCollaborator{AgentID: c.agentID, AccountID: principal.GenerateKey().Principal().String(), Role: api.RoleReader}
	}
	fillTo(c.user, 500, invite)
	refuse(c.user, invite("").(*api.InviteAgentCollaborator), 403, "at most 500 collaborators")
}
