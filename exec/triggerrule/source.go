// Package triggerrule checks the parts of a trigger, gives them their stored form, and
// puts them into words. It reads neither the database nor the network.
//
// An error starts with the name of the field at fault, so that a caller can put a path before it.
//
// Not for import outside this module.
package triggerrule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/exec/schedule"
	"github.com/seed-agents/seed-agents/wire/api"
)

// MaxConditions is how many alternatives an activity source may have.
const MaxConditions = 32

// sourceKind is one type of source.
type sourceKind struct {
	name string
	// fromFeed says that the site's activity feed drives it, and isCondition that an activity source may hold it.
	fromFeed, isCondition bool
	// protocol is the first whose clients can be shown it.
	protocol int
	// normalize copies the fields of its type from given to normal.
	normalize func(given api.TriggerSource, normal *api.TriggerSource) error
	describe  func(api.TriggerSource) string
}

func sourceKinds() []sourceKind {
	return []sourceKind{
		{api.SourceSchedule, false, false, 1, normalSchedule, func(s api.TriggerSource) string { return schedule.Describe(*s.Schedule) }},
		{api.SourceWebhook, false, false, 1, func(api.TriggerSource, *api.TriggerSource) error { return nil }, describeWebhook},
		{api.SourceRunCompleted, false, false, 1, normalRunCompleted, describeRunCompleted},
		{api.SourceDocumentComment, true, true, 1, normalDocumentComment, describeDocumentComment},
		{api.SourceUserMention, true, true, 1, normalUserMention, describeUserMention},
		{api.SourceSiteUpdate, true, true, 1, normalSiteUpdate, describeSiteUpdate},
		{api.SourceCommentReply, true, true, 3, normalCommentReply, describeCommentReply},
		{api.SourceDocumentAuthorComment, true, true, 3, normalAuthorComment, describeAuthorComment},
		{api.SourceDocumentChange, true, false, 1, normalDocumentChange, describeDocumentChange},
		{api.SourceActivity, true, false, 3, normalActivity, describeActivity},
	}
}

// kindOf returns a kind without a name for an unknown type.
func kindOf(sourceType string) sourceKind {
	for _, kind := range sourceKinds() {
		if strings.EqualFold(kind.name, strings.ReplaceAll(sourceType, "_", "-")) {
			return kind
		}
	}
	return sourceKind{}
}

func typesWhere(holds func(sourceKind) bool) (types []string) {
	for _, kind := range sourceKinds() {
		if holds(kind) {
			types = append(types, kind.name)
		}
	}
	return types
}

// FeedTypes lists the types of source that the activity feed drives.
func FeedTypes() []string { return typesWhere(func(k sourceKind) bool { return k.fromFeed }) }

// FromFeed reports whether the activity feed drives a source.
func FromFeed(source api.TriggerSource) bool { return kindOf(source.Type).fromFeed }

// NeedsProtocol returns the oldest protocol whose clients may see or send a source.
func NeedsProtocol(source api.TriggerSource) int { return kindOf(source.Type).protocol }

// Source returns a source in its stored form, with only the fields of its type.
func Source(given api.TriggerSource) (api.TriggerSource, error) {
	kind := kindOf(given.Type)
	if kind.name == "" {
		all := typesWhere(func(sourceKind) bool { return true })
		return given, fmt.Errorf("type must be one of %s, not %.40q", strings.Join(all, ", "), given.Type)
	}
	normal := api.TriggerSource{Type: kind.name}
	err := kind.normalize(given, &normal)
	return normal, err
}

// When puts a stored source into words.
func When(source api.TriggerSource) string { return kindOf(source.Type).describe(source) }

// Conditions returns a stored source as the alternatives of an activity source, or nil if it cannot be one.
func Conditions(source api.TriggerSource) []api.TriggerCondition {
	if kindOf(source.Type).isCondition {
		return []api.TriggerCondition{{Source: source}}
	}
	return source.Conditions
}

func normalSchedule(given api.TriggerSource, normal *api.TriggerSource) error {
	if given.Schedule == nil {
		return errors.New("schedule is required")
	}
	times, err := schedule.Normalize(*given.Schedule)
	normal.Schedule = &times
	return under("schedule.", err)
}

func normalRunCompleted(given api.TriggerSource, normal *api.TriggerSource) error {
	normal.AgentID, normal.TitleMatch = given.AgentID, given.TitleMatch
	normal.Status = strings.Replace(strings.ToLower(given.Status), "cancelled", api.RunCanceled, 1) //nolint:misspell // the other spelling
	if !slices.Contains([]string{"", api.RunSucceeded, api.RunFailed, api.RunCanceled}, normal.Status) {
		return fmt.Errorf("status must be succeeded, failed or canceled, not %.40q", given.Status)
	}
	return nil
}

func normalActivity(given api.TriggerSource, normal *api.TriggerSource) error {
	if len(given.Conditions) == 0 || len(given.Conditions) > MaxConditions {
		return fmt.Errorf("conditions must have 1 to %d items, not %d", MaxConditions, len(given.Conditions))
	}
	normal.Conditions = slices.Clone(given.Conditions)
	taken := func(id string, among []api.TriggerCondition) bool {
		return slices.ContainsFunc(among, func(c api.TriggerCondition) bool { return c.ID == id })
	}
	for i := range normal.Conditions {
		condition, path := &normal.Conditions[i], fmt.Sprintf("conditions[%d].", i)
		if !kindOf(condition.Source.Type).isCondition {
			allowed := typesWhere(func(k sourceKind) bool { return k.isCondition })
			return fmt.Errorf("%ssource.type must be one of %s, not %.40q", path, strings.Join(allowed, ", "), condition.Source.Type)
		}
		if condition.ID != "" && taken(condition.ID, normal.Conditions[:i]) {
			return fmt.Errorf("%sid repeats %q", path, condition.ID)
		}
		for n := i + 1; condition.ID == ""; n++ {
			if id := fmt.Sprintf("condition-%d", n); !taken(id, normal.Conditions) {
				condition.ID = id
			}
		}
		var err error
		if condition.Source, err = Source(condition.Source); err != nil {
			return under(path+"source.", err)
		}
	}
	return nil
}

func describeWebhook(api.TriggerSource) string { return "a delivery to its webhook" }

func describeRunCompleted(s api.TriggerSource) string {
	return "a run" + phrase(" of agent %s", s.AgentID) + phrase(" with %q in its title", s.TitleMatch) + cmp.Or(phrase(" ends as %s", s.Status), " ends")
}

func describeActivity(s api.TriggerSource) string {
	parts := make([]string, len(s.Conditions))
	for i, condition := range s.Conditions {
		parts[i] = When(condition.Source)
	}
	return strings.Join(parts, "; or ")
}

// phrase is empty without a value.
func phrase(format, value string) string {
	if value == "" {
		return ""
	}
	return fmt.Sprintf(format, value)
}

func under(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s%w", path, err)
}
