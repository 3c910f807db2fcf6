package server

import (
	"context"

	"github.com/seed-agents/seed-agents/jobs/feed"
	"github.com/seed-agents/seed-agents/jobs/simulate"
)

func (s *server) startFeed(ctx context.Context, c *core) {
	poller := feed.Start(ctx, feed.Config{
		Engine: c.engine, Triggers: c.triggers, Site: c.site, Held: s.config.Hold,
		Interval: s.config.Feed.Interval, PageSize: s.config.Feed.PageSize, MaxPages: s.config.Feed.MaxPages,
	})
	c.feed.Store(poller)
	c.triggers.LookUp = feed.LookUp(c.embeds)
	c.book.Feed, c.book.Simulate = poller.Health, simulate.New(c.db, c.engine.Vault, c.site).Run
}
