package files

import (
	"bytes"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/schema/database"
)

var unlimited = Quota{Account: "owner"}

// shelf is a database in which the test stands in for the owners of content.
type shelf struct {
	*testing.T
	db *database.DB
}

func newShelf(t *testing.T) shelf {
	t.Parallel()
	db, err := database.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	s := shelf{t, db}
	s.check(err)
	t.Cleanup(func() { s.check(db.Close()) })
	return s
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func (s shelf) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s shelf) write(fn func(*database.Tx) error) error { return s.db.Write(s.Context(), fn) }

func (s shelf) stage(data []byte) Staged {
	s.Helper()
	staged, err := Stage(s.Context(), s.db, unlimited, bytes.NewReader(data))
	s.check(err)
	return staged
}

func (s shelf) keep(staged Staged, quota Quota) (id int64, err error) {
	err = s.write(func(tx *database.Tx) error {
		id, err = staged.Keep(tx, quota)
		return err
	})
	return id, err
}

func (s shelf) store(data []byte) int64 {
	s.Helper()
	id, err := s.keep(s.stage(data), unlimited)
	s.check(err)
	return id
}

func (s shelf) release(id int64) {
	s.Helper()
	s.check(s.write(func(tx *database.Tx) error { return tx.Exec(`INSERT INTO released_contents VALUES (?)`, id) }))
}

func (s shelf) find(id int64) Content {
	s.Helper()
	content, err := database.Get(s.Context(), s.db, func(q database.Reader) (Content, error) { return Find(q, id) })
	s.check(err)
	return content
}

func (s shelf) wantContent(id int64, want []byte) {
	s.Helper()
	got, err := database.Get(s.Context(), s.db, s.find(id).ReadAll)
	if s.check(err); !bytes.Equal(got, want) {
		s.Fatalf("content %d has %d bytes, which are not the %d stored", id, len(got), len(want))
	}
}

// sweepOnce is one Sweep on a clock that is ahead.
func (s shelf) sweepOnce(ahead time.Duration) (found bool) {
	s.Helper()
	s.check(s.write(func(tx *database.Tx) (err error) {
		tx.Now += ahead.Milliseconds()
		found, err = Sweep(tx)
		return err
	}))
	return found
}

func (s shelf) sweep(ahead time.Duration) {
	s.Helper()
	for range 100 {
		if !s.sweepOnce(ahead) {
			return
		}
	}
	s.Fatal("the sweep does not end")
}

func (s shelf) wantRows(table string, want int) {
	s.Helper()
	got, err := database.Get(s.Context(), s.db, func(q database.Reader) (int, error) {
		return database.Value[int](q, `SELECT count(*) FROM `+table)
	})
	if s.check(err); got != want {
		s.Fatalf("%s has %d rows, want %d", table, got, want)
	}
}

func (s shelf) wantUsage(want Usage) {
	s.Helper()
	got, err := database.Get(s.Context(), s.db, func(q database.Reader) (Usage, error) { return UsageOf(q, unlimited.Account) })
	if s.check(err); got != want {
		s.Fatalf("usage is %+v, want %+v", got, want)
	}
}
