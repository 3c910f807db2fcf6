package site

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/wire/hypermedia"
)

// A SearchType says how a search matches.
type SearchType int

const (
	// Keyword matches words.
	Keyword SearchType = iota
	// Semantic matches meaning, and fails on a site without embeddings.
	Semantic
	// Hybrid does both where it can.
	Hybrid
)

// A SearchQuery looks for text in titles or, with IncludeBody, also in documents and comments.
type SearchQuery struct {
	Text        string
	Type        SearchType
	IncludeBody bool
	// ContextSize is how many characters to show around a match.
	ContextSize int
	// Account limits the search to one space.
	Account string
	// Perspective is the uid whose contacts are searched too.
	Perspective string
	PageSize    int
	PageToken   string
}

// A Match is a "document", "comment" or "contact" that a search found.
type Match struct {
	Type string
	// ID is of the document, also when the match is in the comment CommentID.
	ID        hypermedia.ID
	CommentID string
	// Title is the text that matched.
	Title       string
	ParentNames []string
	// VersionTime is in the site's locale.
	VersionTime string
}

// A SearchPage is some of a search's matches.
type SearchPage struct {
	Matches       []Match `json:"entities"`
	NextPageToken string
}

// Search looks for text.
func (c *Client) Search(ctx context.Context, q SearchQuery) (SearchPage, error) {
	// Sites have defaults of their own for these two, so a zero is spelled out.
	return get[SearchPage](ctx, c, "Search", params{
		"searchType": json.Number(fmt.Sprint(int(q.Type))), "contextSize": json.Number(fmt.Sprint(q.ContextSize)),
		"query": q.Text, "includeBody": q.IncludeBody, "accountUid": q.Account, "perspectiveAccountUid": q.Perspective,
		"pageSize": q.PageSize, "pageToken": q.PageToken,
	})
}

// postPlain calls a key that speaks protobuf JSON, which has no envelope.
func postPlain[T any](ctx context.Context, c *Client, key string, input any) (result T, err error) {
	data, err := c.post(ctx, key, input)
	if err != nil {
		return result, err
	}
	var answer *T
	if err = json.Unmarshal(data, &answer); err == nil && answer == nil {
		err = errors.New("it holds no result")
	}
	if err != nil {
		return result, c.nonsense(key, err)
	}
	return *answer, nil
}

// A DocumentQuery selects documents by their attributes.
type DocumentQuery struct {
	Filter    Filter `json:"filter,omitempty"`
	Sort      []Sort `json:"sort,omitempty"`
	PageSize  int    `json:"pageSize,omitempty"`
	PageToken string `json:"pageToken,omitempty"`
}

// Sort orders by one of Key and Builtin.
type Sort struct {
	// Key names an attribute, with dots if it is nested.
	Key string `json:"key,omitempty"`
	// Builtin is NAME, PATH, CREATE_TIME, UPDATE_TIME, ACTIVITY_TIME or COMMENT_COUNT. Older sites refuse it.
	Builtin    string `json:"attribute,omitempty"`
	Descending bool   `json:"descending,omitempty"`
}

// A DocumentPage is some of a query's documents, without their content.
type DocumentPage struct {
	Documents     []Document
	NextPageToken string
}

// QueryDocuments finds documents by their attributes.
func (c *Client) QueryDocuments(ctx context.Context, q DocumentQuery) (DocumentPage, error) {
	q.Sort = slices.Clone(q.Sort)
	for i, by := range q.Sort {
		if by.Builtin != "" {
			q.Sort[i].Builtin = "BUILTIN_SORT_ATTRIBUTE_" + by.Builtin
		}
	}
	return postPlain[DocumentPage](ctx, c, "QueryDocuments", q)
}

// A Kind is the type of an attribute's value: "string", "int", "bool" or "object".
type Kind string

const kindPrefix = "DOCUMENT_ATTRIBUTE_KIND_"

// A NameQuery selects the names of attributes.
type NameQuery struct {
	// Account limits the names to those used in one space.
	Account string `json:"account,omitempty"`
	// Parent is the path of the object whose keys are wanted. Recursive includes all below it.
	Parent    []string `json:"parentPath,omitempty"`
	Recursive bool     `json:"recursive,omitempty"`
	Prefix    string   `json:"prefix,omitempty"`
	PageSize  int      `json:"pageSize,omitempty"`
	PageToken string   `json:"pageToken,omitempty"`
}

// An AttributeName is a key, and the kinds of value that documents give it.
type AttributeName struct {
	Name  string `json:"name"`
	Kinds []Kind `json:"kinds"`
}

// A NamePage is some of the names in use.
type NamePage struct {
	Names         []AttributeName
	NextPageToken string
}

// ListAttributeNames returns the names of the attributes that documents have.
func (c *Client) ListAttributeNames(ctx context.Context, q NameQuery) (NamePage, error) {
	answer, err := postPlain[struct {
		Names []struct {
			Name  string
			Kinds []struct{ Kind string }
		}
		NextPageToken string
	}](ctx, c, "ListDocumentAttributeNames", q)
	page := NamePage{NextPageToken: answer.NextPageToken}
	for _, in := range answer.Names {
		name := AttributeName{Name: in.Name}
		for _, k := range in.Kinds {
			name.Kinds = append(name.Kinds, Kind(strings.ToLower(strings.TrimPrefix(k.Kind, kindPrefix))))
		}
		page.Names = append(page.Names, name)
	}
	return page, err
}

// A ValueQuery selects the values of one Kind that the attribute at Path has.
type ValueQuery struct {
	Path      []string `json:"path"`
	Kind      Kind     `json:"kind"`
	Account   string   `json:"account,omitempty"`
	Prefix    string   `json:"prefix,omitempty"`
	PageSize  int      `json:"pageSize,omitempty"`
	PageToken string   `json:"pageToken,omitempty"`
}

// A ValuePage is some of an attribute's values, each a string, an int64 or a bool.
type ValuePage struct {
	Values        []any
	NextPageToken string
}

// ListAttributeValues returns the distinct values of an attribute.
func (c *Client) ListAttributeValues(ctx context.Context, q ValueQuery) (ValuePage, error) {
	q.Kind = Kind(kindPrefix + strings.ToUpper(string(q.Kind)))
	answer, err := postPlain[struct {
		Values []struct {
			Value struct {
				StringValue *string
				IntValue    *Int
				BoolValue   *bool
			}
		}
		NextPageToken string
	}](ctx, c, "ListDocumentAttributeValues", q)
	page := ValuePage{NextPageToken: answer.NextPageToken}
	for _, in := range answer.Values {
		switch v := in.Value; {
		case v.StringValue != nil:
			page.Values = append(page.Values, *v.StringValue)
		case v.IntValue != nil:
			page.Values = append(page.Values, int64(*v.IntValue))
		case v.BoolValue != nil:
			page.Values = append(page.Values, *v.BoolValue)
		}
	}
	return page, err
}
