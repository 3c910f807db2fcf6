package attachments

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/memory"
	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	maxBytes      = 100 << 20
	maxPerSession = 200
	maxByTools    = 5000
)

// Of names one session's attachments.
type Of struct {
	Owner, SessionID string
	// QuotaMiB is the owner's storage quota, or zero for none.
	QuotaMiB int
	// ByTool is for files that tools return, which have a limit of their own.
	ByTool bool
}

func (a Of) quota() files.Quota {
	return files.Quota{Account: a.Owner, MiB: a.QuotaMiB, Credit: -files.EntryCost}
}

// Room returns the quota for a new attachment. It fails if the session is full,
// or if size more bytes will not fit.
func (a Of) Room(q database.Reader, size int64) (files.Quota, error) {
	if size > maxBytes {
		return files.Quota{}, api.Errorf(http.StatusRequestEntityTooLarge, "The attachment has %d bytes, and the limit is %d", size, maxBytes)
	}
	count, err := database.Value[int](q, `SELECT count(*) FROM attachments WHERE session_id = ? AND by_tool = ?`, a.SessionID, a.ByTool)
	if err != nil {
		return files.Quota{}, err
	}
	if count >= maxByTools || count >= maxPerSession && !a.ByTool {
		return files.Quota{}, api.Errorf(http.StatusRequestEntityTooLarge, "This session has %d attachments, which is the limit", count)
	}
	return a.quota(), a.quota().CheckSize(q, size)
}

// Add attaches content, whose SHA-256 in hex is id. If the session has those
// bytes already, it returns their first record and does not keep content.
func (a Of) Add(tx *database.Tx, id, name, mimeType string, content files.Staged) (api.SessionAttachmentInfo, error) {
	if first, _, err := Open(tx, a.SessionID, id); !errors.Is(err, ErrNotFound) {
		return first, err
	}
	// Clients save the file under this name, so it must not hold a directory.
	name = memory.Segment(name[strings.LastIndexAny(name, `/\`)+1:], "file")
	info := api.SessionAttachmentInfo{
		ID: id, SessionID: a.SessionID, Name: name, MimeType: cmp.Or(mimeType, memory.MimeType(name)), Size: content.Size, CreatedAt: tx.Now,
	}
	quota, err := a.Room(tx, 0)
	if err != nil {
		return info, err
	}
	contentID, err := content.Keep(tx, quota)
	if err != nil {
		return info, err
	}
	return info, tx.Exec(`INSERT INTO attachments VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		info.SessionID, info.ID, info.Name, info.MimeType, contentID, info.Size, info.CreatedAt, a.ByTool)
}

// Copy gives the session one of another's attachments. They share its bytes.
func (a Of) Copy(tx *database.Tx, fromSessionID, id string) (api.SessionAttachmentInfo, error) {
	info, content, err := Open(tx, fromSessionID, id)
	if err != nil {
		return info, err
	}
	shared, err := content.Share(tx, a.Owner)
	if err != nil {
		return info, err
	}
	return a.Add(tx, id, info.Name, info.MimeType, shared)
}
