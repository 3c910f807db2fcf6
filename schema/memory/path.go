package memory

import (
	"net/http"
	"path"
	"strings"
	"unicode"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

const (
	maxPathBytes = 512
	maxSegments  = 16
	// maxNameBytes is the longest name that Segment makes.
	maxNameBytes = 256
)

// CleanPath returns the stored form of a path: segments joined by "/", with
// backslashes read as slashes, and "" for the top directory.
func CleanPath(raw string) (string, error) {
	if strings.ContainsRune(raw, 0) {
		return "", badPath("must not contain a NUL character")
	}
	var segments []string
	for segment := range strings.SplitSeq(strings.ReplaceAll(raw, `\`, "/"), "/") {
		switch segment {
		case "", ".":
		case "..":
			return "", badPath(`must not contain ".."`)
		default:
			segments = append(segments, segment)
		}
	}
	cleaned := strings.Join(segments, "/")
	switch {
	case len(segments) > maxSegments:
		return "", badPath("has %d segments, and the limit is %d", len(segments), maxSegments)
	case len(cleaned) > maxPathBytes:
		return "", badPath("has %d bytes, and the limit is %d", len(cleaned), maxPathBytes)
	}
	return cleaned, nil
}

// CleanFilePath is CleanPath for something inside memory rather than all of it.
func CleanFilePath(raw string) (string, error) {
	cleaned, err := CleanPath(raw)
	if err == nil && cleaned == "" {
		return "", badPath("must name a file or directory inside memory")
	}
	return cleaned, err
}

// Segment makes one segment of a path from a file's name, which came from
// elsewhere and must not choose the directory. It returns fallback if nothing
// usable is left.
func Segment(name, fallback string) string {
	name = strings.Map(func(r rune) rune {
		if r == '/' || r == '\\' || unicode.IsControl(r) {
			return '_'
		}
		return r
	}, name) // Map also repairs invalid UTF-8
	if extension := path.Ext(name); len(name) > maxNameBytes && MimeType(name) != "" {
		name = cliptext.Bytes(name, maxNameBytes-len(extension)) + extension
	}
	name = strings.TrimSpace(cliptext.Bytes(name, maxNameBytes))
	if name == "" || name == "." || name == ".." {
		return fallback
	}
	return name
}

func badPath(format string, args ...any) error {
	return api.Errorf(http.StatusBadRequest, "Memory path "+format, args...)
}

func parentOf(cleaned string) string {
	return cleaned[:max(0, strings.LastIndexByte(cleaned, '/'))]
}

// MimeType guesses a file's type from its extension, or returns "".
func MimeType(name string) string {
	return mimeTypes[strings.ToLower(path.Ext(name))]
}

// mimeTypes is our own so that answers do not vary with the host's tables.
var mimeTypes = map[string]string{
	".avif": "image/avif", ".css": "text/css", ".csv": "text/csv", ".flac": "audio/flac",
	".gif": "image/gif", ".gz": "application/gzip", ".html": "text/html", ".ico": "image/x-icon",
	".jpeg": "image/jpeg", ".jpg": "image/jpeg", ".js": "text/javascript", ".json": "application/json",
	".m4a": "audio/mp4", ".md": "text/markdown", ".mkv": "video/x-matroska", ".mov": "video/quicktime",
	".mp3": "audio/mpeg", ".mp4": "video/mp4", ".ogg": "audio/ogg", ".pdf": "application/pdf",
	".png": "image/png", ".svg": "image/svg+xml", ".tar": "application/x-tar", ".ts": "text/plain",
	".txt": "text/plain", ".wasm": "application/wasm", ".wav": "audio/wav", ".webm": "video/webm",
	".webp": "image/webp", ".xml": "application/xml", ".yaml": "text/plain", ".yml": "text/plain",
	".zip": "application/zip",
}
