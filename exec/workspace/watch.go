package workspace

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/seed-agents/seed-agents/schema/files"
)

const (
	watchInterval = 20 * time.Millisecond
	// slack covers the blocks that a file system adds to files. The commit's check is exact.
	slack = 1 << 20
)

var errNestedTooDeep = fmt.Errorf("directories are nested far deeper than the %d that are kept", maxDepth)

// Watch returns a context for running code, which ends with the cause once the code
// has outgrown the quota or left the disk too full. Call stop when the code has ended.
func (c *Checkout) Watch(ctx context.Context) (watched context.Context, stop func()) {
	c.indexed = false
	watched, end := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := c.watch(watched); watched.Err() == nil {
			c.exceeded = err
			end(err)
		}
	}()
	return watched, func() {
		end(nil)
		<-done
	}
}

// watch reads the disk's free space often, which is cheap. It adds up the folder
// when that says the limit may be near, and otherwise for a tenth of the time at most.
func (c *Checkout) watch(ctx context.Context) error {
	used, freeThen, due := c.folder.cost, c.freeAtStart, time.Now().Add(10*watchInterval)
	ticks := time.NewTicker(watchInterval)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks.C:
		}
		free, err := c.pool.checkRoom(0)
		if err != nil {
			return err
		}
		if used+freeThen-free-slack <= c.limit && time.Now().Before(due) {
			continue
		}
		began, m := time.Now(), measure{ctx: ctx, checkout: c}
		if err := c.folder.within("", func(d dir) error { return m.directory(d, 1) }); err != nil {
			return err
		}
		used, freeThen, due = m.cost, free, time.Now().Add(max(10*watchInterval, 10*time.Since(began)))
	}
}

// measure adds up a folder that code is changing, so it passes over whatever moves.
type measure struct {
	usage
	ctx      context.Context
	checkout *Checkout
}

func (m *measure) directory(d dir, depth int) error {
	names, _ := d.names(MaxEntries)
	if depth > 2*maxDepth {
		return errNestedTooDeep
	}
	for _, name := range names {
		s, err := d.stat(name)
		if err != nil {
			continue
		}
		if m.add(usage{1, files.EntryCost}); !s.isDir() {
			// A sparse file counts in full, since that is how memory would hold it.
			m.cost += min(max(s.size, s.allocated-files.EntryCost), 1<<42)
		}
		switch {
		case m.entries > MaxEntries:
			return errTooManyEntries
		case m.cost-slack > m.checkout.limit:
			return m.checkout.of.OverQuota()
		case m.entries%1024 == 0:
			// Adding up a large folder must not delay these.
			if _, err := m.checkout.pool.checkRoom(0); err != nil || m.ctx.Err() != nil {
				return cmp.Or(err, m.ctx.Err())
			}
		}
		if !s.isDir() {
			continue
		}
		if inner, err := d.enter(name); err == nil {
			err = m.directory(inner, depth+1)
			if inner.close(); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkRoom returns the disk's free bytes, and fails unless it has room for more
// above the minimum.
func (p *Pool) checkRoom(more int64) (free int64, err error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(p.config.Dir, &disk); err != nil {
		return 0, err
	}
	free = int64(disk.Bavail * uint64(disk.Bsize))
	if free-more >= int64(p.config.MinFreeMiB)<<20 {
		return free, nil
	}
	return free, fmt.Errorf("the server's disk would be left with less than the %d MiB that it keeps free (--min-free-disk-mib)", p.config.MinFreeMiB)
}
