package fakesite

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
)

// Document is one version of a document.
type Document struct {
	// URL is its address, without a version.
	URL, Version string
	Metadata     map[string]any
	Content      []Node
	Generation   int64

	at         address
	genesis    Link
	visibility string
	history    []*Change
}

// placement is what the Refs of an address come to.
type placement struct {
	newest *Ref   // of the highest generation. Without heads it is a tombstone or a redirect
	heads  []Link // of all that generation's Refs
}

// permits reports whether key may write at an address.
func (s *Site) permits(key UID, at address) bool {
	return key == at.space || slices.ContainsFunc(s.capabilities[string(at.space)], func(c *Capability) bool {
		return c.Delegate == key && at.within(address{at.space, c.Path})
	})
}

// counts reports whether a Ref has any effect.
func (s *Site) counts(ref *Ref) bool {
	_, complete := s.history(ref.Heads)
	return complete && s.permits(ref.Signer, ref.address())
}

func (s *Site) placed(at address) (placement, bool) {
	refs := slices.DeleteFunc(slices.Clone(s.refs[at]), func(ref *Ref) bool { return !s.counts(ref) })
	if len(refs) == 0 {
		return placement{}, false
	}
	found := placement{newest: slices.MaxFunc(refs, func(a, b *Ref) int {
		return cmp.Or(cmp.Compare(a.Generation, b.Generation), cmp.Compare(a.TS, b.TS))
	})}
	for _, ref := range refs {
		if ref.Generation == found.newest.Generation && ref.Genesis == found.newest.Genesis {
			found.heads = append(found.heads, ref.Heads...)
		}
	}
	return found, true
}

var errNoDocument = errors.New("[not_found] document not found")

// document loads a version of the document at an address, or with "" the latest.
func (s *Site) document(at address, version string) (*Document, error) {
	place, found := s.placed(at)
	if version != "" {
		place.heads = headsOf(version)
	}
	history, complete := s.history(place.heads)
	if !found || !complete || (version == "" && len(place.newest.Heads) == 0) {
		return nil, fmt.Errorf("%w: %s", errNoDocument, at)
	}
	genesis := place.newest.Genesis
	if version != "" {
		genesis = Link(history[0].CID)
		if !slices.ContainsFunc(s.refs[at], func(ref *Ref) bool { return ref.Genesis == genesis }) {
			return nil, fmt.Errorf("%w: %s", errNoDocument, at)
		}
	}
	doc, err := s.replay(genesis, history)
	if err != nil {
		return nil, err
	}
	return &Document{URL: at.String(), Version: versionOf(tips(history)), Metadata: doc.metadata, Content: doc.content(""),
		Generation: place.newest.Generation, at: at, genesis: genesis, visibility: place.newest.Visibility, history: history}, nil
}

// Document returns what readers find at an hm URL. It fails for anything but a document.
func (s *Site) Document(hmURL string) (*Document, error) {
	where, err := parseURL(hmURL)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.document(where.address, where.version)
}

// documents lists the latest version of every live document, by address.
func (s *Site) documents() []*Document {
	var all []*Document
	for at := range s.refs {
		if doc, err := s.document(at, ""); err == nil {
			all = append(all, doc)
		}
	}
	slices.SortFunc(all, func(a, b *Document) int { return cmp.Compare(a.URL, b.URL) })
	return all
}

// Genesis is the CID of the first change.
func (d *Document) Genesis() string { return string(d.genesis) }

func (d *Document) created() int64 { return d.history[0].TS }

func (d *Document) updated() int64 { return d.history[len(d.history)-1].TS }

// authors are in the order of their first changes.
func (d *Document) authors() []UID {
	var authors []UID
	for _, change := range d.history {
		if !slices.Contains(authors, change.Signer) {
			authors = append(authors, change.Signer)
		}
	}
	return authors
}

func (d *Document) generationInfo() object {
	return object{"genesis": d.genesis, "generation": strconv.FormatInt(d.Generation, 10)}
}

func (d *Document) json() object {
	return object{"account": d.at.space, "path": d.at.path, "version": d.Version, "genesis": d.genesis, "generationInfo": d.generationInfo(),
		"authors": slices.Sorted(slices.Values(d.authors())), "metadata": d.Metadata, "content": d.Content, "detachedBlocks": object{},
		"createTime": rfc3339(d.created()), "updateTime": rfc3339(d.updated()), "visibility": visibilityName(d.visibility)}
}

// Resource returns the site's answer about an hm URL, whose "type" says what is there.
func (s *Site) Resource(hmURL string) map[string]any {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.resource(must(parseURL(hmURL)))
}

func (s *Site) answerResource(query url.Values) (any, error) {
	where, err := parseURL(text(query, "id"))
	if err != nil {
		return nil, err
	}
	return s.resource(where), nil
}

func (s *Site) resource(where location) object {
	id := where.parsedID(where.version, where.latest)
	if _, err := where.space.publicKey(); err != nil {
		return object{"type": "error", "id": id, "message": err.Error()}
	}
	if versions := s.comments[string(where.space)+where.path]; len(versions) > 0 {
		// A real site gives the first version, even of a deleted comment.
		return object{"type": "comment", "id": id, "comment": s.commentJSON(oldest(versions), rfc3339)}
	}
	if place, found := s.placed(where.address); found && len(place.newest.Heads) == 0 && where.version == "" {
		to := place.newest.Redirect
		if to == nil {
			return object{"type": "tombstone", "id": id}
		}
		target := address{cmp.Or(to.Space, where.space), to.Path}
		return object{"type": "redirect", "id": id, "redirectTarget": target.builtID(""), "republish": to.Republish}
	}
	doc, err := s.document(where.address, where.version)
	switch {
	case errors.Is(err, errNoDocument):
		return object{"type": "not-found", "id": id}
	case err != nil:
		return object{"type": "error", "id": id, "message": err.Error()}
	}
	return object{"type": "document", "id": id, "document": doc.json()}
}

func (s *Site) answerListChanges(query url.Values) (any, error) {
	where, err := parseURL(text(query, "targetId"))
	if err != nil {
		return nil, err
	}
	doc, err := s.document(where.address, "")
	if err != nil {
		return nil, err
	}
	var changes []object
	for _, change := range slices.Backward(doc.history) {
		changes = append(changes, object{"id": change.CID, "author": change.Signer, "deps": append([]Link{}, change.Deps...), "createTime": rfc3339(change.TS)})
	}
	return object{"changes": changes, "latestVersion": doc.Version}, nil
}
