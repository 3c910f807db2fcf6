package integration

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/envelope"
	"github.com/seed-agents/seed-agents/wire/principal"
)

func TestHelpExplainsTheSettings(t *testing.T) {
	t.Parallel()
	help, err := newServer(t).Command("--help").Output()
	check(t, err)
	wantMention(t, string(help), "--server-port", "3050", "SEED_AGENTS_HTTP_PORT", "--replica-url", "--allow-accounts", "SEED_AGENTS_MASTER_KEY", "keygen")
}

func TestCommandLineMistakesStopStartUp(t *testing.T) {
	t.Parallel()
	for args, reason := range map[string]string{
		"--no-such-flag":                      "--no-such-flag",
		"--db-path=":                          "--db-path needs a value",
		"--db-path":                           "--db-path",
		"--db-path --log-level=debug":         "--db-path needs a value",
		"stray":                               `"stray"; to serve, give no command`,
		"keygn":                               `did you mean "keygen"`,
		"--server-port=http":                  "--server-port",
		"--server-hostname=0.0.0.0":           "--allow-accounts",
		"--allow-accounts=alice":              `"alice"`,
		"--max-concurrent-model-runs=0":       "--max-concurrent-model-runs",
		"--replica-url=file://" + t.TempDir(): "SEED_AGENTS_MASTER_KEY",
	} {
		server := newServer(t, strings.Fields(args)...)
		wantMention(t, refusedStart(t, server), reason)
		if _, err := os.Stat(server.DataDir); err == nil {
			t.Errorf("%s: the data folder was created", args)
		}
	}
	taken := strings.TrimPrefix(startServer(t).URL(), "http://127.0.0.1:")
	wantMention(t, refusedStart(t, newServer(t, "--server-port", taken)), "address already in use", "--server-port")
}

func TestTheDesktopAppsCommandLineWorks(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "Application Support", "a?b#c%20é")
	server := newServer(t, "--server-hostname", "127.0.0.1", "--server-port", "0", "--db-path", filepath.Join(dir, "db", "a.sqlite"),
		"--data-dir", dir, "--hm-server-url", harness.NoSite+"/flag/", "--subscription-auth=true", "--exec-allow-network", "false", "--exec-dns", "127.0.0.1")
	server.Env = []string{"SEED_AGENTS_IPFS_SERVER_URL=" + harness.NoSite + "/variable", "SEED_AGENTS_VERSION=1.2.3"}
	check(t, server.Start())

	_, health := roundTrip(t, server, http.MethodGet, "/agents/api/health", nil, nil)
	wantMention(t, string(health), `"status":"ok"`, `"version":"1.2.3"`,
		`"hmServerUrl":"`+harness.NoSite+`/flag"`, `"ipfsServerUrl":"`+harness.NoSite+`/variable"`)
	wantSame(t, "warnings", strings.Count(server.Process().Log(), "no meaning"), 1)
	if len(bytesOf(t, filepath.Join(dir, "db", "a.sqlite"))) == 0 {
		t.Error("the database is not at --db-path")
	}
}

// These only claim to come from elsewhere: every request goes to the test's own server.
var signsOfElsewhere = []map[string]string{
	{"X-Forwarded-For": "203.0.113.7"},
	{"Forwarded": "for=203.0.113.7"},
	{"Host": "agents.example.com"},
	{"Host": "127.0.0.1.example.com"},
	{"Origin": "https://example.com"},
	{"Origin": "null"},
}

func TestALocalServerServesOnlyItsOwnMachine(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	body, err := envelope.Seal(principal.GenerateKey(), &api.ListAgents{})
	check(t, err)
	for _, headers := range signsOfElsewhere {
		response, data := postBytes(t, server, body, headers)
		wantCBORError(t, response, data, http.StatusForbidden, "--allow-accounts")
		response, _ = roundTrip(t, server, http.MethodGet, "/agents/ws", nil, headers)
		wantSame(t, "the socket's status", response.StatusCode, http.StatusForbidden)
		response, _ = roundTrip(t, server, http.MethodGet, "/api/health", nil, headers)
		wantSame(t, "health's status", response.StatusCode, http.StatusOK)
	}
	for _, headers := range []map[string]string{{"Host": "localhost:3050"}, {"Host": "[::1]:3050"}, {"Origin": "http://localhost:5173"}, {"Origin": "file://"}} {
		response, _ := postBytes(t, server, body, headers)
		wantSame(t, "status", response.StatusCode, http.StatusOK)
	}
}

func TestAPublicServerServesItsListedAccounts(t *testing.T) {
	t.Parallel()
	server := newServer(t)
	listed, other := newUser(t, server), newUser(t, server)
	server.Args = []string{"--allow-accounts", listed.id + ", hm://" + newUser(t, server).id}
	check(t, server.Start())

	body, err := envelope.Seal(listed.key, &api.ListAgents{})
	check(t, err)
	for _, headers := range signsOfElsewhere {
		response, _ := postBytes(t, server, body, headers)
		wantSame(t, "status", response.StatusCode, http.StatusOK)
	}
	refuse(other, &api.ListAgents{}, http.StatusForbidden, "--allow-accounts")

	check(t, server.Stop())
	server.Args = []string{"--allow-accounts=*"}
	check(t, server.Start())
	call(other, &api.ListAgents{})
}
