package hmread

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

const (
	maxDirectory = 200
	maxVersions  = 200
)

type directoryOutput struct {
	header
	View string `json:"view"`
	// NextOffset is set when there are more.
	NextOffset int              `json:"nextOffset,omitempty"`
	Markdown   string           `json:"markdown"`
	Documents  []directoryEntry `json:"documents"`
}

type directoryEntry struct {
	ID            string `json:"id"`
	Path          string `json:"path"`
	Name          string `json:"name"`
	Summary       string `json:"summary,omitempty"`
	UpdateTime    string `json:"updateTime"`
	ChildrenCount int64  `json:"childrenCount"`
}

func (r *reading) directory(ctx context.Context) (any, error) {
	all, err := r.site.Query(ctx, r.id, false)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b site.Document) int { return strings.Compare(a.Path, b.Path) })
	documents := first(all[min(r.offset, len(all)):], maxDirectory)
	output := directoryOutput{
		header: r.headed("hypermedia_directory", "Listed %d of %s", len(documents), count(len(all), "document", "documents")),
		View:   "directory", Documents: []directoryEntry{},
	}
	if len(documents) == maxDirectory && r.offset+maxDirectory < len(all) {
		output.NextOffset = r.offset + maxDirectory
	}
	output.Markdown = list(documents, "No documents.", func(d site.Document) string {
		entry := directoryEntry{
			d.ID().String(), d.Path, titleOf(d.Metadata, d.ID()), oneLine(d.Metadata.Text("summary"), maxLineRunes),
			timeText(d.UpdateTime), int64(d.ActivitySummary.ChildrenCount),
		}
		output.Documents = append(output.Documents, entry)
		line := link(entry.Name, d.ID())
		if entry.ChildrenCount > 0 {
			line += fmt.Sprintf(" (%d below it)", entry.ChildrenCount)
		}
		return strings.TrimSuffix(line+": "+entry.Summary, ": ")
	})
	return output, nil
}

type versionsOutput struct {
	header
	View     string    `json:"view"`
	Latest   string    `json:"latestVersion"`
	Count    int       `json:"versionCount"`
	Versions []version `json:"versions"`
}

type version struct {
	URL    string `json:"url"`
	Author string `json:"author"`
	Time   string `json:"time"`
}

func (r *reading) versions(ctx context.Context) (any, error) {
	history, err := r.site.ListChanges(ctx, r.id.Base())
	if err != nil {
		return nil, err
	}
	slices.SortFunc(history.Changes, func(a, b site.Change) int {
		return cmp.Or(b.CreateTime.Compare(a.CreateTime.Time), strings.Compare(a.ID, b.ID))
	})
	output := versionsOutput{
		header: r.headed("hypermedia_versions", "Listed the newest of %s", count(len(history.Changes), "version", "versions")),
		View:   "versions", Latest: history.LatestVersion, Count: len(history.Changes), Versions: []version{},
	}
	for _, change := range first(history.Changes, maxVersions) {
		id := hypermedia.ID{UID: r.id.UID, Path: r.id.Path, Version: change.ID}
		output.Versions = append(output.Versions, version{id.String(), change.Author, timeText(change.CreateTime)})
	}
	return output, nil
}
