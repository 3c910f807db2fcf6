package actions

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"github.com/seed-agents/seed-agents/schema/attachments"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/wire/api"
)

func uploadSessionAttachment(c *call, r *api.UploadSessionAttachment) (mutation, error) {
	session := attachments.Of{Owner: c.access.Owner, SessionID: r.SessionID, QuotaMiB: c.Limits.StorageMiB}
	digest := sha256.Sum256(r.Content)
	id := hex.EncodeToString(digest[:])

	// Bytes that the session has need no room and no staging.
	var isNew bool
	quota, err := database.Get(c.ctx, c.DB, func(q database.Reader) (files.Quota, error) {
		_, _, err := attachments.Open(q, r.SessionID, id)
		if isNew = errors.Is(err, attachments.ErrNotFound); !isNew {
			return files.Quota{}, err
		}
		return session.Room(q, int64(len(r.Content)))
	})
	var staged files.Staged
	if err == nil && isNew {
		staged, err = files.Stage(c.ctx, c.DB, quota, bytes.NewReader(r.Content))
		c.discardUnlessKept(staged)
	}
	return func(tx *database.Tx) (any, error) {
		info, err := session.Add(tx, id, r.Name, r.MimeType, staged)
		return &api.UploadSessionAttachmentResponse{Attachment: info}, err
	}, err
}

func readSessionAttachment(c *call, r *api.ReadSessionAttachment) (*api.ReadSessionAttachmentResponse, error) {
	var response api.ReadSessionAttachmentResponse
	var content files.Content
	err := c.DB.Read(c.ctx, func(q database.Reader) (err error) {
		response.Attachment, content, err = attachments.Open(q, r.SessionID, r.AttachmentID)
		return err
	})
	if err == nil {
		response.Data, err = c.loadFile(content, 0, content.Size)
	}
	return &response, err
}
