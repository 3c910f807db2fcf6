package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

var exampleOutput = regexp.MustCompile(`^account z6Mk\w{44}\nthe device sees Helper\nonce revoked it gets 401\n$`)

func TestAPIExamples(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	try := func(t *testing.T, program string, args ...string) {
		run := startCommand(t, exec.Command(program, append(args, server.URL())...)).exit(0)
		if !exampleOutput.MatchString(run.stdout.String()) {
			t.Errorf("the example printed:\n%s", run.stdout)
		}
	}
	t.Run("Go", func(t *testing.T) {
		t.Parallel()
		try(t, "go", "run", "../docs/examples/go")
	})
	t.Run("JavaScript", func(t *testing.T) {
		t.Parallel()
		// A reader puts the file in a folder where the SDK is installed.
		folder := t.TempDir()
		check(t, os.Symlink(nodeModules(t), filepath.Join(folder, "node_modules")))
		check(t, os.CopyFS(folder, os.DirFS("../docs/examples/javascript")))
		try(t, "node", filepath.Join(folder, "signed-request.mjs"))
	})
}
