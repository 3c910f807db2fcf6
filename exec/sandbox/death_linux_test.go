package sandbox

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// The test process stands for the server. It has a secret in its environment, and a
// descriptor that is not closed on exec, as one inherited from a supervisor is.
const (
	serverSecret = "secret-of-the-server"
	inheritedFD  = 200
)

func TestMain(m *testing.M) {
	if backend := os.Getenv("SANDBOX_TEST_SERVER"); backend != "" {
		command := Command{Runtime: Shell, Workspace: os.Args[1], Code: daemons + "sleep 300", OnOutput: func(text string) { fmt.Print(text) }}
		_, err := Open(Config{Backend: backend}).Run(context.Background(), command)
		fmt.Println(err)
		return
	}
	if err := syscall.Dup3(0, inheritedFD, 0); err != nil {
		panic(err)
	}
	_ = os.Setenv("SEED_AGENTS_MASTER_KEY", serverSecret)
	m.Run()
}

func diesWithTheServer(t *testing.T, b backendUnderTest) {
	workspace := b.workspace(t)
	server := exec.CommandContext(t.Context(), "/proc/self/exe", workspace)
	server.Env = append(os.Environ(), "SANDBOX_TEST_SERVER="+b.config.Backend)
	output, err := server.StdoutPipe()
	check(t, err)
	check(t, server.Start())
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "started\n" || processesIn(workspace) == 0 {
		t.Errorf("the sandbox is not running: %q", line)
	}
	if limited := b.Status().Memory == ByCgroup; limited != (len(cgroupsOf(server.Process.Pid)) > 0) {
		t.Errorf("limited by a cgroup: %v, but found %q", limited, cgroupsOf(server.Process.Pid))
	}
	check(t, server.Process.Kill())
	_ = server.Wait()
	eventually(t, "its processes had gone", func() bool { return processesIn(workspace) == 0 })
	eventually(t, "the next start removed its cgroups", func() bool {
		Open(Config{}).Status()
		return len(cgroupsOf(server.Process.Pid)) == 0
	})
}

// cgroupsOf finds a server's sandbox cgroups, beside or below the test's own.
func cgroupsOf(pid int) (found []string) {
	memberships, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(memberships)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		dir := "/sys/fs/cgroup/" + fields[1] + strings.TrimSuffix(fields[2], "/seed-agents-server")
		entries, _ := os.ReadDir(dir)
		for _, entry := range slices.DeleteFunc(entries, func(e os.DirEntry) bool {
			return !strings.HasPrefix(e.Name(), fmt.Sprintf("seed-agents-sandbox-%d-", pid))
		}) {
			found = append(found, dir+"/"+entry.Name())
		}
	}
	return found
}
