//go:build cgo

package database

import (
	"path/filepath"
	"testing"

	"github.com/mattn/go-sqlite3"
)

func TestAStatementIsCompiledOnce(t *testing.T) {
	db, err := Open(t.Context(), filepath.Join(t.TempDir(), "test.sqlite"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	conn, err := db.readers.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()

	compiled := 0 // SQLite asks the authorizer only while it compiles
	err = conn.Raw(func(raw any) error {
		raw.(interface {
			RegisterAuthorizer(func(int, string, string, string) int)
		}).RegisterAuthorizer(func(action int, _, _, _ string) int {
			if action == sqlite3.SQLITE_SELECT {
				compiled++
			}
			return 0
		})
		return nil
	})
	for limit := 1; err == nil && limit <= 5; limit++ {
		var count int
		err = conn.QueryRowContext(t.Context(), `SELECT count(*) FROM runs WHERE gate = ? LIMIT ?`, "parked", limit).Scan(&count)
	}
	if err != nil || compiled != 1 {
		t.Errorf("five uses compiled it %d times (%v)", compiled, err)
	}
}
