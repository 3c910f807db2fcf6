package server

import (
	"context"

	"github.com/seed-agents/seed-agents/jobs/triggers"
)

// startTriggers completes the book, which the engine's tools needed before there was an engine.
func (s *server) startTriggers(ctx context.Context, c *core) error {
	c.triggers = triggers.New(c.engine)
	c.book.Vault, c.book.Scripts, c.book.Saved = c.engine.Vault, c.engine.Scripts, c.triggers.Saved
	c.book.Site, c.book.Web, c.book.StorageMiB = c.site, c.web, s.config.Quotas.StorageMiB
	return c.triggers.Resume(ctx, s.config.Hold)
}
