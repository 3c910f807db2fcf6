package sandbox

import (
	"fmt"

	"github.com/seed-agents/seed-agents/exec/sandbox/internal/seccomp"
)

// A backend decides what stands between the code and the host's kernel. Bubblewrap
// always supplies the namespaces and the file system around it.
type backend interface {
	// enclose adds what it needs to l, and returns the shell script with which the sandbox's
	// first process runs the command. The script must exit with the command's status.
	enclose(l *launch, command Command) (script string, err error)
	// overhead is what the backend itself takes, on top of the code's limits.
	overhead() (memoryMiB, processes int)
}

var backends = map[string]func(Config) (backend, error){
	Bubblewrap: func(config Config) (backend, error) {
		filter, err := seccomp.Filter()
		return filtered{config, filter}, err
	},
	GVisor: newGVisor,
}

// filtered runs code on the host's kernel, behind a seccomp filter.
type filtered struct {
	config Config
	filter []byte
}

func (f filtered) enclose(l *launch, command Command) (string, error) {
	l.add("--disable-userns", "--seccomp", l.pass(f.filter))
	return limited(f.config, command), nil
}

func (filtered) overhead() (memoryMiB, processes int) { return 0, 0 }

// limited is a script that runs the command under resource limits. They are set inside the
// user namespace, where the count of processes covers this sandbox alone. A limit
// can fail only because the one inherited is lower.
func limited(config Config, command Command) string {
	limits := fmt.Sprintf("ulimit -c 0; ulimit -n 4096; ulimit -d %d; %s", config.MemoryMiB<<10, limitProcesses(config.Processes))
	if command.MaxFileBytes > 0 {
		limits += fmt.Sprintf("; ulimit -f %d", (command.MaxFileBytes-1)/512+1)
	}
	// The shell stays, to reap orphans, and because signals do not end a first process.
	return "{ " + limits + "; } 2>/dev/null\n" + command.invocation() + "\nexit $?"
}

// limitProcesses covers bash and BusyBox, then dash. It allows one more, so that a cgroup,
// which counts its refusals, refuses first.
func limitProcesses(count int) string { return fmt.Sprintf("ulimit -u %d || ulimit -p %[1]d", count+1) }
