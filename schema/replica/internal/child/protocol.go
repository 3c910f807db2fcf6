// Package child is the replicator process. It holds the lease, brings the
// local database in line with the replica, has Litestream turn the WAL into
// LTX files, uploads them and keeps the replica compact.
//
// It reads a Setup and then Orders from standard input, and writes Reports to
// standard output, all as JSON. Each Order and Report carries the whole state,
// so a restarted child needs only the latest one.
package child

import (
	"log/slog"
	"time"

	"github.com/seed-agents/seed-agents/schema/replica/internal/history"
	"github.com/seed-agents/seed-agents/schema/replica/internal/lease"
	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

// FolderLockFD is the descriptor on which the child of a folder replica
// inherits the lock file. The lock lasts while either process has it open.
const FolderLockFD = 3

// Setup is the first message to a child.
type Setup struct {
	Location  store.Location
	DBPath    string
	LeaseTTL  time.Duration
	Policy    history.Policy
	LogLevel  slog.Level
	Session   string
	ServerPID int
	// Resume says that an earlier child reached Acquired, so the server may have the database open.
	Resume bool
}

// Order is what the server wants. It also shows that the server is running:
// the child renews the lease only on receiving one, so a frozen server loses it.
type Order struct {
	Begin bool
	// Sync is raised to ask that every commit so far be uploaded.
	Sync uint64
}

// Phase is how far a child has come.
type Phase int

// The phases, in order.
const (
	Waiting Phase = iota
	Restoring
	Acquired
	Replicating
)

// Report is the child's state. One follows every Order and every change.
type Report struct {
	Phase    Phase
	Holder   string
	Expiry   time.Time
	Deadline lease.Deadline
	Restore  history.Progress
	// Synced is the last Order.Sync fulfilled, and SyncedAt when its WAL was read.
	Synced   uint64
	SyncedAt time.Time
	Requests map[string]uint64

	// LeaseErr, SyncErr and UpkeepErr are failures that the child is retrying.
	LeaseErr, SyncErr, UpkeepErr string
	// Fatal is a failure after which this child does nothing more.
	Fatal string
	// Kind is the text of the sentinel error within Fatal, if there is one.
	Kind string
}
