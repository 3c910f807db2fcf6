// Package hmread is what agents read from a Seed Hypermedia site: the hm://,
// ipfs:// and activity: addresses, the callables that search, and what the embeds
// in prompts and messages show.
//
// Nothing here changes the site, and all of it is bounded, since anyone may have
// written what a site holds.
//
// Not for import outside this module.
package hmread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/exec/verbs"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// Permission is what reading the site needs, however its address is spelled.
const Permission = "read.hm"

// maxAddressBytes leaves room for a version with many heads.
const maxAddressBytes = 8 << 10

// Reader reads the operator's site, and the sites behind web URLs.
type Reader struct {
	Site *site.Client
	// Web reaches the addresses that models choose.
	Web *http.Client
	DB  *database.DB
	// QuotaMiB is each account's storage quota, or zero for none.
	QuotaMiB int
}

const documentDetails = `hm://<account>[/<path>] is a document; without a path, the account's home. A Seed web URL works too.
- ?v=<version> reads that version. #<block> reads one block with its children, and #<block>[<start>:<end>] part of its text.
- hm://<author>/<tsid>, or that id without hm://, is a comment. It comes with its target and thread.
- Views follow a document's address: /:comments, /:directory (its children; options.offset skips some), /:attributes (metadata only) and /:versions.
- hm://<account>/:profile is an account, with its recent activity, contacts and capabilities.
- format: "json" gives the site's own record in place of markdown.

A missing, deleted or moved document is not an error: resource.type says which, and a redirect is not followed.

The markdown can be edited and written back. Keep its <!-- id:… --> and <!-- col:… --> comments, which identify blocks. [@Name](hm://…) is a mention. Lines from <!-- resolved: … --> to <!-- /resolved --> show what an embed or query holds, and a write ignores them. Cite a block as <address>#<id> only with an id that you have read since the last edit.`

// Documents is the hm:// address, without its write handler.
func (r *Reader) Documents() verbs.Address {
	return verbs.Address{
		Prefix: "hm://",
		Also: func(address string) bool {
			_, err := hypermedia.ParseRecordID(address)
			return err == nil
		},
		Read: &verbs.Handler{
			Class: tool.Repeatable, Plan: r.planDocument, Details: documentDetails,
			Help: "hm://<account>/<path>: a Seed document or comment. Append /:comments, /:directory, /:attributes, /:versions or /:profile.",
		},
	}
}

// remote is the operation of a read that leaves the server.
func remote(read func(ctx context.Context) (any, error)) tool.Operation {
	return tool.Operation{Class: tool.Repeatable, Perform: func(ctx context.Context, _ []byte) (any, error) { return read(ctx) }}
}

func (r *Reader) planDocument(request verbs.Request) (tool.Operation, error) {
	var options struct {
		Offset int `json:"offset"`
	}
	if err := tool.Decode("options", request.Options, &options); err != nil {
		return tool.Operation{}, err
	}
	address := "hm://" + request.Rest
	id, err := hypermedia.ParseID(address)
	if err != nil {
		return tool.Operation{}, err
	}
	_, view, _ := id.CutView()
	_, isRecord := id.Record()
	switch _, invalid := principal.Parse(id.UID); {
	case len(address) > maxAddressBytes:
		return tool.Operation{}, fmt.Errorf("the address is longer than %d bytes", maxAddressBytes)
	case invalid != nil:
		return tool.Operation{}, fmt.Errorf("%.80q is not an account: %w. Search finds accounts and documents by name", id.UID, invalid)
	case views[view] == nil && !isRecord:
		return tool.Operation{}, fmt.Errorf("there is no view /:%.40s; the views are /:attributes, /:comments, /:directory, /:profile and /:versions", view)
	case options.Offset < 0 || options.Offset > 0 && view != "directory":
		return tool.Operation{}, errors.New("options.offset applies only to /:directory, and must not be negative")
	}
	return remote(func(ctx context.Context) (any, error) {
		id, _, err := r.Site.Resolve(ctx, address, nil)
		if err != nil {
			return nil, err
		}
		page := newReading(r.Site, request, id)
		page.offset = options.Offset
		return page.read(ctx)
	}), nil
}

// Page reads a web URL if it is Hypermedia. If not it returns nothing, and the URL is the web reader's.
func (r *Reader) Page(ctx context.Context, request verbs.Request) (any, error) {
	if !tool.Permits(request.ToolPolicy, request.Policy, Permission) {
		return nil, nil
	}
	id, origin, err := r.Site.Resolve(ctx, request.Address, request.Client(r.Web))
	if errors.Is(err, site.ErrNotHypermedia) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if _, view, _ := id.CutView(); views[view] == nil {
		return nil, nil
	}
	if origin != r.Site {
		origin = rationed(origin, strangerBytes)
	}
	output, err := newReading(origin, request, id).read(ctx)
	if refused, ok := errors.AsType[*site.Error](err); ok && refused.Status == http.StatusNotFound {
		return nil, nil
	}
	// A site's domain also serves pages that are not documents.
	if gone, ok := output.(absentOutput); ok && gone.kind == site.TypeNotFound && !strings.Contains(request.Address, id.UID) {
		return nil, nil
	}
	return output, err
}

// reading is one read of an id from a site.
type reading struct {
	site *site.Client
	// id is without its view.
	id             hypermedia.ID
	view, argument string
	offset         int
	owner          string
	header         header
}

// header starts every result. Long fields come last in each, so that an excerpt keeps the others.
type header struct {
	Summary     string `json:"summary"`
	Type        string `json:"type"`
	RequestedID string `json:"requestedId"`
	ID          string `json:"id"`
	Server      string `json:"server"`
	Format      string `json:"format"`
}

var views = map[string]func(*reading, context.Context) (any, error){
	"":           (*reading).resource,
	"attributes": (*reading).resource, "metadata": (*reading).resource,
	"comments": (*reading).discussion, "discussions": (*reading).discussion, "comment": (*reading).discussion,
	"directory": (*reading).directory,
	"profile":   (*reading).profile,
	"versions":  (*reading).versions,
}

func newReading(from *site.Client, request verbs.Request, id hypermedia.ID) *reading {
	r := &reading{site: from, owner: request.Account, header: header{
		RequestedID: request.Address, ID: id.String(), Server: from.URL, Format: cmp.Or(request.Format, "markdown"),
	}}
	r.id, r.view, r.argument = id.CutView()
	return r
}

func (r *reading) read(ctx context.Context) (any, error) { return views[r.view](r, ctx) }

func (r *reading) wantsJSON() bool { return r.header.Format == "json" }

func (r *reading) headed(resultType, summary string, args ...any) header {
	h := r.header
	h.Type, h.Summary = resultType, fmt.Sprintf(summary, args...)
	return h
}
