package integration

import (
	"io"
	"os"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
)

func hangOnAStory(r *fakemodel.Request) fakemodel.Response {
	if r.LastUserText() == "story" {
		return fakemodel.Response{Text: "Once upon", Hang: true}
	}
	return echo(r)
}

func TestChatInATerminal(t *testing.T) {
	t.Parallel()
	const promptShown, ctrlC, left, up = "\x1b[?2004h> ", "\x03", "\x1b[D", "\x1b[A"
	keyboard, tty, err := pty.Open()
	check(t, err)
	t.Cleanup(func() { _, _ = tty.Close(), keyboard.Close() })
	before, err := term.GetState(int(keyboard.Fd()))
	check(t, err)

	l, model := newLaptop(t), startModel(t, hangOnAStory)
	command := l.command(onModel(model)...)
	command.Stdin, command.Stdout, command.Stderr = tty, tty, tty
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	run, screen := startCommand(t, command), newPrintout()
	go func() { _, _ = io.Copy(screen, keyboard) }()

	var shown []string
	press := func(keys string, then ...string) {
		t.Helper()
		_, err := keyboard.WriteString(keys)
		check(t, err)
		shown = append(shown, then...)
		screen.await(t, shown...)
	}
	press("", promptShown)
	press("helo"+left+"l\r", "echo: hello", promptShown)
	press(up+" again\r", "echo: hello again", promptShown)
	press("see \x1b[200~one\r\ntwo\x1b[201~\r", "echo: see one\r\ntwo", promptShown)
	press("story\r", "Once upon")
	press(ctrlC, "(stopped)", promptShown)
	press("still there?\r", "echo: still there?", promptShown)
	press(ctrlC)
	run.exit(0)

	if after, err := term.GetState(int(keyboard.Fd())); err != nil || *after != *before {
		t.Errorf("the terminal was left as %+v (%v), and had been %+v", after, err, before)
	}
	check(t, l.server.Start()) // chat's own server has let go of the database
}

func TestChatOnAPipeStopsItsTurnAndExitsOnInterrupt(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	owner := l.owner()
	run := l.chat("story\nnever sent\n", onModel(startModel(t, hangOnAStory))...)
	run.stdout.await(t, "Once upon")
	check(t, run.command.Process.Signal(os.Interrupt))
	run.exit(1, "interrupted").wantAnswers("Once upon\n")

	check(t, l.server.Start())
	session := &chat{user: owner, sessionID: call(owner, &api.ListSessions{}).Sessions[0].ID}
	session.wantLog("user: story", "assistant: Once upon")
}

func TestChatSaysThatItsServerIsHeld(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.server.Args = append(l.server.Args, "--hold")
	check(t, l.server.Start())
	l.chat("", onModel(startModel(t, echo), "--server", l.server.URL())...).exit(0, "runs are held")
}
