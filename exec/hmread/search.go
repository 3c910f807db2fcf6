package hmread

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

// Callables are search, query and attributes, which one grant covers.
func (r *Reader) Callables() []tool.Callable {
	return []tool.Callable{
		callable(searchDocument, r.planSearch), callable(queryDocument, r.planQuery), callable(attributesDocument, r.planAttributes),
	}
}

func callable(d tool.Document, plan func(tool.Call) (tool.Operation, error)) tool.Callable {
	return tool.Callable{Document: d, Class: tool.Repeatable, Grant: tool.GrantSearch, Plan: plan}
}

var searchDocument = tool.Document{
	Name: "search", Summary: "Find Seed documents, comments and contacts by their text.",
	Description: "Find documents and contacts on the Seed site by title. With includeBody it also looks inside documents and comments. " +
		"Read a result's url for its content. To select by attributes, use query.",
	Input: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string","minLength":1,"maxLength":1000},` +
		`"accountUid":{"type":"string","description":"Only in this account's space."},"includeBody":{"type":"boolean"},` +
		`"contextSize":{"type":"integer","minimum":0,"maximum":512,"description":"Characters around a match. Default 48."},` +
		`"searchType":{"type":"string","enum":["keyword","semantic","hybrid"],"description":"Default hybrid."},` +
		`"pageSize":{"type":"integer","minimum":1,"maximum":50}},"required":["query"],"additionalProperties":false}`),
}

var searchTypes = map[string]site.SearchType{"keyword": site.Keyword, "semantic": site.Semantic, "hybrid": site.Hybrid}

type searchOutput struct {
	Summary     string         `json:"summary"`
	Query       string         `json:"query"`
	SearchType  string         `json:"searchType"`
	IncludeBody bool           `json:"includeBody"`
	Markdown    string         `json:"markdown"`
	Results     []searchResult `json:"results"`
}

type searchResult struct {
	Title       string   `json:"title"`
	URL         string   `json:"url"`
	Type        string   `json:"type"`
	ParentNames []string `json:"parentNames"`
	VersionTime string   `json:"versionTime,omitempty"`
}

func (r *Reader) planSearch(call tool.Call) (tool.Operation, error) {
	input := struct {
		Query       string `json:"query"`
		AccountUID  string `json:"accountUid"`
		IncludeBody bool   `json:"includeBody"`
		ContextSize int    `json:"contextSize"`
		SearchType  string `json:"searchType"`
		PageSize    int    `json:"pageSize"`
	}{ContextSize: 48, SearchType: "hybrid"}
	err := tool.Decode("input", call.Input, &input)
	q := site.SearchQuery{
		Text: strings.TrimSpace(input.Query), Type: searchTypes[input.SearchType], IncludeBody: input.IncludeBody,
		ContextSize: input.ContextSize, Perspective: call.Account, PageSize: cmp.Or(input.PageSize, 20),
	}
	if utf8.RuneCountInString(q.Text) < 3 {
		q.PageSize = cmp.Or(input.PageSize, 30) // So few letters match much.
	}
	if err == nil && q.Text == "" {
		err = errors.New("input.query must not be blank")
	}
	if err == nil && input.AccountUID != "" {
		q.Account, err = accountOf("input.accountUid", input.AccountUID)
	}
	return remote(func(ctx context.Context) (any, error) {
		page, err := r.Site.Search(ctx, q)
		if err != nil {
			return nil, err
		}
		matches := first(page.Matches, q.PageSize)
		output := searchOutput{
			Summary: "Found " + count(len(matches), "result", "results") + " for " + oneLine(q.Text, maxNameRunes),
			Query:   q.Text, SearchType: input.SearchType, IncludeBody: q.IncludeBody, Results: []searchResult{},
		}
		output.Markdown = list(matches, "No results.", func(m site.Match) string {
			id := addressOf(m)
			output.Results = append(output.Results, searchResult{oneLine(m.Title, 2*maxLineRunes), id.String(), m.Type, first(m.ParentNames, maxEmbeds), m.VersionTime})
			place := strings.Join(slices.DeleteFunc(slices.Clone(m.ParentNames), func(name string) bool { return name == "" }), " / ")
			return link(m.Title, id) + " (" + oneLine(strings.TrimSuffix(m.Type+" in "+place, " in "), maxLineRunes) + ")"
		})
		return output, nil
	}), err
}

// addressOf leads to the comment that matched, where a site gives the document that it is on.
func addressOf(m site.Match) hypermedia.ID {
	if m.CommentID == "" {
		return m.ID
	}
	return hypermedia.ID{UID: m.ID.UID, Path: m.ID.Path + "/:comments/" + m.CommentID}
}
