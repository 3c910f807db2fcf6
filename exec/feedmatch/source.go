package feedmatch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

// Verdict is what a source makes of an event.
type Verdict struct {
	Matched bool
	// Conditions are those of an activity source that the event meets.
	Conditions []api.TriggerCondition
	// Failures has the first failed test of the source, or of each of its other conditions.
	Failures []Failure
}

// Failure is a test that an event did not pass.
type Failure struct {
	// ConditionID is set within an activity source.
	ConditionID string
	// Field is the source's field that set the test, or one of the api.Failed constants.
	Field string
	// Reason is put off, since the poller discards nearly every failure.
	Reason func() string
}

// A test returns nil for an event that passes.
type test func(e *Event, s api.TriggerSource) *Failure

// tests are in the order in which a miss is best explained.
var tests = map[string][]test{
	api.SourceDocumentComment:       {isA(site.EventComment), onOrBelow, byAuthor},
	api.SourceUserMention:           {isA(site.EventComment, site.EventCitation), mentions, madeUnder},
	api.SourceSiteUpdate:            {hasListedType, concerns},
	api.SourceCommentReply:          {isA(site.EventComment), answers, madeUnder},
	api.SourceDocumentAuthorComment: {isA(site.EventComment), onTheirDocument, madeUnder},
	api.SourceDocumentChange:        {isA(site.EventDocUpdate), changes},
}

// Source tests an event against a source in its stored form. Own lists the accounts that
// the trigger's agent signs as.
func Source(e *Event, source api.TriggerSource, own []string) (v Verdict) {
	conditions := source.Conditions
	if source.Type != api.SourceActivity {
		conditions = []api.TriggerCondition{{Source: source}}
	}
	for _, condition := range conditions {
		failure := firstFailure(e, condition.Source, own)
		if failure != nil {
			failure.ConditionID = condition.ID
			v.Failures = append(v.Failures, *failure)
		} else if v.Matched = true; source.Type == api.SourceActivity {
			v.Conditions = append(v.Conditions, condition)
		}
	}
	return v
}

// NeedsContacts reports whether a verdict could change with Event.ContactName.
func NeedsContacts(source api.TriggerSource, v Verdict) bool {
	return !v.Matched && slices.ContainsFunc(v.Failures, func(f Failure) bool {
		return f.Field == "author" && slices.ContainsFunc(triggerrule.Conditions(source), func(c api.TriggerCondition) bool {
			return c.ID == f.ConditionID && !isAccount(c.Source.Author)
		})
	})
}

func firstFailure(e *Event, s api.TriggerSource, own []string) *Failure {
	if tests[s.Type] == nil {
		return failed("type", "a %s source does not listen to the feed", s.Type)
	}
	for _, passes := range tests[s.Type] {
		if failure := passes(e, s); failure != nil {
			return failure
		}
	}
	switch {
	case e.By(own...) && !s.IncludeOwnActivity:
		return failed(api.FailedOwnActivity, "the agent wrote it itself, as %s", e.Author)
	case e.Key == "":
		return failed(api.FailedKey, "the event has no id, so it could not be told from a repeat")
	}
	return nil
}

func failed(field, format string, values ...any) *Failure {
	return &Failure{Field: field, Reason: func() string {
		shown := slices.Clone(values)
		for i, value := range shown {
			if list, isList := value.([]string); isList {
				shown[i] = cmp.Or(strings.Join(list, " or "), "nobody")
			} else if value == "" {
				shown[i] = "unknown"
			}
		}
		return fmt.Sprintf(format, shown...)
	}}
}

func unless(passes bool, field, format string, values ...any) *Failure {
	if passes {
		return nil
	}
	return failed(field, format, values...)
}

func isA(types ...string) test {
	return func(e *Event, _ api.TriggerSource) *Failure {
		return unless(slices.Contains(types, e.Type), "type", "its type is %s, not %s", e.Type, types)
	}
}

func hasListedType(e *Event, s api.TriggerSource) *Failure {
	listed := len(s.EventTypes) == 0 || slices.ContainsFunc(s.EventTypes, func(name string) bool { return EventType(name) == e.Type })
	return unless(listed, "eventTypes", "its type is %s, not %s", e.Type, s.EventTypes)
}

func onOrBelow(e *Event, s api.TriggerSource) *Failure {
	return unless(atOrBelow(e.Resource, s.Resource), "resource", "it is on %s, which is not %s or below it", e.Resource, s.Resource)
}

func changes(e *Event, s api.TriggerSource) *Failure {
	below := atOrBelow(e.Resource, s.Resource)
	if below && e.Resource != s.Resource {
		return unless(s.IncludeChildren, "includeChildren", "it changes %s, which is below %s, and includeChildren is not set", e.Resource, s.Resource)
	}
	return unless(below, "resource", "it changes %s, not %s", e.Resource, s.Resource)
}

func concerns(e *Event, s api.TriggerSource) *Failure {
	under := hasPrefix(e.Resource, s.ResourcePrefix) || hasPrefix(e.subject, s.ResourcePrefix) ||
		e.Resource == "" && strings.Contains(string(e.Raw), s.ResourcePrefix) // a type that is newer than this build
	return unless(under, "resourcePrefix", "it is about %s, which is not under %s", e.Resource, s.ResourcePrefix)
}

func madeUnder(e *Event, s api.TriggerSource) *Failure {
	under := s.ResourcePrefix == "" || hasPrefix(e.origin, s.ResourcePrefix) ||
		s.Type == api.SourceUserMention && e.Comment != nil && hasPrefix(hmScheme+e.Comment.ID, s.ResourcePrefix)
	return unless(under, "resourcePrefix", "it was written at %s, which is not under %s", e.origin, s.ResourcePrefix)
}

// byAuthor compares a whole id exactly, since anyone can put one in their profile.
func byAuthor(e *Event, s api.TriggerSource) *Failure {
	passes := s.Author == "" || e.By(s.Author)
	if !passes && !isAccount(s.Author) {
		record := strings.Join([]string{e.Author, e.AuthorName, e.ContactName, e.authorRecord}, "\n")
		passes = strings.Contains(strings.ToLower(record), strings.ToLower(s.Author))
	}
	return unless(passes, "author", "its author is %s (%s), not %s", e.Author, e.AuthorName, s.Author)
}

func isAccount(text string) bool {
	_, err := triggerrule.Account(text)
	return err == nil
}

func mentions(e *Event, s api.TriggerSource) *Failure {
	named := slices.ContainsFunc(e.mentions, func(account string) bool { return slices.Contains(s.MentionedAccounts, account) })
	return unless(named, "mentionedAccounts", "it mentions %s, and the rule wants %s", e.mentions, s.MentionedAccounts)
}

func answers(e *Event, s api.TriggerSource) *Failure {
	const field = "repliedToAccounts"
	switch {
	case e.RepliesTo == "":
		return failed(field, "it is not a reply")
	case !slices.Contains(s.RepliedToAccounts, e.RepliesTo):
		return failed(field, "it answers %s, not %s", e.RepliesTo, s.RepliedToAccounts)
	}
	return unless(!e.By(e.RepliesTo), field, "%s answers their own comment", e.RepliesTo)
}

func onTheirDocument(e *Event, s api.TriggerSource) *Failure {
	const field = "documentAuthors"
	watched := slices.DeleteFunc(slices.Clone(e.documentAuthors), func(account string) bool { return !slices.Contains(s.DocumentAuthors, account) })
	if len(watched) == 0 {
		return failed(field, "the document is by %s, and the rule wants %s", e.documentAuthors, s.DocumentAuthors)
	}
	byAnother := slices.ContainsFunc(watched, func(account string) bool { return !e.By(account) })
	return unless(byAnother, field, "%s comments on their own document", e.Author)
}
