package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const (
	// namePrefix and the server's process id start the name of each group.
	namePrefix = "seed-agents-sandbox-"
	// leaf holds the server itself in version 2, where a cgroup with processes cannot have limited children.
	leaf = "seed-agents-server"
)

var controllers = []Controller{Memory, Pids, CPU}

// A place is a cgroup in one hierarchy.
type place struct {
	dir         string
	unified     bool
	controllers []Controller
}

// Parent is where groups are made. A nil Parent makes nil groups.
type Parent struct {
	places []place
	limits Limits
}

// Has reports whether its groups limit a resource.
func (p *Parent) Has(controller Controller) bool {
	return p != nil && slices.ContainsFunc(p.places, func(at place) bool { return slices.Contains(at.controllers, controller) })
}

// Find takes as many of the controllers as the process may use, and deletes the groups that dead
// servers left. The error says why any is missing, so both results can be set.
func Find(limits Limits) (*Parent, error) {
	p := &Parent{limits: limits}
	var problems []error
	for _, at := range ownPlaces(read("/proc/self", "cgroup"), read("/proc/self", "mountinfo")) {
		at, err := prepare(at, limits)
		if err != nil {
			problems = append(problems, err)
		} else if len(at.controllers) > 0 {
			p.places = append(p.places, at)
			sweep(at.dir)
		}
	}
	var err error
	if missing := slices.DeleteFunc(slices.Clone(controllers), p.Has); len(problems) > 0 && len(missing) > 0 {
		err = problems[0]
	} else if len(missing) > 0 {
		err = fmt.Errorf("the server's cgroup lacks the controllers %v", missing)
	}
	if len(p.places) == 0 {
		return nil, err
	}
	return p, err
}

// ownPlaces joins /proc/self/cgroup with /proc/self/mountinfo.
func ownPlaces(memberships, mounts string) (places []place) {
	for membership := range strings.Lines(memberships) {
		fields := strings.SplitN(strings.TrimSpace(membership), ":", 3)
		if len(fields) < 3 {
			continue
		}
		at, names := place{unified: fields[1] == ""}, strings.Split(fields[1], ",")
		if at.controllers = among(names); !at.unified && len(at.controllers) == 0 {
			continue
		}
		for mount := range strings.Lines(mounts) {
			before, after, _ := strings.Cut(mount, " - ")
			where, what := strings.Fields(before), strings.Fields(after)
			if len(where) < 5 || len(what) < 3 {
				continue
			}
			matches := at.unified && what[0] == "cgroup2" || what[0] == "cgroup" && slices.Contains(strings.Split(what[2], ","), names[0])
			if below, err := filepath.Rel(where[3], fields[2]); matches && err == nil && filepath.IsLocal(below) {
				at.dir = filepath.Join(where[4], below)
				places = append(places, at)
				break
			}
		}
	}
	return places
}

func among(names []string) []Controller {
	return slices.DeleteFunc(slices.Clone(controllers), func(c Controller) bool { return !slices.Contains(names, string(c)) })
}

// prepare makes sure that a limited group can be made in a place.
func prepare(at place, limits Limits) (place, error) {
	if at.unified {
		if filepath.Base(at.dir) == leaf {
			at.dir = filepath.Dir(at.dir)
		}
		if at.controllers = among(strings.Fields(read(at.dir, "cgroup.controllers"))); len(at.controllers) == 0 {
			return at, nil
		}
		if err := handDown(at); err != nil {
			return at, err
		}
	}
	trial, err := (&Parent{places: []place{at}, limits: limits}).New()
	if err != nil {
		return at, err
	}
	return at, trial.Remove()
}

// handDown enables a version 2 cgroup's controllers for its children.
func handDown(at place) error {
	var wanted []string
	for _, controller := range at.controllers {
		wanted = append(wanted, "+"+string(controller))
	}
	enable := func() error { return write(at.dir, "cgroup.subtree_control", strings.Join(wanted, " ")) }
	err := enable()
	// The server may start a child while it moves, so look again.
	for tries := 0; errors.Is(err, syscall.EBUSY) && tries < 3; tries++ {
		if err = vacate(at.dir); err == nil {
			err = enable()
		}
	}
	return err
}

// vacate moves the server and its children to the leaf, unless the cgroup is shared with others.
func vacate(dir string) error {
	self := strconv.Itoa(os.Getpid())
	members := strings.Fields(read(dir, "cgroup.procs"))
	for _, pid := range members {
		if status := read("/proc/"+pid, "status"); pid != self && status != "" && !strings.Contains(status, "\nPPid:\t"+self+"\n") {
			return fmt.Errorf("the server shares the cgroup %s with other processes", dir)
		}
	}
	if err := os.Mkdir(filepath.Join(dir, leaf), 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	for _, pid := range members {
		if err := write(filepath.Join(dir, leaf), "cgroup.procs", pid); err != nil && !errors.Is(err, syscall.ESRCH) {
			return err
		}
	}
	return nil
}

// sweep removes the groups of servers that were killed. The kernel keeps one that has a process.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		var pid int
		if _, err := fmt.Sscanf(entry.Name(), namePrefix+"%d-", &pid); err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			_ = syscall.Rmdir(filepath.Join(dir, entry.Name()))
		}
	}
}
