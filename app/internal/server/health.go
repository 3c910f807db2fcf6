package server

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/seed-agents/seed-agents/schema/replica"
	"github.com/seed-agents/seed-agents/wire/api"
)

// release is set by the linker in app/release/build.sh.
var release = "dev"

// Version describes this build. The variables let an image state what its build
// could not see.
func Version() api.Version {
	vcs := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			vcs[setting.Key] = setting.Value
		}
	}
	return api.Version{
		Version:  cmp.Or(os.Getenv("SEED_AGENTS_VERSION"), release),
		Commit:   cmp.Or(os.Getenv("SEED_AGENTS_COMMIT"), vcs["vcs.revision"], "unknown"),
		Branch:   cmp.Or(os.Getenv("SEED_AGENTS_BRANCH"), "unknown"),
		Date:     cmp.Or(os.Getenv("SEED_AGENTS_DATE"), vcs["vcs.time"], "unknown"),
		Protocol: api.Protocol, MinClientProtocol: api.MinClientProtocol,
	}
}

// health never waits for the database or the replicator, so it answers when they
// cannot.
func (s *server) health() api.Health {
	h := api.Health{
		Status: api.HealthOK, Uptime: time.Since(s.timings.Since).Seconds(),
		Version: s.api.Version.Version, Protocol: api.Protocol, MinClientProtocol: api.MinClientProtocol,
		HMServerURL: s.config.SiteURL, IPFSServerURL: s.config.GatewayURL, SubscriptionAuth: s.config.SubscriptionAuth,
	}
	s.reportSandbox(&h)
	h.WebTools = api.WebTools{Search: s.config.Web.SearchURL != "", ReadBrowser: s.config.Web.CrawlerURL != ""}
	report := func(status, problem string) {
		h.Status, h.Problems = status, append(h.Problems, problem)
	}
	if s.config.Hold {
		report(api.HealthDegraded, "runs are held; restart without --hold to let them go on")
	}
	if c := s.core.Load(); c != nil {
		h.Storage = &api.StorageHealth{}
		h.Storage.DatabaseBytes, h.Storage.WALBytes = c.db.Sizes()
		if poller := c.feed.Load(); poller != nil {
			h.Feed = new(poller.Health())
		}
		if err := c.db.WriteFailure(); err != nil {
			report(api.HealthDegraded, "the latest write failed: "+err.Error())
		}
	}
	var replication replica.Status
	if s.replicator != nil {
		replication = s.replicator.Status()
		h.Replica = s.replicaHealth(replication)
	}

	switch {
	case s.stopping.Err() != nil:
		report(api.HealthStopping, "it is shutting down")
	case replication.State == replica.Standby && replication.Holder != "":
		report(api.HealthStandby, "the replica's lease is held by "+replication.Holder)
	case replication.State == replica.Restoring && replication.Restore.Done < replication.Restore.Total:
		report(api.HealthStarting, fmt.Sprintf("restoring from the replica: %d of %d bytes", replication.Restore.Done, replication.Restore.Total))
	case s.api.Backend.Load() == nil:
		report(api.HealthStarting, "the database is not open yet")
	case replication.State == replica.Degraded:
		// The cause, which can name the bucket, is in the log.
		report(api.HealthDegraded, "replication is failing, so uploads and outside effects are paused; the log has the cause")
	case replication.Err != "":
		report(api.HealthDegraded, "the replica is up to date, but its old files cannot be merged or deleted; the log has the cause")
	}
	return h
}

func (s *server) replicaHealth(status replica.Status) *api.ReplicaHealth {
	h := &api.ReplicaHealth{
		State: string(status.State), Durability: string(s.config.Durability), LagMs: status.Lag.Milliseconds(),
		LastSyncAt: millis(status.LastSync), LeaseHolder: status.Holder, LeaseExpiresAt: millis(status.LeaseExpiry),
	}
	if status.State == replica.Restoring {
		h.RestoredBytes, h.RestoreBytes = status.Restore.Done, status.Restore.Total
	}
	return h
}

func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
