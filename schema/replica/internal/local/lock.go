package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"syscall"
	"time"
)

const (
	// orphanGrace is how long the replicator of a dead server gets to finish.
	// Cutting it short loses nothing: its successor uploads from the same disk.
	orphanGrace = 300 * time.Millisecond
	lockTimeout = 10 * time.Second
)

// Lock is the right to replicate one database. It lasts until the file is closed.
type Lock struct {
	*os.File
	// ID differs between any two lock files, even when one is a copy of the other.
	ID string
}

// Lock takes the replicator's lock. The caller's server holds the database's
// own lock, so any other holder is an orphan, and is killed if it lingers.
func (d DB) Lock(ctx context.Context, log *slog.Logger) (*Lock, error) {
	file, err := os.OpenFile(string(d)+".replicator.lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	lock := &Lock{File: file}
	if err = lock.take(ctx, log); err == nil {
		err = lock.identify()
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("lock %s: %w", file.Name(), err)
	}
	return lock, nil
}

// take uses a POSIX lock because the kernel names its holder; a PID file could be stale.
func (l *Lock) take(ctx context.Context, log *slog.Logger) error {
	killed := 0
	for start := time.Now(); time.Since(start) < lockTimeout && ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		region := syscall.Flock_t{Type: syscall.F_WRLCK}
		err := syscall.FcntlFlock(l.Fd(), syscall.F_SETLK, &region)
		if !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EACCES) {
			return err
		}
		if time.Since(start) < orphanGrace {
			continue
		}
		if err := syscall.FcntlFlock(l.Fd(), syscall.F_GETLK, &region); err != nil {
			return err
		}
		if pid := int(region.Pid); region.Type != syscall.F_UNLCK && pid > 0 && pid != killed {
			log.Warn("killing the replicator of an earlier server", "pid", pid)
			_ = syscall.Kill(pid, syscall.SIGKILL)
			killed = pid
		}
	}
	return errors.New("another replicator holds it and cannot be stopped")
}

// Check fails if the lock file has been removed or replaced. The database's
// path may then belong to another server, which this lock does not keep out.
func (l *Lock) Check() error {
	held, heldErr := l.Stat()
	named, namedErr := os.Stat(l.Name())
	if heldErr != nil || namedErr != nil || !os.SameFile(held, named) {
		return fmt.Errorf("%s was removed while in use", l.Name())
	}
	return nil
}

func (l *Lock) identify() error {
	token, err := io.ReadAll(io.LimitReader(l, 64))
	if err != nil {
		return err
	}
	if len(token) == 0 {
		token = []byte(rand.Text())
		if _, err := l.Write(token); err != nil {
			return err
		}
	}
	info, err := l.Stat()
	if err != nil {
		return err
	}
	l.ID = fmt.Sprintf("%s/%d", token, info.Sys().(*syscall.Stat_t).Ino)
	return nil
}
