package replica

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/seed-agents/seed-agents/schema/replica/internal/child"
	"github.com/seed-agents/seed-agents/schema/replica/internal/history"
	"github.com/seed-agents/seed-agents/schema/replica/internal/lease"
	"github.com/seed-agents/seed-agents/schema/replica/internal/local"
)

// Info describes a replica that could be reached.
type Info struct {
	// Unused is true if no database has been stored under the prefix.
	Unused     bool
	DatabaseID string
	// Earliest and Latest bound the times that can be restored.
	Earliest, Latest time.Time
	// Files and Size count everything stored; RestoreSize is what a restore downloads.
	Files             int
	Size, RestoreSize int64
	// Holder names the server whose lease is current, if there is one.
	Holder      string
	LeaseExpiry time.Time
	// Damage is nil if the files form a chain to the newest transaction. Only a restore checks their contents.
	Damage error
	// Writes is nil if the store accepts writes and deletes, and honours conditions on writes.
	Writes error

	history string
}

// Admits returns ErrUnrelated or ErrRewound if a server would refuse to start
// with the database in db and this replica.
func (i Info) Admits(ctx context.Context, db local.Querier) error {
	if i.Unused || i.DatabaseID == "" {
		return nil
	}
	id, err := local.ReadIdentity(ctx, db)
	if err != nil {
		return err
	}
	return child.Related(id, i.DatabaseID, i.history)
}

// Inspect reports on a replica without taking its lease. It writes and removes
// one small object. An error means that the replica could not be read.
func Inspect(ctx context.Context, cfg Config) (Info, error) {
	v, err := look(ctx, cfg)
	if err != nil {
		return Info{}, fmt.Errorf("replica %s: %w", cfg, err)
	}
	info := Info{Unused: v.unused(), DatabaseID: v.record.DatabaseID, Files: len(v.files), history: v.record.History}
	for _, f := range v.files {
		info.Size += f.Size
	}
	if !v.record.Released && v.age < v.record.TTL() {
		info.Holder, info.LeaseExpiry = v.record.Holder, v.record.RenewedAt.Add(v.record.TTL())
	}
	if loc, _ := cfg.location(); loc.Dir != "" && missing(loc.Dir) {
		info.Writes = canCreate(loc.Dir)
	} else {
		info.Writes = lease.Probe(ctx, v.store)
	}
	if err := v.describeHistory(ctx, &info); errors.Is(err, ErrDamaged) {
		info.Damage = err
	} else if err != nil {
		return Info{}, fmt.Errorf("replica %s: %w", cfg, err)
	}
	return info, nil
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// canCreate leaves the folder to the server, which may run as another user.
func canCreate(dir string) error {
	for missing(dir) {
		dir = filepath.Dir(dir)
	}
	if err := unix.Access(dir, unix.W_OK|unix.X_OK); err != nil {
		return fmt.Errorf("cannot create the replica's folder in %s: %w", dir, err)
	}
	return nil
}

func (v *view) describeHistory(ctx context.Context, info *Info) error {
	chain, err := history.Latest(v.files, v.record.TXID)
	if err != nil || len(chain) == 0 {
		return err
	}
	for _, f := range chain {
		info.RestoreSize += f.Size
	}
	if info.Earliest, err = v.timeOf(ctx, history.Earliest(v.files)); err != nil {
		return err
	}
	info.Latest, err = v.timeOf(ctx, chain[len(chain)-1])
	return err
}

// Unused reports whether no database has been stored under the replica's prefix. It only reads.
func Unused(ctx context.Context, cfg Config) (bool, error) {
	v, err := look(ctx, cfg)
	if err != nil {
		return false, fmt.Errorf("replica %s: %w", cfg, err)
	}
	return v.unused(), nil
}
