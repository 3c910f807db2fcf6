package database

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"log/slog"

	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations/*.sql
var scripts embed.FS

// A migration raises the file's format by one. Its number is its position in
// migrations, from 1, and is stored as SQLite's user_version.
type migration struct {
	// riverVersion, when set, brings River's tables to that version first.
	// River records its own progress, so a kill in between is harmless.
	riverVersion int
	script       string
}

// migrations are the scripts in the order of their names. They only ever grow at
// the end: a released one never changes.
var migrations = func() (all []migration) {
	entries, _ := scripts.ReadDir("migrations") // embedded, so it is there
	for _, entry := range entries {
		all = append(all, migration{script: entry.Name(), riverVersion: riverVersions[entry.Name()]})
	}
	return all
}()

var riverVersions = map[string]int{"002_river.sql": 8}

func migrate(ctx context.Context, pool *sql.DB, all []migration) error {
	var version int
	if err := pool.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	for ; version < len(all); version++ {
		if err := all[version].apply(ctx, pool, version+1); err != nil {
			return fmt.Errorf("%s: %w", all[version].script, err)
		}
	}
	return nil
}

func (m migration) apply(ctx context.Context, pool *sql.DB, number int) error {
	if m.riverVersion > 0 {
		if err := migrateRiver(ctx, pool, m.riverVersion); err != nil {
			return err
		}
	}
	script, err := scripts.ReadFile("migrations/" + m.script)
	if err != nil {
		return err
	}
	tx, err := pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	stamp := fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d;", applicationID, number)
	if _, err := tx.ExecContext(ctx, string(script)+stamp); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func migrateRiver(ctx context.Context, pool *sql.DB, version int) error {
	migrator, err := rivermigrate.New(riversqlite.New(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	applied, err := migrator.ExistingVersions(ctx)
	if err != nil || len(applied) >= version {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{TargetVersion: version})
	return err
}
