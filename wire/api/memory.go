package api

// Types of a memory entry.
const (
	EntryFile = "file"
	EntryDir  = "dir"
)

// Encodings of a memory file.
const (
	EncodingUTF8   = "utf8"
	EncodingBinary = "binary"
)

// AgentMemoryEntry is a file or directory in an agent's memory.
type AgentMemoryEntry struct {
	Path       string `json:"path"`
	Type       string `json:"type"`
	Size       int64  `json:"size"`
	UpdatedAt  int64  `json:"updatedAt"`
	MimeType   string `json:"mimeType,omitempty"`
	EntryCount *int   `json:"entryCount,omitempty"` // Directories in ListAgentMemoryDir only.
	// LinkTarget marks a symbolic link, which is listed and read as a file that holds its target.
	LinkTarget string `json:"linkTarget,omitempty"`
}

// AgentMemoryFile is a file with its content.
type AgentMemoryFile struct {
	Path      string  `json:"path"`
	Size      int64   `json:"size"`
	UpdatedAt int64   `json:"updatedAt"`
	MimeType  string  `json:"mimeType,omitempty"`
	Encoding  string  `json:"encoding"`
	Content   *string `json:"content,omitempty"` // Set, even if empty, with EncodingUTF8.
	Data      []byte  `json:"data,omitempty"`    // Set with EncodingBinary.
	Offset    int64   `json:"offset,omitempty"`  // Where Data starts in the file.
	// LinkTarget is as in AgentMemoryEntry.
	LinkTarget string `json:"linkTarget,omitempty"`
}

// MemoryTotals sums up an agent's whole memory.
type MemoryTotals struct {
	Files     int64 `json:"files"`
	Bytes     int64 `json:"bytes"`
	Truncated bool  `json:"truncated"`
}

// ListAgentMemory lists an agent's memory recursively.
type ListAgentMemory struct {
	AgentID string `json:"agentId" check:"name"`
}

// Reply returns an empty response.
func (ListAgentMemory) Reply() *ListAgentMemoryResponse { return new(ListAgentMemoryResponse) }

// ListAgentMemoryResponse answers ListAgentMemory.
type ListAgentMemoryResponse struct {
	AgentID    string             `json:"agentId"`
	Entries    []AgentMemoryEntry `json:"entries"`
	TotalBytes int64              `json:"totalBytes"`
	Truncated  bool               `json:"truncated,omitempty"`
}

// ListAgentMemoryDir lists one directory. No path means the root.
type ListAgentMemoryDir struct {
	AgentID string `json:"agentId" check:"name"`
	Path    string `json:"path,omitempty" check:"max=4096"`
}

// Reply returns an empty response.
func (ListAgentMemoryDir) Reply() *ListAgentMemoryDirResponse { return new(ListAgentMemoryDirResponse) }

// ListAgentMemoryDirResponse answers ListAgentMemoryDir.
type ListAgentMemoryDirResponse struct {
	AgentID    string             `json:"agentId"`
	Path       string             `json:"path"`
	Entries    []AgentMemoryEntry `json:"entries"`
	TotalBytes int64              `json:"totalBytes"`
	Totals     *MemoryTotals      `json:"totals,omitempty"` // At the root only.
	Truncated  bool               `json:"truncated,omitempty"`
}

// ReadAgentMemoryFile reads a file of up to 128 MiB, or with Offset or Length
// that much of any file. Such a range always comes as EncodingBinary, and is
// shorter than Length only where the file ends.
type ReadAgentMemoryFile struct {
	AgentID string `json:"agentId" check:"name"`
	Path    string `json:"path" check:"max=4096"`
	Offset  *int64 `json:"offset,omitempty" check:"min=0"`
	Length  *int64 `json:"length,omitempty" check:"min=1"`
}

// Reply returns an empty response.
func (ReadAgentMemoryFile) Reply() *ReadAgentMemoryFileResponse {
	return new(ReadAgentMemoryFileResponse)
}

// ReadAgentMemoryFileResponse answers ReadAgentMemoryFile.
type ReadAgentMemoryFileResponse struct {
	AgentID string          `json:"agentId"`
	File    AgentMemoryFile `json:"file"`
}

// WriteAgentMemoryFile creates or replaces a file, and creates its parents.
type WriteAgentMemoryFile struct {
	AgentID string  `json:"agentId" check:"name"`
	Path    string  `json:"path" check:"max=4096"`
	Content Content `json:"content"`
}

// Reply returns an empty response.
func (WriteAgentMemoryFile) Reply() *WriteAgentMemoryFileResponse {
	return new(WriteAgentMemoryFileResponse)
}

// WriteAgentMemoryFileResponse answers WriteAgentMemoryFile.
type WriteAgentMemoryFileResponse struct {
	AgentID string           `json:"agentId"`
	Entry   AgentMemoryEntry `json:"entry"`
}

// DeleteAgentMemoryFile removes a file, or a directory with its contents.
type DeleteAgentMemoryFile struct {
	AgentID string `json:"agentId" check:"name"`
	Path    string `json:"path" check:"max=4096"`
}

// Reply returns an empty response.
func (DeleteAgentMemoryFile) Reply() *DeleteAgentMemoryFileResponse {
	return new(DeleteAgentMemoryFileResponse)
}

// DeleteAgentMemoryFileResponse answers DeleteAgentMemoryFile.
type DeleteAgentMemoryFileResponse struct {
	AgentID string `json:"agentId"`
	Path    string `json:"path"`
	Deleted bool   `json:"deleted"`
}

// DownloadAgentMemoryFile fetches a URL into a file.
type DownloadAgentMemoryFile struct {
	AgentID string `json:"agentId" check:"name"`
	URL     string `json:"url" check:"trim,min=1,max=16384"`
	Path    string `json:"path,omitempty" check:"max=4096"`
}

// Reply returns an empty response.
func (DownloadAgentMemoryFile) Reply() *DownloadAgentMemoryFileResponse {
	return new(DownloadAgentMemoryFileResponse)
}

// DownloadAgentMemoryFileResponse answers DownloadAgentMemoryFile.
type DownloadAgentMemoryFileResponse struct {
	AgentID     string           `json:"agentId"`
	Entry       AgentMemoryEntry `json:"entry"`
	FinalURL    string           `json:"finalUrl"`
	ContentType string           `json:"contentType,omitempty"`
}
