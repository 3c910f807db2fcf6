package fakesite

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ipfs/go-cid"
)

// entry takes up a place in a page of the feed. It may give no event.
type entry struct {
	position int    // in the order of arrival, from 1
	kind     string // one of entryKinds
	source   *stored
	observed int64
	// For a mention: what is mentioned, and the block that does it.
	target location
	block  string
}

var entryKinds = []string{"Capability", "Ref", "Comment", "DagPB", "Profile", "Contact", "Comment/Target", "Comment/Embed", "Doc/Embed", "Doc/Link", "Doc/Button"}

func (e entry) header() Header {
	if e.source.blob == nil {
		return Header{TS: e.observed}
	}
	return *e.source.blob.header()
}

// announce adds a new block to the feed, after its mentions.
func (s *Site) announce(block *stored) {
	now := time.Now().UnixMilli()
	var mentions []entry
	mention := func(kind, link, blockID string) {
		target, err := parseURL(link)
		known := slices.ContainsFunc(mentions, func(e entry) bool { return e.kind == kind && e.target.address == target.address })
		if err == nil && slices.Contains(entryKinds, kind) && !known {
			mentions = append(mentions, entry{kind: kind, source: block, observed: now, target: target, block: blockID})
		}
	}
	scan := func(prefix string, b Block) {
		mention(prefix+b.Type, b.Link, b.ID)
		for _, annotation := range b.Annotations {
			mention(prefix+annotation.Type, annotation.Link, b.ID)
		}
	}
	switch blob := block.blob.(type) {
	case *Comment:
		mention("Comment/Target", blob.address().String(), "")
		Walk(blob.Content(), func(b Block) { scan("Comment/", b) })
	case *Change:
		for _, o := range must(blob.ops()) {
			scan("Doc/", apiBlock(o.Block, ""))
		}
	}
	if s.heldMentions != nil {
		*s.heldMentions = append(*s.heldMentions, mentions...)
	} else {
		s.extendFeed(mentions...)
	}
	own := entry{source: block, observed: now}
	if own.kind = own.header().Type; block.id.Type() == cid.DagProtobuf {
		own.kind = "DagPB"
	}
	if slices.Contains(entryKinds, own.kind) {
		s.extendFeed(own)
	}
}

func (s *Site) extendFeed(entries ...entry) {
	for _, e := range entries {
		e.position = len(s.feed) + 1
		s.feed = append(s.feed, e)
	}
}

// HoldMentions keeps new citation events out of the feed until release, so that
// the two events of a mention reach a poller apart.
func (s *Site) HoldMentions() (release func()) {
	var held []entry
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heldMentions = &held
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.extendFeed(held...)
		s.heldMentions, held = nil, nil
	}
}

// feedFilter is the filters of a ListEvents request.
type feedFilter struct {
	authors  []UID
	kinds    []string
	resource *regexp.Regexp
}

func readFeedFilter(query url.Values) (filter feedFilter, err error) {
	for name, list := range map[string]any{"filterAuthors": &filter.authors, "filterEventType": &filter.kinds} {
		if query.Has(name) && json.Unmarshal([]byte(query.Get(name)), list) != nil {
			return filter, fmt.Errorf("%s must be a list", name)
		}
	}
	for i, kind := range filter.kinds {
		known := slices.IndexFunc(entryKinds, func(k string) bool { return strings.EqualFold(k, kind) })
		if known < 0 {
			return filter, fmt.Errorf("[unknown] Invalid event type filter [%s]: Only %s are supported at the moment", kind, strings.Join(entryKinds, " | "))
		}
		filter.kinds[i] = entryKinds[known]
	}
	if len(filter.kinds) == 0 {
		filter.kinds = slices.DeleteFunc(slices.Clone(entryKinds), func(kind string) bool { return kind == "Comment/Target" })
	}
	if pattern := text(query, "filterResource"); pattern != "" {
		filter.resource, err = regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
	}
	return filter, err
}

func (f feedFilter) admits(e entry) bool {
	return slices.Contains(f.kinds, e.kind) && (len(f.authors) == 0 || slices.Contains(f.authors, e.header().Signer)) &&
		(f.resource == nil || f.resource.MatchString(e.resource().String()))
}

// resource is the address that an entry is about.
func (e entry) resource() address {
	if e.target.space != "" {
		return e.target.address
	}
	switch blob := e.source.blob.(type) {
	case *Ref:
		return blob.address()
	case *Comment:
		return blob.address()
	case *Capability:
		return address{blob.Signer, blob.Path}
	}
	return address{space: e.header().Signer}
}

func (s *Site) answerListEvents(query url.Values) (any, error) {
	filter, err := readFeedFilter(query)
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(slices.Clone(s.feed), func(e entry) bool { return !filter.admits(e) })
	switch order := text(query, "order"); order {
	case "", "claimed":
		slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.header().TS, b.header().TS) })
	case "observed":
	default:
		return nil, errors.New("unknown order " + order)
	}
	slices.Reverse(entries)
	if token := text(query, "pageToken"); token != "" {
		last := slices.IndexFunc(entries, func(e entry) bool { return e.token() == token })
		if last < 0 {
			return nil, errors.New("[invalid_argument] failed to decode page token")
		}
		entries = entries[last+1:]
	}
	size, err := strconv.Atoi(query.Get("pageSize"))
	if err != nil || size <= 0 {
		size = 5
	}
	events, next := []object{}, ""
	if len(entries) > size {
		entries, next = entries[:size], entries[size-1].token()
	}
	for _, e := range entries {
		if event := (viewer{s, UID(text(query, "currentAccount"))}).event(e); event != nil {
			events = append(events, event)
		}
	}
	return object{"events": events, "nextPageToken": next}, nil
}

func (e entry) token() string {
	return base64.RawURLEncoding.EncodeToString([]byte(strconv.Itoa(e.position)))
}
