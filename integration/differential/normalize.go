package main

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	uuidPattern = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	momentKey   = regexp.MustCompile(`At$|^(at|since|updatedBefore|value)$`)
	durationKey = regexp.MustCompile(`Ms$|^uptime$`)
	// Text under these keys is written for people or models, in each server's own words.
	wordingKey = regexp.MustCompile(`^(message|error|summary|markdown|systemPromptMarkdown|codeExecReason|guidance|stack|detail|note)$`)
)

// normalized returns the steps without what two compatible servers choose freely.
func (s *side) normalized() []step {
	for _, step := range s.steps {
		s.learnNames(step.value)
	}
	// Longer ids first, in case one holds another.
	var pairs []string
	for _, id := range slices.SortedFunc(maps.Keys(s.names), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, id, "<"+s.names[id]+">")
	}
	names, steps := strings.NewReplacer(pairs...), slices.Clone(s.steps)
	for i := range steps {
		steps[i].value = normalize(names, "", steps[i].value)
	}
	return steps
}

// learnNames names events and tool calls by their place in a log, so that a
// reference to the wrong one is a difference.
func (s *side) learnNames(value any) {
	switch v := value.(type) {
	case list:
		for _, item := range v {
			s.learnNames(item)
		}
	case obj:
		if id, ok := v["id"].(string); ok && v["seq"] != nil && v["event"] != nil {
			s.names[id] = fmt.Sprint("event ", v["seq"])
			if callID, ok := at(v, "event.id").(string); ok {
				s.names[callID] = fmt.Sprint("call ", v["seq"])
			}
		}
		for _, field := range v {
			s.learnNames(field)
		}
	}
}

func normalize(names *strings.Replacer, key string, value any) any {
	switch v := value.(type) {
	case obj:
		fields := obj{}
		for key, field := range v {
			fields[key] = normalize(names, key, field)
		}
		if _, isBlock := v["annotations"]; isBlock && key == "block" && !strings.HasPrefix(fmt.Sprint(v["id"]), ownBlockPrefix) {
			fields["id"] = "<block>"
		}
		// A trigger's CID covers the ids of its prompt's blocks.
		if v["cid"] != nil && (v["activityKey"] != nil || v["prompt"] != nil) {
			fields["cid"] = "<cid>"
		}
		if v["actor"] == "system" && v["content"] != nil {
			fields["content"] = "<wording>"
		}
		// Clients look these up by id, so their order is free.
		if agents, ok := fields["agents"].(list); ok && v["_"] == "ListSessionsResponse" {
			slices.SortFunc(agents, func(a, b any) int { return strings.Compare(show(at(a, "id")), show(at(b, "id"))) })
		}
		// Some servers leave out a duration of zero, which comes and goes by chance.
		if key == "meta" {
			delete(fields, "durationMs")
		}
		return fields
	case list:
		items := make(list, len(v))
		for i, item := range v {
			items[i] = normalize(names, key, item)
		}
		return items
	case string:
		if v != "" && wordingKey.MatchString(key) {
			return "<wording>"
		}
		// What follows a trigger's prompt has the time of its firing.
		if prompt, _, isTriggers := strings.Cut(v, "\n\n<trigger_"); isTriggers {
			return prompt + "<event>"
		}
		if v != "" && (key == "partialId" || key == "waitId") {
			return "<id>"
		}
		return uuidPattern.ReplaceAllString(names.Replace(v), "<id>")
	case []byte:
		return fmt.Sprintf("<%d bytes %.4x>", len(v), sha256.Sum256(v))
	case int:
		return normalizeNumber(key, float64(v))
	case int64:
		return normalizeNumber(key, float64(v))
	case uint64:
		return normalizeNumber(key, float64(v))
	case float64:
		return normalizeNumber(key, v)
	}
	return value
}

// normalizeNumber leaves a time in place if it is not near now, in milliseconds.
func normalizeNumber(key string, n float64) any {
	switch {
	case momentKey.MatchString(key) && time.Since(time.UnixMilli(int64(n))).Abs() < 24*time.Hour:
		return "<time>"
	case key == "databaseBytes" || key == "walBytes":
		return "<size>"
	case durationKey.MatchString(key) && n >= 0:
		return "<duration>"
	}
	return n
}
