package site

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/markdown"
)

// The types of a [Resource].
const (
	TypeDocument  = "document"
	TypeComment   = "comment"
	TypeRedirect  = "redirect"
	TypeTombstone = "tombstone"
	TypeNotFound  = "not-found"
	// TypeError is an address that the site cannot show. Message says why.
	TypeError = "error"
)

// A Resource is what a site has at an address.
type Resource struct {
	Type string
	// Document is set for TypeDocument, and Comment for TypeComment.
	Document *Document
	Comment  *Comment
	// RedirectTarget and Republish are set for TypeRedirect.
	RedirectTarget hypermedia.ID
	Republish      bool
	Message        string
	// Raw is the resource as the site sent it.
	Raw json.RawMessage `json:"-"`
}

// A Document is one version of what is at a path.
type Document struct {
	Account, Path    string
	Version, Genesis string
	GenerationInfo   struct{ Generation Int }
	Authors          []string
	Metadata         Metadata
	// Content is empty in listings, which have ActivitySummary instead.
	Content                Content
	ActivitySummary        struct{ ChildrenCount, CommentCount Int }
	Visibility             Visibility
	CreateTime, UpdateTime Time
}

// ID returns the document's address, without a version.
func (d *Document) ID() hypermedia.ID { return hypermedia.ID{UID: d.Account, Path: d.Path} }

// Tree returns the document's metadata and blocks, to render or to diff.
func (d *Document) Tree() markdown.Document {
	return markdown.Document{Metadata: d.Metadata, Blocks: d.Content}
}

// Resource returns what is at id, without following a redirect. It does not know
// views such as /:profile. It gives a comment as it was first written, even after
// an edit or a deletion; [Client.Comment] gives it as it is now.
func (c *Client) Resource(ctx context.Context, id hypermedia.ID) (Resource, error) {
	const key = "Resource"
	r, raw, err := getRaw[Resource](ctx, c, key, params{"id": id.String()})
	switch r.Raw = raw; {
	case err != nil:
		return Resource{}, err
	case r.Type == "":
		return Resource{}, c.nonsense(key, errors.New("the resource has no type"))
	case r.Type == TypeDocument && r.Document == nil, r.Type == TypeComment && r.Comment == nil, r.Type == TypeRedirect && r.RedirectTarget.UID == "":
		return Resource{}, c.nonsense(key, fmt.Errorf("the %s is missing from it", r.Type))
	}
	return r, nil
}

func getRaw[T any](ctx context.Context, c *Client, key string, p params) (result T, raw json.RawMessage, err error) {
	if raw, err = get[json.RawMessage](ctx, c, key, p); err != nil {
		return result, nil, err
	}
	if err := json.Unmarshal(raw, &result); err != nil {
		return result, nil, c.nonsense(key, err)
	}
	return result, raw, nil
}

// A Comment is one state of a comment. ID, ReplyParent and ThreadRoot are record
// ids, and the fields that end in Version hold CIDs.
type Comment struct {
	ID, Version, Author                      string
	TargetAccount, TargetPath, TargetVersion string
	ReplyParent, ReplyParentVersion          string
	ThreadRoot, ThreadRootVersion            string
	Content                                  Content
	Visibility                               Visibility
	CreateTime, UpdateTime                   Time
	// Raw is the comment as the site sent it.
	Raw json.RawMessage `json:"-"`
}

// UnmarshalJSON also fills in Raw.
func (c *Comment) UnmarshalJSON(data []byte) error {
	if absent(data) {
		return nil
	}
	type plain Comment
	c.Raw = append(json.RawMessage(nil), data...)
	return json.Unmarshal(data, (*plain)(c))
}

// Target returns the address of the document that c is on, without a version.
func (c *Comment) Target() hypermedia.ID {
	return hypermedia.ID{UID: c.TargetAccount, Path: c.TargetPath}
}

// Comment returns a comment by record id or CID. A missing or deleted one is [ErrNotFound].
func (c *Client) Comment(ctx context.Context, id string) (*Comment, error) {
	comment, err := get[Comment](ctx, c, "Comment", params{"__value": id})
	if err != nil {
		return nil, err
	}
	if comment.ID == "" {
		return nil, c.nonsense("Comment", errors.New("the comment has no id"))
	}
	return &comment, nil
}

// An Item is an address with the metadata of what is there.
type Item struct {
	ID       hypermedia.ID
	Metadata Metadata
}

// A Discussion is all the comments on a document.
type Discussion struct {
	Comments []Comment
	// Authors holds the commenters' accounts by uid.
	Authors map[string]Item
}

// ListComments returns the comments on a document.
func (c *Client) ListComments(ctx context.Context, document hypermedia.ID) (Discussion, error) {
	return get[Discussion](ctx, c, "ListComments", params{"targetId": document})
}

// A Change is one step in a document's history.
type Change struct {
	ID, Author string
	Deps       []string
	CreateTime Time
}

// A History is every Change of a document.
type History struct {
	Changes       []Change
	LatestVersion string
}

// ListChanges returns a document's history. A missing document is [ErrNotFound].
func (c *Client) ListChanges(ctx context.Context, document hypermedia.ID) (History, error) {
	return get[History](ctx, c, "ListChanges", params{"targetId": document.String()})
}

// Query lists the documents directly below parent or, with descendants, all below
// it. They come without content, in no particular order.
func (c *Client) Query(ctx context.Context, parent hypermedia.ID, descendants bool) ([]Document, error) {
	include := map[string]string{"space": parent.UID, "path": parent.Path, "mode": "Children"}
	if descendants {
		include["mode"] = "AllDescendants"
	}
	type listed struct {
		Document
		ID   hypermedia.ID
		Path json.RawMessage // a list here, and ID repeats it
	}
	answer, err := get[struct{ Results []listed }](ctx, c, "Query", params{"includes": []any{include}})
	var documents []Document
	for _, result := range answer.Results {
		result.Account, result.Document.Path = result.ID.UID, result.ID.Path
		documents = append(documents, result.Document)
	}
	return documents, err
}
