package hmread

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

const (
	maxNameRunes = 200
	maxLineRunes = 600
	// maxJSONBytes is the most of a site's own records in one result.
	maxJSONBytes = 4 << 20
)

// oneLine keeps a site's text from starting lines of its own.
func oneLine(text string, limit int) string {
	return cliptext.Headline(strings.Join(strings.Fields(cliptext.Bytes(text, 8*limit)), " "), limit)
}

func titleOf(metadata site.Metadata, id hypermedia.ID) string {
	return oneLine(cmp.Or(metadata.Text("name"), strings.TrimPrefix(id.Path, "/"), id.UID), maxNameRunes)
}

var (
	escapeLabel = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
	escapeLink  = strings.NewReplacer("<", "%3C", ">", "%3E", "\n", "%0A", "\r", "%0D")
)

func link(label string, to fmt.Stringer) string {
	target := escapeLink.Replace(to.String())
	if strings.ContainsAny(target, " ()") {
		target = "<" + target + ">"
	}
	return "[" + escapeLabel.Replace(oneLine(label, maxLineRunes)) + "](" + target + ")"
}

func itemLink(item site.Item) string { return link(titleOf(item.Metadata, item.ID), item.ID.Base()) }

func timeText(t site.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

func minuteText(t site.Time) string {
	return t.UTC().Truncate(time.Minute).Format("2006-01-02 15:04 UTC")
}

// list writes a line for each item, or else the text for none.
func list[T any](items []T, none string, line func(T) string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = "- " + line(item)
	}
	return cmp.Or(strings.Join(lines, "\n"), none)
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// first returns at most limit items, and never nil, which would be null in a result.
func first[T any](items []T, limit int) []T { return append([]T{}, items[:min(len(items), limit)]...) }
