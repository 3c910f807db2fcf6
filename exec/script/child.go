package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"golang.org/x/sys/unix"
)

// ChildCommand is the argument with which the program is run to hold scripts.
const ChildCommand = "script-vm"

// niceness gives the server about ten times a script's share of a contended core.
const niceness = 10

// RunChild serves the parent until it is gone, and returns an exit code. The program must call
// it first thing when os.Args[1] is ChildCommand.
func RunChild() int {
	if err := serve(json.NewDecoder(os.Stdin), newEncoder(os.Stdout)); !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func serve(requests *json.Decoder, answers *json.Encoder) error {
	parent := os.Getppid()
	var s setup
	if err := requests.Decode(&s); err != nil {
		return err
	}
	r := &runner{fuel: s.Fuel}
	r.onTick = func() {
		if os.Getppid() != parent { // A child that is not computing sees its input end instead.
			os.Exit(1)
		}
	}
	warning, err := withCache(s, r.boot)
	if err != nil {
		return err
	}
	var greeting ready
	if warning := errors.Join(warning, giveWay()); warning != nil {
		greeting.Warning = warning.Error()
	}
	if err := answers.Encode(greeting); err != nil {
		return err
	}
	for err == nil {
		var next request
		switch err = requests.Decode(&next); {
		case err != nil:
		case next.Start != nil:
			err = answers.Encode(r.start(*next.Start))
		case next.Settle != nil:
			err = answers.Encode(r.settle(*next.Settle))
		default:
			err = r.forget()
			shrink()
		}
	}
	return err
}

// giveWay makes this process the last in line for the CPU, and the first to be killed for memory.
func giveWay() error {
	debug.FreeOSMemory() // What compiling left behind.
	runtime.GOMAXPROCS(1)
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // Only Linux has it.
	current, err := unix.Getpriority(unix.PRIO_PROCESS, 0)
	if runtime.GOOS == "linux" {
		current = 20 - current // Its system call answers from 40 down to 1.
	}
	// On Linux a priority belongs to a thread, and only a group names them all.
	if err == nil {
		err = unix.Setpriority(unix.PRIO_PGRP, os.Getpid(), current+niceness)
	}
	if err != nil {
		return fmt.Errorf("lower the priority: %w", err)
	}
	return nil
}

// shrink gives back what a script with deep calls or large values made the Go heap take.
func shrink() {
	const roomy = 32 << 20
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	if metrics.Read(heap); heap[0].Value.Uint64()+heap[1].Value.Uint64() > roomy {
		debug.FreeOSMemory()
	}
}

// cpuTime is what this process has used.
func cpuTime() time.Duration {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // It fails only for bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
