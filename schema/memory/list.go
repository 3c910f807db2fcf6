package memory

import (
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Listing is entries in path order.
type Listing struct {
	Entries []api.AgentMemoryEntry
	// TotalBytes is the size of the files listed.
	TotalBytes int64
	Truncated  bool
}

func newListing(entries []api.AgentMemoryEntry, limit int) Listing {
	listing := Listing{Entries: entries[:min(len(entries), limit)], Truncated: len(entries) > limit}
	for _, entry := range listing.Entries {
		listing.TotalBytes += entry.Size
	}
	return listing
}

// ListAll lists up to limit files and directories, at any depth.
func (m Of) ListAll(q database.Reader, limit int) (Listing, error) {
	entries, err := database.All(q, func(row database.Row) (api.AgentMemoryEntry, error) {
		found, err := scanNode(row)
		return found.AgentMemoryEntry, err
	}, `SELECT `+nodeColumns+` FROM memory WHERE agent_id = ? AND `+live+` ORDER BY path LIMIT ?`, m.AgentID, limit+1)
	return newListing(entries, limit), err
}

// List lists up to limit entries of one directory, skipping the first offset.
func (m Of) List(q database.Reader, path string, offset int64, limit int) (Listing, error) {
	directory, err := m.find(q, path)
	switch {
	case err != nil:
		return Listing{}, err
	case directory.Type == "":
		return Listing{}, api.Errorf(http.StatusNotFound, "Memory directory not found: %s", path)
	case directory.Type == api.EntryFile:
		return Listing{}, badPath("%s is a file, not a directory", path)
	}
	entries, err := database.All(q, func(row database.Row) (api.AgentMemoryEntry, error) {
		var children *int
		found, err := scanNode(row, &children)
		found.EntryCount = children
		return found.AgentMemoryEntry, err
	}, `SELECT `+nodeColumns+`,
			iif(content_id IS NULL, (SELECT count(*) FROM memory child WHERE child.agent_id = ?1 AND child.parent = memory.path AND `+live+`), NULL)
		FROM memory INDEXED BY memory_by_parent WHERE agent_id = ?1 AND parent = ?2 AND `+live+` ORDER BY path LIMIT ?3 OFFSET ?4`,
		m.AgentID, path, limit+1, offset)
	return newListing(entries, limit), err
}

// Totals sums up the whole memory.
func (m Of) Totals(q database.Reader) (totals api.MemoryTotals, err error) {
	err = q.QueryRow(`SELECT count(content_id), coalesce(sum(size), 0) FROM memory WHERE agent_id = ? AND `+live, m.AgentID).
		Scan(&totals.Files, &totals.Bytes)
	return totals, err
}
