// Package attachments is the files that people and tools add to a session. An attachment
// is named by the SHA-256 of its bytes, never changes, and goes with its session.
//
// Not for import outside this module.
package attachments

import (
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/wire/api"
)

// ErrNotFound is returned for an id that the session does not have.
var ErrNotFound = api.Errorf(http.StatusNotFound, "Attachment not found")

// Open finds one of a session's attachments.
func Open(q database.Reader, sessionID, id string) (api.SessionAttachmentInfo, files.Content, error) {
	info := api.SessionAttachmentInfo{ID: id, SessionID: sessionID}
	contentID, err := database.One(q, func(row database.Row) (contentID int64, err error) {
		err = row.Scan(&info.Name, &info.MimeType, &info.Size, &info.CreatedAt, &contentID)
		return contentID, err
	}, ErrNotFound, `SELECT name, mime_type, size, created_at, content_id FROM attachments WHERE session_id = ? AND id = ?`, sessionID, id)
	if err != nil {
		return api.SessionAttachmentInfo{}, files.Content{}, err
	}
	content, err := files.Find(q, contentID)
	return info, content, err
}
