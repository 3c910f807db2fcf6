package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	memoryPoll = 100 * time.Millisecond
	// maxDescriptors bounds the work of one look, for each process.
	maxDescriptors = 128
)

var memoryLine = regexp.MustCompile(`(?m)^(?:Rss|Pss_)(Anon|Shmem):\s+(\d+) kB`)

// watchMemory stands in for a cgroup: it calls over once the processes of the sandbox
// whose first is pid hold more than limit together. An rlimit binds each one alone,
// and misses shared memory.
func watchMemory(ctx context.Context, pid int, limit int64, over func()) {
	// The sandbox's own /proc lists just its processes.
	proc := fmt.Sprintf("/proc/%d/root/proc/", pid)
	ticker := time.NewTicker(memoryPoll)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// The first sum is cheap, but counts a page once for each process that shares it.
		if memoryOf(proc, "status") > limit && memoryOf(proc, "smaps_rollup") > limit {
			over()
			return
		}
	}
}

func memoryOf(proc, source string) int64 {
	var private, mapped, inFiles int64
	files := map[uint64]bool{}
	processes, _ := filepath.Glob(proc + "[0-9]*")
	for _, process := range processes {
		content, err := os.ReadFile(process + "/" + source)
		if err != nil {
			content, _ = os.ReadFile(process + "/status")
		}
		for _, line := range memoryLine.FindAllSubmatch(content, -1) {
			kib, _ := strconv.ParseInt(string(line[2]), 10, 64)
			if string(line[1]) == "Anon" {
				private += kib << 10
			} else {
				mapped += kib << 10
			}
		}
		inFiles += memoryFiles(process, files)
	}
	// The mapped pages are often those of the files.
	return private + max(mapped, inFiles)
}

// memoryFiles is the size of a process's memfds that are not in seen. gVisor keeps all
// of the code's memory in one, and maps little of it.
func memoryFiles(process string, seen map[uint64]bool) (bytes int64) {
	folder, err := os.Open(process + "/fd")
	if err != nil {
		return 0
	}
	defer func() { _ = folder.Close() }()
	names, _ := folder.Readdirnames(maxDescriptors)
	for _, name := range names {
		path := process + "/fd/" + name
		var info unix.Stat_t
		if target, _ := os.Readlink(path); strings.HasPrefix(target, "/memfd:") && unix.Stat(path, &info) == nil && !seen[info.Ino] {
			seen[info.Ino] = true
			bytes += info.Blocks * 512
		}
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
