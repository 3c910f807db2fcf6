package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/memory"
)

// folder is a copy of a memory on disk, with an index of what it holds.
type folder struct {
	agentID string
	scope   scope
	path    string
	owner   *Owner
	// blindToMaps says that a write through mmap may leave a file's ctime as it was,
	// so that only its bytes tell.
	blindToMaps bool

	root node
	usage
	// revision is the memory's when the folder was last brought up to date, and
	// own is one that it has made since.
	revision, own memory.Revision
	// stale says that it may differ from that revision anywhere. The index is still true.
	stale bool
	// unshown is the paths whose names the file system cannot hold.
	unshown map[string]bool
	// newest is the latest ctime in the index.
	newest int64

	expiry *time.Timer
}

// node is an entry of the index.
type node struct {
	stamp
	version  memory.Version
	children map[string]*node // nil unless it is a directory
}

// unsaved is the version of a file that memory does not have.
const unsaved = memory.Version(-2)

func (n *node) cost() int64 {
	if n.children != nil {
		return files.EntryCost
	}
	return n.size + files.EntryCost
}

// usage is a number of entries, and what they count against the quota.
type usage struct {
	entries int
	cost    int64
}

func (u *usage) add(other usage) { u.entries, u.cost = u.entries+other.entries, u.cost+other.cost }

func newFolder(config Config, agentID string, within scope) (*folder, error) {
	f := &folder{agentID: agentID, scope: within, owner: config.Owner, stale: true, root: node{children: map[string]*node{}}}
	err := os.MkdirAll(config.Dir, 0o700)
	if err == nil {
		f.path, err = os.MkdirTemp(config.Dir, folderPrefix)
	}
	if err == nil {
		err = os.Chmod(f.path, ownerOfDirectory) // it may have inherited a setgid bit
	}
	if err == nil {
		f.blindToMaps, err = isTmpfs(f.path)
	}
	if err == nil && f.owner != nil {
		err = os.Chown(f.path, f.owner.UID, f.owner.GID)
	}
	return f, err
}

// attach puts n in the index, where nothing has its name.
func (f *folder) attach(parent *node, name string, n *node) {
	parent.children[strings.Clone(name)] = n // name may be the end of a long path
	f.add(usage{1, n.cost()})
	f.restamp(n, n.stamp)
}

func (f *folder) restamp(n *node, now stamp) { n.stamp, f.newest = now, max(f.newest, now.ctime) }

// detach takes an entry and all below it out of the index, and shows each to gone.
func (f *folder) detach(parent *node, name, path string, gone func(path string, n *node)) {
	n := parent.children[name]
	for child := range n.children {
		f.detach(n, child, path+"/"+child, gone)
	}
	delete(parent.children, name)
	f.add(usage{-1, -n.cost()})
	if gone != nil {
		gone(path, n)
	}
}

// above opens the directory that holds the folder, and gives the folder's name in it.
func (f *folder) above(use func(d dir, name string) error) error {
	d, err := openTop(filepath.Dir(f.path))
	if err != nil {
		return err
	}
	defer d.close()
	return use(d, filepath.Base(f.path))
}

// within opens the directory at a path in the folder.
func (f *folder) within(path string, use func(dir) error) error {
	return f.above(func(d dir, name string) error {
		at, err := d.enter(name)
		for segment := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
			if err == nil {
				outer := at
				at, err = outer.open(segment)
				outer.close()
			}
		}
		if err != nil {
			return err
		}
		defer at.close()
		return use(at)
	})
}

// seal notes the state of the folder's top, for undisturbed.
func (f *folder) seal() error {
	return f.above(func(d dir, name string) error {
		s, err := d.stat(name)
		f.root.stamp = s.stamp
		return err
	})
}

// undisturbed is false if someone has cleared the cache by hand, which must not
// pass for code deleting the agent's files.
func (f *folder) undisturbed() bool {
	sealed := f.root.stamp
	return f.seal() == nil && f.root.stamp == sealed
}

var errClockSteppedBack = errors.New("the clock has stepped back")

// awaitTick returns once any further write would get a later ctime than all in the
// index. Without it a write of the same size within one tick would go unseen.
func (f *folder) awaitTick(ctx context.Context) error {
	return f.above(func(d dir, name string) error {
		for ; ctx.Err() == nil; time.Sleep(250 * time.Microsecond) {
			if err := d.chmod(name, ownerOfDirectory); err != nil {
				return err
			}
			switch now, err := d.stat(name); {
			case err != nil || now.ctime > f.newest:
				return err
			case f.newest-now.ctime > int64(2*time.Second):
				return errClockSteppedBack
			}
		}
		return ctx.Err()
	})
}

// scope is the paths that a run may use. Nil stands for all.
type scope []string

func (s scope) equal(other scope) bool { return (s == nil) == (other == nil) && slices.Equal(s, other) }

func (s scope) holds(path string) bool {
	return s == nil || slices.ContainsFunc(s, func(allowed string) bool { return memory.Holds(allowed, path) })
}

// shows also admits the directories on the way to its paths.
func (s scope) shows(e memory.Entry) bool {
	return s.holds(e.Path) || e.Mode.IsDir() && slices.ContainsFunc(s, func(allowed string) bool { return memory.Holds(e.Path, allowed) })
}

func split(path string) (parent, name string) {
	slash := strings.LastIndexByte(path, '/')
	return path[:max(slash, 0)], path[slash+1:]
}

func join(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "/" + name
}

var errTooManyEntries = fmt.Errorf("a workspace holds at most %d files and directories", MaxEntries)
