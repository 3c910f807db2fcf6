package feedmatch

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/seed-agents/seed-agents/exec/script"
	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

const (
	// MaxPayload is the most bytes of an event that a firing or a wait is given.
	MaxPayload = 128 << 10
	// MaxDepth is how deep any event may nest. It leaves room, within the limits of scripts and
	// of answers to clients, for the records around it.
	MaxDepth = 100
)

// Summary is a line about the event, for a title.
func (e *Event) Summary() string {
	who := cliptext.Headline(cmp.Or(e.ContactName, e.AuthorName, e.Author, "Someone"), 60)
	where := cliptext.Headline(cmp.Or(e.title, e.origin, "the site"), 120)
	did := " was active at "
	switch {
	case e.Comment != nil && e.Comment.ReplyParent != "":
		did = " replied on "
	case e.Comment != nil, e.Type == site.EventComment:
		did = " commented on "
	case e.Type == site.EventCitation && len(e.mentions) > 0:
		did = " mentioned an account in "
	case e.Type == site.EventCitation:
		did = " cited a document in "
	case e.Type == site.EventDocUpdate:
		did = " updated "
	case e.Type == site.EventCapability:
		did = " granted access to "
	case e.Type == site.EventContact:
		return who + " saved a contact"
	}
	return who + did + where
}

// Payload is the event as the site sent it. One that is too long or deep loses the bodies of its
// document and comments, or failing that all but its ids, and gains "truncated": true.
func (e *Event) Payload() json.RawMessage {
	if fits(e.Raw) {
		return json.RawMessage(strings.ToValidUTF8(string(e.Raw), "\uFFFD"))
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(e.Raw, &fields) // an event with a key is an object
	for _, name := range []string{"document", "replyingComment", "comment"} {
		var part map[string]json.RawMessage
		if json.Unmarshal(fields[name], &part) != nil || part == nil {
			continue
		}
		delete(part, "content")
		delete(part, "detachedBlocks")
		fields[name], fields["truncated"] = encode(part), encode(true)
		if shorter := encode(fields); fits(shorter) {
			return shorter
		}
	}
	clip := func(text string) string { return cliptext.Bytes(text, 4096) }
	ids := map[string]any{"type": clip(e.Type), "feedEventId": clip(e.FeedKey), "author": clip(e.Author), "resource": clip(e.Resource), "truncated": true}
	if c := e.Comment; c != nil {
		ids["comment"] = map[string]string{
			"id": clip(c.ID), "author": clip(c.Author), "replyParent": clip(c.ReplyParent), "threadRoot": clip(c.ThreadRoot),
			"targetAccount": clip(c.TargetAccount), "targetPath": clip(c.TargetPath),
		}
	}
	return encode(ids)
}

func fits(event []byte) bool { return len(event) <= MaxPayload && script.Depth(event) <= MaxDepth }

func encode(value any) json.RawMessage {
	text, _ := json.Marshal(value) // plain data
	return json.RawMessage(strings.ToValidUTF8(string(text), "\uFFFD"))
}
