package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"
)

func ms(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

func percentile(samples []time.Duration, percent int) time.Duration {
	return slices.Sorted(slices.Values(samples))[(len(samples)-1)*percent/100]
}

// fsyncTime is the median time to append a page to a file in dir and flush it,
// which is the least that a commit can take.
func fsyncTime(dir string) (_ time.Duration, err error) {
	file, err := os.CreateTemp(dir, "fsync-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close(), os.Remove(file.Name())) }()
	samples := make([]time.Duration, 51)
	for i := range samples {
		began := time.Now()
		if _, err := file.Write(make([]byte, 4096)); err != nil {
			return 0, err
		}
		if err := file.Sync(); err != nil {
			return 0, err
		}
		samples[i] = time.Since(began)
	}
	return percentile(samples, 50), nil
}

// cpuTimes are user plus system time so far. They are zero without /proc.
type cpuTimes struct{ server, children, bench time.Duration }

func (r *rig) cpuTimes() cpuTimes {
	times := cpuTimes{server: cpuTime(r.server.Process().PID()), bench: cpuTime(os.Getpid())}
	for _, child := range r.server.Process().Children() {
		times.children += cpuTime(child.Pid)
	}
	return times
}

func cpuTime(pid int) (total time.Duration) {
	const tick = 10 * time.Millisecond // USER_HZ
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if err != nil || len(fields) < 13 {
		return 0
	}
	for _, field := range fields[11:13] { // utime and stime
		ticks, _ := strconv.Atoi(string(field))
		total += time.Duration(ticks) * tick
	}
	return total
}
