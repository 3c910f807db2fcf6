package sandbox

import (
	"encoding/json"
	"fmt"
)

const (
	runscPath = "/run/gvisor/runsc"
	bundleDir = "/run/gvisor/bundle"
	stateDir  = "/run/gvisor/state"
	// valuePath stands in for descriptor 3, which older releases cannot pass on.
	valuePath = "/run/value"
)

// gvisor runs code on gVisor's kernel, which itself runs inside bubblewrap. So it sees the
// same files, stays under the same cgroups and dies in the same way.
type gvisor struct {
	config Config
	runsc  string
}

func newGVisor(config Config) (backend, error) {
	runsc, err := findProgram("runsc")
	return gvisor{config, runsc}, err
}

// overhead allows for gVisor's threads, and for the host's threads behind each of the code's processes.
func (g gvisor) overhead() (memoryMiB, processes int) { return 128, 8*g.config.Processes + 128 }

func (g gvisor) enclose(l *launch, command Command) (string, error) {
	spec, err := json.Marshal(g.spec(l.env, command))
	if err != nil {
		return "", err
	}
	l.binds = append(l.binds, bind{source: g.runsc, target: runscPath})
	l.file(bundleDir+"/config.json", spec)
	l.file(valuePath, nil)
	l.tmpfs(stateDir, MaxValueBytes+1<<20)
	l.add("--dir", "/sys")

	// The proxy listens in bubblewrap's network namespace, where there is only loopback.
	network := "none"
	if g.config.Network {
		network = "host"
	}
	_, processes := g.overhead()
	return fmt.Sprintf(`{ ulimit -c 0; %s; } 2>/dev/null
: >%[2]s/value
%[3]s --root %[2]s --rootless --ignore-cgroups --overlay2 none --network %[4]s run --bundle %[5]s sandbox %[6]d>&-
status=$?
if [ -s %[2]s/value ]; then cat %[2]s/value >&%[6]d; fi
exit $status`, limitProcesses(g.config.Processes+processes), stateDir, runscPath, network, bundleDir, valueFD), nil
}

type object = map[string]any

// spec is the container's configuration, in the Open Container Initiative's format.
func (g gvisor) spec(env []string, command Command) object {
	shared := func(source, target string) object {
		return object{"type": "bind", "source": source, "destination": target, "options": []string{"rbind", "rw"}}
	}
	script := fmt.Sprintf("exec %d>%s\n%s", valueFD, valuePath, limited(g.config, command))
	return object{
		"ociVersion": "1.0.2", "hostname": "sandbox",
		// It is read-only already, and runsc may not mount it so again.
		"root": object{"path": "/"},
		// Without root, runsc can map only user 0. That user has no capabilities.
		"process": object{
			"user": object{"uid": 0, "gid": 0}, "capabilities": object{}, "noNewPrivileges": true,
			"cwd": WorkspaceDir, "env": env, "args": []string{"/bin/sh", "-c", script},
		},
		"mounts": []object{
			{"type": "proc", "source": "proc", "destination": "/proc"},
			{"type": "tmpfs", "source": "tmpfs", "destination": "/run/gvisor", "options": []string{"ro"}},
			shared(WorkspaceDir, WorkspaceDir), shared("/tmp", "/tmp"), shared("/dev/shm", "/dev/shm"),
			shared(stateDir+"/value", valuePath),
		},
		"linux": object{"namespaces": []object{{"type": "pid"}, {"type": "ipc"}, {"type": "uts"}, {"type": "mount"}}},
	}
}
