package database

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrInUse means that another process holds the database's lock.
var ErrInUse = errors.New("another seed-agents process is using this database")

// Lock makes this process the only user of the database at path, and creates
// its folder. The kernel frees the lock when the process dies, however it dies.
// The lock is on a file of its own so that it also covers a restore.
func Lock(path string) (unlock func() error, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("create the database's folder: %w", err)
	}
	// Two names for one file must lead to one lock.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	held, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the database: %w", err)
	}
	if !held {
		return nil, fmt.Errorf("%s: %w; stop it, or choose another --db-path", path, ErrInUse)
	}
	return lock.Unlock, nil
}
