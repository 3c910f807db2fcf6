package uploads

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/seed-agents/seed-agents/schema/attachments"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/memory"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

const quotaMiB = 1

// world is two accounts that do everything that can change their storage.
type world struct {
	*testing.T
	db       *database.DB
	random   *rand.Rand
	noise    []byte
	sessions []store.Session // each of its own agent
	open     []*Upload
}

func TestUsageAlwaysEqualsARecount(t *testing.T) {
	t.Parallel()
	db, err := database.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	w := &world{T: t, db: db, random: rand.New(rand.NewPCG(1, 2)), noise: make([]byte, 400<<10)}
	w.check(err)
	defer func() { w.check(db.Close()) }()
	_, _ = rand.NewChaCha8([32]byte{}).Read(w.noise)
	for _, account := range []string{"a", "a", "b"} {
		w.sessions = append(w.sessions, store.Session{SessionInfo: api.SessionInfo{Account: account}})
		w.check(w.replaceAgent(&w.sessions[len(w.sessions)-1]))
	}

	moves := []struct {
		name   string
		weight int
		do     func(*store.Session) error
	}{
		{"write", 24, w.writeFile}, {"delete", 4, w.deleteFile}, {"begin", 16, w.begin}, {"continue", 40, w.continueUpload},
		{"abort", 3, w.abort}, {"share", 12, w.share}, {"delete session", 1, w.replaceSession},
		{"delete agent", 1, w.replaceAgent}, {"expire", 1, w.expire},
	}
	var deck []int
	for i, move := range moves {
		deck = append(deck, slices.Repeat([]int{i}, move.weight)...)
	}
	seen := map[string]int{}
	for step := range 700 {
		move, session := moves[deck[w.random.IntN(len(deck))]], &w.sessions[w.random.IntN(len(w.sessions))]
		err := move.do(session)
		if refusal, ok := errors.AsType[*api.Error](err); ok {
			seen[fmt.Sprint(move.name, " ", refusal.Status)]++
		} else {
			w.check(err)
			seen[move.name]++
		}
		w.recount(fmt.Sprintf("step %d (%s)", step, move.name))
	}
	for _, want := range []string{"write", "write 400", "write 413", "begin 413", "continue", "continue 404", "continue 413", "abort", "share", "share 413"} {
		if seen[want] == 0 {
			t.Errorf("the walk never met %q: %v", want, seen)
		}
	}

	w.check(w.write(func(tx *database.Tx) error { return tx.Exec(`DELETE FROM agents`) }))
	w.recount("the end")
	w.check(w.expire(nil))
	if left := w.count(`SELECT (SELECT count(*) FROM contents) + (SELECT count(*) FROM chunks)`); left != 0 {
		t.Errorf("%d rows are left without an owner", left)
	}
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(fn func(*database.Tx) error) error { return w.db.Write(w.Context(), fn) }

func (w *world) count(query string, args ...any) int64 {
	value, err := database.Get(w.Context(), w.db, func(q database.Reader) (int64, error) { return database.Value[int64](q, query, args...) })
	w.check(err)
	return value
}

// recount goes by the owners' rows and the stored bytes, not by what triggers read.
func (w *world) recount(when string) {
	const stored = `(coalesce((SELECT length(inline) FROM contents WHERE id = o.content_id), 0) +
		(SELECT coalesce(sum(length(data)), 0) FROM content_chunks c JOIN chunks ON id = chunk_id WHERE c.content_id = o.content_id))`
	for _, account := range []string{"a", "b"} {
		want := files.Usage{
			Kept: w.count(`SELECT coalesce(sum(`+stored+` + ?2), 0) FROM (
				SELECT content_id FROM memory JOIN agents ON id = agent_id WHERE agents.account = ?1 UNION ALL
				SELECT content_id FROM attachments JOIN sessions ON sessions.id = session_id WHERE account = ?1) o`, account, files.EntryCost),
			Staged: w.count(`SELECT coalesce(sum(`+stored+`), 0) FROM uploads o WHERE account = ?`, account),
		}
		got, err := database.Get(w.Context(), w.db, func(q database.Reader) (files.Usage, error) { return files.UsageOf(q, account) })
		if w.check(err); got != want || got.Kept > quotaMiB<<20 {
			w.Fatalf("after %s, %s has usage %+v, and a recount gives %+v", when, account, got, want)
		}
	}
}

func (w *world) size() int {
	return 1 + w.random.IntN([]int{3, 20 << 10, len(w.noise), len(w.noise)}[w.random.IntN(4)])
}

func (w *world) path() string {
	return []string{"x", "y", "z", "d", "d/x", "d/e/x", "x/under"}[w.random.IntN(7)]
}

func memoryOf(s *store.Session) memory.Of {
	return memory.Of{Owner: s.Account, AgentID: s.AgentID, QuotaMiB: quotaMiB}
}

// writeFile sometimes hides its size, as a download may.
func (w *world) writeFile(s *store.Session) error {
	path, data := w.path(), w.noise[:w.size()-1]
	staged, err := memoryOf(s).Stage(w.Context(), w.db, path, int64(len(data)*w.random.IntN(2)), bytes.NewReader(data))
	if err != nil {
		return err
	}
	defer staged.Discard(w.db)
	return w.write(func(tx *database.Tx) error {
		_, err := memoryOf(s).Write(tx, path, staged)
		return err
	})
}

func (w *world) deleteFile(s *store.Session) error {
	return w.write(func(tx *database.Tx) error {
		_, err := memoryOf(s).Delete(tx, w.path())
		return err
	})
}

func (w *world) begin(s *store.Session) error {
	u := &Upload{Sender: "sender", Owner: s.Account, AgentID: s.AgentID, Name: w.path(), Size: int64(w.size()), QuotaMiB: quotaMiB}
	if w.random.IntN(2) == 0 {
		u.SessionID = s.ID
	}
	err := w.write(u.Begin)
	if err == nil {
		w.open = append(w.open, u)
	}
	return err
}

func (w *world) anUpload() (*Upload, error) {
	if len(w.open) == 0 {
		return nil, ErrNotFound
	}
	i := w.random.IntN(len(w.open))
	u, err := database.Get(w.Context(), w.db, func(q database.Reader) (*Upload, error) { return Find(q, w.open[i].ID, "sender", quotaMiB) })
	if err != nil {
		w.open = slices.Delete(w.open, i, i+1)
	}
	return u, err
}

func (w *world) continueUpload(*store.Session) error {
	u, err := w.anUpload()
	if err != nil {
		return err
	}
	if u.Received() == u.Size {
		return w.commit(u)
	}
	offset, data := u.Received(), w.noise[u.Received():min(u.Size, u.Received()+int64(w.size()))]
	quota, err := database.Get(w.Context(), w.db, func(q database.Reader) (files.Quota, error) { return u.Expect(q, offset, int64(len(data))) })
	if err != nil {
		return err
	}
	chunk, err := files.Stage(w.Context(), w.db, quota, bytes.NewReader(data))
	if err != nil {
		return err
	}
	defer chunk.Discard(w.db)
	return w.write(func(tx *database.Tx) error { return u.Append(tx, offset, chunk) })
}

func (w *world) commit(u *Upload) error {
	digest, err := u.Seal(w.Context(), w.db)
	w.check(err)
	if want := sha256.Sum256(w.noise[:u.Size]); u.SessionID != "" && digest != hex.EncodeToString(want[:]) {
		w.Fatalf("an upload of %d bytes holds other bytes than were sent", u.Size)
	}
	return w.write(func(tx *database.Tx) error {
		_, err := u.Commit(tx, digest)
		return err
	})
}

func (w *world) abort(*store.Session) error {
	u, err := w.anUpload()
	if err != nil {
		return err
	}
	return w.write(u.Delete)
}

func (w *world) share(s *store.Session) error {
	return w.write(func(tx *database.Tx) error {
		id, err := database.One(tx, database.ScanValue[string], api.Errorf(http.StatusNotFound, "none"),
			`SELECT id FROM attachments WHERE session_id = ? ORDER BY size DESC`, s.ID)
		if err != nil {
			return err
		}
		_, content, err := attachments.Open(tx, s.ID, id)
		if err != nil {
			return err
		}
		shared, err := content.Share(tx, s.Account)
		if err == nil {
			_, err = memoryOf(s).Write(tx, w.path(), shared)
		}
		return err
	})
}

func (w *world) replaceSession(s *store.Session) error {
	return w.write(func(tx *database.Tx) error {
		return errors.Join(store.DeleteSession(tx, *s), store.CreateSession(tx, s))
	})
}

func (w *world) replaceAgent(s *store.Session) error {
	return w.write(func(tx *database.Tx) error {
		agent := store.Agent{Account: s.Account}
		err := errors.Join(store.DeleteAgent(tx, s.Account, s.AgentID), store.CreateAgent(tx, &agent))
		s.AgentID = agent.ID
		return errors.Join(err, store.CreateSession(tx, s))
	})
}

func (w *world) expire(*store.Session) error {
	return w.write(func(tx *database.Tx) (err error) {
		tx.Now += 2 * files.StagingTime.Milliseconds()
		for found := true; found && err == nil; {
			found, err = files.Sweep(tx)
		}
		return err
	})
}
