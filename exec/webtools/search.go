package webtools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/web"
)

const defaultCount = 10

type searchOutput struct {
	Summary  string    `json:"summary"`
	Query    string    `json:"query"`
	Partial  bool      `json:"partial"`
	Markdown string    `json:"markdown"`
	Results  []web.Hit `json:"results"`
}

// Search returns web_search. Without a searcher's URL it is still listed, so that apps can show its grant.
func Search(searcher web.Searcher) tool.Callable {
	summary := "Search the web."
	if searcher.URL == "" {
		summary = "Not set up on this server."
	}
	return tool.Callable{
		Document: tool.Document{
			Name: "web_search", Summary: summary,
			Description: "Search the web. Results have a title, a URL and a snippet; read the URL for the page. partial says that some engine did not answer.",
			Input: json.RawMessage(`{"type":"object","additionalProperties":false,"required":["query"],"properties":{` +
				`"query":{"type":"string","minLength":1,"maxLength":1024},"count":{"type":"integer","minimum":1,"maximum":25,"default":10},` +
				`"category":{"type":"string","enum":["general","news"]},"timeRange":{"type":"string","enum":["day","week","month","year"]},` +
				`"language":{"type":"string","maxLength":16,"default":"en"}}}`),
		},
		Class: tool.Repeatable,
		Plan:  func(call tool.Call) (tool.Operation, error) { return planSearch(searcher, call) },
	}
}

func planSearch(searcher web.Searcher, call tool.Call) (tool.Operation, error) {
	var in struct {
		Query     string  `json:"query"`
		Count     float64 `json:"count"` // the schema takes 5.0 for an integer
		Category  string  `json:"category"`
		TimeRange string  `json:"timeRange"`
		Language  string  `json:"language"`
	}
	if err := tool.Decode("input", call.Input, &in); err != nil {
		return tool.Operation{}, err
	}
	query := web.Query{
		Text: strings.TrimSpace(in.Query), Count: cmp.Or(int(in.Count), defaultCount),
		Category: cmp.Or(in.Category, "general"), Language: cmp.Or(in.Language, "en"), TimeRange: in.TimeRange,
	}
	if query.Text == "" {
		return tool.Operation{}, errors.New("input.query is blank")
	}
	return tool.Operation{Perform: func(ctx context.Context, _ []byte) (any, error) {
		if searcher.URL == "" {
			return nil, errors.New("web search is not set up on this server; its operator can give --searxng-url")
		}
		found, err := searcher.Search(ctx, query)
		if err != nil {
			return nil, fmt.Errorf("the search server failed: %w", err)
		}
		return searchOutput{
			Summary: fmt.Sprintf("Found %d results for %q", len(found.Hits), cliptext.Headline(query.Text, 80)),
			Query:   query.Text, Partial: len(found.Down) > 0, Markdown: markdownOf(found), Results: found.Hits,
		}, nil
	}}, nil
}

// Apps render the markdown, so what a page says of itself must stay text there.
var (
	asText = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "<", `\<`, "*", `\*`, "_", `\_`, "`", "\\`")
	asLink = strings.NewReplacer("(", "%28", ")", "%29", "<", "%3C", ">", "%3E", " ", "%20", `\`, "%5C")
)

func markdownOf(found web.Found) string {
	var lines []string
	for i, hit := range found.Hits {
		line := fmt.Sprintf("%d. [%s](%s)", i+1, asText.Replace(cmp.Or(hit.Title, hit.URL)), asLink.Replace(hit.URL))
		if hit.Snippet != "" {
			line += ": " + asText.Replace(hit.Snippet)
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		lines = append(lines, "Nothing was found.")
	}
	if len(found.Down) > 0 {
		lines = append(lines, "", "These engines did not answer: "+asText.Replace(strings.Join(found.Down, ", "))+".")
	}
	return strings.Join(lines, "\n")
}
