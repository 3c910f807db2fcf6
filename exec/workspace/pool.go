// Package workspace lends code a folder that holds an agent's memory, and commits
// what the code changed there.
//
// The database is the truth. A folder is a cache that only this process trusts,
// and only while it has watched every use of it to the end. Code controls all that
// is in a folder, so every system call on one names a single entry of an open
// directory, and none follows a link.
//
// Not for import outside this module.
package workspace

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seed-agents/seed-agents/schema/database"
)

// Limits of one workspace.
const (
	MaxEntries   = 250_000
	maxPathBytes = 4000
	maxDepth     = 128
	// maxNameBytes is the file systems' own. Memory can hold a longer name.
	maxNameBytes = 255
)

// Limits of the idle folders together. The latest stays whatever its size.
const (
	maxIdle        = 64
	maxIdleEntries = 2 * MaxEntries
	maxIdleBytes   = 8 << 30
	idleTime       = 30 * time.Minute
)

// folderPrefix marks what the pool may delete, should Dir hold anything else.
const folderPrefix = "memory-copy-"

// callsPerAgent bounds the copies of one memory that are in use.
const callsPerAgent = 4

// Owner is a user and group of the host.
type Owner struct{ UID, GID int }

// Config is what a Pool needs.
type Config struct {
	DB *database.DB
	// Dir holds the folders.
	Dir string
	// Owner, if set, is who code runs as.
	Owner *Owner
	// QuotaMiB is each account's storage quota, or zero for none.
	QuotaMiB int
	// MinFreeMiB is the room that code must leave on the disk.
	MinFreeMiB int
	Log        *slog.Logger
}

// Pool keeps folders warm between calls.
type Pool struct {
	config                     Config
	sessions, agents, stagings turns

	mu sync.Mutex
	// idle is in the order of last use.
	idle []*folder
	lent map[*folder]bool // whether each may come back
	// doomed is the folders to delete, and deleted closes when it is next empty.
	doomed  []string
	deleted chan struct{}

	ctx  context.Context
	stop context.CancelFunc
}

// NewPool starts to delete the folders of earlier processes, which may have been
// left mid-call, or be ahead of a database that was restored since.
func NewPool(config Config) *Pool {
	p := &Pool{config: config, lent: map[*folder]bool{}}
	p.ctx, p.stop = context.WithCancel(context.Background())
	left, _ := os.ReadDir(config.Dir) // a Dir that cannot be used fails the first checkout
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, entry := range left {
		if strings.HasPrefix(entry.Name(), folderPrefix) {
			p.deleteLaterLocked(filepath.Join(config.Dir, entry.Name()))
		}
	}
	return p
}

// Close leaves the folders for the next start to delete.
func (p *Pool) Close() {
	p.mu.Lock()
	p.stop()
	for _, f := range p.idle {
		f.expiry.Stop()
	}
	p.mu.Unlock()
	p.awaitDeletions(context.Background())
}

// Turn waits until a call may check out its agent's memory. The calls of one
// session go one at a time, so that each sees what the last one did.
func (p *Pool) Turn(ctx context.Context, agentID, sessionID string) (end func(), err error) {
	endSession := func() {}
	if sessionID != "" {
		if endSession, err = p.sessions.take(ctx, sessionID, 1); err != nil {
			return nil, err
		}
	}
	endAgent, err := p.agents.take(ctx, agentID, callsPerAgent)
	if err != nil {
		endSession()
		return nil, err
	}
	return func() {
		endAgent()
		endSession()
	}, nil
}

// Forget deletes an agent's folders, now or when they come back. It does not block.
func (p *Pool) Forget(agentID string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for f := range p.lent {
		if f.agentID == agentID {
			p.lent[f] = false
		}
	}
	p.evictLocked(func(f *folder) bool { return f.agentID == agentID })
}

// borrow returns the warmest folder that fits, or else an empty one.
func (p *Pool) borrow(agentID string, within scope) (*folder, error) {
	for {
		f := p.takeIdle(func(f *folder) bool { return f.agentID == agentID && f.scope.equal(within) })
		if f == nil {
			break
		}
		if f.undisturbed() {
			return f, nil
		}
		p.giveBack(f, false)
	}
	f, err := newFolder(p.config, agentID, within)
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.lent[f] = true
	}
	return f, err
}

func (p *Pool) takeIdle(fits func(*folder) bool) *folder {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, f := range slices.Backward(p.idle) {
		if fits(f) {
			f.expiry.Stop()
			p.idle, p.lent[f] = slices.Delete(p.idle, i, i+1), true
			return f
		}
	}
	return nil
}

func (p *Pool) giveBack(f *folder, trusted bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	wanted := p.lent[f]
	delete(p.lent, f)
	if !trusted || !wanted || p.ctx.Err() != nil {
		p.deleteLaterLocked(f.path)
		return
	}
	f.expiry = time.AfterFunc(idleTime, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.evictLocked(func(other *folder) bool { return other == f })
	})
	p.idle = append(p.idle, f)

	var total usage
	for _, one := range p.idle {
		total.add(one.usage)
	}
	count := len(p.idle)
	p.evictLocked(func(oldest *folder) bool {
		if oldest == f || count <= maxIdle && total.entries <= maxIdleEntries && total.cost <= maxIdleBytes {
			return false
		}
		count, total = count-1, usage{total.entries - oldest.entries, total.cost - oldest.cost}
		return true
	})
}
