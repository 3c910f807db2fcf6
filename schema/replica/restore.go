package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/seed-agents/seed-agents/schema/replica/internal/history"
	"github.com/seed-agents/seed-agents/schema/replica/internal/lease"
	"github.com/seed-agents/seed-agents/schema/replica/internal/local"
	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

// restoreAttempts allows for a running server that expires files during a restore.
const restoreAttempts = 3

// RestoreOptions say what to restore and where.
type RestoreOptions struct {
	Config Config
	// Output is the file to create; the default is Config.DBPath. No process
	// may have it open, so the caller holds its lock if a server could.
	Output string
	// At, if set, asks for the last state recorded at or before that time. The
	// result is marked, and a server accepts it only with an unused prefix.
	At time.Time
	// Force allows an existing Output to be moved aside.
	Force bool
	// Progress, if set, is called a few times a second.
	Progress func(Progress)
}

// Restored describes a finished restore.
type Restored struct {
	// Time is when the restored state was recorded.
	Time time.Time
	// Size is the size of the database in bytes.
	Size int64
	// MovedAside is the folder that now holds the earlier Output, if there was one.
	MovedAside string
}

// Restore writes a database from the replica, which it only reads, so a server
// may be running. Output appears complete or not at all.
func Restore(ctx context.Context, opts RestoreOptions) (Restored, error) {
	if opts.Output = cmp.Or(opts.Output, opts.Config.DBPath); opts.Output == "" {
		return Restored{}, errors.New("a restore needs the path of the file to create")
	}
	output, err := filepath.Abs(opts.Output)
	if err != nil {
		return Restored{}, err
	}
	output = realPath(output)
	if info, err := os.Lstat(output); err == nil && info.IsDir() {
		return Restored{}, fmt.Errorf("%s is a folder: name the file to create", output)
	} else if err == nil && !opts.Force {
		return Restored{}, fmt.Errorf("%s: %w: choose another name, or use --force to move it aside", output, fs.ErrExist)
	} else if err == nil {
		// A killed server's replicator goes on writing beside the database for a moment.
		lock, err := local.DB(output).Lock(ctx, cmp.Or(opts.Config.Logger, slog.Default()))
		if err != nil {
			return Restored{}, err
		}
		defer func() { _ = lock.Close() }()
	}
	if opts.Progress == nil {
		opts.Progress = func(Progress) {}
	}
	for attempt := 1; ; attempt++ {
		restored, err := restoreOnce(ctx, opts, local.DB(output))
		if err == nil {
			return restored, nil
		}
		if !errors.Is(err, fs.ErrNotExist) || attempt == restoreAttempts {
			return restored, fmt.Errorf("replica %s: %w", opts.Config, err)
		}
	}
}

func restoreOnce(ctx context.Context, opts RestoreOptions, output local.DB) (Restored, error) {
	v, err := look(ctx, opts.Config)
	if err != nil {
		return Restored{}, err
	}
	chain, err := v.chain(ctx, opts.At)
	if err != nil {
		return Restored{}, err
	}
	scratch, err := output.Scratch()
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(string(output)), 0o700)); err != nil {
		return Restored{}, err
	}
	defer func() { _ = scratch.Discard() }()
	header, err := history.Apply(ctx, v.store, chain, string(scratch), opts.Progress)
	if err != nil {
		return Restored{}, err
	}
	restored := Restored{Time: time.UnixMilli(header.Timestamp), Size: int64(header.Commit) * int64(header.PageSize)}
	var state *local.State
	if !opts.At.IsZero() {
		if err := scratch.MarkRewound(ctx, opts.At); err != nil {
			return Restored{}, fmt.Errorf("mark the restored database: %w", err)
		}
	} else if dbPath, err := filepath.Abs(opts.Config.DBPath); err == nil && realPath(dbPath) == string(output) {
		state = &local.State{Epochs: []string{v.record.Epoch}, Restored: header.MaxTXID}
	}
	restored.MovedAside, err = output.Install(scratch, state)
	return restored, err
}

// view is a replica as it was at one moment.
type view struct {
	store  store.Store
	record lease.Record
	age    time.Duration // Of the record.
	files  []store.File
}

// look reads the lease before the listing, so that an upload in between does not look like a loss.
func look(ctx context.Context, cfg Config) (*view, error) {
	loc, err := cfg.location()
	if err != nil {
		return nil, err
	}
	s, err := store.Open(ctx, loc, store.Options{})
	if err != nil {
		return nil, err
	}
	record, doc, err := lease.Read(ctx, s)
	if err != nil {
		return nil, err
	}
	files, err := s.List(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot list the replica: %w", err)
	}
	return &view{store: s, record: record, age: doc.Age, files: files}, nil
}

func (v *view) unused() bool { return len(v.files) == 0 && v.record.TXID == 0 }

func (v *view) chain(ctx context.Context, at time.Time) ([]store.File, error) {
	if v.unused() {
		return nil, ErrEmpty
	}
	first := history.Earliest(v.files)
	if at.IsZero() || first.Max == 0 {
		chain, err := history.Latest(v.files, v.record.TXID)
		if err != nil && first.Max != 0 {
			// Adds how far a restore to a past time can get.
			if _, gapErr := history.Until(ctx, v.store, v.files, time.Now()); errors.Is(gapErr, ErrDamaged) {
				return nil, gapErr
			}
		}
		return chain, err
	}
	if at.After(time.Now()) {
		return nil, fmt.Errorf("cannot restore to %s, which is in the future", at.Format(time.RFC3339))
	}
	chain, err := history.Until(ctx, v.store, v.files, at)
	if err != nil || len(chain) > 0 {
		return chain, err
	}
	oldest, err := v.timeOf(ctx, first)
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("cannot restore to %s: the replica goes back only to %s", at.UTC().Format(time.RFC3339Nano), oldest.UTC().Format(time.RFC3339Nano))
}

func (v *view) timeOf(ctx context.Context, f store.File) (time.Time, error) {
	header, err := history.Header(ctx, v.store, f)
	return time.UnixMilli(header.Timestamp), err
}
