package child

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/superfly/ltx"

	"github.com/seed-agents/seed-agents/schema/replica/internal/history"
	"github.com/seed-agents/seed-agents/schema/replica/internal/lease"
	"github.com/seed-agents/seed-agents/schema/replica/internal/local"
	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

var (
	// ErrUnrelated means that the local database and the replica have different histories.
	ErrUnrelated = errors.New("the database does not belong to this replica")
	// ErrRewound means that a database restored to a past time met a replica in use.
	ErrRewound = errors.New("a database restored to a past time needs a new replica prefix")
)

const useNewPrefix = "To keep the local database, give it a replica URL with an unused prefix. To use the replica's data, move the local database away"

// survey lists the replica, for the only time in this process, and reconciles the database with it.
func (p *process) survey(ctx context.Context) error {
	files, err := p.store.List(ctx)
	if err != nil {
		return fmt.Errorf("cannot list the replica: %w", err)
	}
	marker := p.lease.Marker()
	chain, err := history.Latest(files, marker.TXID)
	if err != nil {
		return fmt.Errorf("%w. Nothing was changed. If the local database is good, give it a replica URL with an unused prefix; otherwise restore to a time before the damage", err)
	}
	p.index.add(files...)
	p.uploaded.Store(uint64(history.End(chain)))
	if p.Resume {
		return nil
	}
	if err := p.reconcile(ctx, marker, chain); err != nil {
		return err
	}
	p.keepWAL(ctx)
	return nil
}

// keepWAL holds a connection from now on, so that no connection of the server
// is the last to close and deletes the WAL. Failing costs only a full upload.
func (p *process) keepWAL(ctx context.Context) {
	if db, err := p.db.Open("ro"); err == nil {
		p.held = append(p.held, db)
		_, _ = local.ReadIdentity(ctx, db)
	}
}

func (p *process) reconcile(ctx context.Context, marker lease.Marker, chain []store.File) error {
	exists, err := p.db.Exists()
	switch {
	case err != nil:
		return err
	case len(chain) == 0 && exists:
		return nil
	case len(chain) == 0:
		_, err := p.db.MoveAside()
		return err
	case !exists:
		return p.restore(ctx, marker, chain, local.Identity{Blank: true}, "there is no local database")
	}
	id, err := p.db.Identify(ctx)
	if err != nil {
		return fmt.Errorf("cannot read the database %s: %w. Move it away to restore from the replica", p.db, err)
	}
	// Without a marker, restore compares with the restored file instead.
	if marker.DatabaseID != "" {
		if err := Related(id, marker.DatabaseID, marker.History); err != nil {
			return err
		}
	}
	reason, err := p.staleness(id, marker, history.End(chain))
	if err != nil || reason == "" {
		return err
	}
	return p.restore(ctx, marker, chain, id, reason)
}

// Related returns nil if the local file is an earlier or later state of what the replica holds.
func Related(id local.Identity, databaseID, history string) error {
	if id.Blank {
		return nil
	}
	if at, ok := id.Rewound(); ok {
		return fmt.Errorf("%w: it was restored to %s, and this replica holds a history that it would overwrite. %s", ErrRewound, at, useNewPrefix)
	}
	if id.DatabaseID != databaseID {
		return fmt.Errorf("%w: the replica holds database %q and the local file is %q. %s", ErrUnrelated, databaseID, id.DatabaseID, useNewPrefix)
	}
	if id.History != "" && history != "" && id.History != history {
		return fmt.Errorf("%w: the two began as one database, but the local file has been replicated to another prefix. %s", ErrUnrelated, useNewPrefix)
	}
	return nil
}

// staleness says why the local file may lack something that the replica has,
// or "" if it has everything. Transaction numbers alone cannot tell, since a
// host that was cut off goes on counting.
func (p *process) staleness(id local.Identity, marker lease.Marker, end ltx.TXID) (string, error) {
	state, err := p.db.LoadState()
	if err != nil {
		return "", err
	}
	staged, err := p.db.Staged()
	if err != nil {
		return "", err
	}
	switch {
	case id.Blank:
		return "the local database is empty", nil
	case len(state.Epochs) == 0 || marker.Epoch == "":
		return "nothing shows that the local database is up to date", nil
	case !slices.Contains(state.Epochs, marker.Epoch):
		return "another server has written to the replica since this one did", nil
	case max(history.End(staged), state.Restored) < end:
		return "the local database is behind the replica", nil
	case id.Checkpoints < state.Checkpoints || p.walEndsBefore(end):
		return "the local database is an older copy, or has lost part of its WAL", nil
	}
	return "", nil
}

// walEndsBefore reports whether the WAL that a transaction was read from no longer reaches it.
func (p *process) walEndsBefore(txid ltx.TXID) bool {
	header, err := p.db.StagedHeader(txid)
	wal, ok := p.db.ReadWAL()
	return err == nil && ok && sameWAL(header, wal) && !p.db.Reaches(wal, header.WALOffset+header.WALSize)
}

func sameWAL(header ltx.Header, wal local.WAL) bool {
	return header.WALSalt1 == wal.Salt1 && header.WALSalt2 == wal.Salt2
}

// restore touches the local database only once its replacement is complete.
func (p *process) restore(ctx context.Context, marker lease.Marker, chain []store.File, current local.Identity, reason string) error {
	start := time.Now()
	p.log.Info("restoring from the replica", "replica", p.Location.String(), "reason", reason, "files", len(chain))
	scratch, err := p.db.Scratch()
	if err != nil {
		return err
	}
	defer func() { _ = scratch.Discard() }()
	logged := start
	header, err := history.Apply(ctx, p.store, chain, string(scratch), func(progress history.Progress) {
		p.update(func(r *Report) { r.Restore = progress })
		if time.Since(logged) > 2*time.Second {
			logged = time.Now()
			p.log.Info("restoring", "bytes", progress.Done, "of", progress.Total)
		}
	})
	if err != nil {
		return err
	}
	restored, err := scratch.Identify(ctx)
	if err != nil {
		return fmt.Errorf("%w: the restored database cannot be read: %s", history.ErrDamaged, err.Error())
	}
	if err := Related(current, restored.DatabaseID, restored.History); err != nil {
		return err
	}
	if err := errors.Join(ctx.Err(), p.lock.Check()); err != nil {
		return err
	}
	aside, err := p.db.Install(scratch, &local.State{Epochs: []string{marker.Epoch}, Restored: header.MaxTXID})
	if aside != "" {
		p.log.Warn("moved the local database aside", "reason", reason, "to", aside)
	}
	if err == nil {
		p.log.Info("restored from the replica", "bytes", int64(header.Commit)*int64(header.PageSize),
			"as_of", time.UnixMilli(header.Timestamp).UTC(), "took", time.Since(start).Round(time.Millisecond).String())
	}
	return err
}
