package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const memoryPoll = 100 * time.Millisecond

var (
	residentLine = regexp.MustCompile(`(?m)^Rss(?:Anon|Shmem):\s+(\d+) kB`)
	shareLine    = regexp.MustCompile(`(?m)^Pss_(?:Anon|Shmem):\s+(\d+) kB`)
)

// watchMemory stands in for a cgroup: it calls over once the processes of the sandbox
// whose first is pid hold more than limit together. An rlimit binds each one alone,
// and misses shared mappings.
func watchMemory(ctx context.Context, pid int, limit int64, over func()) {
	ticker := time.NewTicker(memoryPoll)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// The cheap sum counts a page once for each process that shares it.
		if proc := procOf(pid); memoryOf(proc, false) > limit && memoryOf(proc, true) > limit {
			over()
			return
		}
	}
}

// procOf is the sandbox's own /proc, which lists just its processes.
func procOf(pid int) fs.FS { return os.DirFS(fmt.Sprintf("/proc/%d/root/proc", pid)) }

func memoryOf(proc fs.FS, exact bool) (total int64) {
	processes, _ := fs.Glob(proc, "[0-9]*")
	for _, process := range processes {
		var held int64
		if exact {
			held = sumLines(proc, process+"/smaps_rollup", shareLine)
		}
		if held == 0 {
			held = sumLines(proc, process+"/status", residentLine)
		}
		total += held
	}
	return total
}

func sumLines(proc fs.FS, name string, line *regexp.Regexp) (bytes int64) {
	content, _ := fs.ReadFile(proc, name)
	for _, match := range line.FindAllSubmatch(content, -1) {
		kib, _ := strconv.ParseInt(string(match[1]), 10, 64)
		bytes += kib << 10
	}
	return bytes
}

// canWatchMemory is false for a root server that may not look into another user's processes.
func canWatchMemory(config Config) bool {
	if uid, _ := config.owner(); uid == os.Geteuid() {
		return true
	}
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[0].Effective&(1<<unix.CAP_SYS_PTRACE) != 0
}
