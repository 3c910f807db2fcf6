package server

import (
	"context"
	"time"

	"github.com/seed-agents/seed-agents/app/internal/config"
)

// partingWait is how long an acknowledgement may wait once shutdown has begun. It
// leaves time for a 503, which is safe to retry where a cut connection is not.
const partingWait = drainTime / 2

// beforeEffect holds an outside effect until its intent is in the replica, and in
// every mode until the lease is certain to be ours.
func (s *server) beforeEffect(ctx context.Context) error {
	if s.replicator == nil {
		return nil
	}
	if s.config.Durability != config.DurabilityLocal {
		if err := s.replicator.Sync(ctx); err != nil {
			return err
		}
	}
	return s.replicator.AwaitLease(ctx)
}

// beforeActionEffect is beforeEffect for a request, whose client cannot wait for ever.
func (s *server) beforeActionEffect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.config.ReplicaWait)
	defer cancel()
	return s.beforeEffect(ctx)
}

// beforeAcknowledging returns what a write's answer waits for, or nil.
func (s *server) beforeAcknowledging() func(context.Context) error {
	if s.config.Durability != config.DurabilityReplica {
		return nil
	}
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, s.config.ReplicaWait)
		defer cancel()
		defer context.AfterFunc(s.stopping, func() { time.AfterFunc(partingWait, cancel) })()
		return s.replicator.Sync(ctx)
	}
}
