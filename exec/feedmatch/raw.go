package feedmatch

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

// A site's daemon has these two shapes. A site resolves them before it answers, but
// a feed that passes them on is understood as far as they go.

type rawBlob struct {
	CID, BlobType, Author, Resource string
	BlobID                          site.Int
}

type rawMention struct {
	Source, SourceDocument, SourceType, Target string
	SourceBlob                                 struct{ CID, Author string }
}

func (e *Event) readBlob(blob *rawBlob, account string) {
	e.Type, e.id, e.Author, e.Resource = EventType(blob.BlobType), blob.CID, cmp.Or(blob.Author, account), canonical(blob.Resource)
	switch {
	case e.FeedKey != "":
	case blob.CID != "":
		e.FeedKey = "blob-" + blob.CID
	case blob.BlobID != 0:
		e.FeedKey = fmt.Sprintf("blob-id-%d", blob.BlobID)
	}
}

func (e *Event) readMention(m *rawMention, account string) {
	e.Type, e.id, e.Author = site.EventCitation, m.SourceBlob.CID, cmp.Or(m.SourceBlob.Author, account)
	e.Resource, e.origin = canonical(m.Target), canonical(cmp.Or(m.SourceDocument, m.Source))
	if target, err := hypermedia.ParseID(m.Target); err == nil {
		e.mention(target)
	}
	if e.FeedKey == "" && e.id != "" {
		e.FeedKey = strings.Join([]string{"mention", e.id, m.SourceType, m.Target}, "-")
	}
}
