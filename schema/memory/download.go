package memory

import (
	"context"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/wire/download"
)

var downloadLimits = download.Limits{Bytes: MaxFileBytes, Idle: time.Minute, Total: time.Hour}

var endsInExtension = regexp.MustCompile(`\.[A-Za-z0-9]{1,8}$`)

// Download is a fetched file that is ready for Write.
type Download struct {
	Path                  string
	Content               files.Staged
	FinalURL, ContentType string
}

// StageDownload is Stage for the file at a URL. An empty path stands for
// downloads/<name from the URL>, and one without an extension gains that of the
// content type.
func (m Of) StageDownload(ctx context.Context, db *database.DB, web *http.Client, url, path string) (Download, error) {
	file, err := download.Open(ctx, web, url, downloadLimits)
	if err != nil {
		return Download{}, err
	}
	defer file.Close()
	if path == "" {
		path = "downloads/" + Segment(file.Name, "download")
	}
	if !endsInExtension.MatchString(path) {
		if path, err = CleanFilePath(path + extensionOf(file.ContentType)); err != nil {
			return Download{}, err
		}
	}
	content, err := m.Stage(ctx, db, path, file.Size, file)
	return Download{path, content, file.FinalURL, file.ContentType}, err
}

// usualExtensions settles the types that have several extensions or names.
var usualExtensions = map[string]string{
	"text/plain": ".txt", "image/jpeg": ".jpg", "text/xml": ".xml", "application/javascript": ".js",
}

func extensionOf(contentType string) string {
	bare, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	bare = strings.TrimSpace(bare)
	if usual, ok := usualExtensions[bare]; ok {
		return usual
	}
	for extension, mimeType := range mimeTypes {
		if mimeType == bare {
			return extension
		}
	}
	return ""
}
