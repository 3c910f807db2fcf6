package attachments

import (
	"bytes"
	"image"
	_ "image/gif" // these register their formats with image.DecodeConfig
	_ "image/jpeg"
	_ "image/png"

	_ "golang.org/x/image/webp"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
)

const (
	// MaxImageBytes is the largest image that is shown to a model.
	MaxImageBytes = 4_500_000
	// MaxImageSide is the most pixels across or down that every provider takes.
	MaxImageSide = 8000
)

// ImageType returns the MIME type under which content can be shown to a model,
// or "" if it cannot. It goes by the bytes, since a provider refuses the whole
// request, and so every later one, over an image that is not what it claims.
func ImageType(q database.Reader, content files.Content) (string, error) {
	if content.Size > MaxImageBytes {
		return "", nil
	}
	data, err := content.ReadAll(q)
	return ImageTypeOf(data), err
}

// ImageTypeOf is ImageType for bytes at hand.
func ImageTypeOf(data []byte) string {
	header, format, unreadable := image.DecodeConfig(bytes.NewReader(data))
	if unreadable != nil || len(data) > MaxImageBytes || min(header.Width, header.Height) < 1 || max(header.Width, header.Height) > MaxImageSide {
		return ""
	}
	return "image/" + format
}
