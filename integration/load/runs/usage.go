package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/seed-agents/seed-agents/integration/harness"
)

// usage is what a server and its children have resident, and the CPU time that they have had.
type usage struct {
	resident int64
	cpu      time.Duration
}

func usageOf(server *harness.Server) (u usage, err error) {
	pids := []int{server.Process().PID()}
	for _, child := range server.Process().Children() {
		pids = append(pids, child.Pid)
		err = errors.Join(err, child.Release())
	}
	for _, pid := range pids {
		resident, memoryErr := harness.ResidentMemory(pid)
		cpu, cpuErr := cpuTime(pid)
		u = usage{u.resident + resident, u.cpu + cpu}
		err = errors.Join(err, memoryErr, cpuErr)
	}
	return u, err
}

// cpuTime reads the scheduler's nanoseconds, since an idle server uses too few clock ticks to compare.
func cpuTime(pid int) (total time.Duration, err error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid)) // the pattern is valid
	for _, path := range threads {
		var running time.Duration
		if text, err := os.ReadFile(path); err == nil { // a thread may have ended
			_, _ = fmt.Sscan(string(text), &running)
		}
		total += running
	}
	if total == 0 {
		return 0, fmt.Errorf("process %d reports no CPU time", pid)
	}
	return total, nil
}
