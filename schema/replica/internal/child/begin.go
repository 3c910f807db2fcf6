package child

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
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
		return nil, errors.Join(err, pin.Rollback())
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
		err = related(id, marker.DatabaseID, marker.History)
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
	last, intact, err := p.lastStaged(ctx, end)
	if err != nil {
		return err
	}
	wal, ok := p.db.ReadWAL()
	if !ok {
		return errors.New("the database has no WAL: it must be in WAL mode")
	}
	if intact && sameWAL(last, wal) {
		return nil
	}
	stamp, err := p.db.Stamp()
	if err != nil {
		return err
	}
	if state.Restored != last.MaxTXID || state.Stamp != stamp {
		p.log.Info("the database was checkpointed while no replicator ran, so all of it will be uploaded")
		wal = local.WAL{}
	}
	return p.stageEmpty(last, wal)
}

// lastStaged returns the header of the newest staged transaction, if the staged
// files continue the replica without a break. Otherwise it drops them and
// returns the header of the replica's last file.
func (p *process) lastStaged(ctx context.Context, end ltx.TXID) (_ ltx.Header, intact bool, err error) {
	chain, err := history.Latest(p.index.files(), end)
	if err != nil {
		return ltx.Header{}, false, err
	}
	tip := chain[len(chain)-1]
	remote, err := history.Header(ctx, p.store, tip)
	if err != nil {
		return remote, false, err
	}
	staged, err := p.db.Staged()
	if err != nil {
		return remote, false, err
	}
	if ours, err := p.db.StagedHeader(end); err == nil && tip.Level == 0 && ours != remote {
		// A former holder's last upload arrived after our restore; ours replaces it.
		p.uploaded.Store(uint64(end - 1))
		p.index.remove([]store.File{tip})
	}
	newest := history.End(staged)
	intact = newest >= end
	for txid := min(end+1, newest); intact && txid <= newest; txid++ {
		intact = p.verifyStaged(txid) == nil
	}
	if intact {
		last, err := p.db.StagedHeader(newest)
		return last, true, err
	}
	p.uploaded.Store(uint64(end))
	p.index.add(tip)
	return remote, false, p.dropStaged(staged, newest+1)
}

func (p *process) verifyStaged(txid ltx.TXID) error {
	file, err := os.Open(p.db.StagedPath(txid))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return history.Verify(file)
}

// dropStaged removes the staged files before a transaction.
func (p *process) dropStaged(staged []store.File, before ltx.TXID) error {
	for _, f := range staged {
		if f.Max < before {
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
