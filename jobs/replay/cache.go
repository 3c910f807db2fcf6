package replay

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// warmTime is how long an unused VM is worth its memory.
const warmTime = 10 * time.Second

// Cache keeps the VMs of a few scripts that are about to go on, which spares
// them a replay. It can lose any of them.
type Cache struct {
	mu   sync.Mutex
	kept *simplelru.LRU[string, *kept]
}

type kept struct {
	execution *Execution // nil once taken
	expiry    *time.Timer
}

// NewCache returns a cache of at most size VMs.
func NewCache(size int) *Cache {
	c := new(Cache)
	// The only error is for a size below one.
	c.kept, _ = simplelru.NewLRU(size, func(_ string, gone *kept) {
		if gone.expiry.Stop(); gone.execution != nil {
			go gone.execution.Close() // the caller may be the database's writer
		}
	})
	return c
}

// Put hands over a run's execution.
func (c *Cache) Put(runID string, x *Execution) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept.Remove(runID)
	c.kept.Add(runID, &kept{x, time.AfterFunc(warmTime, func() { c.Drop(runID) })})
}

// Take removes and returns a run's execution, or nil.
func (c *Cache) Take(runID string) (x *Execution) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if found, ok := c.kept.Peek(runID); ok {
		x, found.execution = found.execution, nil
		c.kept.Remove(runID)
	}
	return x
}

// Drop closes a run's execution, if it is here.
func (c *Cache) Drop(runID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept.Remove(runID)
}

// Close drops them all.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept.Purge()
}
