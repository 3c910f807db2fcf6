package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/app/internal/config"
	"github.com/seed-agents/seed-agents/exec/sandbox"
)

// A trial is a program that prints 42, for one runtime.
type trial struct {
	runtime       sandbox.Runtime
	code, install string
}

var trials = []trial{
	{sandbox.Shell, `echo $((6 * 7)) >answer && read -r answer <answer && echo "$answer"`, "install a POSIX shell as /bin/sh"},
	{sandbox.Python, `print(6 * 7)`, "install Python as /usr/bin/python3: `apt-get install python3`"},
	{sandbox.TypeScript, `const answer: number = 6 * 7; console.log(String(answer))`, "install Bun on the server's PATH: `npm install --global bun`"},
}

// ExamineSandbox tries each runtime as the server would. A sandbox that does not start is
// reported at the level absent, since a server is sound without one.
func ExamineSandbox(ctx context.Context, c *config.Config, absent Level, report func(Finding)) {
	const subject = "sandbox"
	e := &exam{Config: c, report: report}
	box := sandbox.Open(c.Sandbox())
	status := box.Status()
	if !status.Available {
		text := status.Reason + " Agents have no execute tool."
		if status.Detail != "" {
			text += "\n" + status.Detail
		}
		report(Finding{absent, subject, text, status.Fix})
		return
	}
	uid, _ := box.Owner()
	e.ok(subject, "%s, as user %d; limits: memory by %s, processes by %s, CPU by %s", status.Backend, uid, status.Memory, status.Processes, status.CPU)
	if c.ExecBackendReplaced {
		e.note(subject, "bubblewrap is used in place of microsandbox, and shares the host's kernel", "set --exec-backend to bubblewrap or gvisor")
	}
	if status.Outdated {
		e.note(subject, "this gVisor is so old that ls fails in it", "install a current release from https://gvisor.dev")
	}
	if status.NoCgroup != "" {
		e.note(subject, "this process cannot use cgroups for every limit: "+status.NoCgroup,
			"give the server a cgroup of its own, as Delegate=yes in a systemd unit does; its health says what it got")
	}
	for _, t := range trials {
		e.try(ctx, box, t)
	}
}

func (e *exam) try(ctx context.Context, box *sandbox.Sandbox, t trial) {
	subject := "runtime " + string(t.runtime)
	if slices.Contains(e.Exec.Without, t.runtime) {
		return
	}
	if e.Exec.Root != "" {
		t.install = "put python3 or bun in /usr/bin or /usr/local/bin of " + e.Exec.Root
	}
	if !slices.Contains(box.Runtimes(), t.runtime) {
		e.note(subject, "its interpreter is not in the sandbox, so agents are not offered it", t.install)
		return
	}
	result, err := box.Run(ctx, sandbox.Command{Runtime: t.runtime, Code: t.code, Timeout: time.Minute})
	if err == nil && result.Stdout != "42\n" {
		err = fmt.Errorf("a trial ended with status %d: %s", result.ExitCode, strings.TrimSpace(result.Stdout+result.Stderr))
	}
	if err != nil {
		e.fail(subject, err.Error(), "raise --exec-memory-mib or --exec-max-processes if they are low, or "+t.install)
	} else {
		e.ok(subject, "ran a trial in %d ms", result.Duration.Milliseconds())
	}
}
