package integration

import (
	"net/url"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/schema/secrets"
)

func TestHealthCommand(t *testing.T) {
	t.Parallel()
	// ask runs the command in the environment of a container that serves on every address.
	ask := func(server *harness.Server, wantStatus int, wantText string, args ...string) {
		t.Helper()
		address, err := url.Parse(server.URL())
		check(t, err)
		command := server.Command(append([]string{"health"}, args...)...)
		command.Env = append(command.Env, "SEED_AGENTS_HTTP_HOSTNAME=0.0.0.0", "SEED_AGENTS_HTTP_PORT="+address.Port())
		output, _ := command.CombinedOutput()
		if status := command.ProcessState.ExitCode(); status != wantStatus || !strings.Contains(string(output), wantText) {
			t.Fatalf("got status %d and %q, want %d and %q", status, output, wantStatus, wantText)
		}
	}
	replica, key := "--replica-url=file://"+t.TempDir(), "SEED_AGENTS_MASTER_KEY="+secrets.GenerateKey()
	first, second := newServer(t, replica), newServer(t, replica, "--hold")
	first.Env, second.Env = []string{key}, []string{key}

	check(t, first.Start())
	ask(first, 0, "ok\n")
	ask(first, 2, "ftp", "--url", "ftp://127.0.0.1")

	standby, err := second.Launch()
	check(t, err)
	check(t, standby.AwaitLog("standby"))
	ask(second, 1, "standby")
	ask(second, 0, "ok\n", "--url", first.URL())

	check(t, first.Stop())
	check(t, standby.AwaitLog(`"msg":"ready"`))
	ask(second, 0, "degraded\nruns are held")

	check(t, second.Stop())
	ask(second, 1, strings.TrimPrefix(second.URL(), "http://"))
	ask(second, 1, "no server is listening")
}
