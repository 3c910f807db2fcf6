package script

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// eventually waits for a state of the operating system, which announces none.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Fields of /proc/<pid>/stat, counted from the one after the program's name.
const (
	statState    = 0
	statUserTime = 11
	statNice     = 16
)

// stat returns "" for a process that is gone.
func stat(dir string, field int) string {
	content, err := os.ReadFile(filepath.Join(dir, "stat"))
	if err != nil {
		return ""
	}
	return strings.Fields(string(content[strings.LastIndex(string(content), ")")+1:]))[field]
}

func procDir(pid int) string { return "/proc/" + strconv.Itoa(pid) }

func TestAChildHasNothingOfTheServer(t *testing.T) {
	vm, _ := start(t, waits.Source)
	dir := procDir(vm.process.pid)

	if environment, err := os.ReadFile(dir + "/environ"); err != nil || len(environment) > 0 {
		t.Errorf("its environment has %d bytes: %v", len(environment), err)
	}
	descriptors, _ := filepath.Glob(dir + "/fd/*")
	for _, descriptor := range descriptors {
		// Go's runtime has a poller and watches its CPU quota, and the library mounts /dev/null.
		target, _ := os.Readlink(descriptor)
		if !regexp.MustCompile(`^(pipe:|anon_inode:|/sys/fs/cgroup/|/dev/null$)`).MatchString(target) {
			t.Errorf("it has %s open", target)
		}
	}
	own, _ := strconv.Atoi(stat("/proc/self", statNice))
	threads, _ := filepath.Glob(dir + "/task/*")
	for _, thread := range threads {
		if nice := stat(thread, statNice); nice != strconv.Itoa(min(19, own+niceness)) {
			t.Errorf("%s has niceness %s, and the server %d", thread, nice, own)
		}
	}
	if len(descriptors) < 3 || len(threads) < 2 {
		t.Errorf("found %d descriptors and %d threads", len(descriptors), len(threads))
	}
}

func TestTimeWithoutTheCPUBurnsNoFuel(t *testing.T) {
	t.Parallel()
	h := newHost(t, Options{CacheDir: cacheDir})
	vm, _ := startOn(t, h, Program{Source: body(`await ctx.now(); for (let i = 0; i < 1e6; i++); return 1`)})
	pid := vm.process.pid
	answered := make(chan Step, 1)
	idle := userTicks(pid)
	go func() {
		step, _ := vm.Settle(t.Context(), Settlement{ID: 1})
		answered <- step
	}()
	eventually(t, "it computes", func() bool { return userTicks(pid) > idle })
	_ = syscall.Kill(pid, syscall.SIGSTOP)
	time.Sleep(fuel + 200*time.Millisecond) // The stall is what is tested.
	_ = syscall.Kill(pid, syscall.SIGCONT)
	wantOutput(t, <-answered, `1`)
}

func userTicks(pid int) int {
	ticks, _ := strconv.Atoi(stat(procDir(pid), statUserTime))
	return ticks
}

const parentVariable = "SCRIPT_TEST_PARENT"

// The test runs itself as a server that holds one waiting script and one that spins.
func TestChildrenDieWithTheServer(t *testing.T) {
	if os.Getenv(parentVariable) != "" {
		waiting, _ := start(t, waits.Source)
		spinning, _ := start(t, spins.Source)
		fmt.Println(waiting.process.pid, spinning.process.pid)
		resolve(t, spinning, 1, `1`)
		return
	}
	server := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	server.Env = append(os.Environ(), parentVariable+"=1")
	output, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	var waiting, spinning int
	if _, err := fmt.Fscan(bufio.NewReader(output), &waiting, &spinning); err != nil {
		t.Fatal(err)
	}
	idle := userTicks(spinning)
	eventually(t, "the script spins", func() bool { return userTicks(spinning) > idle+2 })
	_ = server.Process.Kill()
	_ = server.Wait()

	used := 0
	for _, pid := range []int{spinning, waiting} {
		eventually(t, "the child is gone", func() bool {
			used = max(used, userTicks(spinning)-idle)
			state := stat(procDir(pid), statState)
			return state == "" || state == "Z"
		})
	}
	const tick = 10 * time.Millisecond
	if time.Duration(used)*tick > fuel*3/4 {
		t.Error("the orphan ran until it was out of fuel")
	}
}
