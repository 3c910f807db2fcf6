package server

import (
	"context"
	"maps"
	"path/filepath"

	"github.com/seed-agents/seed-agents/exec/script"
	"github.com/seed-agents/seed-agents/jobs/housekeeping"
	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/jobs/runs"
	"github.com/seed-agents/seed-agents/jobs/triggers"
	"github.com/seed-agents/seed-agents/schema/secrets"
)

func (s *server) startJobs(ctx context.Context, c *core, vault *secrets.Vault) (*runs.Engine, error) {
	slots, scriptSlots, workers := 0, 0, map[string]int{housekeeping.Queue: 2} // a sweep, and the feed
	if !s.config.Hold {
		slots, scriptSlots = s.config.MaxModelRuns, s.config.MaxScripts
		maps.Copy(workers, runs.Workers(slots, scriptSlots))
		workers[triggers.Queue] = triggers.Workers
	}
	jobs, err := queue.New(queue.Config{DB: c.db, Log: s.log, Observe: s.timings.Observe, OnInterrupted: runs.NoteRecovery}, workers)
	if err != nil {
		return nil, err
	}
	tools, box := s.tools(c)
	engine := runs.New(runs.Config{
		DB: c.db, Queue: jobs, Vault: vault, Tools: tools, Toolbox: box, Embeds: c.embeds, Log: s.log,
		Scripts: script.NewHost(script.Options{
			CacheDir: filepath.Join(s.config.DataDir, "cache"), MaxProcesses: s.config.MaxScripts + runs.WarmScripts, Log: s.log,
		}),
		Slots: slots, ScriptSlots: scriptSlots, SlotsPerAccount: s.config.Quotas.Runs, StorageMiB: s.config.Quotas.StorageMiB, GenerateTitles: s.config.GenerateTitles,
		Catalog: s.config.Catalog, Providers: s.providers(c.db, vault), BeforeEffect: s.beforeEffect,
		Observe: s.timings.Observe, Count: s.timings.Count,
	})
	c.engine = engine
	if err := s.startTriggers(ctx, c); err != nil {
		return nil, err
	}
	s.startFeed(ctx, c)
	if err := housekeeping.Install(ctx, jobs); err != nil {
		return nil, err
	}
	if err := engine.Resume(ctx); err != nil {
		return nil, err
	}
	if err := jobs.Start(ctx); err != nil {
		return nil, err
	}
	c.queue = jobs
	return engine, nil
}
