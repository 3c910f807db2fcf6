package verbs

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/memory"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

// What one read puts in the log. The rest is reached with an offset.
const (
	maxReadBytes   = 256 << 10
	maxReadEntries = 1000
)

// Content comes last in these, so that an excerpt keeps the other fields.
type fileOutput struct {
	Summary   string  `json:"summary"`
	Path      string  `json:"path"`
	Size      int64   `json:"size"`
	UpdatedAt int64   `json:"updatedAt"`
	MimeType  string  `json:"mimeType,omitempty"`
	Encoding  string  `json:"encoding"`
	Offset    int64   `json:"offset,omitempty"`
	Truncated bool    `json:"truncated,omitempty"`
	Content   *string `json:"content,omitempty"`
}

type directoryOutput struct {
	Summary    string                 `json:"summary"`
	Path       string                 `json:"path"`
	TotalBytes int64                  `json:"totalBytes"`
	Truncated  bool                   `json:"truncated,omitempty"`
	Entries    []api.AgentMemoryEntry `json:"entries"`
}

func (m memoryAddress) planRead(r Request) (tool.Operation, error) {
	var options struct {
		Offset int64 `json:"offset"`
	}
	if err := tool.Decode("options", r.Options, &options); err != nil {
		return tool.Operation{}, err
	}
	if options.Offset < 0 {
		return tool.Operation{}, errors.New("options.offset must not be negative")
	}
	path, err := memory.CleanPath(r.Rest)
	return tool.Repeat(func(ctx context.Context) (any, error) {
		file, err := database.Get(ctx, m.db, func(q database.Reader) (memory.File, error) { return memoryOf(r.Call).Open(q, path) })
		if errors.Is(err, memory.ErrIsDirectory) {
			return m.readDirectory(ctx, memoryOf(r.Call), path, options.Offset)
		}
		if err != nil {
			return nil, err
		}
		return m.readFile(ctx, file, options.Offset)
	}), err
}

func (m memoryAddress) readDirectory(ctx context.Context, of memory.Of, path string, offset int64) (any, error) {
	listing, err := database.Get(ctx, m.db, func(q database.Reader) (memory.Listing, error) { return of.List(q, path, offset, maxReadEntries) })
	return directoryOutput{
		Summary: fmt.Sprintf("Listed %s/%s (entries: %d)", memoryPrefix, path, len(listing.Entries)),
		Path:    path, TotalBytes: listing.TotalBytes, Truncated: listing.Truncated, Entries: listing.Entries,
	}, err
}

func (m memoryAddress) readFile(ctx context.Context, file memory.File, offset int64) (any, error) {
	if offset > file.Size {
		return nil, fmt.Errorf("options.offset is past the end of %s, which has %d bytes", file.Path, file.Size)
	}
	// The extra bytes let both ends move to a character's edge.
	data, err := file.Content.Bytes(ctx, m.db, offset, maxReadBytes+2*utf8.UTFMax)
	if err != nil {
		return nil, err
	}
	for skipped := 0; offset > 0 && skipped < utf8.UTFMax-1 && len(data) > 0 && !utf8.RuneStart(data[0]); skipped++ {
		data, offset = data[1:], offset+1
	}
	text := cliptext.Bytes(string(data), maxReadBytes)
	output := fileOutput{
		Summary: fmt.Sprintf("Read %s/%s (%d bytes)", memoryPrefix, file.Path, file.Size),
		Path:    file.Path, Size: file.Size, UpdatedAt: file.UpdatedAt, MimeType: file.MimeType, Encoding: api.EncodingBinary,
	}
	if memory.IsText([]byte(text)) && (text != "" || len(data) == 0) {
		output.Encoding, output.Content = api.EncodingUTF8, &text
		output.Offset, output.Truncated = offset, offset+int64(len(text)) < file.Size
	}
	return output, nil
}
