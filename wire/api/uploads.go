package api

// Kinds of upload target.
const (
	TargetMemory            = "memory"
	TargetSessionAttachment = "session-attachment"
)

// SessionAttachmentInfo describes a file attached to a session.
type SessionAttachmentInfo struct {
	ID        string `json:"id"` // SHA-256 of the bytes, in lower-case hex.
	SessionID string `json:"sessionId"`
	Name      string `json:"name"`
	Size      int64  `json:"size"`
	CreatedAt int64  `json:"createdAt"`
	MimeType  string `json:"mimeType,omitempty"`
}

// UploadTarget is where an upload goes: AgentID and Path for TargetMemory,
// SessionID, Name and MimeType for TargetSessionAttachment.
type UploadTarget struct {
	Kind      string `json:"kind" check:"oneof=memory|session-attachment"`
	AgentID   string `json:"agentId,omitempty" check:"name"`
	Path      string `json:"path,omitempty" check:"max=4096"`
	SessionID string `json:"sessionId,omitempty" check:"name"`
	Name      string `json:"name,omitempty" check:"trim,max=4096"`
	MimeType  string `json:"mimeType,omitempty" check:"trim,max=256"`
}

func (t *UploadTarget) missingField() string {
	memory := t.Kind == TargetMemory
	switch {
	case memory && t.AgentID == "":
		return "agentId"
	case memory && t.Path == "":
		return "path"
	case !memory && t.SessionID == "":
		return "sessionId"
	case !memory && t.Name == "":
		return "name"
	}
	return ""
}

// UploadSessionAttachment attaches a file in one request.
type UploadSessionAttachment struct {
	SessionID string `json:"sessionId" check:"name"`
	Name      string `json:"name" check:"trim,max=4096"` // Only its last segment is kept, cut to 256 bytes.
	Content   []byte `json:"content" check:"min=1"`
	MimeType  string `json:"mimeType,omitempty" check:"trim,max=256"`
}

// Reply returns an empty response.
func (UploadSessionAttachment) Reply() *UploadSessionAttachmentResponse {
	return new(UploadSessionAttachmentResponse)
}

// UploadSessionAttachmentResponse answers UploadSessionAttachment.
type UploadSessionAttachmentResponse struct {
	Attachment SessionAttachmentInfo `json:"attachment"`
}

// ReadSessionAttachment reads an attached file.
type ReadSessionAttachment struct {
	SessionID    string `json:"sessionId" check:"name"`
	AttachmentID string `json:"attachmentId" check:"name"`
}

// Reply returns an empty response.
func (ReadSessionAttachment) Reply() *ReadSessionAttachmentResponse {
	return new(ReadSessionAttachmentResponse)
}

// ReadSessionAttachmentResponse answers ReadSessionAttachment.
type ReadSessionAttachmentResponse struct {
	Attachment SessionAttachmentInfo `json:"attachment"`
	Data       []byte                `json:"data"`
}

// BeginFileUpload opens an upload that arrives in chunks.
type BeginFileUpload struct {
	Target UploadTarget `json:"target"`
	Size   int64        `json:"size" check:"min=1"`
}

// Reply returns an empty response.
func (BeginFileUpload) Reply() *BeginFileUploadResponse { return new(BeginFileUploadResponse) }

// BeginFileUploadResponse answers BeginFileUpload.
type BeginFileUploadResponse struct {
	UploadID      string `json:"uploadId"`
	MaxChunkBytes int64  `json:"maxChunkBytes"`
}

// AppendFileUploadChunk adds a chunk. Offset must equal the bytes sent so far.
type AppendFileUploadChunk struct {
	UploadID string `json:"uploadId" check:"name"`
	Offset   int64  `json:"offset" check:"min=0"`
	Content  []byte `json:"content" check:"min=1"`
}

// Reply returns an empty response.
func (AppendFileUploadChunk) Reply() *AppendFileUploadChunkResponse {
	return new(AppendFileUploadChunkResponse)
}

// AppendFileUploadChunkResponse answers AppendFileUploadChunk.
type AppendFileUploadChunkResponse struct {
	UploadID string `json:"uploadId"`
	Received int64  `json:"received"`
}

// CommitFileUpload moves a complete upload to its target.
type CommitFileUpload struct {
	UploadID string `json:"uploadId" check:"name"`
}

// Reply returns an empty response.
func (CommitFileUpload) Reply() *CommitFileUploadResponse { return new(CommitFileUploadResponse) }

// CommitFileUploadResponse answers CommitFileUpload.
type CommitFileUploadResponse struct {
	Entry      *AgentMemoryEntry      `json:"entry,omitempty"`
	Attachment *SessionAttachmentInfo `json:"attachment,omitempty"`
}

// AbortFileUpload discards an upload.
type AbortFileUpload struct {
	UploadID string `json:"uploadId" check:"name"`
}

// Reply returns an empty response.
func (AbortFileUpload) Reply() *AbortFileUploadResponse { return new(AbortFileUploadResponse) }

// AbortFileUploadResponse answers AbortFileUpload.
type AbortFileUploadResponse struct {
	UploadID string `json:"uploadId"`
}
