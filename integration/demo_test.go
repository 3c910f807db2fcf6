package integration

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// startDemo runs the demo for a user whose settings point at things that it must
// leave alone. It returns the demo's temporary folder too.
func startDemo(t *testing.T) (*commandRun, string) {
	theirs := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the demo used the user's settings: %s %s", r.Method, r.URL)
	}))
	t.Cleanup(theirs.Close)
	temporary := filepath.Join(t.TempDir(), "two words")
	check(t, os.Mkdir(temporary, 0o700))
	server := newServer(t)
	server.Env = []string{
		"TMPDIR=" + temporary, "SEED_AGENTS_DB_PATH=" + server.DBPath(), "SEED_AGENTS_HOLD=true", "SEED_AGENTS_MASTER_KEY=theirs",
		"SEED_AGENTS_HM_SERVER_URL=" + theirs.URL, "BUCKET_NAME=theirs", "AWS_ENDPOINT_URL_S3=" + theirs.URL,
	}
	t.Cleanup(func() {
		if _, err := os.Stat(server.DataDir); err == nil {
			t.Error("the demo used the user's data folder")
		}
	})
	return startCommand(t, server.Command("demo")), temporary
}

func wantDemoCleanedUp(t *testing.T, run *commandRun, temporary string) {
	t.Helper()
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("the demo left %v (%v)", left, err)
	}
	pid, err := strconv.Atoi(regexp.MustCompile(`process (\d+)`).FindStringSubmatch(run.stdout.String())[1])
	check(t, err)
	if syscall.Kill(pid, 0) == nil {
		t.Errorf("the demo left its server, process %d", pid)
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	run, temporary := startDemo(t)
	output := run.exit(0).stdout.String()
	story := []string{"scripted", "→ write", "kill -9", "deleted " + temporary, "→ read", "My memory says: The launch is on Thursday.", "The turn finished"}
	if !printedInOrder(output, story) || strings.Count(output, "Saved.") != 1 {
		t.Errorf("want %q in:\n%s", story, output)
	}
	wantDemoCleanedUp(t, run, temporary)
}

func TestDemoCleansUpWhenInterrupted(t *testing.T) {
	t.Parallel()
	run, temporary := startDemo(t)
	run.stdout.await(t, "Begin a turn")
	check(t, run.command.Process.Signal(os.Interrupt))
	wantDemoCleanedUp(t, run.exit(1, "did not finish"), temporary)
}
