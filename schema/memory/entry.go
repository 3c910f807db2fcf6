package memory

import (
	"io/fs"
	"strings"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
)

// The modes of what Write creates.
const (
	fileMode      = fs.FileMode(0o644)
	directoryMode = fs.ModeDir | 0o755
)

// Version tells one state of a path from every other. A file's is the id of its
// content, which is never used again.
type Version int64

// Versions that are not a file's.
const (
	Absent    Version = 0
	Directory Version = -1
)

// Entry is a file, link or directory as code sees it.
type Entry struct {
	Path string
	// Mode is the permission bits, with fs.ModeDir or fs.ModeSymlink.
	Mode fs.FileMode
	Size int64
	// ModTime is in Unix nanoseconds.
	ModTime int64
	Version Version
}

// Cost is what the entry counts against the quota.
func (e Entry) Cost() int64 { return e.Size + files.EntryCost }

// Content finds a file's bytes or a link's target. It fails with
// files.ErrExpired some time after the version has been replaced.
func (v Version) Content(q database.Reader) (files.Content, error) { return files.Find(q, int64(v)) }

const entryColumns = `path, coalesce(content_id, -1), size, mtime, mode, is_link`

func scanEntry(row database.Row, more ...any) (e Entry, err error) {
	var version, mode, isLink int64
	err = row.Scan(append([]any{&e.Path, &version, &e.Size, &e.ModTime, &mode, &isLink}, more...)...)
	e.Version, e.Mode = Version(version), fs.FileMode(mode)
	if e.Version == Directory {
		e.Mode |= fs.ModeDir
	} else if isLink != 0 {
		e.Mode |= fs.ModeSymlink
	}
	return e, err
}

// Tree returns up to limit of the entries at and below path, each after its parent.
func (m Of) Tree(q database.Reader, path string, limit int) ([]Entry, error) {
	within := atOrBelow
	if path == "" {
		within = `path > ?2`
	}
	return database.All(q, func(row database.Row) (Entry, error) { return scanEntry(row) },
		`SELECT `+entryColumns+` FROM memory WHERE agent_id = ?1 AND `+within+` AND `+live+` ORDER BY path LIMIT ?3`, m.AgentID, path, limit)
}

func (m Of) insert(tx *database.Tx, e Entry, batch int64) error {
	return tx.Exec(`
		INSERT INTO memory (agent_id, path, added_by, parent, content_id, size, updated_at, account, is_link, mode, mtime)
		VALUES (?1, ?2, ?3, ?4, nullif(?5, -1), ?6, ?7, iif(?5 = -1, ?8, NULL), ?9, ?10, ?11)`,
		m.AgentID, e.Path, batch, parentOf(e.Path), int64(e.Version), e.Size, tx.Now, m.Owner,
		e.Mode&fs.ModeSymlink != 0, int64(e.Mode.Perm()), e.ModTime)
}

// Holds reports whether path is directory or lies below it.
func Holds(directory, path string) bool {
	rest, found := strings.CutPrefix(path, directory)
	return directory == "" || found && (rest == "" || rest[0] == '/')
}

// Visible is the condition for the rows that make up memory now.
const Visible = live

// Put stores an entry whose content has been kept, in a memory that has its parent and nothing at its path.
func (m Of) Put(tx *database.Tx, e Entry) error { return m.insert(tx, e, 0) }
