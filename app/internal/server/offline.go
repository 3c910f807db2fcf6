package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/seed-agents/seed-agents/app/internal/config"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/replica"
	"github.com/seed-agents/seed-agents/schema/secrets"
)

// ChangeOffline runs change on a stopped server's database, whose lock the caller holds. As at a start, a
// missing database and key are restored or made. The change is in the replica when it returns.
func ChangeOffline(ctx context.Context, c *config.Config, log *slog.Logger, change func(*database.DB, secrets.Key) error) (err error) {
	key, err := c.LoadMasterKey(ctx)
	if err != nil && !errors.Is(err, config.ErrNoMasterKey) {
		return err
	}
	s, changed := &server{config: c, log: log}, false
	defer func() {
		if changed && err != nil {
			err = fmt.Errorf("the change is in %s, and the next start there uploads it, but it may not be in the replica yet: %w", c.DBPath, err)
		}
	}()
	if c.Replica.URL != "" {
		c.Replica.Logger = log
		if s.replicator, err = replica.New(c.Replica); err != nil {
			return err
		}
		if err := takeReplica(ctx, s.replicator, c.DBPath); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.replicator.Close(context.WithoutCancel(ctx))) }()
	}
	db, err := database.Open(ctx, c.DBPath)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if _, err = s.openVault(ctx, db, key); err == nil && key.ID == "" {
		key, err = c.LoadMasterKey(ctx)
	}
	if err == nil {
		err = change(db, key)
	}
	if changed = err == nil; changed && s.replicator != nil {
		err = s.replicator.Begin(ctx)
	}
	return err
}
