package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/superfly/ltx"

	"github.com/seed-agents/seed-agents/schema/replica/internal/lease"
	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

// replicate serves Order.Sync until the server goes, then uploads once more.
// Every request that arrives during one pass shares the next.
func (p *process) replicate(ctx context.Context, c *capture) error {
	u := uploader{process: p, capture: c, marked: p.lease.Marker().TXID > 0}
	// An upload under way outlives the server; partingTime bounds it.
	work := context.WithoutCancel(ctx)
	var synced uint64
	for delay := firstRetry; ctx.Err() == nil; {
		want, start := p.order.Load().Sync, time.Now()
		if want == synced {
			select {
			case <-ctx.Done():
			case <-p.ordered:
			}
			continue
		}
		switch err := u.sync(work); {
		case err == nil:
			synced, delay = want, firstRetry
			p.update(func(r *Report) { r.Synced, r.SyncedAt, r.SyncErr = want, start, "" })
		case errors.Is(err, errCapture), errors.Is(err, lease.ErrLost):
			return err
		default:
			p.update(func(r *Report) { r.SyncErr = err.Error() })
			sleep(ctx, delay)
			delay = min(2*delay, maxRetry)
		}
	}
	if err := errors.Join(u.sync(work), c.seal()); err != nil {
		p.log.Warn("the last upload failed", "error", err)
	}
	return nil
}

type uploader struct {
	*process
	capture *capture
	staged  ltx.TXID
	marked  bool // The lease says that the replica is not empty.
}

func (u *uploader) sync(ctx context.Context) (err error) {
	// Old files first, so that retries during an outage do not stage a file each.
	if err := u.drain(ctx); err != nil {
		return err
	}
	if u.staged, err = u.capture.run(); err != nil {
		return err
	}
	if err := u.drain(ctx); err != nil {
		return err
	}
	if !u.marked {
		if err := u.lease.Renew(ctx, u.recordEnd); err != nil {
			return err
		}
		u.marked = true
	}
	// If the lease is ours now, whoever takes it next will see these files.
	return u.lease.Check()
}

// drain uploads in order, one transaction to a name. A former holder's late
// upload therefore collides with ours, and the store refuses it.
func (u *uploader) drain(ctx context.Context) error {
	for txid := ltx.TXID(u.uploaded.Load()) + 1; txid <= u.staged; txid++ {
		src, err := os.Open(u.db.StagedPath(txid))
		if err != nil {
			return fmt.Errorf("%w: %w", errCapture, err)
		}
		err = u.put(ctx, 0, src)
		_ = src.Close()
		if err != nil {
			return err
		}
		u.uploaded.Store(uint64(txid))
	}
	return nil
}

// put stores an LTX file at a level and adds it to the index.
func (p *process) put(ctx context.Context, level int, src *os.File) error {
	info, err := src.Stat()
	if err != nil {
		return err
	}
	header, _, err := ltx.PeekHeader(io.NewSectionReader(src, 0, info.Size()))
	if err != nil {
		return err
	}
	f := store.File{Level: level, Min: header.MinTXID, Max: header.MaxTXID, Size: info.Size(), Time: time.UnixMilli(header.Timestamp)}
	if err := p.store.Put(ctx, f, src); err != nil {
		return fmt.Errorf("upload to the replica: %w", err)
	}
	p.index.add(f)
	return nil
}
