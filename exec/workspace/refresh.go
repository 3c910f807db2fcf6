package workspace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/memory"
)

// maxRounds bounds how often a refresh starts over for files that were replaced under it.
const maxRounds = 20

// refresh makes a folder hold what memory does.
type refresh struct {
	*folder
	pool *Pool
	ctx  context.Context
	of   memory.Of
	// wanted is the entries to hold, by parent.
	wanted map[string][]memory.Entry
	// missed says that a file's version was gone by the time of its turn.
	missed bool
}

func (p *Pool) refresh(ctx context.Context, f *folder, of memory.Of) error {
	for range maxRounds {
		r := &refresh{folder: f, pool: p, ctx: ctx, of: of, wanted: map[string][]memory.Entry{}}
		roots, err := database.Get(ctx, p.config.DB, r.load)
		for i := 0; i < len(roots) && err == nil; i++ {
			err = r.mirrorAt(roots[i])
		}
		if err == nil && f.entries > MaxEntries {
			err = errTooManyEntries
		}
		if err != nil || !r.missed {
			return err
		}
	}
	return errors.New("files were being replaced faster than they could be copied")
}

// load reads what is at the paths that may differ, and returns those paths.
func (r *refresh) load(q database.Reader) ([]string, error) {
	latest, paths, err := r.of.ChangedSince(q, r.revision, r.own)
	if err != nil {
		return nil, err
	}
	if r.stale {
		paths = []string{""}
	}
	r.revision, r.stale = latest, false
	roots := r.rootsOf(paths)
	for _, root := range roots {
		entries, err := r.of.Tree(q, root, MaxEntries+1)
		if err != nil {
			return nil, err
		}
		if len(entries) > MaxEntries {
			return nil, errTooManyEntries
		}
		for _, entry := range entries {
			if parent, _ := split(entry.Path); r.scope.shows(entry) {
				r.wanted[parent] = append(r.wanted[parent], entry)
			}
		}
	}
	return roots, nil
}

// rootsOf cuts each path back to one whose parent the folder has, and drops those
// that lie in another.
func (r *refresh) rootsOf(paths []string) []string {
	roots := map[string]bool{}
	for _, path := range paths {
		root, at := "", &r.root
		for segment := range strings.SplitSeq(path, "/") {
			if root, at = join(root, segment), at.children[segment]; at == nil || at.children == nil {
				break
			}
		}
		roots[root] = true
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(roots)), func(root string) bool {
		for root != "" {
			if root, _ = split(root); roots[root] {
				return true
			}
		}
		return false
	})
}

func (r *refresh) mirrorAt(root string) error {
	maps.DeleteFunc(r.unshown, func(path string, _ bool) bool { return memory.Holds(root, path) })
	if root == "" {
		return r.within("", func(d dir) error { return r.mirror(d, &r.root, "") })
	}
	above, name := split(root)
	parent := r.find(above)
	return r.within(above, func(d dir) error {
		if i := slices.IndexFunc(r.wanted[above], func(e memory.Entry) bool { return e.Path == root }); i >= 0 {
			return r.place(d, parent, r.wanted[above][i])
		}
		return r.clear(d, parent, name)
	})
}

func (f *folder) find(path string) *node {
	if path == "" {
		return &f.root
	}
	parent, name := split(path)
	return f.find(parent).children[name]
}

// mirror gives a directory the entries that are wanted, and no others.
func (r *refresh) mirror(d dir, n *node, path string) error {
	extra := maps.Clone(n.children)
	for _, entry := range r.wanted[path] {
		_, name := split(entry.Path)
		delete(extra, name)
	}
	for name := range extra {
		if err := r.clear(d, n, name); err != nil {
			return err
		}
	}
	for _, entry := range r.wanted[path] {
		if err := r.place(d, n, entry); err != nil {
			return err
		}
	}
	return nil
}

func (r *refresh) clear(d dir, parent *node, name string) error {
	if parent.children[name] == nil {
		return nil
	}
	r.detach(parent, name, "", nil)
	return d.removeAll(r.ctx, name)
}

func (r *refresh) place(d dir, parent *node, entry memory.Entry) (err error) {
	_, name := split(entry.Path)
	if len(name) > maxNameBytes {
		if r.unshown == nil {
			r.unshown = map[string]bool{}
		}
		r.unshown[entry.Path] = true
		return nil
	}
	n := parent.children[name]
	if n == nil || n.version != entry.Version {
		if err = r.clear(d, parent, name); err == nil {
			n, err = r.create(d, name, entry)
		}
		if errors.Is(err, files.ErrExpired) {
			r.missed = true
			return d.removeAll(r.ctx, name)
		}
		if err != nil {
			return err
		}
		r.attach(parent, name, n)
	}
	if !entry.Mode.IsDir() {
		return nil
	}
	if n.kept() != entry.Mode {
		n.stamp = stamp{mode: unix.S_IFDIR | uint32(entry.Mode.Perm())}
		if err := d.chmod(name, uint32(entry.Mode.Perm())); err != nil {
			return err
		}
	}
	inner, err := d.open(name)
	if err != nil {
		return err
	}
	defer inner.close()
	return r.mirror(inner, n, entry.Path)
}

func (r *refresh) create(d dir, name string, entry memory.Entry) (*node, error) {
	n := &node{version: entry.Version}
	err := r.pool.makeRoom(r.ctx, entry.Cost())
	if err == nil && entry.Mode.IsDir() {
		n.children, err = map[string]*node{}, unix.Mkdirat(int(d), name, ownerOfDirectory)
	} else if err == nil {
		err = r.write(d, name, entry)
	}
	if err == nil && r.owner != nil {
		err = unix.Fchownat(int(d), name, r.owner.UID, r.owner.GID, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return nil, err
	}
	s, err := d.stat(name)
	if n.stamp = s.stamp; s.isDir() {
		n.stamp = stamp{mode: s.mode} // its entries are yet to come, so the next scan lists it
	}
	return n, err
}

func (r *refresh) write(d dir, name string, entry memory.Entry) error {
	source, err := r.pool.content(r.ctx, entry.Version)
	if err != nil {
		return err
	}
	if entry.Mode&fs.ModeSymlink != 0 {
		var target []byte
		if target, err = io.ReadAll(source); err == nil {
			err = unix.Symlinkat(string(target), int(d), name)
		}
	} else {
		err = writeFile(d, name, entry.Mode, source)
	}
	if err != nil {
		return err
	}
	mtime := unix.NsecToTimespec(entry.ModTime)
	return unix.UtimesNanoAt(int(d), name, []unix.Timespec{mtime, mtime}, unix.AT_SYMLINK_NOFOLLOW)
}

func writeFile(d dir, name string, mode fs.FileMode, source io.Reader) error {
	file, err := d.create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Chmod(mode), file.Close())
}

func (p *Pool) content(ctx context.Context, version memory.Version) (io.Reader, error) {
	content, err := database.Get(ctx, p.config.DB, version.Content)
	return content.Reader(ctx, p.config.DB, 0), err
}
