package feedmatch

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

const (
	ada  = "z6Mkon3Necd6NkkyfoGoHxid2znGc59LU3K7mubaRcFbLfLX"
	bo   = "z6Mko9hTggMwjSTEaJaPUfE6tqcy2xvU6BnNq3e3o8qVBiyH"
	home = "hm://" + ada
	log  = home + "/log"
)

// recorded returns events that a real site sent, by names for what happened.
func recorded(t *testing.T) map[string]*Event {
	t.Helper()
	text, err := os.ReadFile("../../wire/hypermedia/testdata/site-responses.json")
	var vectors struct {
		Exchanges []struct {
			Name string
			Body json.RawMessage
		}
	}
	if err == nil {
		err = json.Unmarshal(text, &vectors)
	}
	names, events := map[string]string{
		"events-observed":         "contact reply mention cited bo-edit grant ada-edit home-edit",
		"events-after-edits":      "edited on-home secret",
		"events-document-mention": "own-edit doc-mention",
	}, map[string]*Event{}
	for _, exchange := range vectors.Exchanges {
		var body struct{ JSON site.EventPage }
		for i, name := range strings.Fields(names[exchange.Name]) {
			if i == 0 && err == nil {
				err = json.Unmarshal(exchange.Body, &body)
			}
			events[name] = new(Read(body.JSON.Events[i]))
		}
	}
	if err != nil || len(events) != 13 {
		t.Fatalf("read %d events: %v", len(events), err)
	}
	return events
}

func passing(events map[string]*Event, passes func(*Event) bool) string {
	var names []string
	for name, e := range events {
		if passes(e) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

type source = api.TriggerSource

func TestSourcesOnARealSitesEvents(t *testing.T) {
	events := recorded(t)
	for _, c := range []struct {
		source source
		own    string
		fires  string
		// miss is an event, the field that it fails on, and a part of the reason.
		miss [3]string
	}{
		{source{Type: "document-comment", Resource: log}, "", "edited mention reply", [3]string{"on-home", "resource", "is not " + log}},
		{source{Type: "document-comment", Resource: home}, "", "edited mention on-home reply", [3]string{"cited", "type", "is citation, not comment"}},
		{source{Type: "document-comment", Resource: home, Author: ada}, "", "reply", [3]string{"edited", "author", bo + " (Bo)"}},
		{source{Type: "document-comment", Resource: home, Author: "Deck Hand"}, "", "mention", [3]string{"reply", "author", "not Deck Hand"}},
		{source{Type: "document-comment", Resource: home}, bo, "reply", [3]string{"mention", "ownActivity", bo}},
		{source{Type: "user-mention", MentionedAccounts: []string{ada}}, "", "cited mention", [3]string{"reply", "mentionedAccounts", "mentions nobody"}},
		{source{Type: "user-mention", MentionedAccounts: []string{bo}}, "", "doc-mention", [3]string{"own-edit", "type", "not comment or citation"}},
		{source{Type: "user-mention", MentionedAccounts: []string{ada, bo}, ResourcePrefix: log}, "", "cited mention", [3]string{"doc-mention", "resourcePrefix", home + "/own"}},
		{source{Type: "site-update", ResourcePrefix: log}, "", "ada-edit bo-edit edited grant mention reply", [3]string{"secret", "resourcePrefix", "/secret"}},
		{source{Type: "site-update", ResourcePrefix: log, EventTypes: []string{"Ref"}}, "", "ada-edit bo-edit", [3]string{"grant", "eventTypes", "is capability"}},
		{source{Type: "site-update", ResourcePrefix: "hm://" + bo}, "", "contact doc-mention", [3]string{"bo-edit", "resourcePrefix", log}},
		{source{Type: "site-update", ResourcePrefix: log, EventTypes: []string{"change"}}, bo, "ada-edit", [3]string{"bo-edit", "ownActivity", bo}},
		{source{Type: "site-update", ResourcePrefix: log, EventTypes: []string{"change"}, IncludeOwnActivity: true}, bo, "ada-edit bo-edit", [3]string{"reply", "eventTypes", ""}},
		{source{Type: "comment-reply", RepliedToAccounts: []string{bo}}, "", "reply", [3]string{"mention", "repliedToAccounts", "not a reply"}},
		{source{Type: "comment-reply", RepliedToAccounts: []string{ada}}, "", "", [3]string{"reply", "repliedToAccounts", "answers " + bo}},
		{source{Type: "document-author-comment", DocumentAuthors: []string{ada}}, "", "edited mention on-home", [3]string{"reply", "documentAuthors", "their own document"}},
		{source{Type: "document-author-comment", DocumentAuthors: []string{bo}}, "", "", [3]string{"reply", "documentAuthors", "is by " + ada}},
		{source{Type: "document-change", Resource: home}, "", "home-edit", [3]string{"secret", "includeChildren", "not set"}},
		{source{Type: "document-change", Resource: home, IncludeChildren: true}, "", "ada-edit bo-edit home-edit own-edit secret", [3]string{"grant", "type", ""}},
	} {
		own := strings.Fields(c.own)
		if got := passing(events, func(e *Event) bool { return Source(e, c.source, own).Matched }); got != c.fires {
			t.Errorf("%+v matches %q, want %q", c.source, got, c.fires)
		}
		if failed := Source(events[c.miss[0]], c.source, own).Failures; len(failed) != 1 || failed[0].Field != c.miss[1] || !strings.Contains(failed[0].Reason(), c.miss[2]) {
			t.Errorf("%+v fails with %+v, want %q", c.source, failed, c.miss)
		}
	}
}

func TestActivityNamesItsConditions(t *testing.T) {
	v := Source(recorded(t)["mention"], source{Type: "activity", Conditions: []api.TriggerCondition{
		{ID: "m", Source: source{Type: "user-mention", MentionedAccounts: []string{ada}}},
		{ID: "r", Source: source{Type: "comment-reply", RepliedToAccounts: []string{ada}}},
		{ID: "d", Source: source{Type: "document-author-comment", DocumentAuthors: []string{ada}}},
	}}, nil)
	if !v.Matched || len(v.Conditions) != 2 || v.Conditions[0].ID+v.Conditions[1].ID != "md" || len(v.Failures) != 1 || v.Failures[0].ConditionID != "r" {
		t.Errorf("got %+v", v)
	}
}

func TestTriggerCase03WaitsOnARealSitesEvents(t *testing.T) {
	events := recorded(t)
	for match, want := range map[store.EventMatch]string{
		{Author: bo}: "bo-edit edited mention on-home",
		{Author: "hm://" + bo + "/:profile", EventType: "citation"}:             "cited",
		{Resource: "https://site.example/hm/" + ada + "/log/?v=x", Author: ada}: "ada-edit grant reply",
		{Resource: log, EventType: "Document-Update"}:                           "ada-edit bo-edit",
		{Resource: events["secret"].id}:                                         "secret",
	} {
		if got := passing(events, func(e *Event) bool { return Wait(e, WaitRule(match), nil) }); got != want {
			t.Errorf("%+v takes %q, want %q", match, got, want)
		}
	}
	own := []string{ada}
	if Wait(events["reply"], store.EventMatch{Resource: log}, own) || !Wait(events["reply"], store.EventMatch{Author: ada}, own) {
		t.Error("an agent's own comment must end only a wait that names its author")
	}
}

func TestTriggerCase13AMentionSharesItsCommentsKey(t *testing.T) {
	events := recorded(t)
	comment := events["mention"]
	raw := Parse(fmt.Appendf(nil, `{"newMention":{"sourceType":"c","source":%q,"target":%q,"sourceBlob":{"cid":%q,"author":%q}}}`, log, home, comment.id, bo))
	if want := "mention-" + comment.id + "-c-" + home; raw.FeedKey != want {
		t.Errorf("the raw mention's key is %s, want %s", raw.FeedKey, want)
	}
	for _, e := range []*Event{events["cited"], &raw} {
		if e.Key != comment.Key || e.FeedKey == comment.FeedKey || !Source(e, source{Type: "user-mention", MentionedAccounts: []string{ada}}, nil).Matched {
			t.Errorf("%s fires as %s, want %s", e.FeedKey, e.Key, comment.Key)
		}
	}
	if events["edited"].Key == comment.Key {
		t.Error("an edit must have a key of its own")
	}
	for text, want := range map[string]string{
		`{"type":"comment","id":"x"}`: "comment-x", `{"newBlob":{"cid":"x"}}`: "blob-x", `{"newBlob":{"blobId":"7"}}`: "blob-id-7", `{"type":"comment"}`: "", `7`: "",
	} {
		if got := Parse([]byte(text)).Key; got != want {
			t.Errorf("%s has the key %q, want %q", text, got, want)
		}
	}
}

func TestTriggerCase14PrefixesGoByWholeSegments(t *testing.T) {
	paths := []string{"", "/doc", "/doc/a", "/doc-2", "/docs"}
	for prefix, want := range map[string]string{
		home + "/doc": "/doc /doc/a", home + "/doc/": "/doc /doc/a", home + "/doc*": "/doc /doc/a /doc-2 /docs", home + "/doc-": "/doc-2",
		home: " /doc /doc/a /doc-2 /docs", home[:20]: " /doc /doc/a /doc-2 /docs", "hm://": " /doc /doc/a /doc-2 /docs", "hm://" + bo: "",
	} {
		matched := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			e := Parse(fmt.Appendf(nil, `{"newBlob":{"cid":"x","blobType":"Ref","resource":"%s%s?v=1"}}`, home, path))
			return !Source(&e, source{Type: "site-update", ResourcePrefix: prefix, EventTypes: []string{"doc-update"}}, nil).Matched
		})
		if got := strings.Join(matched, " "); got != want {
			t.Errorf("%s covers %q, want %q", prefix, got, want)
		}
	}
}

func commentWith(link, text string) Event {
	block := fmt.Sprintf(`{"block":{"type":"Paragraph","text":%q,"annotations":[{"type":"Embed","link":%q}]}}`, text, link)
	return Parse(fmt.Appendf(nil, `{"type":"comment","feedEventId":"blob-x","comment":{"id":"%s/t","author":%[1]q,"content":[{"block":{},"children":[%s]}]}}`, bo, block))
}

func TestOnlyALinkToAnAccountIsAMention(t *testing.T) {
	for link, want := range map[string]bool{
		home: true, home + "/:profile": true, home + "?v=x&l": true, "hm://" + bo + "/:profile/" + ada: true, log: false, home + "/:directory": false, "hm://" + bo: false,
	} {
		if got := Source(new(commentWith(link, home)), source{Type: "user-mention", MentionedAccounts: []string{ada}}, nil).Matched; got != want {
			t.Errorf("%s: got %v", link, got)
		}
	}
}

func TestAHugeEventKeepsItsIds(t *testing.T) {
	e := commentWith(home, strings.Repeat("é", MaxPayload))
	payload := e.Payload()
	if cut := Parse(payload); len(payload) > MaxPayload || cut.Key != e.Key || cut.Comment.ID != e.Comment.ID || !strings.Contains(string(payload), `"truncated":true`) {
		t.Errorf("got %.300s", payload)
	}
}
