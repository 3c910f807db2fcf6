package integration

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
)

var install = flag.Bool("install", false, "install the committed tree from a release archive and from a clone")

func TestInstalling(t *testing.T) {
	if !*install {
		t.Skip("it compiles the product twice; run it with -install")
	}
	checkout, err := filepath.Abs("..")
	check(t, err)
	machine := t.TempDir()
	shell := func(script string) string {
		t.Helper()
		command := exec.Command("bash", "-euc", script)
		command.Dir, command.Env = machine, append(os.Environ(), "CHECKOUT="+checkout)
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, output)
		}
		return string(output)
	}
	shell(`git clone --quiet "$CHECKOUT" clone; mkdir installed unpacked`)
	shell(`bin=$PWD/installed; cd clone; GOBIN=$bin go install ./app/cmd/seed-agents; cp -r docs "$bin"`)
	shell(`touch clone/docs/untracked; clone/app/release/build.sh 1.2.3-test dist`)
	shell(`rm -rf clone; (cd dist; sha256sum -c seed-agents_*.sha256); tar -xzf dist/seed-agents_*.tar.gz -C unpacked --strip-components 1`)
	shell(`cd unpacked; test -s README.md; test -s docs/cli.md; test ! -e docs/untracked; bash -n completions/seed-agents.bash; test -s completions/_seed-agents`)
	wantMention(t, shell(`unpacked/seed-agents --version`), "1.2.3-test")

	for _, folder := range []string{"installed", "unpacked"} {
		t.Run(folder, func(t *testing.T) {
			model := startModel(t, fakemodel.Sequence(calling(writeCall("name", "Ada")), fakemodel.Text("Noted, Ada.")))
			server := harness.NewServer(filepath.Join(machine, folder, "seed-agents"), filepath.Join(t.TempDir(), "data"))
			t.Cleanup(server.KillAll)
			check(t, server.Start())
			run := func(input string, args ...string) *commandRun {
				t.Helper()
				command := server.Command(append(args, "--server", server.URL())...)
				command.Dir, command.Stdin = filepath.Join(machine, folder), strings.NewReader(input)
				return startCommand(t, command).exit(0)
			}
			run("", "providers", "set", "local", "--type", "custom", "--base-url", model.URL)
			run("", "apply", "docs/examples/alert-triage.yaml", "--provider", "local", "--model", "fake")
			run("I am Ada\n", "chat", "--agent", "Alert triage").wantAnswers("Noted, Ada.\n")

			server.KillAll()
			check(t, server.Start())
			run("", "memory", "cat", "Alert triage", "name").wantAnswers("Ada")
		})
	}
}
