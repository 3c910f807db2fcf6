// Package uploads is files that arrive in chunks, for memory or a session. An
// upload is rows alone, so it carries on after a restart or a restore. A chunk
// counts whole or not at all.
//
// Not for import outside this module.
package uploads

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"time"

	"github.com/seed-agents/seed-agents/schema/attachments"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/memory"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	// MaxChunkBytes is the most that one request may add.
	MaxChunkBytes = 8 << 20
	maxOpen       = 8
)

// ErrNotFound is for an upload that has ended or expired, or is someone else's.
var ErrNotFound = api.Errorf(http.StatusNotFound, "Upload not found")

// Upload is an open upload.
type Upload struct {
	ID string
	// Sender began it. Owner owns the agent, and pays.
	Sender, Owner, AgentID string
	// SessionID is empty when the upload goes to memory.
	SessionID string
	// Name is a clean memory path, or the attachment's name.
	Name, MimeType string
	// Size is as declared.
	Size int64
	// QuotaMiB is the owner's storage quota, or zero for none. It is not stored.
	QuotaMiB int

	content files.Staged
}

// Received is the number of bytes so far.
func (u *Upload) Received() int64 { return u.content.Size }

func (u *Upload) memory() memory.Of {
	return memory.Of{Owner: u.Owner, AgentID: u.AgentID, QuotaMiB: u.QuotaMiB}
}

func (u *Upload) attachments() attachments.Of {
	return attachments.Of{Owner: u.Owner, SessionID: u.SessionID, QuotaMiB: u.QuotaMiB}
}

// room fails unless the target can take size more bytes.
func (u *Upload) room(q database.Reader, size int64) (files.Quota, error) {
	switch {
	case u.SessionID != "":
		return u.attachments().Room(q, size)
	case size > memory.MaxFileBytes:
		return files.Quota{}, api.Errorf(http.StatusRequestEntityTooLarge, "The file has %d bytes, and the limit is %d", size, int64(memory.MaxFileBytes))
	}
	return u.memory().Room(q, u.Name, size)
}

const live = `uploads JOIN contents ON contents.id = content_id AND expires_at > ?`

// Begin stores u and gives it its ID. The declared size must fit the quota now,
// but only the bytes that arrive count against it.
func (u *Upload) Begin(tx *database.Tx) error {
	if _, err := u.room(tx, u.Size); err != nil {
		return err
	}
	open, err := database.Value[int](tx, `SELECT count(*) FROM `+live+` WHERE uploads.account = ?`, tx.Now, u.Owner)
	if err != nil {
		return err
	}
	if open >= maxOpen {
		refusal := api.Errorf(http.StatusTooManyRequests,
			"The agent's owner has %d open uploads, which is the limit. Commit or abort one; an idle one expires after an hour.", open)
		refusal.RetryAfter = 10 * time.Second
		return refusal
	}
	if u.content, err = files.Begin(tx, u.Owner); err != nil {
		return err
	}
	u.ID = store.NewID()
	return tx.Exec(`INSERT INTO uploads VALUES (?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?)`,
		u.ID, u.Sender, u.Owner, u.AgentID, u.SessionID, u.Name, u.MimeType, u.Size, u.content.ID)
}

// Find returns an open upload that sender began.
func Find(q database.Reader, id, sender string, quotaMiB int) (*Upload, error) {
	return database.One(q, func(row database.Row) (*Upload, error) {
		u := &Upload{ID: id, Sender: sender, QuotaMiB: quotaMiB}
		return u, row.Scan(&u.Owner, &u.AgentID, &u.SessionID, &u.Name, &u.MimeType, &u.Size, &u.content.ID, &u.content.Size)
	}, ErrNotFound, `
		SELECT uploads.account, agent_id, coalesce(session_id, ''), name, mime_type, uploads.size, content_id, contents.size
		FROM `+live+` WHERE uploads.id = ? AND sender = ?`, time.Now().UnixMilli(), id, sender)
}

// Expect fails unless length bytes at offset are what comes next. It returns the
// quota to stage them under.
func (u *Upload) Expect(q database.Reader, offset, length int64) (files.Quota, error) {
	switch {
	case length > MaxChunkBytes:
		return files.Quota{}, api.Errorf(http.StatusRequestEntityTooLarge, "content has %d bytes, and a chunk holds at most %d", length, MaxChunkBytes)
	case offset != u.Received():
		return files.Quota{}, api.Errorf(http.StatusConflict, "offset must be %d, the bytes received so far, not %d", u.Received(), offset)
	case offset+length > u.Size:
		return files.Quota{}, api.Errorf(http.StatusBadRequest, "content ends at byte %d, past the upload's size of %d", offset+length, u.Size)
	}
	return u.room(q, 0)
}

// Append adds a staged chunk.
func (u *Upload) Append(tx *database.Tx, offset int64, chunk files.Staged) error {
	quota, err := u.Expect(tx, offset, chunk.Size)
	if err != nil {
		return err
	}
	return u.content.Extend(tx, quota, chunk)
}

// Seal fails unless every byte has arrived, after which none can change. It
// returns what Commit needs: for an attachment, the SHA-256 of the stored bytes.
func (u *Upload) Seal(ctx context.Context, db *database.DB) (digest string, err error) {
	if u.Received() < u.Size {
		return "", api.Errorf(http.StatusBadRequest, "The upload is incomplete: %d of %d bytes have arrived", u.Received(), u.Size)
	}
	if u.SessionID == "" {
		return "", nil
	}
	content, err := database.Get(ctx, db, func(q database.Reader) (files.Content, error) { return files.Find(q, u.content.ID) })
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, content.Reader(ctx, db, 0))
	return hex.EncodeToString(hash.Sum(nil)), err
}

// Commit moves a sealed upload to its target.
func (u *Upload) Commit(tx *database.Tx, digest string) (*api.CommitFileUploadResponse, error) {
	var response api.CommitFileUploadResponse
	if u.SessionID == "" {
		entry, err := u.memory().Write(tx, u.Name, u.content)
		if err != nil {
			return nil, err
		}
		response.Entry = &entry
	} else {
		info, err := u.attachments().Add(tx, digest, u.Name, u.MimeType, u.content)
		if err != nil {
			return nil, err
		}
		response.Attachment = &info
	}
	return &response, u.Delete(tx)
}

// Delete ends the upload, and frees its bytes unless they have been kept.
func (u *Upload) Delete(tx *database.Tx) error {
	return tx.Exec(`DELETE FROM uploads WHERE id = ?`, u.ID)
}
