package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/memory"
)

// Why something in a folder does not reach memory as it is.
var (
	notUTF8     = "deleted, since a name must be valid UTF-8"
	tooDeep     = fmt.Sprintf("deleted, since a path has at most %d bytes and %d segments", maxPathBytes, maxDepth)
	tooLarge    = fmt.Sprintf("deleted, since a file holds at most %d GiB", memory.MaxFileBytes>>30)
	special     = "deleted, since FIFOs, sockets and devices are not kept"
	specialBits = "kept without its setuid, setgid or sticky bit"
	lockedOut   = "kept with the owner's permission to read a file, or to use a directory, restored"
	hardLink    = "kept as a file of its own, since hard links are not kept"
	outOfScope  = "not changed, since it is outside this run's memoryPaths"
	nameTooLong = fmt.Sprintf("in memory but not in /workspace, where a name has at most %d bytes", maxNameBytes)
)

// edit is a change, with its place in the index unless it is a removal.
type edit struct {
	memory.Change
	node *node
}

// scan finds what code has changed in a folder, and makes the index true again. It
// also clears the folder of all that memory cannot hold, so that the next call
// finds the same whether it gets this folder or a new one.
type scan struct {
	*folder
	pool    *Pool
	ctx     context.Context
	edits   []*edit
	notKept omissions
}

func (s *scan) run() error {
	err := s.within("", func(d dir) error { return s.directory(d, &s.root, "", true, 1) })
	slices.SortFunc(s.edits, func(a, b *edit) int { return strings.Compare(a.Path, b.Path) })
	if err != nil {
		return err
	}
	return s.seal() // it fails if the folder was being deleted under the scan
}

// directory lists d only if it has gained or lost a name.
func (s *scan) directory(d dir, n *node, path string, renamed bool, depth int) error {
	if !renamed {
		// visit may replace a child, and a map may or may not then yield it again.
		// Either is right, since by then its stamp is up to date.
		for name, child := range n.children {
			if err := s.visit(d, n, child, path, name, depth); err != nil {
				return err
			}
		}
		return s.ctx.Err()
	}
	names, err := d.names(MaxEntries)
	if err != nil {
		return err
	}
	if len(names) > MaxEntries {
		return errTooManyEntries
	}
	slices.Sort(names)
	for name := range n.children {
		if _, found := slices.BinarySearch(names, name); !found {
			s.detach(n, name, join(path, name), s.removed)
		}
	}
	for _, name := range names {
		if err := s.visit(d, n, n.children[name], path, name, depth); err != nil {
			return err
		}
	}
	return s.ctx.Err()
}

func (s *scan) removed(path string, n *node) {
	s.edits = append(s.edits, &edit{Change: memory.Change{Entry: memory.Entry{Path: path}, Removed: true, Base: n.version, BaseCost: n.cost()}})
}

// visit looks at one entry, which the index has as known, or lacks.
func (s *scan) visit(d dir, parent, known *node, above, name string, depth int) error {
	now, err := d.stat(name)
	untouched := err == nil && known != nil && known.stamp == now.stamp && (!s.blindToMaps || !now.isFile())
	if err != nil || untouched && !now.isDir() {
		return err
	}
	path := join(above, name)
	if !untouched {
		if reason := unfit(path, depth, now, known); reason != "" {
			s.notKept.add(reason, path)
			if known != nil {
				s.detach(parent, name, path, s.removed)
			}
			return d.removeAll(s.ctx, name)
		}
		if now, err = s.repairMode(d, name, path, now); err == nil {
			known, err = s.record(d, parent, known, path, now)
		}
		if err != nil || !now.isDir() {
			return err
		}
	}
	inner, err := d.open(name)
	if err != nil {
		return err
	}
	defer inner.close()
	return s.directory(inner, known, path, !untouched, depth+1)
}

func unfit(path string, depth int, now status, known *node) (reason string) {
	switch {
	case !now.isDir() && !now.isFile() && !now.isLink():
		return special
	case now.size > memory.MaxFileBytes && now.isFile() && known == nil:
		return tooLarge
	case known != nil:
		return ""
	case !utf8.ValidString(path):
		return notUTF8
	case len(path) > maxPathBytes || depth > maxDepth:
		return tooDeep
	}
	return ""
}

func (s *scan) repairMode(d dir, name, path string, now status) (status, error) {
	kept := uint32(now.kept().Perm())
	if now.isLink() || now.mode&0o7777 == kept {
		return now, nil
	}
	if now.mode&0o7000 != 0 {
		s.notKept.add(specialBits, path)
	}
	if now.mode&0o777 != kept {
		s.notKept.add(lockedOut, path)
	}
	if err := d.chmod(name, kept); err != nil {
		return now, err
	}
	return d.stat(name)
}

// record notes a touched entry in the index, and as an edit if it differs.
func (s *scan) record(d dir, parent, known *node, path string, now status) (*node, error) {
	_, name := split(path)
	if now.isFile() && now.size > memory.MaxFileBytes {
		// Leaving it out would take from memory the version that did fit.
		return nil, fmt.Errorf("%q has grown past the %d GiB that a file may hold", path, memory.MaxFileBytes>>30)
	}
	if known != nil && known.kept() == now.kept() {
		same := now.isDir()
		if !same && known.size == now.size {
			var err error
			if same, err = s.holdsVersion(d, name, now.stamp, known.version); err != nil {
				return nil, err
			}
		}
		if same {
			s.restamp(known, now.stamp)
			return known, nil
		}
	}

	e := &edit{Change: memory.Change{Entry: memory.Entry{Path: path, Mode: now.kept(), ModTime: now.mtime}}, node: known}
	if known != nil {
		e.Base, e.BaseCost = known.version, known.cost()
	}
	switch {
	case now.isDir() && e.Base == memory.Directory:
		s.restamp(known, now.stamp)
	case now.isDir():
		e.node = &node{stamp: now.stamp, version: memory.Directory, children: map[string]*node{}}
	default:
		e.node, e.Size = &node{stamp: now.stamp, version: unsaved}, now.size
		if now.shared {
			s.notKept.add(hardLink, path)
		}
	}
	if e.node != known {
		if known != nil {
			s.detach(parent, name, path, func(below string, n *node) {
				if n != known {
					s.removed(below, n)
				}
			})
		}
		s.attach(parent, name, e.node)
	}
	if s.edits = append(s.edits, e); s.entries > 2*MaxEntries { // removals may be yet to come
		return nil, errTooManyEntries
	}
	return e.node, nil
}

// holdsVersion compares bytes, so that a file that was only touched is no change.
func (s *scan) holdsVersion(d dir, name string, now stamp, version memory.Version) (bool, error) {
	ours, err := d.content(name, now)
	if err != nil {
		return false, err
	}
	defer func() { _ = ours.Close() }()
	stored, err := s.pool.content(s.ctx, version)
	buffer := make([]byte, 2*min(now.size, 128<<10))
	for left := now.size; left > 0 && err == nil; {
		n := min(left, int64(len(buffer)/2))
		a, b := buffer[:n], buffer[n:2*n]
		if _, err = io.ReadFull(ours, a); err == nil {
			_, err = io.ReadFull(stored, b)
		}
		if left -= n; err == nil && !bytes.Equal(a, b) {
			return false, nil
		}
	}
	if errors.Is(err, files.ErrExpired) {
		return false, nil // someone replaced it meanwhile, which the commit sorts out
	}
	return err == nil, err
}

// content opens a file's bytes or a link's target.
func (d dir) content(name string, s stamp) (io.ReadCloser, error) {
	if s.isLink() {
		target, err := d.readlink(name)
		return io.NopCloser(bytes.NewReader(target)), err
	}
	file, err := d.read(name)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: name, Err: err}
	}
	return file, nil
}
