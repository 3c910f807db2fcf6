package integration

import (
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/seed-agents/seed-agents/integration/harness"
)

// console runs commands with the key of a tree's owner, in a folder of its own.
type console struct {
	*tree
	dir string
	env []string
}

func consoleScenario(t *testing.T, server *harness.Server, name string, test func(*testing.T, *console)) {
	treeScenario(t, server, name, func(t *testing.T, tr *tree) { test(t, newConsole(tr)) })
}

func newConsole(tr *tree) *console {
	c := &console{tree: tr, dir: tr.t.TempDir()}
	key := filepath.Join(tr.t.TempDir(), "key")
	check(tr.t, os.WriteFile(key, hex.AppendEncode(nil, tr.key.Seed()), 0o600))
	c.env = []string{"SEED_AGENTS_KEY_FILE=" + key, "SEED_AGENTS_SERVER_URL=" + tr.server.URL(), "TERM=xterm"}
	return c
}

func (c *console) command(args ...string) *exec.Cmd {
	command := c.server.Command(args...)
	command.Dir, command.Env = c.dir, append(command.Env, c.env...)
	return command
}

// pipe starts a command with input.
func (c *console) pipe(input string, args ...string) *commandRun {
	c.t.Helper()
	command := c.command(args...)
	command.Stdin = strings.NewReader(input)
	return startCommand(c.t, command)
}

// ok runs a command that must succeed, and returns its output.
func (c *console) ok(args ...string) string {
	c.t.Helper()
	return c.pipe("", args...).exit(0).stdout.String()
}

// fails runs a command that must end with a status and a message, and print no result.
func (c *console) fails(status int, message string, args ...string) {
	c.t.Helper()
	c.pipe("", args...).exit(status, message).wantAnswers("")
}

func printedJSON[T any](c *console, args ...string) (value T) {
	c.t.Helper()
	check(c.t, json.Unmarshal([]byte(c.ok(append(args, "--json")...)), &value))
	return value
}

func (c *console) writeFile(name, content string) string {
	c.t.Helper()
	check(c.t, os.MkdirAll(filepath.Dir(filepath.Join(c.dir, name)), 0o700))
	check(c.t, os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o600))
	return name
}

func (c *console) readFile(name string) string {
	c.t.Helper()
	data, err := os.ReadFile(filepath.Join(c.dir, name))
	check(c.t, err)
	return string(data)
}

// inTerminal starts a command on a terminal of 100 columns.
func (c *console) inTerminal(args ...string) (run *commandRun, screen *printout, keyboard *os.File) {
	keyboard, tty, err := pty.Open()
	check(c.t, err)
	c.t.Cleanup(func() { _, _ = tty.Close(), keyboard.Close() })
	check(c.t, pty.Setsize(keyboard, &pty.Winsize{Cols: 100, Rows: 40}))
	command, screen := c.command(args...), newPrintout()
	command.Stdin, command.Stdout, command.Stderr = tty, tty, tty
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	go func() { _, _ = io.Copy(screen, keyboard) }()
	return startCommand(c.t, command), screen, keyboard
}
