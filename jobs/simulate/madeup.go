package simulate

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/exec/feedmatch"
	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

// sketch is the short way to write an event of the feed.
type sketch struct {
	Type            string   `json:"type"`
	ID              string   `json:"id"`
	Resource        string   `json:"resource"`
	Author          string   `json:"author"`
	AuthorName      string   `json:"authorName"`
	Mentions        []string `json:"mentions"`
	RepliesTo       string   `json:"repliesTo"`
	DocumentAuthors []string `json:"documentAuthors"`
	// Source is the document that a citation is in.
	Source string `json:"source"`
}

type object = map[string]any

// objectOf returns the fields of a made-up event.
func objectOf(given dagcbor.Raw) (fields object, text json.RawMessage, err error) {
	if text, err = given.MarshalJSON(); err != nil || json.Unmarshal(text, &fields) != nil || fields == nil {
		return nil, nil, invalid("event must be an object")
	}
	return fields, text, nil
}

// madeUp reads an event as a site sends it, or a sketch. That is given a site's shape first,
// so that the matcher sees nothing that it would not in production.
func madeUp(given dagcbor.Raw, now int64) (feedmatch.Event, error) {
	fields, text, err := objectOf(given)
	if err != nil {
		return feedmatch.Event{}, err
	}
	if !hasSiteShape(fields) {
		var s sketch
		if err := cmp.Or(tool.Decode("event", text, &s), s.normalize()); err != nil {
			return feedmatch.Event{}, invalid("%v", err)
		}
		fields = s.expand(now)
	}
	if text, err = json.Marshal(fields); err != nil {
		return feedmatch.Event{}, err
	}
	event := feedmatch.Parse(text)
	event.Key = cmp.Or(event.Key, "blob-simulated")
	return event, nil
}

func hasSiteShape(fields object) bool {
	for _, value := range fields {
		if _, nested := value.(object); nested {
			return true
		}
	}
	return false
}

func (s *sketch) normalize() (err error) {
	s.Type = cmp.Or(feedmatch.EventType(s.Type), site.EventComment)
	if types := []string{site.EventComment, site.EventCitation, site.EventDocUpdate, site.EventCapability, site.EventContact}; !slices.Contains(types, s.Type) {
		return invalid("event.type must be one of %s, not %.40q", strings.Join(types, ", "), s.Type)
	}
	read := func(field string, as func(string) (string, error), text *string) {
		if *text != "" && err == nil {
			if *text, err = as(*text); err != nil {
				err = invalid("event.%s %v", field, err)
			}
		}
	}
	read("resource", triggerrule.Resource, &s.Resource)
	read("source", triggerrule.Resource, &s.Source)
	read("author", triggerrule.Account, &s.Author)
	read("repliesTo", triggerrule.Account, &s.RepliesTo)
	for i := range s.Mentions {
		read("mentions", triggerrule.Account, &s.Mentions[i])
	}
	for i := range s.DocumentAuthors {
		read("documentAuthors", triggerrule.Account, &s.DocumentAuthors[i])
	}
	return err
}

func (s *sketch) expand(now int64) object {
	id := cmp.Or(s.ID, "simulated")
	resource, _ := hypermedia.ParseID(s.Resource) // it is empty if none was given
	event := object{
		"type": s.Type, "id": id, "feedEventId": "blob-" + id, "eventAtMs": now,
		"author": object{"id": hypermedia.ID{UID: s.Author}, "metadata": object{"name": s.AuthorName}},
	}
	switch s.Type {
	case site.EventComment:
		var annotations []object
		for _, account := range s.Mentions {
			annotations = append(annotations, object{"type": "Embed", "link": "hm://" + account})
		}
		comment := object{
			"id": s.Author + "/" + id, "author": s.Author, "targetAccount": resource.UID, "targetPath": resource.Path,
			"content": []object{{"block": object{"type": "Paragraph", "annotations": annotations}}},
		}
		if s.RepliesTo != "" {
			comment["replyParent"] = s.RepliesTo + "/parent"
		}
		if s.DocumentAuthors == nil && resource.UID != "" {
			s.DocumentAuthors = []string{resource.UID}
		}
		event["comment"], event["target"], event["targetAuthorUids"] = comment, object{"id": resource}, s.DocumentAuthors
	case site.EventCitation:
		event["target"], event["source"] = object{"id": resource}, object{"id": s.Source}
	case site.EventDocUpdate:
		event["docId"] = resource
	case site.EventCapability:
		event["capabilityId"] = resource
	case site.EventContact:
		event["contact"] = object{"id": resource}
	}
	return event
}
