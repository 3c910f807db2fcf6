package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/memory"
	"github.com/seed-agents/seed-agents/schema/store"
)

// desk is an agent and a pool, with the test in the place of code.
type desk struct {
	testing.TB
	db   *database.DB
	pool *Pool
	of   memory.Of
}

func newDesk(t *testing.T, config Config) *desk {
	t.Parallel()
	return openDesk(t, config)
}

func openDesk(t testing.TB, config Config) *desk {
	db, err := database.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	d := &desk{TB: t, db: db}
	d.check(err)
	config.DB, config.Dir, config.Log = db, filepath.Join(t.TempDir(), "workspaces"), slog.Default()
	d.pool = NewPool(config)
	t.Cleanup(func() {
		d.pool.Close()
		d.check(db.Close())
	})
	d.of = d.newAgent()
	return d
}

func (d *desk) newAgent() memory.Of {
	agent := store.Agent{Account: "owner"}
	d.check(d.db.Write(d.Context(), func(tx *database.Tx) error { return store.CreateAgent(tx, &agent) }))
	return memory.Of{Owner: "owner", AgentID: agent.ID}
}

func (d *desk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) tryWrite(path, content string) error {
	return d.db.Write(d.Context(), func(tx *database.Tx) error {
		staged, err := files.Write(tx, d.of.Owner, []byte(content))
		if err == nil {
			_, err = d.of.Write(tx, path, staged)
		}
		return err
	})
}

func (d *desk) write(path, content string) {
	d.Helper()
	d.check(d.tryWrite(path, content))
}

func (d *desk) delete(path string) {
	d.Helper()
	d.check(d.db.Write(d.Context(), func(tx *database.Tx) error {
		_, err := d.of.Delete(tx, path)
		return err
	}))
}

// session is a checkout whose code is running.
type session struct {
	*desk
	*Checkout
	stop func()
}

func (d *desk) begin(paths ...string) *session {
	d.Helper()
	var within *[]string
	if paths != nil {
		within = &paths
	}
	c, err := d.pool.Checkout(d.Context(), d.of.Owner, d.of.AgentID, within)
	d.check(err)
	_, stop := c.Watch(d.Context())
	return &session{d, c, stop}
}

func (s *session) at(path string) string { return filepath.Join(s.Dir(), path) }

func (s *session) tryPut(path, content string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(s.at(path)), 0o755), os.WriteFile(s.at(path), []byte(content), 0o644))
}

func (s *session) put(path, content string) {
	s.Helper()
	s.check(s.tryPut(path, content))
}

func (s *session) stage() {
	s.Helper()
	s.stop()
	s.check(s.Stage(s.Context()))
}

func (s *session) commit() (report Report) {
	s.Helper()
	defer s.Close()
	s.check(s.db.Write(s.Context(), func(tx *database.Tx) (err error) {
		report, err = s.Commit(tx)
		return err
	}))
	return report
}

func (s *session) end() Report {
	s.Helper()
	s.stage()
	return s.commit()
}

// picture maps each path to its mode and content.
type picture map[string]pictured

type pictured struct {
	mode    fs.FileMode
	content string
}

func depict(mode fs.FileMode, content []byte) pictured {
	if len(content) > 40 {
		content = fmt.Appendf(nil, "%d bytes, %08x", len(content), crc32.ChecksumIEEE(content))
	}
	return pictured{mode, string(content)}
}

func (p picture) String() string {
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(p)) {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%v %s %s", p[path].mode, path, p[path].content)))
	}
	return strings.Join(lines, "\n")
}

func (s *session) onDisk() picture {
	s.Helper()
	p := picture{}
	s.check(filepath.Walk(s.Dir(), func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == s.Dir() {
			return err
		}
		mode, content := info.Mode(), []byte(nil)
		if mode.IsRegular() {
			content, err = os.ReadFile(path)
		} else if mode&fs.ModeSymlink != 0 {
			target, _ := os.Readlink(path)
			mode, content = mode|0o777, []byte(target)
		}
		p[strings.TrimPrefix(path, s.Dir()+"/")] = depict(mode, content)
		return err
	}))
	return p
}

// inMemory also checks that memory is a tree.
func (d *desk) inMemory() picture {
	d.Helper()
	p := picture{}
	d.check(d.db.Read(d.Context(), func(q database.Reader) error {
		entries, err := d.of.Tree(q, "", MaxEntries)
		for _, e := range entries {
			parent, _ := split(e.Path)
			if _, twice := p[e.Path]; twice || parent != "" && !p[parent].mode.IsDir() {
				return fmt.Errorf("%s is there twice, or has no directory:\n%v", e.Path, p)
			}
			var data []byte
			if !e.Mode.IsDir() {
				content, err := e.Version.Content(q)
				if err == nil {
					data, err = content.ReadAll(q)
				}
				if err != nil {
					return err
				}
			}
			p[e.Path] = depict(e.Mode, bytes.Clone(data))
		}
		return err
	}))
	return p
}

func (d *desk) wantEqual(what string, got, want any) {
	d.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		d.Fatalf("%s is\n%v\nwant\n%v", what, got, want)
	}
}

// wantNextCallSeesMemory checks that a folder, warm or not, shows memory and nothing else.
func (d *desk) wantNextCallSeesMemory() {
	d.Helper()
	s := d.begin()
	d.wantEqual("the folder", s.onDisk(), d.inMemory())
	s.stage()
	d.wantEqual("what an idle call changes", len(s.edits), 0)
	s.commit()
}

// wantNoLeftovers checks that the owner pays for what memory shows, and no more.
func (d *desk) wantNoLeftovers() {
	d.Helper()
	d.check(d.db.Read(d.Context(), func(q database.Reader) error {
		var want files.Usage
		entries, treeErr := d.of.Tree(q, "", MaxEntries)
		for _, e := range entries {
			want.Kept += e.Cost()
		}
		got, usageErr := files.UsageOf(q, d.of.Owner)
		d.wantEqual("usage", got, want)
		batches, err := database.Value[int](q, `SELECT count(*) FROM memory_batches`)
		d.wantEqual("the number of batches", batches, 0)
		return errors.Join(treeErr, usageErr, err)
	}))
}

func (d *desk) awaitFolders(want int) {
	d.Helper()
	d.pool.awaitDeletions(d.Context())
	left, err := os.ReadDir(d.pool.config.Dir)
	d.check(err)
	d.wantEqual("the number of folders", len(left), want)
}
