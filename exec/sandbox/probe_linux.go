package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/seed-agents/seed-agents/exec/sandbox/internal/cgroup"
)

var errNoProxy = errors.New("open the proxy's port in the sandbox")

// probe runs one command just as any other will run, which also finds the interpreters.
func probe(config Config) (*host, Status) {
	h := &host{config: config}
	open, known := backends[config.Backend]
	if !known {
		return nil, unavailable("The code sandbox is not one that this server has.", fmt.Errorf("no backend %q", config.Backend), "correct --exec-backend")
	}
	err := keepDescriptors()
	if err != nil {
		return nil, unavailable("The code sandbox needs /proc.", err, "mount /proc")
	}
	if h.bwrap, err = findProgram("bwrap"); err != nil {
		return nil, unavailable("The code sandbox needs bubblewrap, which is not installed.", err, installBubblewrap)
	}
	if h.view, err = newView(config); err != nil {
		return nil, unavailable("The code sandbox's root folder cannot be used.", err, checkRoot)
	}
	if h.backend, err = open(config); err != nil {
		return nil, diagnose(config, err, readSurroundings(h.bwrap))
	}

	status := Status{Available: true}
	h.cgroups, err = cgroup.Find(h.limits())
	if err != nil {
		status.NoCgroup = err.Error()
	}
	status.Runtimes, err = h.findRuntimes()
	if err != nil && h.cgroups != nil {
		// A cgroup that can be made but not joined must not cost the whole sandbox.
		h.cgroups, status.NoCgroup = nil, err.Error()
		status.Runtimes, err = h.findRuntimes()
	}
	if err != nil {
		return nil, diagnose(config, err, readSurroundings(h.bwrap))
	}
	enforced := func(controller cgroup.Controller, otherwise string) string {
		if h.cgroups.Has(controller) {
			return ByCgroup
		}
		return otherwise
	}
	status.Memory, status.Processes, status.CPU = enforced(cgroup.Memory, ByPolling), enforced(cgroup.Pids, ByRlimit), enforced(cgroup.CPU, ByNothing)
	if status.Memory == ByPolling && !canWatchMemory(config) {
		status.Memory = ByRlimit
	}
	if config.Backend == GVisor {
		// Releases before 2023, as Debian 12's is, refuse a flag that ls passes to stat.
		result, err := h.run(context.Background(), Command{Runtime: Shell, Code: "ls -d /", Timeout: bootTimeout})
		status.Outdated = err == nil && strings.Contains(result.Stderr, "Invalid argument")
	}
	return h, status
}

// keepDescriptors stops the descriptors that the server inherited, such as a supervisor's
// pipes and sockets, from passing on to its children. Go marks only those that it opens.
func keepDescriptors() error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

func (h *host) findRuntimes() ([]Runtime, error) {
	var script strings.Builder
	for _, each := range interpreters {
		if !slices.Contains(h.config.Without, each.runtime) {
			fmt.Fprintf(&script, "if command -v %s >/dev/null; then echo %s; fi\n", each.program, each.runtime)
		}
	}
	result, err := h.run(context.Background(), Command{Runtime: Shell, Code: script.String(), Timeout: bootTimeout})
	if err != nil {
		return nil, err
	}
	var found []Runtime
	for name := range strings.FieldsSeq(result.Stdout) {
		found = append(found, Runtime(name))
	}
	if result.ExitCode != 0 || len(found) == 0 {
		return nil, fmt.Errorf("a trial command ended with status %d: %s", result.ExitCode, strings.TrimSpace(result.Stderr))
	}
	return found, nil
}

func unavailable(reason string, cause error, fix string) Status {
	return Status{Reason: reason, ReasonCode: CodeFailed, Detail: cause.Error(), Fix: fix}
}
