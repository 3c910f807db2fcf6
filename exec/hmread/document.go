package hmread

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/markdown"
)

const typeDocument = "hypermedia_document"

type documentOutput struct {
	header
	Title    string          `json:"title"`
	Version  string          `json:"version"`
	View     string          `json:"view,omitempty"`
	Block    string          `json:"block,omitempty"`
	Metadata site.Metadata   `json:"metadata"`
	Resource json.RawMessage `json:"resource,omitempty"`
	body
}

// body is blocks as markdown.
type body struct {
	Warning   string `json:"warning,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
	Markdown  string `json:"markdown,omitempty"`
}

// absentOutput is a missing, deleted or moved resource.
type absentOutput struct {
	header
	Resource json.RawMessage `json:"resource"`
	kind     string
}

// fetch is Resource, but with a comment as it is now, not as it was first written.
func fetch(ctx context.Context, from *site.Client, id hypermedia.ID) (site.Resource, error) {
	id.Fragment = hypermedia.Fragment{}
	record, isRecord := id.Record()
	if !isRecord {
		return from.Resource(ctx, id)
	}
	key := record.String()
	if record.ID() == id.Base() && id.Version != "" && !id.Latest {
		key = id.Version
	}
	comment, err := from.Comment(ctx, key)
	if err == nil && comment.ID == record.String() {
		return commentResource(record.ID(), comment), nil
	}
	if err != nil && !errors.Is(err, site.ErrNotFound) {
		return site.Resource{}, err
	}
	// It may be a document whose path looks like a record's.
	resource, err := from.Resource(ctx, id)
	if err == nil && resource.Type == site.TypeComment {
		resource = site.Resource{Type: site.TypeTombstone}
		if key != record.String() {
			resource.Type = site.TypeNotFound
		}
		resource.Raw, err = json.Marshal(map[string]any{"type": resource.Type, "id": id})
	}
	return resource, err
}

func commentResource(id hypermedia.ID, comment *site.Comment) site.Resource {
	raw, _ := json.Marshal(map[string]any{"type": site.TypeComment, "comment": comment.Raw, "id": id}) // It was JSON when it came.
	return site.Resource{Type: site.TypeComment, Comment: comment, Raw: raw}
}

// absence says why a resource has no content.
func absence(resource site.Resource) string {
	switch resource.Type {
	case site.TypeNotFound:
		return "not found"
	case site.TypeTombstone:
		return "deleted"
	case site.TypeRedirect:
		return "redirects to " + resource.RedirectTarget.String()
	}
	return fmt.Sprintf("the site cannot show it (%.300s)", cmp.Or(resource.Message, resource.Type))
}

func (r *reading) resource(ctx context.Context) (any, error) {
	r.header.ID = r.id.String()
	resource, err := fetch(ctx, r.site, r.id)
	switch {
	case err != nil:
		return nil, err
	case resource.Type == site.TypeError:
		return nil, fmt.Errorf("%s: %s", r.id, absence(resource))
	case r.wantsJSON() && r.view == "" && len(resource.Raw) > maxJSONBytes:
		return nil, fmt.Errorf("%s is over %d MiB as JSON; read it as markdown, or one block of it", r.id, maxJSONBytes>>20)
	case resource.Type == site.TypeDocument:
		return r.document(ctx, resource), nil
	case resource.Type == site.TypeComment:
		return r.comment(ctx, resource), nil
	}
	return absentOutput{r.headed(typeDocument, "%s: %s", r.id, absence(resource)), resource.Raw, resource.Type}, nil
}

func (r *reading) document(ctx context.Context, resource site.Resource) documentOutput {
	d := resource.Document
	title := titleOf(d.Metadata, r.id)
	output := documentOutput{header: r.headed(typeDocument, "Read %s", title), Title: title, Version: d.Version, Metadata: d.Metadata}
	if output.Metadata == nil {
		output.Metadata = site.Metadata{}
	}
	switch {
	case r.view != "":
		output.View, output.Summary = "attributes", "Read the attributes of "+title
	case r.wantsJSON():
		output.Resource = resource.Raw
	case r.id.Block == "":
		output.body = render(ctx, r.site, r.id.UID, d.Tree(), true)
	default:
		output.Block, output.body = r.part(ctx, d.Tree(), true)
	}
	return output
}

// part renders the block that the address names, or all of doc if it names none that is there.
func (r *reading) part(ctx context.Context, doc markdown.Document, frontmatter bool) (block string, b body) {
	fragment := r.id.Fragment
	fragment.Expanded = true
	if found := excerpt(doc.Blocks, fragment); found != nil {
		b = render(ctx, r.site, r.id.UID, markdown.Document{Blocks: []*markdown.Block{found}}, false)
		b.Warning = cmp.Or(b.Warning, "This is one block. An update replaces the whole body, so read all of it before you write.")
		return found.ID, b
	}
	b = render(ctx, r.site, r.id.UID, doc, frontmatter)
	if fragment.Block != "" {
		b.Warning = cmp.Or(b.Warning, fmt.Sprintf("This version has no block %.80q, so this is all of it.", fragment.Block))
	}
	return "", b
}

// render writes doc in the form that can be written back, if it fits that form.
func render(ctx context.Context, from *site.Client, space string, doc markdown.Document, frontmatter bool) (b body) {
	bare, err := markdown.Render(doc)
	if err != nil {
		room := markdown.MaxSize
		b.Markdown = markdown.View{}.Text(fit(doc.Blocks, &room))
		b.Warning = fmt.Sprintf("This is for reading only, and writing it back would lose parts: %.300s.", err)
	} else if b.Markdown = bare; len(bare) < markdown.MaxSize {
		ctx, cancel := context.WithTimeout(ctx, readWait)
		defer cancel()
		// What embeds show must not push the document itself over the limit.
		view := newResolver(from, (markdown.MaxSize-len(bare))/2).view(ctx, space, doc.Blocks, embedLevels)
		if full, err := view.Render(doc); err == nil && len(full) <= markdown.MaxSize {
			b.Markdown = full
		}
	}
	if !frontmatter && err == nil {
		b.Markdown = b.Markdown[len("---\n---\n"):]
	}
	if b.Truncated = len(b.Markdown) > markdown.MaxSize; b.Truncated {
		// The note also takes it over the limit of a write, which would delete the rest.
		b.Markdown = cliptext.Bytes(b.Markdown, markdown.MaxSize) + "\n\n[Cut at 256 KiB. Read a block as <address>#<id>.]"
	}
	return b
}
