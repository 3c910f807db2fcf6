package actions

import (
	"bytes"
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/memory"
	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	maxTreeEntries      = 2000
	maxDirectoryEntries = 100_000
	// maxFileResponse is the largest file that one response may carry.
	maxFileResponse = 128 << 20
)

func (c *call) memory() memory.Of { return memory.Of{Owner: c.access.Owner, AgentID: c.access.AgentID} }

func listAgentMemory(c *call, q database.Reader, r *api.ListAgentMemory) (*api.ListAgentMemoryResponse, error) {
	listing, err := c.memory().ListAll(q, maxTreeEntries)
	return &api.ListAgentMemoryResponse{
		AgentID: r.AgentID, Entries: listing.Entries, TotalBytes: listing.TotalBytes, Truncated: listing.Truncated,
	}, err
}

func listAgentMemoryDir(c *call, q database.Reader, r *api.ListAgentMemoryDir) (*api.ListAgentMemoryDirResponse, error) {
	path, err := memory.CleanPath(r.Path)
	if err != nil {
		return nil, err
	}
	listing, err := c.memory().List(q, path, 0, maxDirectoryEntries)
	response := &api.ListAgentMemoryDirResponse{
		AgentID: r.AgentID, Path: path, Entries: listing.Entries, TotalBytes: listing.TotalBytes, Truncated: listing.Truncated,
	}
	if err != nil || path != "" {
		return response, err
	}
	totals, err := c.memory().Totals(q)
	response.Totals = &totals
	return response, err
}

func readAgentMemoryFile(c *call, r *api.ReadAgentMemoryFile) (*api.ReadAgentMemoryFileResponse, error) {
	path, err := memory.CleanFilePath(r.Path)
	if err != nil {
		return nil, err
	}
	found, err := database.Get(c.ctx, c.DB, func(q database.Reader) (memory.File, error) { return c.memory().Open(q, path) })
	if err != nil {
		return nil, err
	}
	if found.Size > maxFileResponse {
		return nil, api.Errorf(http.StatusRequestEntityTooLarge, "%s has %d bytes, and one response holds at most %d", path, found.Size, maxFileResponse)
	}
	data, err := found.Content.Bytes(c.ctx, c.DB, 0, found.Size)
	file := api.AgentMemoryFile{Path: path, Size: found.Size, UpdatedAt: found.UpdatedAt, MimeType: found.MimeType}
	if memory.IsText(data) {
		file.Encoding, file.Content = api.EncodingUTF8, new(string(data))
	} else {
		file.Encoding, file.Data = api.EncodingBinary, data
	}
	return &api.ReadAgentMemoryFileResponse{AgentID: r.AgentID, File: file}, err
}

func writeAgentMemoryFile(c *call, r *api.WriteAgentMemoryFile) (mutation, error) {
	path, err := memory.CleanFilePath(r.Path)
	if err != nil {
		return nil, err
	}
	if err := c.DB.Read(c.ctx, func(q database.Reader) error { return c.memory().CheckWritable(q, path) }); err != nil {
		return nil, err
	}
	staged, err := files.Stage(c.ctx, c.DB, bytes.NewReader(r.Content))
	return func(tx *database.Tx) (any, error) {
		entry, err := c.memory().Write(tx, path, staged)
		return &api.WriteAgentMemoryFileResponse{AgentID: r.AgentID, Entry: entry}, err
	}, err
}

func deleteAgentMemoryFile(c *call, tx *database.Tx, r *api.DeleteAgentMemoryFile) (*api.DeleteAgentMemoryFileResponse, error) {
	path, err := memory.CleanFilePath(r.Path)
	if err != nil {
		return nil, err
	}
	deleted, err := c.memory().Delete(tx, path)
	return &api.DeleteAgentMemoryFileResponse{AgentID: r.AgentID, Path: path, Deleted: deleted}, err
}
