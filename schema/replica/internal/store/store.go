// Package store reads and writes a replica's objects, in S3 or in a folder,
// under the names that the stock Litestream program uses.
//
// Litestream's own clients write unconditionally. These make every S3 write
// conditional and ask a guard before each one, which is what fences a writer
// that has lost its lease.
package store

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/superfly/ltx"
)

// ErrConflict means that a conditional write found something other than it expected.
var ErrConflict = errors.New("the object was changed by another writer")

// maxDocument bounds what Get reads; a lease record is under 1 KB.
const maxDocument = 64 << 10

// File is one LTX file: the pages that transactions Min to Max changed.
type File struct {
	Level    int
	Min, Max ltx.TXID
	Size     int64
	Time     time.Time
}

// Name returns the file's name within its level.
func (f File) Name() string { return ltx.FormatFilename(f.Min, f.Max) }

// Document is a small object that is replaced by compare-and-swap.
type Document struct {
	Data    []byte
	Version string
	// Age is at most the time since the write, by the store's own clock.
	Age time.Duration
}

// Store is one replica. A missing object is fs.ErrNotExist; a missing bucket is not.
type Store interface {
	// List returns every LTX file, lower levels first.
	List(ctx context.Context) ([]File, error)
	// Open reads a file, or only its first limit bytes if limit is positive.
	Open(ctx context.Context, f File, limit int64) (io.ReadCloser, error)
	// Put stores src as f. Repeating it is harmless. It replaces a different
	// file of that name only if the guard still passes after that file was seen.
	Put(ctx context.Context, f File, src *os.File) error
	// Delete removes files; those already gone are no error.
	Delete(ctx context.Context, files []File) error

	// Get reads a document.
	Get(ctx context.Context, name string) (Document, error)
	// Swap writes a document if its version is still the given one, where ""
	// means absent, and returns the new version. It is not guarded.
	Swap(ctx context.Context, name string, data []byte, version string) (string, error)
	// Remove deletes a document. It is not guarded.
	Remove(ctx context.Context, name string) error
}

// Options are what Open needs besides the location.
type Options struct {
	// Guard, if set, is asked before each request that stores or deletes an LTX file.
	Guard func() error
	// Counter, if set, counts requests to an object store.
	Counter *Counter
}

// Open returns the store at loc.
func Open(ctx context.Context, loc Location, opts Options) (Store, error) {
	if opts.Guard == nil {
		opts.Guard = func() error { return nil }
	}
	if loc.Dir != "" {
		return &folder{dir: loc.Dir, guard: opts.Guard}, nil
	}
	return openBucket(ctx, loc, opts)
}

// Counter counts requests by the kind that object stores bill: GET, HEAD, PUT,
// POST, LIST and DELETE. The zero value is ready for use.
type Counter struct {
	mu     sync.Mutex
	counts map[string]uint64
}

func (c *Counter) add(kind string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]uint64{}
	}
	c.counts[kind]++
}

// Counts returns a copy of the counts so far.
func (c *Counter) Counts() map[string]uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.counts)
}
