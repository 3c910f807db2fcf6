package workspace

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// evictLocked asks about the idle folders from the oldest on.
func (p *Pool) evictLocked(goes func(*folder) bool) {
	var kept []*folder
	for _, f := range p.idle {
		if goes(f) {
			f.expiry.Stop()
			p.deleteLaterLocked(f.path)
		} else {
			kept = append(kept, f)
		}
	}
	p.idle = kept
}

// deleteLaterLocked has one goroutine delete folders in turn, for as long as there are any.
func (p *Pool) deleteLaterLocked(path string) {
	if p.ctx.Err() != nil {
		return
	}
	if p.doomed = append(p.doomed, path); len(p.doomed) > 1 {
		return
	}
	done := make(chan struct{})
	p.deleted = done
	go func() {
		defer close(done)
		for more := true; more; {
			p.delete(path)
			p.mu.Lock()
			if p.doomed = p.doomed[1:]; len(p.doomed) > 0 {
				path = p.doomed[0]
			} else {
				more = false
			}
			p.mu.Unlock()
		}
	}()
}

// awaitDeletions returns once no folder is left to delete, or ctx has ended.
func (p *Pool) awaitDeletions(ctx context.Context) {
	p.mu.Lock()
	deleted, busy := p.deleted, len(p.doomed) > 0
	p.mu.Unlock()
	if busy {
		select {
		case <-deleted:
		case <-ctx.Done():
		}
	}
}

// delete renames the folder first. Should another server with the same Dir be using
// it, that one then finds it gone, and does not take it for code's work.
func (p *Pool) delete(path string) {
	name := folderPrefix + rand.Text()
	parent, err := openTop(p.config.Dir)
	if err == nil {
		defer parent.close()
		err = unix.Renameat(int(parent), filepath.Base(path), int(parent), name)
	}
	if err == nil {
		err = parent.removeAll(p.ctx, name)
	}
	if err != nil && !os.IsNotExist(err) && p.ctx.Err() == nil {
		p.config.Log.Warn("cannot delete a workspace; the next start tries again", "folder", path, "error", err)
	}
}

// makeRoom deletes idle folders, oldest first, until checkRoom passes.
func (p *Pool) makeRoom(ctx context.Context, more int64) error {
	for ctx.Err() == nil {
		if _, err := p.checkRoom(more); err == nil {
			return nil
		}
		p.awaitDeletions(ctx)
		_, err := p.checkRoom(more)
		if err == nil {
			return nil
		}
		oldest := p.takeIdle(func(f *folder) bool { return f == p.idle[0] })
		if oldest == nil {
			return err
		}
		p.giveBack(oldest, false)
	}
	return ctx.Err()
}
