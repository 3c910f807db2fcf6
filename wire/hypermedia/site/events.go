package site

import (
	"context"
	"encoding/json"

	"github.com/seed-agents/seed-agents/wire/hypermedia"
)

// The types of an [Event]. A site may send others.
const (
	EventComment    = "comment"
	EventCitation   = "citation"
	EventDocUpdate  = "doc-update"
	EventCapability = "capability"
	EventContact    = "contact"
)

// An Event is one entry of a site's activity feed. A comment with a mention gives
// both a comment and a citation, which share their ID. An edited comment gives a new event.
type Event struct {
	Type string
	// ID is the CID of the blob behind the event.
	ID string
	// FeedEventID is blob-<CID>, or mention-<CID>--<target URL> for a citation.
	FeedEventID string
	Author      Item
	// Time is what the author claims, and EventAtMs the later of that and its arrival.
	Time      Time
	EventAtMs Int

	// Target is the document commented on, or what is cited.
	Target           Item
	TargetAuthorUIDs []string
	// Comment is set for a comment, and for a citation by one.
	Comment           *Comment
	CommentID         hypermedia.ID
	ReplyingComment   *Comment
	ReplyParentAuthor Item
	ReplyCount        Int

	// CitationType is "c" for a citation by a comment, and "d" for one by a document.
	CitationType string
	// Source is the document that cites, or that the citing comment is on.
	Source         Item
	TargetFragment string

	// DocID, with its version, and Document are set for an update.
	DocID    hypermedia.ID
	Document *Document

	// CapabilityID is the address that a capability covers. Its Role is in lower case.
	CapabilityID hypermedia.ID
	Capability   struct{ ID, Role, Label string }
	Delegates    []Item

	Contact struct {
		ID      hypermedia.ID
		Name    string
		Subject Item
	}

	// Raw is the event as the site sent it.
	Raw json.RawMessage `json:"-"`
}

// UnmarshalJSON leaves a field that it cannot read at its zero value, so that one
// odd event does not block the feed behind it.
func (e *Event) UnmarshalJSON(data []byte) error {
	type plain Event
	if json.Unmarshal(data, (*plain)(e)) != nil {
		*e = Event{}
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(data, &fields) // What is not an object has no fields.
		for name, value := range fields {
			if field, _ := json.Marshal(map[string]any{name: value}); json.Unmarshal(field, new(plain)) == nil {
				_ = json.Unmarshal(field, (*plain)(e)) // It has just been tried.
			}
		}
	}
	e.Raw = append(json.RawMessage(nil), data...)
	return nil
}

// An EventQuery selects a page of the feed, newest first. The zero value asks for the first 5 events.
type EventQuery struct {
	PageSize  int
	PageToken string
	// Observed orders by arrival at the site, not by the time that authors claim.
	Observed bool
	// TrustedOnly keeps to the accounts that the site trusts.
	TrustedOnly bool
	// Authors are uids.
	Authors []string
	// Types are not those of events, but any of Ref, Comment, Capability, Contact, Profile,
	// DagPB, comment/Embed, comment/Target, doc/Embed, doc/Link and doc/Button.
	Types []string
	// Resource is an hm:// URL, in which * matches anything.
	Resource string
	// CurrentAccount is the uid whose contacts give accounts their names.
	CurrentAccount string
}

// An EventPage may be short or empty in the middle of the feed. Only an empty NextPageToken ends it.
type EventPage struct {
	Events        []Event
	NextPageToken string
}

// ListEvents returns a page of the activity feed.
func (c *Client) ListEvents(ctx context.Context, q EventQuery) (EventPage, error) {
	p := params{
		"pageSize": q.PageSize, "pageToken": q.PageToken, "currentAccount": q.CurrentAccount, "trustedOnly": q.TrustedOnly,
		"filterAuthors": q.Authors, "filterEventType": q.Types, "filterResource": q.Resource,
	}
	if q.Observed {
		p["order"] = "observed"
	}
	return get[EventPage](ctx, c, "ListEvents", p)
}
