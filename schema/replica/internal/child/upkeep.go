package child

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/benbjohnson/litestream"
	"github.com/superfly/ltx"

	"github.com/seed-agents/seed-agents/schema/replica/internal/history"
	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

const maxUpkeepRetry = time.Minute

// index mirrors the replica's listing. The lease makes this process the only
// writer, so deciding on upkeep costs no request.
type index struct {
	mu     sync.Mutex
	byName map[indexKey]store.File
}

type indexKey struct {
	level    int
	min, max ltx.TXID
}

func (x *index) add(files ...store.File) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.byName == nil {
		x.byName = map[indexKey]store.File{}
	}
	for _, f := range files {
		x.byName[indexKey{f.Level, f.Min, f.Max}] = f
	}
}

func (x *index) remove(files []store.File) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, f := range files {
		delete(x.byName, indexKey{f.Level, f.Min, f.Max})
	}
}

func (x *index) files() []store.File {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Collect(maps.Values(x.byName))
}

// upkeep merges, snapshots and expires files beside the uploads, never in their way.
func (p *process) upkeep(ctx context.Context, c *capture) {
	interval := min(p.Policy.Levels[0]/4, 5*time.Second)
	for delay := min(interval, time.Second); sleep(ctx, delay); {
		if p.lease.Check() != nil {
			continue
		}
		err := errors.Join(p.mergeDue(ctx), p.snapshotIfDue(ctx, c), p.expire(ctx))
		p.update(func(r *Report) { r.UpkeepErr = errText(err) })
		if err == nil {
			delay = interval
		} else {
			delay = min(2*delay, maxUpkeepRetry)
		}
	}
}

func (p *process) mergeDue(ctx context.Context) error {
	for level := 1; level <= len(p.Policy.Levels); level++ {
		// One look at the index per level, so that a busy level 0 cannot starve the rest.
		for files := p.index.files(); ; {
			run := p.Policy.DueMerge(files, level, time.Now())
			if run == nil {
				break
			}
			if err := p.merge(ctx, level, run); err != nil {
				return fmt.Errorf("merge into level %d: %w", level, err)
			}
			files = append(files, store.File{Level: level, Max: history.End(run)})
		}
	}
	return nil
}

func (p *process) merge(ctx context.Context, level int, run []store.File) error {
	sources := make([]io.Reader, len(run))
	for i, f := range run {
		src, err := p.openForMerge(ctx, f)
		if err != nil {
			return err
		}
		defer func() { _ = src.Close() }()
		sources[i] = src
	}
	merged, err := p.spool(func(w io.Writer) error { return history.Merge(ctx, w, sources) })
	if err != nil {
		return err
	}
	defer func() { _ = merged.Close() }()
	if err := p.put(ctx, level, merged); err != nil || level > 1 {
		return err
	}
	// The newest staged file is Litestream's position and may be unconfirmed, so the last merged one stays.
	staged, err := p.db.Staged()
	return errors.Join(err, p.dropStaged(staged, 0, history.End(run)))
}

// openForMerge prefers the staged copy. It downloads other files in full, since
// a merge can leave a source unread for longer than a connection may idle.
func (p *process) openForMerge(ctx context.Context, f store.File) (*os.File, error) {
	if f.Level == 0 {
		if src, err := os.Open(p.db.StagedPath(f.Max)); err == nil {
			return src, nil
		}
	}
	body, err := p.store.Open(ctx, f, 0)
	if err != nil {
		return nil, fmt.Errorf("read level %d file %s: %w", f.Level, f.Name(), err)
	}
	defer func() { _ = body.Close() }()
	return p.spool(copyFrom(body))
}

func (p *process) snapshotIfDue(ctx context.Context, c *capture) error {
	if !p.Policy.SnapshotDue(p.index.files(), time.Now()) {
		return nil
	}
	txid, image, err := c.snapshot(ctx)
	if err != nil || image == nil {
		return err
	}
	// Litestream cannot checkpoint while the image is being read, so it goes to disk first.
	spooled, err := p.spool(copyFrom(image))
	_ = image.Close()
	if err != nil {
		return fmt.Errorf("take a snapshot: %w", err)
	}
	defer func() { _ = spooled.Close() }()
	// A snapshot ahead of level 0 would not collide with a former holder's late upload.
	for ltx.TXID(p.uploaded.Load()) < txid {
		if p.lease.Check() != nil || !sleep(ctx, firstRetry) {
			return nil
		}
	}
	return p.put(ctx, litestream.SnapshotLevel, spooled)
}

func (p *process) expire(ctx context.Context) error {
	expired := p.Policy.Expired(p.index.files(), time.Now())
	if err := p.store.Delete(ctx, expired); err != nil {
		return fmt.Errorf("delete expired files: %w", err)
	}
	p.index.remove(expired)
	return nil
}

// spool returns what write wrote, in a file without a name, which no crash can leave behind.
func (p *process) spool(write func(io.Writer) error) (*os.File, error) {
	file, err := os.CreateTemp(p.db.MetaDir(), "spool-*.tmp")
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	err = errors.Join(os.Remove(file.Name()), write(buffered), buffered.Flush())
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

func copyFrom(src io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, src)
		return err
	}
}
