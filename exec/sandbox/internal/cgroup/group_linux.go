package cgroup

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Controller is a resource that the kernel can limit.
type Controller string

// The controllers.
const (
	Memory Controller = "memory"
	Pids   Controller = "pids"
	CPU    Controller = "cpu"
)

// Limits are for all of a group's processes together.
type Limits struct {
	MemoryBytes     int64
	Processes, CPUs int
}

// period is the kernel's default span for a CPU quota, in microseconds.
const period = 100_000

type setting struct {
	file, value string
	// optional files are missing without swap accounting.
	optional bool
}

func (l Limits) settings(controller Controller, unified bool) []setting {
	memory, quota := strconv.FormatInt(l.MemoryBytes, 10), strconv.Itoa(l.CPUs*period)
	switch {
	case controller == Pids:
		return []setting{{file: "pids.max", value: strconv.Itoa(l.Processes)}}
	case controller == Memory && unified:
		return []setting{{file: "memory.max", value: memory}, {"memory.swap.max", "0", true}}
	case controller == Memory:
		return []setting{{file: "memory.limit_in_bytes", value: memory}, {"memory.memsw.limit_in_bytes", memory, true}}
	case unified:
		return []setting{{file: "cpu.max", value: quota}}
	}
	return []setting{{file: "cpu.cfs_quota_us", value: quota}}
}

// Group is one sandbox's cgroup in each hierarchy. A nil Group limits nothing.
type Group struct {
	places []place
	// unified is its open folder in version 2, if it has one.
	unified *os.File
}

// New makes an empty group.
func (p *Parent) New() (*Group, error) {
	if p == nil {
		return nil, nil
	}
	g, name := &Group{}, fmt.Sprintf("%s%d-%s", namePrefix, os.Getpid(), rand.Text()[:8])
	for _, at := range p.places {
		at.dir = filepath.Join(at.dir, name)
		if err := g.make(at, p.limits); err != nil {
			return nil, errors.Join(fmt.Errorf("make a cgroup: %w", err), g.Remove())
		}
	}
	return g, nil
}

func (g *Group) make(at place, limits Limits) (err error) {
	if err := os.Mkdir(at.dir, 0o755); err != nil {
		return err
	}
	g.places = append(g.places, at)
	for _, controller := range at.controllers {
		for _, s := range limits.settings(controller, at.unified) {
			if err := write(at.dir, s.file, s.value); err != nil && (!s.optional || !errors.Is(err, fs.ErrNotExist)) {
				return err
			}
		}
	}
	if at.unified {
		g.unified, err = os.Open(at.dir)
	}
	return err
}

// Place has a process start in the group's version 2 part.
func (g *Group) Place(attributes *syscall.SysProcAttr) {
	if g != nil && g.unified != nil {
		attributes.UseCgroupFD, attributes.CgroupFD = true, int(g.unified.Fd())
	}
}

// Doors opens a file for each version 1 part, three at most. A process with one thread
// joins by writing 0 to each. Moving it from outside would wait out an RCU grace period,
// which takes longer than the rest of a sandbox's start.
func (g *Group) Doors() (doors []*os.File, err error) {
	if g == nil {
		return nil, nil
	}
	for _, at := range g.places {
		if !at.unified {
			door, err := os.OpenFile(filepath.Join(at.dir, "tasks"), os.O_WRONLY, 0)
			if err != nil {
				return doors, err
			}
			doors = append(doors, door)
		}
	}
	return doors, nil
}

var (
	someKilled  = regexp.MustCompile(`(?m)^oom_kill [1-9]`)
	someRefused = regexp.MustCompile(`(?m)^max [1-9]`)
)

// OutOfMemory reports whether the kernel has killed one of its processes for memory.
func (g *Group) OutOfMemory() bool {
	return g != nil && slices.ContainsFunc(g.places, func(at place) bool {
		events := "memory.oom_control"
		if at.unified {
			events = "memory.events"
		}
		return slices.Contains(at.controllers, Memory) && someKilled.MatchString(read(at.dir, events))
	})
}

// OutOfProcesses reports whether it has been refused a process or a thread.
func (g *Group) OutOfProcesses() bool {
	return g != nil && slices.ContainsFunc(g.places, func(at place) bool {
		return slices.Contains(at.controllers, Pids) && someRefused.MatchString(read(at.dir, "pids.events"))
	})
}

// Remove deletes a group whose processes have been killed.
func (g *Group) Remove() (err error) {
	if g == nil {
		return nil
	}
	_ = g.unified.Close()
	for _, at := range g.places {
		// A killed process leaves its group a little after it can be reaped.
		failure := syscall.Rmdir(at.dir)
		for pause := time.Millisecond; errors.Is(failure, syscall.EBUSY) && pause < 2*time.Second; pause *= 2 {
			time.Sleep(pause)
			failure = syscall.Rmdir(at.dir)
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("remove %s: %w", at.dir, failure))
		}
	}
	return err
}

func read(dir, name string) string {
	content, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(content))
}

func write(dir, name, value string) error {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value)
	return errors.Join(err, file.Close())
}
