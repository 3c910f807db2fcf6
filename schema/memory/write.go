package memory

import (
	"context"
	"io"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// MaxFileBytes is the largest file that an upload or a download may bring.
const MaxFileBytes = 2 << 30

// Stage stores source for a Write at path. It first fails as that Write would
// for size bytes, which may be fewer than source holds.
func (m Of) Stage(ctx context.Context, db *database.DB, path string, size int64, source io.Reader) (files.Staged, error) {
	quota, err := database.Get(ctx, db, func(q database.Reader) (files.Quota, error) { return m.Room(q, path, size) })
	if err != nil {
		return files.Staged{}, err
	}
	return files.Stage(ctx, db, quota, source)
}

// Room returns the quota for a write at path. It fails if path cannot hold a
// file, or if size more bytes will not fit.
func (m Of) Room(q database.Reader, path string, size int64) (files.Quota, error) {
	quota, _, err := m.place(q, path)
	if err != nil {
		return quota, err
	}
	return quota, quota.CheckSize(q, size)
}

// Write creates or replaces a file, and creates its parents.
func (m Of) Write(tx *database.Tx, path string, content files.Staged) (api.AgentMemoryEntry, error) {
	entry := api.AgentMemoryEntry{Path: path, Type: api.EntryFile, Size: content.Size, UpdatedAt: tx.Now, MimeType: MimeType(path)}
	quota, missing, err := m.place(tx, path)
	if err != nil {
		return entry, err
	}
	contentID, err := content.Keep(tx, quota)
	if err != nil {
		return entry, err
	}
	for _, directory := range missing {
		err := tx.Exec(`INSERT INTO memory (agent_id, path, parent, size, updated_at, account) VALUES (?, ?, ?, 0, ?, ?)`,
			m.AgentID, directory, parentOf(directory), tx.Now, m.Owner)
		if err != nil {
			return entry, err
		}
	}
	store.HintAgent(tx, m.Owner, m.AgentID, api.HintAgentMemoryChanged)
	return entry, tx.Exec(`
		INSERT INTO memory (agent_id, path, parent, content_id, size, updated_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
		ON CONFLICT DO UPDATE SET content_id = ?4, size = ?5, updated_at = ?6`,
		m.AgentID, path, parentOf(path), contentID, content.Size, tx.Now)
}

// place returns the quota for a file at path, and the directories that it needs
// and lacks. It fails if a directory is at path, or a file is in the way.
func (m Of) place(q database.Reader, path string) (quota files.Quota, missing []string, err error) {
	quota = files.Quota{Account: m.Owner, MiB: m.QuotaMiB}
	for at := path; at != ""; at = parentOf(at) {
		found, err := m.find(q, at)
		switch {
		case err != nil:
			return quota, nil, err
		case found.Type == api.EntryDir && at == path:
			return quota, nil, badPath("%s is a directory; delete it before writing a file there", path)
		case found.Type == api.EntryFile && at != path:
			return quota, nil, badPath("%s is inside %s, which is a file", path, at)
		case found.Type != "":
			quota.Credit += found.Size
			return quota, missing, nil
		case at != path:
			missing = append(missing, at)
		}
		quota.Credit -= files.EntryCost
	}
	return quota, missing, nil
}
