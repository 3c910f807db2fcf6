// Package lease keeps a replica to one writer.
//
// The lease is one small object that changes only by compare-and-swap and is
// never deleted. No two machines' clocks are compared: the holder counts from
// before it sent its last write, and a standby from after it first saw it.
package lease

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/superfly/ltx"
	"golang.org/x/sys/unix"

	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

// Object is the record's name under the replica's prefix.
const Object = "lease.json"

// Record is the content of the lease object.
type Record struct {
	Owner
	// TTLMillis is the holder's lease time, which is the one that a standby waits.
	TTLMillis int64 `json:"ttlMs"`
	// RenewedAt is for people. It also makes each version of the object differ.
	RenewedAt time.Time `json:"renewedAt"`
	Released  bool      `json:"released,omitempty"`
	Marker
}

// Marker says what the replica holds. It passes from each holder to the next.
type Marker struct {
	DatabaseID string `json:"databaseId,omitempty"`
	// History names the line of transactions that began on this prefix.
	History string `json:"history,omitempty"`
	// Epoch changes each time a replicator starts to upload.
	Epoch string `json:"epoch,omitempty"`
	// TXID is a transaction known to have been stored. A replica that ends before it is damaged.
	TXID ltx.TXID `json:"txid,omitempty"`
}

// TTL returns the holder's lease time.
func (r Record) TTL() time.Duration { return time.Duration(r.TTLMillis) * time.Millisecond }

// Read returns the record, and a document with no version if there is none.
func Read(ctx context.Context, s store.Store) (Record, store.Document, error) {
	doc, err := s.Get(ctx, Object)
	if errors.Is(err, fs.ErrNotExist) {
		return Record{}, store.Document{}, nil
	} else if err != nil {
		return Record{}, doc, fmt.Errorf("cannot reach the replica: %w", err)
	}
	var record Record
	if err := json.Unmarshal(doc.Data, &record); err != nil || record.Session == "" || record.TTLMillis <= 0 {
		return Record{}, doc, fmt.Errorf("the replica's %s is damaged: stop every server that uses the replica, then delete that object", Object)
	}
	return record, doc, nil
}

// Deadline is a moment that means the same in every process of one machine.
// It has passed once either clock says so: the monotonic clock stands still
// while a machine is suspended, and the wall clock can be set back.
type Deadline struct{ Monotonic, Wall int64 }

// After returns the deadline d from now.
func After(d time.Duration) Deadline {
	var ts unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &ts) // Fails only for an unknown clock.
	return Deadline{Monotonic: ts.Nano() + int64(d), Wall: time.Now().UnixNano() + int64(d)}
}

// Left returns the time until the deadline, which is negative for the zero value.
func (d Deadline) Left() time.Duration {
	now := After(0)
	return time.Duration(min(d.Monotonic-now.Monotonic, d.Wall-now.Wall))
}
