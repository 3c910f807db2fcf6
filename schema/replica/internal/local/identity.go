package local

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"strings"
	"time"

	_ "github.com/benbjohnson/litestream" // Registers Litestream's SQLite driver.
)

const rewoundPrefix = "rewound to "

// Identity is what a database file says about itself.
type Identity struct {
	// Blank is true of a file without tables.
	Blank      bool
	DatabaseID string
	// History is that of the replica that the file was last replicated to.
	History string
	// Checkpoints is Litestream's counter, which it raises at the start of each WAL.
	Checkpoints int64
}

// Rewound returns the past time that the file was restored to, if it was.
func (id Identity) Rewound() (string, bool) { return strings.CutPrefix(id.History, rewoundPrefix) }

// Open opens the database with Litestream's SQLite, in mode "ro" or "rw". That
// is a second copy of SQLite, so the same process must not have the file open
// through go-sqlite3. Read-only connections never checkpoint.
func (d DB) Open(mode string) (*sql.DB, error) {
	uri := url.URL{Scheme: "file", Path: string(d), RawQuery: "mode=" + mode + "&_pragma=busy_timeout(5000)&_pragma=wal_autocheckpoint(0)"}
	return sql.Open("sqlite", uri.String())
}

// Identify opens the database, reads its identity and closes it.
func (d DB) Identify(ctx context.Context) (Identity, error) {
	db, err := d.Open("ro")
	if err != nil {
		return Identity{}, err
	}
	id, err := ReadIdentity(ctx, db)
	return id, errors.Join(err, db.Close())
}

// Querier is a connection that need only read.
type Querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// ReadIdentity leaves empty what the database has no table or row for.
func ReadIdentity(ctx context.Context, db Querier) (id Identity, err error) {
	var hasMeta, hasCounter bool
	err = db.QueryRowContext(ctx, `SELECT
		NOT EXISTS (SELECT 1 FROM sqlite_schema),
		(SELECT count(*) = 2 FROM pragma_table_info('meta') WHERE name IN ('key', 'value')),
		EXISTS (SELECT 1 FROM sqlite_schema WHERE name = '_litestream_seq')`).Scan(&id.Blank, &hasMeta, &hasCounter)
	if err == nil && hasMeta {
		err = db.QueryRowContext(ctx, `SELECT
			coalesce((SELECT value FROM meta WHERE key = 'database_id'), ''),
			coalesce((SELECT value FROM meta WHERE key = 'replica_history'), '')`).Scan(&id.DatabaseID, &id.History)
	}
	if err == nil && hasCounter {
		id.Checkpoints, err = Checkpoints(ctx, db)
	}
	return id, err
}

// Checkpoints reads Litestream's counter.
func Checkpoints(ctx context.Context, db Querier) (n int64, err error) {
	err = db.QueryRowContext(ctx, `SELECT coalesce(max(seq), 0) FROM _litestream_seq`).Scan(&n)
	return n, err
}

// Bump raises Litestream's counter as Litestream does, which puts a frame in the WAL.
func Bump(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS _litestream_seq (id INTEGER PRIMARY KEY, seq INTEGER);
		INSERT INTO _litestream_seq (id, seq) VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET seq = seq + 1`)
	return err
}

// SetHistory records which replica the database belongs to.
func SetHistory(ctx context.Context, db *sql.DB, history string) error {
	_, err := db.ExecContext(ctx, `INSERT OR REPLACE INTO meta (key, value) VALUES ('replica_history', ?)`, history)
	return err
}

// MarkRewound cuts the database off from every replica in use. The mark is
// inside the file, so that it goes wherever the file is copied.
func (d DB) MarkRewound(ctx context.Context, to time.Time) error {
	db, err := d.Open("rw")
	if err != nil {
		return err
	}
	// Closing the only connection moves the WAL into the file.
	return errors.Join(SetHistory(ctx, db, rewoundPrefix+to.UTC().Format(time.RFC3339)), db.Close())
}
