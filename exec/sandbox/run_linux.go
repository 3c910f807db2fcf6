package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/seed-agents/seed-agents/exec/sandbox/internal/cgroup"
	"github.com/seed-agents/seed-agents/exec/sandbox/internal/netns"
	"github.com/seed-agents/seed-agents/exec/sandbox/internal/proxy"
)

const (
	bootTimeout  = 30 * time.Second
	drainTimeout = 10 * time.Second
	// niceness lets the server go first when cores are short.
	niceness = 10
)

var errOutOfReach = errors.New("a folder above it is closed to the sandbox's user, and the server may not mount it elsewhere")

// host is what the probe found to run commands with.
type host struct {
	config  Config
	bwrap   string
	backend backend
	view    view
	cgroups *cgroup.Parent
}

// killed is the cause with which a running command's context ends.
type killed Kill

func (k killed) Error() string { return string(k) }

// execution is one command on its way.
type execution struct {
	*host
	command Command
	began   time.Time
	group   *cgroup.Group
	stop    context.CancelCauseFunc

	// streams are descriptors 1 to 3.
	streams [3]capture
	pipes   []*os.File
	reading sync.WaitGroup

	// first is the sandbox's first process, whose end is the end of all the others.
	first *os.Process
	proxy *proxy.Proxy
	boot  time.Duration
}

func (h *host) run(caller context.Context, command Command) (result Result, err error) {
	ctx, stop := context.WithCancelCause(caller)
	defer stop(nil)
	e := &execution{host: h, command: command, began: time.Now(), stop: stop}
	if e.group, err = h.cgroups.New(); err != nil {
		return Result{}, fmt.Errorf("the sandbox did not start: %w", err)
	}
	defer func() {
		if err := e.group.Remove(); err != nil {
			h.config.Log.Warn("a sandbox's cgroup is left until the next start", "error", err)
		}
	}()
	result, err = e.run(ctx)
	if caller.Err() != nil && (err != nil || result.Killed == KilledByCancel) {
		return result, context.Cause(caller)
	}
	if err != nil {
		return Result{}, fmt.Errorf("the sandbox did not start: %w", err)
	}
	return result, nil
}

func (e *execution) run(ctx context.Context) (Result, error) {
	l, err := e.plan(e.command, e.group)
	defer l.close()
	if err != nil {
		return Result{}, err
	}
	var g gate
	if g, l.files[gateFD], err = newGate(); err != nil {
		return Result{}, err
	}
	defer func() { _ = g.Close() }()
	if err := e.openStreams(l); err != nil {
		return Result{}, err
	}
	// The kernel kills the sandbox when the thread that started it ends.
	var process *exec.Cmd
	release, err := onOwnThread(func() (staged bool, err error) {
		uid, _ := e.config.owner()
		if staged, err = bringWithinReach(l.binds, uid); err != nil {
			return staged, err
		}
		process = e.process(l, e.group)
		return staged, process.Start()
	})
	defer release()
	if err != nil {
		return Result{}, err
	}
	l.close()
	return e.supervise(ctx, process, g)
}

// openStreams reads each pipe until the last process that holds it has gone.
func (e *execution) openStreams(l *launch) error {
	var onText func(string)
	if e.command.OnOutput != nil {
		var one sync.Mutex
		onText = func(text string) {
			one.Lock()
			defer one.Unlock()
			e.command.OnOutput(text)
		}
	}
	onFlood := func() { e.stop(killed(KilledForOutput)) }
	text := capture{limit: MaxOutputBytes, onText: onText, onFlood: onFlood}
	e.streams = [3]capture{text, text, {limit: MaxValueBytes, onFlood: onFlood}}
	for at := range e.streams {
		reader, writer, err := os.Pipe()
		if err != nil {
			return err
		}
		l.files[at+1], e.pipes = writer, append(e.pipes, reader)
		e.reading.Go(func() {
			_, _ = io.Copy(&e.streams[at], reader)
			_ = reader.Close()
		})
		// Only a pipe's owner can open it again as /dev/stdout.
		if err := writer.Chown(e.config.owner()); err != nil {
			return err
		}
	}
	return nil
}

func (e *execution) supervise(ctx context.Context, process *exec.Cmd, g gate) (Result, error) {
	if err := e.admit(ctx, g); err != nil {
		// Bubblewrap, killed at the wrong moment, leaves its child waiting for ever. So it
		// gets time to find the gate closed.
		_ = g.Close()
		defer time.AfterFunc(5*time.Second, func() { _ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }).Stop()
		e.wait(process)
		if said, _ := e.streams[1].text(); said != "" {
			err = errors.New(strings.TrimSpace(said))
		}
		return Result{}, err
	}
	timer := time.AfterFunc(e.command.Timeout, func() { e.stop(killed(KilledByTimeout)) })
	defer timer.Stop()
	first := e.first
	spare := context.AfterFunc(ctx, func() { _ = first.Kill() })
	if !e.cgroups.Has(cgroup.Memory) {
		go watchMemory(ctx, first.Pid, e.limits().MemoryBytes, func() { e.stop(killed(KilledForMemory)) })
	}
	e.wait(process)
	spare()
	return e.result(exitCode(process.ProcessState), context.Cause(ctx)), nil
}

// admit waits for the first process, sets up what needs its id, and lets it through.
func (e *execution) admit(ctx context.Context, g gate) error {
	_ = g.SetDeadline(time.Now().Add(bootTimeout))
	defer context.AfterFunc(ctx, func() { _ = g.SetReadDeadline(time.Now()) })()
	pid, err := g.await()
	if err != nil {
		return fmt.Errorf("wait for its first process: %w", err)
	}
	if e.first, err = os.FindProcess(pid); err != nil {
		return err
	}
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, pid, niceness)
	if e.config.Network {
		uid, gid := e.config.owner()
		listener, err := netns.Listen(pid, proxyPort, uid, gid)
		if err != nil {
			return fmt.Errorf("%w: %w", errNoProxy, err)
		}
		e.proxy = proxy.Serve(listener, e.config.Outbound, e.command.Hosts)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	e.boot = time.Since(e.began)
	return g.open()
}

// wait returns once every process has gone: the kernel ends the others before the first
// can be reaped, and bubblewrap exits after that.
func (e *execution) wait(process *exec.Cmd) {
	_ = process.Wait()
	if e.first != nil {
		_ = e.first.Kill() // in case something killed bubblewrap instead
		_ = e.first.Release()
	}
	for _, pipe := range e.pipes {
		// A pipe that was sent over a socket can outlive every process.
		_ = pipe.SetReadDeadline(time.Now().Add(drainTimeout))
	}
	e.reading.Wait()
	if e.proxy != nil {
		e.proxy.Close()
	}
}

func (h *host) limits() cgroup.Limits {
	memoryMiB, processes := h.backend.overhead()
	return cgroup.Limits{MemoryBytes: int64(h.config.MemoryMiB+memoryMiB) << 20, Processes: h.config.Processes + processes, CPUs: h.config.CPUs}
}
