package attachments

import (
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
)

// MaxImageBytes is the largest image that is shown to a model.
const MaxImageBytes = 4_500_000

// sniffBytes is all that http.DetectContentType looks at.
const sniffBytes = 512

// ImageType returns the MIME type under which content can be shown to a model,
// or "" if it cannot. It goes by the bytes, since a provider refuses the whole
// request over an image whose stated type is wrong.
func ImageType(q database.Reader, content files.Content) (string, error) {
	if content.Size > MaxImageBytes {
		return "", nil
	}
	head, err := content.Head(q, sniffBytes)
	if err != nil {
		return "", err
	}
	switch mimeType := http.DetectContentType(head); mimeType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return mimeType, nil
	}
	return "", nil
}
