package move

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/seed-agents/seed-agents/exec/triggerbook"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/moving"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/schema/store"
)

// Staged is a scratch database with the accounts that are on their way. The key of its secrets is not on disk.
type Staged struct {
	*Report
	db      *database.DB
	path    string
	keyText string
	key     secrets.Key
	vault   *secrets.Vault
}

func scratchPath(folder string) string { return filepath.Join(folder, "account.sqlite") }

// openStaged opens the scratch database in a folder. It creates a missing one, and migrates an old one.
func openStaged(ctx context.Context, folder, keyText string) (*Staged, error) {
	key, err := secrets.ParseKey(keyText)
	if err != nil {
		return nil, err
	}
	s := &Staged{Report: newReport(), path: scratchPath(folder), keyText: keyText, key: key}
	if s.db, err = database.Open(ctx, s.path); err != nil {
		return nil, err
	}
	err = s.db.Write(ctx, func(tx *database.Tx) (err error) {
		s.vault, err = secrets.Open(tx, key)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close closes the scratch database. Its folder is the caller's to remove.
func (s *Staged) Close() error { return s.db.Close() }

// copyAccount copies an account's rows, and its webhooks' secrets, which each server derives from a key of its own.
// adopt must store each trigger's state.
func copyAccount(ctx context.Context, c moving.Copier, to *secrets.Vault, adopt func(*store.Trigger) error) error {
	from, err := secrets.Reading(c.From, c.FromKey)
	if err != nil {
		return err
	}
	if err := c.Copy(ctx); err != nil {
		return err
	}
	return eachTrigger(c.To, c.Account, func(t *store.Trigger) error {
		secret, err := (&triggerbook.Book{Vault: from}).Secret(c.From, t)
		if err == nil && secret != "" {
			err = (&triggerbook.Book{Vault: to}).KeepSecret(c.To, t, secret)
		}
		if err != nil {
			return err
		}
		return adopt(t)
	})
}

func eachTrigger(q database.Reader, account string, visit func(*store.Trigger) error) error {
	ids, err := moving.TriggerIDs(q, account)
	for i := 0; i < len(ids) && err == nil; i++ {
		var t store.Trigger
		if t, err = store.GetTrigger(q, ids[i]); err == nil {
			err = visit(&t)
		}
	}
	return err
}
