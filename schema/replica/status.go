package replica

import (
	"cmp"
	"maps"
	"time"

	"github.com/seed-agents/seed-agents/schema/replica/internal/child"
	"github.com/seed-agents/seed-agents/schema/replica/internal/history"
	"github.com/seed-agents/seed-agents/schema/replica/internal/lease"
)

// State is the replicator's condition in one word.
type State string

// The states.
const (
	// Standby is the time before the lease is ours.
	Standby State = "standby"
	// Restoring lasts from taking the lease until Begin, whether or not a restore is needed.
	Restoring State = "restoring"
	// Replicating means that the lease is current and the last upload worked.
	Replicating State = "replicating"
	// Degraded means that Sync or AwaitLease may wait; Status.Err says why.
	Degraded State = "degraded"
)

// Progress says how many bytes of a restore are Done, of the Total to download.
type Progress = history.Progress

// Status is a view of the replicator. It holds no credentials.
type Status struct {
	State State
	// Replica is the replica's URL.
	Replica string
	// Holder names the server that holds the lease, which may be this one.
	Holder string
	// LeaseExpiry is when the lease lapses unless it is renewed.
	LeaseExpiry time.Time
	// LastSync is a time up to which every commit is in the replica.
	LastSync time.Time
	// Lag is the age of the oldest Touch or Sync that no upload has covered yet.
	Lag time.Duration
	// Err is the current problem. Failing to merge or expire old files shows
	// here without making the state Degraded.
	Err      string
	Restore  Progress
	ChildPID int
	Restarts int
	// Requests counts requests to an object store by kind: GET, PUT, LIST, DELETE, POST and HEAD.
	Requests map[string]uint64
}

// Status never waits for the child.
func (r *Replicator) Status() Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	problem := r.problemLocked()
	status := Status{
		Replica: r.loc.String(), Holder: r.report.Holder, LeaseExpiry: r.report.Expiry,
		LastSync: r.lastSync, Err: cmp.Or(problem, r.report.UpkeepErr), Restore: r.report.Restore,
		ChildPID: r.pid, Restarts: r.restarts, Requests: maps.Clone(r.pastRequests),
	}
	for kind, n := range r.report.Requests {
		status.Requests[kind] += n
	}
	if r.deadline != (lease.Deadline{}) {
		status.LeaseExpiry = time.Unix(0, r.deadline.Wall).Add(lease.Margin(r.cfg.LeaseTTL))
	}
	if since := earliest(r.pending, r.touched); !since.IsZero() {
		status.Lag = time.Since(since)
	}
	switch {
	case r.reached == child.Waiting:
		status.State = Standby
	case r.reached < child.Replicating:
		status.State = Restoring
	case problem != "":
		status.State = Degraded
	default:
		status.State = Replicating
	}
	return status
}

func (r *Replicator) problemLocked() string {
	if r.err != nil {
		return r.err.Error()
	}
	problem := cmp.Or(r.report.LeaseErr, r.report.SyncErr, r.crash)
	if problem == "" && r.reached > child.Waiting && r.deadline.Left() <= 0 {
		return lease.ErrExpired.Error()
	}
	return problem
}
