package timeline

import (
	"strings"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

// The size of each field of content.
const (
	previewBytes = 400
	fullBytes    = 1 << 20
	// secretSlack is read beyond a cut, so that a secret across it is still known for one.
	secretSlack = 16 << 10
)

// room is how much of a field is worth reading.
func room(content string) int {
	switch content {
	case api.ContentNone:
		return 0
	case api.ContentFull:
		return fullBytes
	}
	return previewBytes
}

// fitContent scrubs and cuts an entry's content, and returns its size.
func fitContent(entry *api.TimelineEntry, content string, scrub func(string) string) (size int) {
	limit := room(content)
	for _, label := range []*string{&entry.Name, &entry.Code, &entry.URL} {
		if *label != "" {
			*label = scrub(*label) // a model or a script can choose these
		}
	}
	if entry.Kind == api.TimelineRun || entry.Kind == api.TimelineEnd || entry.Kind == api.TimelineFiring {
		entry.Text = withoutCutWord(entry.Text)
	}
	for _, field := range []*string{&entry.Text, &entry.Input, &entry.Output, &entry.Error} {
		if limit == 0 || *field == "" {
			*field = ""
			continue
		}
		start := cliptext.Bytes(*field, limit+secretSlack)
		scrubbed := scrub(start)
		entry.Truncated = entry.Truncated || len(scrubbed) > limit || len(start) < len(*field)
		*field = cliptext.Bytes(scrubbed, limit)
		size += len(*field)
	}
	entry.Truncated = entry.Truncated && limit > 0
	return size
}

// withoutCutWord drops the word in which a title was cut, since the start of a secret is
// not known for one. Matching starts instead would let a reader guess a secret byte by byte.
func withoutCutWord(title string) string {
	start, wasCut := strings.CutSuffix(title, "…")
	if !wasCut {
		return title
	}
	return strings.TrimRightFunc(start, func(r rune) bool { return '!' <= r && r <= '~' }) + "…"
}
