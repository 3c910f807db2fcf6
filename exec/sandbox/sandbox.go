// Package sandbox runs code that a model wrote, cut off from the server and its host.
//
// Each command gets new namespaces, an unprivileged user, the system folders read-only,
// one writable workspace, and no network but a proxy under the outbound policy. When
// Run returns, or the server dies, none of its processes is left. Where that cannot be
// set up, nothing runs.
//
// Not for import outside this module.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/seed-agents/seed-agents/exec/fair"
	"github.com/seed-agents/seed-agents/wire/netguard"
)

// The backends.
const (
	Bubblewrap = "bubblewrap"
	GVisor     = "gvisor"
	Off        = "off"
)

// MaxTimeout is the longest that a command may ask for, unless the configured timeout is longer.
const MaxTimeout = 300 * time.Second

// DefaultUID lies in a range that distributions and systemd give to nobody.
const DefaultUID = 65533

// Config is the operator's choices. A zero field takes its default.
type Config struct {
	Backend string
	// Root is a folder that replaces the host's system folders.
	Root string
	// Hide lists files and folders of the host that must not show, should they lie in the system folders.
	Hide []string
	// UID is the user and group that code runs as when the server is root.
	UID int
	// Without lists runtimes to withhold.
	Without []Runtime

	CPUs      int
	MemoryMiB int
	// Processes counts threads too.
	Processes int
	TmpMiB    int
	// Timeout is for a command that names none.
	Timeout time.Duration

	Network  bool
	Outbound netguard.Policy

	MaxConcurrent int
	// AcquireWait is how long Acquire waits for a slot.
	AcquireWait time.Duration

	Log *slog.Logger
}

func (c Config) withDefaults() Config {
	c.Backend = cmp.Or(c.Backend, Bubblewrap)
	c.UID = cmp.Or(c.UID, DefaultUID)
	c.CPUs = cmp.Or(c.CPUs, 1)
	c.MemoryMiB = cmp.Or(c.MemoryMiB, 512)
	c.Processes = cmp.Or(c.Processes, 256)
	c.TmpMiB = cmp.Or(c.TmpMiB, 256)
	c.Timeout = cmp.Or(c.Timeout, time.Minute)
	c.MaxConcurrent = cmp.Or(c.MaxConcurrent, max(4, runtime.GOMAXPROCS(0)))
	c.AcquireWait = cmp.Or(c.AcquireWait, 5*time.Minute)
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	return c
}

// Reason codes. Released clients know only these and some about microVMs.
const (
	CodeDisabled    = "config-disabled"
	CodeUnsupported = "unsupported-platform"
	CodeFailed      = "runtime-error"
)

// How a limit is enforced.
const (
	ByCgroup  = "cgroup"  // by the kernel, for all processes together
	ByRlimit  = "rlimit"  // by the kernel
	ByPolling = "polling" // by the kernel for each process, and by the server for their sum
	ByNothing = "none"
)

// Status is what the probe found.
type Status struct {
	Available bool
	Backend   string
	// Runtimes is empty unless Available.
	Runtimes []Runtime
	// Memory, Processes and CPU say how each limit is enforced.
	Memory, Processes, CPU string
	// NoCgroup says why a limit is not enforced by a cgroup.
	NoCgroup string
	// Outdated says that gVisor is so old that some programs fail in it.
	Outdated bool

	// Reason and ReasonCode say why it is not available, and are fit for anyone to read.
	Reason, ReasonCode string
	// Detail and Fix are for the operator, and may name the host's paths.
	Detail, Fix string
}

// ErrUnavailable is Run's error where the probe has failed.
var ErrUnavailable = errors.New("this server cannot run code")

// ErrBusy is Acquire's error once it has waited too long.
var ErrBusy = errors.New("every sandbox is busy")

// Sandbox runs commands. It is safe for concurrent use.
type Sandbox struct {
	config Config
	slots  *fair.Slots

	// probed closes once the fields below are set.
	probed chan struct{}
	status Status
	host   *host
}

// Open starts the probe and returns at once. It does not fail: Status says what came of it.
func Open(config Config) *Sandbox {
	s := &Sandbox{config: config.withDefaults(), probed: make(chan struct{})}
	s.slots = fair.New(s.config.MaxConcurrent, s.config.MaxConcurrent)
	go func() {
		defer close(s.probed)
		if s.config.Backend == Off {
			s.status = Status{Reason: "The operator has turned code execution off.", ReasonCode: CodeDisabled, Fix: "remove --exec-backend off"}
		} else {
			s.host, s.status = probe(s.config)
		}
		s.status.Backend = s.config.Backend
	}()
	return s
}

// Probed is closed once Status no longer waits.
func (s *Sandbox) Probed() <-chan struct{} { return s.probed }

// Status waits for the probe, which runs one command.
func (s *Sandbox) Status() Status {
	<-s.probed
	return s.status
}

// Runtimes waits for the probe. It is empty if no code can run.
func (s *Sandbox) Runtimes() []Runtime { return s.Status().Runtimes }

// Networked reports whether commands get the proxy.
func (s *Sandbox) Networked() bool { return s.config.Network }

// Config returns the settings, with their defaults filled in.
func (s *Sandbox) Config() Config { return s.config }

// Owner is the user and group that must own a workspace and all that it holds.
// The folders above a workspace may be closed to them.
func (s *Sandbox) Owner() (uid, gid int) { return s.config.owner() }

func (c Config) owner() (uid, gid int) {
	if os.Geteuid() == 0 {
		return c.UID, c.UID
	}
	return os.Geteuid(), os.Getegid()
}

// Acquire waits for one of the MaxConcurrent slots, which a caller holds around Run.
// A free slot goes to the account that holds the fewest, then to the one served longest ago.
// Calling release again does nothing.
func (s *Sandbox) Acquire(ctx context.Context, account string) (release func(), err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.config.AcquireWait,
		fmt.Errorf("%w: none of the %d came free within %s, so the code did not run", ErrBusy, s.config.MaxConcurrent, s.config.AcquireWait))
	defer cancel()
	return s.slots.Acquire(ctx, account)
}

// Run runs a command to its end. A failure of the code, or a limit that it met, is a Result.
//
// If ctx ends first, the code is killed, and the error is the context's cause, beside
// the output so far. Any other error means that the code did not run.
func (s *Sandbox) Run(ctx context.Context, command Command) (Result, error) {
	status := s.Status()
	if !status.Available {
		return Result{}, fmt.Errorf("%w: %s", ErrUnavailable, status.Reason)
	}
	if !slices.Contains(status.Runtimes, command.Runtime) {
		return Result{}, fmt.Errorf("this server has no runtime %q; it has %q", command.Runtime, status.Runtimes)
	}
	if err := command.check(); err != nil {
		return Result{}, err
	}
	command.Timeout = min(cmp.Or(command.Timeout, s.config.Timeout), max(MaxTimeout, s.config.Timeout))
	return s.host.run(ctx, command)
}

// Bare returns a command line that runs `sh -c true` in bubblewrap with the same namespaces
// and system folders as Run, but no workspace, filter, limits or proxy. It is a baseline
// for measuring, and is nil if no code can run. Start it as Owner.
func (s *Sandbox) Bare() []string {
	if !s.Status().Available {
		return nil
	}
	return s.host.bare()
}
