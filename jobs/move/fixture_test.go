package move

import (
	"bytes"
	"database/sql"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/principal"
)

const passphrase = "correct horse battery"

type object = map[string]any

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func accountOf(seed byte) string {
	key, _ := principal.KeyFromSeed(bytes.Repeat([]byte{seed}, 32))
	return key.String()
}

// old is a copy of the reference server's data. Its connection stays open, so edits are only in the write-ahead log.
type old struct {
	t                       *testing.T
	dir, agentID, sessionID string
	pool                    *sql.DB
}

func newOld(t *testing.T) *old {
	o := &old{t: t, dir: t.TempDir()}
	check(t, os.CopyFS(o.dir, os.DirFS("testdata/reference")))
	var err error
	o.pool, err = sql.Open("sqlite3", o.path())
	check(t, err)
	t.Cleanup(func() { _ = o.pool.Close() })
	check(t, o.pool.QueryRow(`SELECT agent_id, id FROM sessions WHERE title = 'Tides'`).Scan(&o.agentID, &o.sessionID))
	return o
}

func (o *old) path() string { return filepath.Join(o.dir, "agents.sqlite") }

// exec encodes each object as DAG-CBOR.
func (o *old) exec(query string, args ...any) {
	o.t.Helper()
	for i, arg := range args {
		if value, ok := arg.(object); ok {
			data, err := dagcbor.Marshal(value)
			check(o.t, err)
			args[i] = data
		}
	}
	_, err := o.pool.Exec(query, args...)
	check(o.t, err)
}

func (o *old) stage() *Staged {
	o.t.Helper()
	s, err := StageReference(o.t.Context(), o.path(), o.dir, o.t.TempDir())
	check(o.t, err)
	o.t.Cleanup(func() { _ = s.Close() })
	return s
}

// newTarget returns an empty database with a key of its own.
func newTarget(t *testing.T) *Staged {
	s, err := openStaged(t.Context(), t.TempDir(), secrets.GenerateKey())
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func (s *Staged) mergeInto(t *testing.T, target *Staged) error {
	return s.Merge(t.Context(), target.db, target.key, slog.New(slog.DiscardHandler))
}

func get[T any](t *testing.T, s *Staged, read func(database.Reader) (T, error)) T {
	t.Helper()
	value, err := database.Get(t.Context(), s.db, read)
	check(t, err)
	return value
}

func text(t *testing.T, s *Staged, query string, args ...any) string {
	t.Helper()
	return strings.Join(get(t, s, func(q database.Reader) ([]string, error) {
		return database.All(q, database.ScanValue[string], query, args...)
	}), "\n")
}

func wantLosses(t *testing.T, r *Report, phrases ...string) {
	t.Helper()
	var all string
	for _, loss := range r.NotCarried {
		all += loss.What + ": " + loss.Why + "\n"
	}
	for _, phrase := range phrases {
		if !strings.Contains(all, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, all)
		}
	}
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want %q", err, phrase)
	}
}
