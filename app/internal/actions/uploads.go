package actions

import (
	"bytes"
	"errors"

	"github.com/seed-agents/seed-agents/app/internal/auth"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/memory"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/schema/uploads"
	"github.com/seed-agents/seed-agents/wire/api"
)

func onNewUpload(c *call, q database.Reader) (store.Access, error) {
	target := c.request.(*api.BeginFileUpload).Target
	if target.Kind == api.TargetMemory {
		return auth.Agent.Require(q, target.AgentID, c.AccountID, auth.Write)
	}
	return auth.Session.Require(q, target.SessionID, c.AccountID, auth.Chat)
}

// onOpenUpload lets the account that began an upload go on, for as long as it
// could begin it again.
func onOpenUpload(c *call, q database.Reader) (store.Access, error) {
	upload, err := c.upload(q)
	if err != nil {
		return store.Access{}, err
	}
	level := auth.Write
	if upload.SessionID != "" {
		level = auth.Chat
	}
	access, err := auth.Agent.Require(q, upload.AgentID, c.AccountID, level)
	if errors.Is(err, auth.Agent.Missing) {
		err = uploads.ErrNotFound
	}
	return access, err
}

func (c *call) upload(q database.Reader) (*uploads.Upload, error) {
	return uploads.Find(q, c.field("UploadID").String(), c.AccountID, c.Limits.StorageMiB)
}

func beginFileUpload(c *call, tx *database.Tx, r *api.BeginFileUpload) (_ *api.BeginFileUploadResponse, err error) {
	upload := uploads.Upload{
		Sender: c.AccountID, Owner: c.access.Owner, AgentID: c.access.AgentID, Size: r.Size, QuotaMiB: c.Limits.StorageMiB,
	}
	if r.Target.Kind == api.TargetSessionAttachment {
		upload.SessionID, upload.Name, upload.MimeType = r.Target.SessionID, r.Target.Name, r.Target.MimeType
	} else if upload.Name, err = memory.CleanFilePath(r.Target.Path); err != nil {
		return nil, err
	}
	err = upload.Begin(tx)
	return &api.BeginFileUploadResponse{UploadID: upload.ID, MaxChunkBytes: uploads.MaxChunkBytes}, err
}

// appendFileUploadChunk stages the chunk apart from the upload, so that neither a
// failure nor a twin request can leave half of it there.
func appendFileUploadChunk(c *call, r *api.AppendFileUploadChunk) (mutation, error) {
	quota, err := database.Get(c.ctx, c.DB, func(q database.Reader) (files.Quota, error) {
		upload, err := c.upload(q)
		if err != nil {
			return files.Quota{}, err
		}
		return upload.Expect(q, r.Offset, int64(len(r.Content)))
	})
	if err != nil {
		return nil, err
	}
	chunk, err := files.Stage(c.ctx, c.DB, quota, bytes.NewReader(r.Content))
	c.discardUnlessKept(chunk)
	return func(tx *database.Tx) (any, error) {
		upload, err := c.upload(tx)
		if err != nil {
			return nil, err
		}
		err = upload.Append(tx, r.Offset, chunk)
		return &api.AppendFileUploadChunkResponse{UploadID: upload.ID, Received: upload.Received()}, err
	}, err
}

func commitFileUpload(c *call, _ *api.CommitFileUpload) (mutation, error) {
	upload, err := database.Get(c.ctx, c.DB, c.upload)
	if err != nil {
		return nil, err
	}
	digest, err := upload.Seal(c.ctx, c.DB)
	return func(tx *database.Tx) (any, error) { return upload.Commit(tx, digest) }, err
}

func abortFileUpload(c *call, tx *database.Tx, r *api.AbortFileUpload) (*api.AbortFileUploadResponse, error) {
	upload, err := c.upload(tx)
	if err != nil {
		return nil, err
	}
	return &api.AbortFileUploadResponse{UploadID: r.UploadID}, upload.Delete(tx)
}
