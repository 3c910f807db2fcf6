package hmread

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/exec/verbs"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/markdown"
)

const (
	defaultEvents = 10
	maxEvents     = 50
	maxAuthors    = 64
	// maxEmptyPages is how many pages without an event one read passes over.
	maxEmptyPages = 10
	// maxEventBytes is the size at which an event loses the documents and comments that it repeats.
	maxEventBytes = 16 << 10
)

const activityDetails = `The site's feed, newest first. Options:
- pageSize (10, at most 50), and pageToken from the last page. A page may be short: only an empty nextPageToken ends the feed.
- authors: a list of account ids.
- eventTypes: a list of Ref (a document changed), Comment, Capability, Contact, Profile, DagPB, comment/Embed, comment/Target, doc/Embed, doc/Link and doc/Button.
- resource: an hm:// URL, in which * matches anything.
- trustedOnly.`

var eventFilters = strings.Fields("Ref Comment Capability Contact Profile DagPB comment/Embed comment/Target doc/Embed doc/Link doc/Button")

// filtersOfType lets a model ask by the types that it sees in events, which a site refuses.
var filtersOfType = map[string][]string{
	site.EventDocUpdate: {"Ref"},
	site.EventCitation:  {"comment/Embed", "doc/Embed", "doc/Link", "doc/Button"},
}

// Activity is the address of the site's feed.
func (r *Reader) Activity() verbs.Address {
	return verbs.Address{Prefix: "activity:", Read: &verbs.Handler{
		Class: tool.Repeatable, Plan: r.planActivity, Details: activityDetails,
		Help: "activity: recent events on the Seed site. Options: authors, eventTypes, resource, pageSize, pageToken.",
	}}
}

type feed struct {
	NextPageToken string            `json:"nextPageToken"`
	Events        []json.RawMessage `json:"events"`
}

type activityOutput struct {
	Summary  string `json:"summary"`
	Markdown string `json:"markdown"`
	feed
}

func (r *Reader) planActivity(request verbs.Request) (tool.Operation, error) {
	q, err := eventQuery(request)
	return remote(func(ctx context.Context) (any, error) {
		page, err := listEvents(ctx, r.Site, q)
		if err != nil {
			return nil, err
		}
		return activityOutput{"Read " + count(len(page.Events), "event", "events"), list(page.Events, "No events.", eventLine), feedOf(page)}, nil
	}), err
}

func eventQuery(request verbs.Request) (q site.EventQuery, err error) {
	var options struct {
		PageSize    int      `json:"pageSize"`
		PageToken   string   `json:"pageToken"`
		TrustedOnly bool     `json:"trustedOnly"`
		Authors     []string `json:"authors"`
		EventTypes  []string `json:"eventTypes"`
		Resource    string   `json:"resource"`
	}
	switch err := tool.Decode("options", request.Options, &options); {
	case err != nil:
		return q, err
	case request.Rest != "":
		return q, errors.New("nothing follows activity:; filters go in options")
	case options.PageSize < 0 || options.PageSize > maxEvents:
		return q, fmt.Errorf("options.pageSize must be from 1 to %d", maxEvents)
	case len(options.Authors) > maxAuthors:
		return q, fmt.Errorf("options.authors may name %d accounts", maxAuthors)
	case len(options.Resource)+len(options.PageToken) > maxAddressBytes:
		return q, fmt.Errorf("options.resource and options.pageToken may have %d bytes together", maxAddressBytes)
	}
	q = site.EventQuery{
		PageSize: cmp.Or(options.PageSize, defaultEvents), PageToken: options.PageToken, TrustedOnly: options.TrustedOnly,
		Resource: options.Resource, CurrentAccount: request.Account,
	}
	for _, author := range options.Authors {
		uid, err := accountOf("options.authors", author)
		if err != nil {
			return q, err
		}
		q.Authors = append(q.Authors, uid)
	}
	for _, name := range options.EventTypes {
		filters := filtersOfType[name]
		if i := slices.IndexFunc(eventFilters, func(filter string) bool { return strings.EqualFold(filter, name) }); i >= 0 {
			filters = eventFilters[i : i+1]
		}
		if filters == nil {
			return q, fmt.Errorf("options.eventTypes has %.40q; use any of %s", name, strings.Join(eventFilters, ", "))
		}
		q.Types = append(q.Types, filters...)
	}
	slices.Sort(q.Types)
	q.Types = slices.Compact(q.Types)
	return q, nil
}

// accountOf reads an account that is given as an id or as its address.
func accountOf(field, text string) (string, error) {
	id, ok := parseLink("hm://" + strings.TrimPrefix(strings.TrimSpace(text), "hm://"))
	if !ok {
		return "", fmt.Errorf("%s has %.80q, which is not an account id like z6Mk…", field, text)
	}
	return id.UID, nil
}

// listEvents passes over pages that entries without an event have used up.
func listEvents(ctx context.Context, from *site.Client, q site.EventQuery) (page site.EventPage, err error) {
	ctx, cancel := context.WithTimeout(ctx, site.DefaultTimeout)
	defer cancel()
	for range maxEmptyPages {
		if page, err = from.ListEvents(ctx, q); err != nil || len(page.Events) > 0 || page.NextPageToken == "" {
			break
		}
		q.PageToken = page.NextPageToken
	}
	page.Events = first(page.Events, q.PageSize)
	return page, err
}

func feedOf(page site.EventPage) feed {
	out := feed{page.NextPageToken, []json.RawMessage{}}
	for _, e := range page.Events {
		var fields map[string]json.RawMessage
		if len(e.Raw) > maxEventBytes && json.Unmarshal(e.Raw, &fields) == nil {
			for name, value := range fields {
				if len(value) > maxEventBytes/4 {
					fields[name] = json.RawMessage(`{"truncated":true}`)
				}
			}
			e.Raw, _ = json.Marshal(fields) // It was JSON when it came.
		}
		out.Events = append(out.Events, e.Raw)
	}
	return out
}

func eventLine(e site.Event) string {
	var did string
	switch e.Type {
	case site.EventComment:
		did = link("commented", e.CommentID) + " on " + itemLink(e.Target)
	case site.EventCitation:
		did = "cited " + itemLink(e.Target) + " in " + itemLink(e.Source)
	case site.EventDocUpdate:
		did = "updated " + itemLink(site.Item{ID: e.DocID, Metadata: cmp.Or(e.Document, &site.Document{}).Metadata})
	case site.EventCapability:
		did = "granted " + oneLine(e.Capability.Role, maxNameRunes) + " on " + itemLink(site.Item{ID: e.CapabilityID, Metadata: e.Target.Metadata})
		for _, delegate := range first(e.Delegates, 1) {
			did += " to " + itemLink(delegate)
		}
	case site.EventContact:
		did = "added the contact " + itemLink(e.Contact.Subject)
	default:
		did = oneLine(e.Type, maxNameRunes)
	}
	if e.Comment != nil {
		room := maxLineRunes
		did += ": " + oneLine(markdown.View{}.Text(fit(e.Comment.Content, &room)), maxNameRunes)
	}
	return minuteText(e.Time) + " " + itemLink(e.Author) + " " + did
}
