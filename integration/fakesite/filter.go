package fakesite

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// readProto reads protobuf JSON that was sent as CBOR, and refuses an unknown field.
func readProto(body []byte, into any) error {
	encoded, err := dagcbor.Raw(body).MarshalJSON()
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(encoded))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(into)
	}
	if err != nil {
		return refusal{http.StatusBadRequest, err.Error()}
	}
	return nil
}

type filter struct {
	And, Or    *struct{ Filters []filter }
	Not        *struct{ Filter filter }
	Comparison *struct {
		Key, Operator string
		Value         struct {
			StringValue *string
			IntValue    *json.Number
			BoolValue   *bool
		}
	}
	StringMatch *struct {
		Key, Value string
		Prefix     bool
	}
	Exists, Missing *struct{ Key string }
	SpaceMatch      *struct{ Space string }
	URLMatch        *struct {
		URL    string
		Prefix bool
	}
	PathMatch *struct {
		Path   string
		Prefix bool
	}
}

// orders are the results of a comparison that each operator accepts.
var orders = map[string][]int{
	"EQUAL": {0}, "NOT_EQUAL": {-1, 1}, "LESS_THAN": {-1}, "LESS_THAN_OR_EQUAL": {-1, 0}, "GREATER_THAN": {1}, "GREATER_THAN_OR_EQUAL": {0, 1},
}

func valueOf(doc *Document, key string) any {
	value, _ := attributeAt(doc, strings.Split(key, "."))
	return value
}

func compareValues(a, b any) int {
	first, isInt := a.(int64)
	if second, too := b.(int64); isInt && too {
		return cmp.Compare(first, second)
	}
	return strings.Compare(fmt.Sprint(a), fmt.Sprint(b))
}

func (f filter) matches(doc *Document) bool {
	covers := func(have, want string, below bool) bool {
		return have == want || below && strings.HasPrefix(have, want+"/")
	}
	switch {
	case f.And != nil:
		return !slices.ContainsFunc(f.And.Filters, func(part filter) bool { return !part.matches(doc) })
	case f.Or != nil:
		return slices.ContainsFunc(f.Or.Filters, func(part filter) bool { return part.matches(doc) })
	case f.Not != nil:
		return !f.Not.Filter.matches(doc)
	case f.Comparison != nil:
		var want any
		switch v := f.Comparison.Value; {
		case v.StringValue != nil:
			want = *v.StringValue
		case v.IntValue != nil:
			want, _ = v.IntValue.Int64()
		case v.BoolValue != nil:
			want = *v.BoolValue
		}
		have := valueOf(doc, f.Comparison.Key)
		return fmt.Sprintf("%T", have) == fmt.Sprintf("%T", want) && slices.Contains(orders[f.Comparison.Operator], compareValues(have, want))
	case f.StringMatch != nil:
		have, isText := valueOf(doc, f.StringMatch.Key).(string)
		at := strings.Index(strings.ToLower(have), strings.ToLower(f.StringMatch.Value))
		return isText && (at == 0 || at > 0 && !f.StringMatch.Prefix)
	case f.Exists != nil:
		return valueOf(doc, f.Exists.Key) != nil
	case f.Missing != nil:
		return valueOf(doc, f.Missing.Key) == nil
	case f.SpaceMatch != nil:
		return string(doc.at.space) == f.SpaceMatch.Space
	case f.URLMatch != nil:
		return covers(doc.URL, f.URLMatch.URL, f.URLMatch.Prefix)
	case f.PathMatch != nil:
		return covers(doc.at.path, f.PathMatch.Path, f.PathMatch.Prefix)
	}
	return true
}

// builtinSorts are those that tests use.
var builtinSorts = map[string]func(*Document) any{
	"BUILTIN_SORT_ATTRIBUTE_PATH":        func(doc *Document) any { return doc.at.path },
	"BUILTIN_SORT_ATTRIBUTE_UPDATE_TIME": func(doc *Document) any { return doc.updated() },
}

func (s *Site) answerQueryDocuments(body []byte) (any, error) {
	var input struct {
		Filter filter
		Sort   []struct {
			Key, Attribute string
			Descending     bool
		}
		paging
	}
	if err := readProto(body, &input); err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(s.documents(), func(doc *Document) bool { return !input.Filter.matches(doc) })
	for _, by := range slices.Backward(input.Sort) {
		value := builtinSorts[by.Attribute]
		if by.Key != "" {
			value = func(doc *Document) any { return valueOf(doc, by.Key) }
		}
		if value == nil {
			return nil, refusal{http.StatusBadRequest, "unsupported sort attribute " + by.Attribute}
		}
		slices.SortStableFunc(found, func(a, b *Document) int {
			if by.Descending {
				a, b = b, a
			}
			return compareValues(value(a), value(b))
		})
	}
	var documents []object
	for _, doc := range found {
		crumbs := s.breadcrumbs(doc.at)
		for _, crumb := range crumbs {
			maps.DeleteFunc(crumb, func(_ string, value any) bool { return value == "" || value == false })
		}
		activity := object{"latestChangeTime": rfc3339(doc.updated())}
		if comments := s.discussion(doc.at); len(comments) > 0 {
			last := comments[len(comments)-1]
			activity["commentCount"], activity["latestCommentId"], activity["latestCommentTime"] = len(comments), last.Record, rfc3339(last.TS)
		}
		documents = append(documents, object{
			"breadcrumbs": crumbs, "activitySummary": activity, "firstImageInContent": "",
			"account": doc.at.space, "path": doc.at.path, "metadata": doc.Metadata, "authors": doc.authors(), "version": doc.Version,
			"createTime": rfc3339(doc.created()), "updateTime": rfc3339(doc.updated()), "genesis": doc.genesis,
			"generationInfo": doc.generationInfo(), "visibility": "RESOURCE_VISIBILITY_" + visibilityName(doc.visibility),
		})
	}
	return protoPage("documents", documents, input.paging), nil
}
