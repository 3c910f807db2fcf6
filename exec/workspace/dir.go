package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// dir is an open directory. Its methods take the name of one entry. os.Root would
// follow the links that stay inside, and costs more for each of many entries.
type dir int

// What an entry's owner always may do, or else the server could not read it.
const (
	ownerOfDirectory = 0o700
	ownerOfFile      = 0o400
)

const directoryFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC

// openTop opens a directory of the server's own.
func openTop(path string) (dir, error) {
	fd, err := unix.Open(path, directoryFlags, 0)
	return dir(fd), err
}

func (d dir) close() { _ = unix.Close(int(d)) }

// enter opens a subdirectory, whatever mode code has given it.
func (d dir) enter(name string) (dir, error) {
	s, err := d.stat(name)
	if err == nil && s.isDir() && s.mode&ownerOfDirectory != ownerOfDirectory {
		err = d.chmod(name, s.mode&0o777|ownerOfDirectory)
	}
	if err != nil {
		return -1, err
	}
	return d.open(name)
}

func (d dir) open(name string) (dir, error) {
	fd, err := unix.Openat(int(d), name, directoryFlags|unix.O_NOFOLLOW, 0)
	return dir(fd), err
}

// names stops once it has more than limit. It reads on from where it last stopped.
func (d dir) names(limit int) (names []string, err error) {
	var buffer [16 << 10]byte
	for len(names) <= limit {
		n, err := unix.ReadDirent(int(d), buffer[:])
		if err != nil || n == 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
	return names, nil
}

// stamp changes with every change to an entry: code can set its mtime, but not its ctime.
type stamp struct {
	inode              uint64
	ctime, mtime, size int64
	mode               uint32
}

type status struct {
	stamp
	shared    bool // it has another hard link
	allocated int64
}

func (d dir) stat(name string) (status, error) {
	var s unix.Stat_t
	err := unix.Fstatat(int(d), name, &s, unix.AT_SYMLINK_NOFOLLOW)
	return status{stamp{s.Ino, s.Ctim.Nano(), s.Mtim.Nano(), s.Size, widen(s.Mode)}, s.Nlink > 1, s.Blocks * 512}, err
}

// widen is for a field whose type differs between systems.
func widen[T uint16 | uint32](value T) uint32 { return uint32(value) }

func (s stamp) isDir() bool  { return s.mode&unix.S_IFMT == unix.S_IFDIR }
func (s stamp) isLink() bool { return s.mode&unix.S_IFMT == unix.S_IFLNK }
func (s stamp) isFile() bool { return s.mode&unix.S_IFMT == unix.S_IFREG }

// kept is the mode as memory has it.
func (s stamp) kept() fs.FileMode {
	switch perm := fs.FileMode(s.mode & 0o777); {
	case s.isDir():
		return fs.ModeDir | perm | ownerOfDirectory
	case s.isLink():
		return fs.ModeSymlink | 0o777
	default:
		return perm | ownerOfFile
	}
}

// read opens a file without waiting, should it have become a FIFO.
func (d dir) read(name string) (*os.File, error) {
	return d.file(name, unix.O_RDONLY|unix.O_NONBLOCK)
}

func (d dir) create(name string) (*os.File, error) {
	return d.file(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
}

func (d dir) file(name string, flags int) (*os.File, error) {
	fd, err := unix.Openat(int(d), name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func (d dir) readlink(name string) ([]byte, error) {
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(int(d), name, target)
	return target[:max(n, 0)], err
}

// removeAll deletes an entry with all that is in it.
func (d dir) removeAll(ctx context.Context, name string) error {
	return d.remove(ctx, name, -1, 0)
}

// remove holds few directories open however deep code has nested them: it moves
// the deep ones up to top, and gets to them on a later round.
func (d dir) remove(ctx context.Context, name string, top dir, depth int) error {
	s, err := d.stat(name)
	switch {
	case errors.Is(err, unix.ENOENT):
		return nil
	case err != nil:
		return err
	case !s.isDir():
		return unix.Unlinkat(int(d), name, 0)
	}
	for ctx.Err() == nil {
		inner, err := d.enter(name)
		if err != nil {
			return err
		}
		if depth == 32 {
			inner.close()
			return unix.Renameat(int(d), name, int(top), rand.Text())
		}
		if depth == 0 {
			top = inner
		}
		names, err := inner.names(MaxEntries)
		for i := 0; i < len(names) && err == nil; i++ {
			if err = ctx.Err(); err == nil {
				err = inner.remove(ctx, names[i], top, depth+1)
			}
		}
		if inner.close(); err == nil {
			err = unix.Unlinkat(int(d), name, unix.AT_REMOVEDIR)
		}
		if !errors.Is(err, unix.ENOTEMPTY) {
			return err
		}
	}
	return ctx.Err()
}
