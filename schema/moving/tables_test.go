package moving

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/schema/database"
)

func TestEveryTableMovesOrIsDeclaredNotTo(t *testing.T) {
	db, err := database.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	names := func(query string, args ...any) []string {
		all, err := database.Get(t.Context(), db, func(q database.Reader) ([]string, error) {
			return database.All(q, database.ScanValue[string], query, args...)
		})
		if err != nil {
			t.Fatal(err)
		}
		return all
	}
	tables := names(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'river_*'`)
	for _, name := range tables {
		at := slices.IndexFunc(carried, func(t table) bool { return t.name == name })
		if (at >= 0) == (notCopied[name] != "") {
			t.Errorf("table %s must be in exactly one of carried and notCopied, in schema/moving/tables.go", name)
		}
		if at < 0 {
			continue
		}
		// These mean something else in another file.
		for _, column := range names(`
			SELECT name FROM pragma_table_info(?1) WHERE type = 'INTEGER'
				AND (name GLOB '*_id' OR pk AND (SELECT max(pk) FROM pragma_table_info(?1)) = 1)`, name) {
			if column != "content_id" && (column != "number" || !carried[at].renumbered) {
				t.Errorf("%s.%s is a row's number, which a copy does not translate", name, column)
			}
		}
	}
	for name := range notCopied {
		if !slices.Contains(tables, name) {
			t.Errorf("notCopied names %s, which is none of %s", name, strings.Join(tables, ", "))
		}
	}
}
