package hmread

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

const (
	defaultQueryPage = 50
	maxFilterBytes   = 16 << 10
	maxWarnings      = 20
)

var queryDocument = tool.Document{
	Name: "query", Summary: "List Seed documents by their attributes, space or path.",
	Description: `List the documents on the Seed site whose attributes (metadata) match. Give q, filter or both. The terms of q:
- k=v, k!=v, k<v, k<=v, k>v, k>=v. Unquoted digits are integers, and true and false booleans.
- k:text or k~text contains, and k^text starts with, ignoring case.
- has:k, missing:k
- in:<account id or hm:// URL>, path:/a, path:/a/*
Join them with AND (or a space), OR, NOT and parentheses. Nested keys are dotted, and quotes allow spaces. Example: status="in review" priority>=3 NOT has:owner
Free words match nothing here: use search. The attributes callable lists the keys and values in use.`,
	Input: json.RawMessage(`{"type":"object","properties":{"q":{"type":"string","maxLength":4000},` +
		`"filter":{"type":"object","description":"The site's own DocumentFilter, as a result shows it."},` +
		`"sort":{"type":"array","maxItems":8,"items":{"type":"object","description":"One of key and attribute.","properties":{"key":{"type":"string","maxLength":500},` +
		`"attribute":{"type":"string","enum":["NAME","PATH","CREATE_TIME","UPDATE_TIME","ACTIVITY_TIME","COMMENT_COUNT"]},"descending":{"type":"boolean"}},"additionalProperties":false}},` +
		`"pageSize":{"type":"integer","minimum":1,"maximum":100},"pageToken":{"type":"string","maxLength":4000}},"additionalProperties":false}`),
}

type queryOutput struct {
	Summary       string        `json:"summary"`
	Q             string        `json:"q,omitempty"`
	Warnings      []string      `json:"warnings,omitempty"`
	NextPageToken string        `json:"nextPageToken,omitempty"`
	Filter        site.Filter   `json:"filter"`
	Sort          []site.Sort   `json:"sort,omitempty"`
	Markdown      string        `json:"markdown"`
	Results       []queryResult `json:"results"`
}

type queryResult struct {
	URL        string        `json:"url"`
	Name       string        `json:"name,omitempty"`
	Account    string        `json:"account"`
	Path       string        `json:"path"`
	Attributes site.Metadata `json:"attributes"`
	Authors    []string      `json:"authors"`
	UpdateTime string        `json:"updateTime"`
	Version    string        `json:"version"`
}

func (r *Reader) planQuery(call tool.Call) (tool.Operation, error) {
	var input struct {
		Q         string          `json:"q"`
		Filter    json.RawMessage `json:"filter"`
		Sort      []site.Sort     `json:"sort"`
		PageSize  int             `json:"pageSize"`
		PageToken string          `json:"pageToken"`
	}
	if err := tool.Decode("input", call.Input, &input); err != nil {
		return tool.Operation{}, err
	}
	var raw site.Metadata // which keeps whole numbers whole
	if len(input.Filter) > maxFilterBytes || len(input.Filter) > 0 && json.Unmarshal(input.Filter, &raw) != nil {
		return tool.Operation{}, fmt.Errorf("input.filter must be an object of at most %d KiB", maxFilterBytes>>10)
	}
	for _, by := range input.Sort {
		if (by.Key == "") == (by.Builtin == "") {
			return tool.Operation{}, errors.New("each of input.sort needs exactly one of key and attribute")
		}
	}
	parsed, warnings := site.ParseFilter(input.Q)
	warnings = first(warnings, maxWarnings)
	q := site.DocumentQuery{
		Filter: site.And(parsed, site.Filter(raw)), Sort: input.Sort, PageSize: cmp.Or(input.PageSize, defaultQueryPage), PageToken: input.PageToken,
	}
	if q.Filter == nil {
		return tool.Operation{}, errors.New(strings.Join(append([]string{"give q or filter a condition, such as has:name or in:<account id>"}, warnings...), "; "))
	}
	return remote(func(ctx context.Context) (any, error) {
		page, err := r.Site.QueryDocuments(ctx, q)
		if err != nil {
			return nil, err
		}
		documents := first(page.Documents, q.PageSize)
		output := queryOutput{
			Summary: "Found " + count(len(documents), "document", "documents"), Q: input.Q, Warnings: warnings,
			NextPageToken: page.NextPageToken, Filter: q.Filter, Sort: q.Sort, Results: []queryResult{},
		}
		output.Markdown = list(documents, "No documents match.", func(d site.Document) string {
			attributes := site.Metadata{}
			maps.Copy(attributes, d.Metadata)
			output.Results = append(output.Results, queryResult{
				d.ID().String(), d.Metadata.Text("name"), d.Account, d.Path, attributes, first(d.Authors, maxAuthors), timeText(d.UpdateTime), d.Version,
			})
			return documentLine(d)
		})
		return output, nil
	}), nil
}

func documentLine(d site.Document) string {
	line, others := link(titleOf(d.Metadata, d.ID()), d.ID()), maps.Clone(d.Metadata)
	if delete(others, "name"); len(others) > 0 {
		line += " " + jsonLine(others)
	}
	return line
}

func jsonLine(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It came from JSON.
	return oneLine(text.String(), maxLineRunes)
}
