package child

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/benbjohnson/litestream"
	"github.com/superfly/ltx"

	"github.com/seed-agents/seed-agents/schema/replica/internal/history"
	"github.com/seed-agents/seed-agents/schema/replica/internal/lease"
	"github.com/seed-agents/seed-agents/schema/replica/internal/local"
	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

// begin claims the replica for the local database and starts Litestream on it.
func (p *process) begin(ctx context.Context) (*capture, error) {
	db, err := p.db.Open("rw")
	if err != nil {
		return nil, err
	}
	p.held = append(p.held, db)
	state, err := p.claim(ctx, db)
	if err != nil {
		return nil, err
	}
	pin, err := pinWAL(ctx, db)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(p.link(ctx, state), ctx.Err()); err != nil {
		return nil, err
	}
	return openCapture(p, db, state, pin)
}

// claim starts a new epoch, which marks every other copy of the data directory as stale.
func (p *process) claim(ctx context.Context, db *sql.DB) (state local.State, err error) {
	id, err := local.ReadIdentity(ctx, db)
	if err != nil {
		return state, fmt.Errorf("read the database: %w", err)
	}
	if id.DatabaseID == "" {
		return state, errors.New("the database has no database_id in its meta table")
	}
	marker, unused := p.lease.Marker(), p.uploaded.Load() == 0
	if unused {
		err = os.RemoveAll(p.db.MetaDir())
	} else if marker.DatabaseID != "" && marker.DatabaseID != id.DatabaseID && marker.TXID > 0 {
		err = Related(id, marker.DatabaseID, marker.History)
	}
	if err == nil && (unused || id.History == "") {
		id.History = rand.Text()
		err = local.SetHistory(ctx, db, id.History)
	}
	if err != nil {
		return state, err
	}
	if state, err = p.db.LoadState(); err != nil {
		return state, err
	}
	epoch := rand.Text()
	state.Epochs = []string{marker.Epoch, epoch}
	if err := errors.Join(p.db.MakeMetaDir(), p.db.SaveState(state)); err != nil {
		return state, err
	}
	return state, p.lease.Renew(ctx, func(m *lease.Marker) {
		m.DatabaseID, m.History, m.Epoch = id.DatabaseID, id.History, epoch
		p.recordEnd(m)
	})
}

// pinWAL keeps SQLite from starting the WAL over until the transaction ends. A
// reader alone does not, if every frame has been checkpointed, so a write follows.
func pinWAL(ctx context.Context, db *sql.DB) (*sql.Tx, error) {
	pin, err := db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return nil, err
	}
	if _, err = pin.ExecContext(ctx, `SELECT count(*) FROM meta`); err == nil {
		err = local.Bump(ctx, db)
	}
	if err != nil {
		return nil, errors.Join(err, pin.Rollback())
	}
	return pin, nil
}

// link tells Litestream where to go on from. Litestream reads its position from
// the last staged file, and when it finds a new WAL it assumes that it saw the
// old one to its end. That is false if the server checkpointed while no
// replicator ran, and the replica would lose those pages without an error. So
// unless the WAL is the same one, link stages an empty transaction that points
// at the start of the current WAL, if the file is untouched since its restore,
// or else at no WAL, which makes Litestream copy the whole database.
func (p *process) link(ctx context.Context, state local.State) error {
	end := ltx.TXID(p.uploaded.Load())
	if end == 0 {
		return nil
	}
	wal, ok := p.db.ReadWAL()
	if !ok {
		return errors.New("the database has no WAL: it must be in WAL mode")
	}
	chain, err := history.Latest(p.index.files(), end)
	if err != nil {
		return err
	}
	tip := chain[len(chain)-1]
	remote, err := history.Header(ctx, p.store, tip)
	if err != nil {
		return err
	}
	// If ours differs, a former holder's last upload arrived after our restore.
	ours, err := p.db.StagedHeader(end)
	next := end + 1
	if err == nil && tip.Level == 0 && ours != remote {
		next = end
	}
	staged, err := p.db.Staged()
	if err != nil {
		return err
	}
	if p.canContinue(ctx, state, wal, next, history.End(staged)) {
		if p.uploaded.Store(uint64(next - 1)); next == end {
			p.index.remove([]store.File{tip})
		}
		return nil
	}
	stamp, err := p.db.Stamp()
	if err != nil {
		return err
	}
	if state.Restored != end || state.Stamp != stamp {
		p.log.Info("the WAL does not continue from the replica, so the whole database will be uploaded")
		wal = local.WAL{}
	}
	if err := p.dropStaged(staged, next, math.MaxUint64); err != nil {
		return err
	}
	return p.stageEmpty(remote, wal)
}

// canContinue reports whether the staged files from next to newest are sound and lead into the WAL.
func (p *process) canContinue(ctx context.Context, state local.State, wal local.WAL, next, newest ltx.TXID) bool {
	if newest < next-1 {
		return false
	}
	for txid := min(next, newest); txid <= newest; txid++ {
		if p.verifyStaged(txid) != nil {
			return false
		}
	}
	last, err := p.db.StagedHeader(newest)
	return err == nil && state.WAL == wal && sameWAL(last, wal) && p.compareWithWAL(ctx, last) == nil
}

func (p *process) verifyStaged(txid ltx.TXID) error {
	file, err := os.Open(p.db.StagedPath(txid))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return history.Verify(file)
}

// dropStaged removes the staged files from one transaction up to, but not including, another.
func (p *process) dropStaged(staged []store.File, from, before ltx.TXID) error {
	for _, f := range slices.Backward(staged) {
		if f.Max >= from && f.Max < before {
			if err := os.Remove(p.db.StagedPath(f.Max)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *process) stageEmpty(after ltx.Header, wal local.WAL) error {
	var data bytes.Buffer
	encoder, err := ltx.NewEncoder(&data)
	if err != nil {
		return err
	}
	txid := after.MaxTXID + 1
	err = encoder.EncodeHeader(ltx.Header{
		Version: ltx.Version, Flags: ltx.HeaderFlagNoChecksum, PageSize: after.PageSize, Commit: after.Commit,
		MinTXID: txid, MaxTXID: txid, Timestamp: time.Now().UnixMilli(),
		WALOffset: litestream.WALHeaderSize, WALSalt1: wal.Salt1, WALSalt2: wal.Salt2,
	})
	if err = errors.Join(err, encoder.Close()); err != nil {
		return err
	}
	return store.WriteFile(p.db.StagedPath(txid), data.Bytes())
}
