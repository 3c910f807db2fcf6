package feedmatch

import (
	"strings"

	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

// WaitRule returns the part of a script's match that is about the feed, spelled as events are.
// It is empty for a wait that takes only signals.
func WaitRule(given store.EventMatch) store.EventMatch {
	rule := store.EventMatch{EventType: EventType(given.EventType), Resource: canonical(strings.TrimSpace(given.Resource)), Author: given.Author}
	if account, err := triggerrule.Account(given.Author); err == nil {
		rule.Author = account
	}
	return rule
}

// Wait reports whether an event meets every field of a WaitRule. The agent's own activity
// counts only if the rule names its author.
func Wait(e *Event, rule store.EventMatch, own []string) bool {
	switch {
	case e.Key == "",
		rule.EventType != "" && rule.EventType != e.Type,
		rule.Resource != "" && rule.Resource != e.Resource && rule.Resource != e.id:
		return false
	case rule.Author == "":
		return !e.By(own...)
	}
	// A wait on an author alone gets a comment once, and not again as its citations.
	repeatsComment := e.Type == site.EventCitation && e.Comment != nil && rule.EventType == "" && rule.Resource == ""
	return e.By(rule.Author) && !repeatsComment
}
