package fakesite

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// answerSearch matches text that contains the query, in any case. Like a site without embeddings, it refuses a semantic search.
func (s *Site) answerSearch(query url.Values) (any, error) {
	var decoded any
	if json.Unmarshal([]byte(query.Get("query")), &decoded) == nil {
		if _, isText := decoded.(string); !isText {
			return nil, errors.New("query: Expected string")
		}
	}
	if query.Get("searchType") == "1" {
		return nil, errors.New("[unavailable] semantic search is not available: embedding service is disabled")
	}
	wanted, entities := text(query, "query"), []object{}
	matches := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(wanted)) }
	for _, doc := range s.documents() {
		if space := text(query, "accountUid"); space != "" && space != string(doc.at.space) {
			continue
		}
		parents := []any{}
		for _, crumb := range s.breadcrumbs(doc.at) {
			parents = append(parents, crumb["name"])
		}
		add := func(kind, title string, id object, parents []any, at int64) object {
			entities = append(entities, object{"type": kind, "title": title, "id": id, "parentNames": parents, "icon": "", "searchQuery": wanted,
				"versionTime": time.UnixMilli(at).UTC().Format("1/2/2006, 3:04:05 PM")})
			return entities[len(entities)-1]
		}
		if name, _ := doc.Metadata["name"].(string); matches(name) {
			add("document", name, doc.at.parsedID(doc.Version, true), parents, doc.updated())
		}
		if query.Get("includeBody") != "true" {
			continue
		}
		Walk(doc.Content, func(b Block) {
			if id := doc.at.parsedID(doc.Version, true); matches(b.Text) {
				id["blockRef"], id["blockRange"] = b.ID, object{"expanded": false}
				add("document", b.Text, id, append(slices.Clip(parents), doc.Metadata["name"]), doc.updated())
			}
		})
		for _, comment := range s.discussion(doc.at) {
			Walk(comment.Content(), func(b Block) {
				if matches(b.Text) {
					add("comment", b.Text, doc.at.parsedID("", true), []any{}, comment.TS)["commentId"] = comment.Record
				}
			})
		}
	}
	size, _ := strconv.Atoi(query.Get("pageSize"))
	entities, next := pageOf(entities, paging{size, text(query, "pageToken")})
	return object{"entities": entities, "searchQuery": wanted, "nextPageToken": next}, nil
}

type paging struct {
	PageSize  int
	PageToken string
}

func pageOf[T any](all []T, p paging) (page []T, next string) {
	start, _ := strconv.Atoi(strings.TrimPrefix(p.PageToken, "at"))
	start = min(start, len(all))
	if end := start + cmp.Or(p.PageSize, 30); end < len(all) {
		return all[start:end], "at" + strconv.Itoa(end)
	}
	return all[start:], ""
}

// protoPage leaves out what is empty, as protobuf JSON does.
func protoPage[T any](field string, all []T, p paging) object {
	answer := object{}
	page, next := pageOf(all, p)
	if len(page) > 0 {
		answer[field] = page
	}
	if next != "" {
		answer["nextPageToken"] = next
	}
	return answer
}

const kindPrefix = "DOCUMENT_ATTRIBUTE_KIND_"

// attributeAt returns a document's value at a path and its kind, which is empty if a site cannot query it.
func attributeAt(doc *Document, path []string) (value any, kind string) {
	value = doc.Metadata
	for _, key := range path {
		inner, _ := value.(map[string]any)
		value = inner[key]
	}
	switch v := value.(type) {
	case string:
		return v, "STRING"
	case bool:
		return v, "BOOL"
	case int64:
		return v, "INT"
	case uint64:
		return int64(v), "INT" //nolint:gosec // Tests use small numbers.
	case map[string]any:
		return v, "OBJECT"
	}
	return nil, ""
}

func (s *Site) documentsOf(account string) []*Document {
	return slices.DeleteFunc(s.documents(), func(doc *Document) bool { return account != "" && string(doc.at.space) != account })
}

func (s *Site) answerAttributeNames(body []byte) (any, error) {
	var input struct {
		Account, Prefix string
		ParentPath      []string
		Recursive       bool
		paging
	}
	if err := readProto(body, &input); err != nil {
		return nil, err
	}
	kinds := map[string][]string{}
	var visit func(doc *Document, path []string)
	visit = func(doc *Document, path []string) {
		parent, _ := attributeAt(doc, path)
		inner, _ := parent.(map[string]any)
		for key := range inner {
			at := append(slices.Clip(path), key)
			name := strings.Join(at[len(input.ParentPath):], ".")
			if _, kind := attributeAt(doc, at); kind != "" && strings.HasPrefix(name, input.Prefix) && !slices.Contains(kinds[name], kind) {
				kinds[name] = append(kinds[name], kind)
			}
			if input.Recursive {
				visit(doc, at)
			}
		}
	}
	for _, doc := range s.documentsOf(input.Account) {
		visit(doc, input.ParentPath)
	}
	var names []object
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		var listed []object
		for _, kind := range slices.Sorted(slices.Values(kinds[name])) {
			listed = append(listed, object{"kind": kindPrefix + kind})
		}
		names = append(names, object{"name": name, "kinds": listed})
	}
	return protoPage("names", names, input.paging), nil
}

func (s *Site) answerAttributeValues(body []byte) (any, error) {
	var input struct {
		Path                  []string
		Kind, Account, Prefix string
		paging
	}
	if err := readProto(body, &input); err != nil {
		return nil, err
	}
	field := map[string]string{kindPrefix + "STRING": "stringValue", kindPrefix + "INT": "intValue", kindPrefix + "BOOL": "boolValue"}[input.Kind]
	if field == "" || len(input.Path) == 0 {
		return nil, errors.New("[invalid_argument] a path and a scalar kind are required")
	}
	var distinct []any
	for _, doc := range s.documentsOf(input.Account) {
		value, kind := attributeAt(doc, input.Path)
		if text, _ := value.(string); kindPrefix+kind == input.Kind && strings.HasPrefix(text, input.Prefix) && !slices.Contains(distinct, value) {
			distinct = append(distinct, value)
		}
	}
	slices.SortFunc(distinct, compareValues)
	var values []object
	for _, value := range distinct {
		if n, isInt := value.(int64); isInt {
			value = strconv.FormatInt(n, 10)
		}
		values = append(values, object{"value": object{field: value}})
	}
	return protoPage("values", values, input.paging), nil
}
