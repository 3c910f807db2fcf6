package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// patience is a timeout that only a hung command meets.
const patience = 2 * time.Minute

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal("this test needs " + what)
	}
	t.Skip("this test needs " + what)
}

// box is a sandbox that has passed its probe.
type box struct{ *Sandbox }

func open(t testing.TB, config Config) box {
	t.Helper()
	config.Timeout = patience
	b := box{Open(config)}
	if status := b.Status(); !status.Available {
		lacking(t, "a sandbox. "+status.Reason+" "+status.Detail+"; "+status.Fix)
	}
	return b
}

// workspace lies in a folder that is closed to other users, as a server's data folder is.
func (b box) workspace(t testing.TB) string {
	t.Helper()
	closed := t.TempDir()
	dir := filepath.Join(closed, "workspace")
	check(t, os.Chmod(closed, 0o700))
	check(t, os.Mkdir(dir, 0o700))
	uid, gid := b.Owner()
	check(t, os.Chown(dir, uid, gid))
	return dir
}

func (b box) run(t testing.TB, command Command) Result {
	t.Helper()
	if !slices.Contains(b.Runtimes(), command.Runtime) {
		lacking(t, command.interpreter().program+" in /usr/bin, or for Bun on PATH")
	}
	result, err := b.Run(t.Context(), command)
	check(t, err)
	return result
}

func shell(code string) Command { return Command{Runtime: Shell, Code: code} }

func python(code string) Command { return Command{Runtime: Python, Code: code} }

func wantOutput(t testing.TB, result Result, stdout string) {
	t.Helper()
	if result.ExitCode != 0 || result.Stdout != stdout {
		t.Errorf("status %d and output %.2000q, want 0 and %.2000q; errors: %.2000s", result.ExitCode, result.Stdout, stdout, result.Stderr)
	}
}

func wantMention(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.2000q", part, text)
		}
	}
}

// processesIn counts the host's processes that have workspace mounted as theirs.
func processesIn(workspace string) (count int) {
	tables, _ := filepath.Glob("/proc/[0-9]*/mountinfo")
	// The table gives a path within its file system, which the temporary folder may be the top of.
	name := strings.TrimPrefix(workspace, os.TempDir())
	for _, table := range tables {
		if mounts, _ := os.ReadFile(table); strings.Contains(string(mounts), name+" "+WorkspaceDir+" ") {
			count++
		}
	}
	return count
}

// eventually polls for what the kernel does without telling anyone.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never saw that " + what)
		}
	}
}
