package hmread

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

const (
	defaultAttributesPage = 50
	maxAttributesPage     = 200
)

var attributesDocument = tool.Document{
	Name: "attributes", Summary: "List the attribute names and values that Seed documents use.",
	Description: "Without key, list the names of the attributes that documents on the Seed site have, and their kinds. " +
		"With a dotted key, list that attribute's values. Use it to write a query.",
	Input: json.RawMessage(`{"type":"object","properties":{"key":{"type":"string","maxLength":500},` +
		`"kind":{"type":"string","enum":["string","int","bool"],"description":"With key: only values of this kind."},` +
		`"parent":{"type":"string","maxLength":500,"description":"Without key: the names inside this dotted object."},` +
		`"recursive":{"type":"boolean","description":"Without key: nested names too."},` +
		`"account":{"type":"string","description":"Only in this account's space."},"prefix":{"type":"string","maxLength":500},` +
		`"pageSize":{"type":"integer","minimum":1,"maximum":200},"pageToken":{"type":"string","maxLength":4000}},"additionalProperties":false}`),
}

type attributesInput struct {
	Key       string    `json:"key"`
	Kind      site.Kind `json:"kind"`
	Parent    string    `json:"parent"`
	Recursive bool      `json:"recursive"`
	Account   string    `json:"account"`
	Prefix    string    `json:"prefix"`
	PageSize  int       `json:"pageSize"`
	PageToken string    `json:"pageToken"`
}

type attributesOutput struct {
	Summary       string               `json:"summary"`
	Key           string               `json:"key,omitempty"`
	NextPageToken string               `json:"nextPageToken,omitempty"`
	Markdown      string               `json:"markdown"`
	Names         []site.AttributeName `json:"names,omitzero"`
	Values        []attributeValue     `json:"values,omitzero"`
}

type attributeValue struct {
	Kind  site.Kind `json:"kind"`
	Value any       `json:"value"`
}

func dotted(key string) []string {
	return strings.FieldsFunc(key, func(r rune) bool { return r == '.' })
}

func (r *Reader) planAttributes(call tool.Call) (tool.Operation, error) {
	var input attributesInput
	err := tool.Decode("input", call.Input, &input)
	if err == nil && input.Account != "" {
		input.Account, err = accountOf("input.account", input.Account)
	}
	input.PageSize = cmp.Or(input.PageSize, defaultAttributesPage)
	return remote(func(ctx context.Context) (any, error) {
		if len(dotted(input.Key)) == 0 {
			return r.attributeNames(ctx, input)
		}
		return r.attributeValues(ctx, input)
	}), err
}

func (r *Reader) attributeNames(ctx context.Context, input attributesInput) (any, error) {
	page, err := r.Site.ListAttributeNames(ctx, site.NameQuery{
		Account: input.Account, Parent: dotted(input.Parent), Recursive: input.Recursive,
		Prefix: input.Prefix, PageSize: input.PageSize, PageToken: input.PageToken,
	})
	names := first(page.Names, input.PageSize)
	return attributesOutput{
		Summary: "Listed " + count(len(names), "attribute", "attributes"), NextPageToken: page.NextPageToken, Names: names,
		Markdown: list(names, "No attributes.", func(n site.AttributeName) string { return oneLine(fmt.Sprint(n.Name, " ", n.Kinds), maxLineRunes) }),
	}, err
}

// attributeValues asks for one kind at a time, as a site demands. So it has a next page only for a single kind.
func (r *Reader) attributeValues(ctx context.Context, input attributesInput) (any, error) {
	kinds, err := r.kindsOf(ctx, input)
	if err != nil {
		return nil, err
	}
	if len(kinds) > 1 && input.PageToken != "" {
		return nil, errors.New("this key has values of several kinds, so input.pageToken needs input.kind")
	}
	output := attributesOutput{Key: input.Key, Values: []attributeValue{}}
	var more string
	for _, kind := range kinds {
		page, err := r.Site.ListAttributeValues(ctx, site.ValueQuery{
			Path: dotted(input.Key), Kind: kind, Account: input.Account, Prefix: input.Prefix, PageSize: input.PageSize, PageToken: input.PageToken,
		})
		if err != nil {
			return nil, err
		}
		for _, value := range first(page.Values, input.PageSize) {
			output.Values = append(output.Values, attributeValue{kind, value})
		}
		if len(kinds) == 1 {
			output.NextPageToken = page.NextPageToken
		} else if page.NextPageToken != "" {
			more += fmt.Sprintf("\n\nThere are more of kind %s; ask for that kind to page through them.", kind)
		}
	}
	output.Summary = "Listed " + count(len(output.Values), "value", "values") + " of " + oneLine(input.Key, maxNameRunes)
	output.Markdown = list(output.Values, "No values.", func(v attributeValue) string { return jsonLine(v.Value) }) + more
	return output, nil
}

// kindsOf returns the kind that was asked for, or else the scalar kinds that the key has.
func (r *Reader) kindsOf(ctx context.Context, input attributesInput) ([]site.Kind, error) {
	if input.Kind != "" {
		return []site.Kind{input.Kind}, nil
	}
	path := dotted(input.Key)
	parent, name := path[:len(path)-1], path[len(path)-1]
	page, err := r.Site.ListAttributeNames(ctx, site.NameQuery{Account: input.Account, Parent: parent, Prefix: name, PageSize: maxAttributesPage})
	return slices.DeleteFunc([]site.Kind{"string", "int", "bool"}, func(kind site.Kind) bool {
		return !slices.ContainsFunc(page.Names, func(n site.AttributeName) bool {
			return (strings.EqualFold(n.Name, name) || strings.EqualFold(n.Name, input.Key)) && slices.Contains(n.Kinds, kind)
		})
	}), err
}
