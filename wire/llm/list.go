package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/seed-agents/seed-agents/wire/cliptext"
)

// A list of models is cut at these bounds. OpenRouter's, the longest, is about a tenth of them.
const (
	maxListed    = 5000
	maxListBytes = 16 << 20
	maxListPages = 20
	maxModelName = 256
	listTimeout  = 30 * time.Second
)

// Listed is a model that a provider offers.
type Listed struct{ ID, Name string }

type lister func(context.Context, *endpoint) ([]Listed, error)

// List asks a provider for its models. A failure of the provider is an *Error;
// any other error is a fault in config, or ctx.Err().
func List(ctx context.Context, config Config) ([]Listed, error) {
	e, err := openEndpoint(config)
	if err != nil {
		return nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	offered, err := e.kind.list(bounded, e)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && bounded.Err() != nil:
		return nil, transient("the provider did not list its models within %s", listTimeout)
	case err != nil:
		return nil, presentable(err, e.secrets)
	}
	var models []Listed
	seen := map[string]bool{"": true}
	for _, model := range offered {
		if id := strings.ToValidUTF8(model.ID, ""); !seen[id] && len(id) <= maxModelName && len(models) < maxListed {
			seen[id] = true
			models = append(models, Listed{id, cliptext.Bytes(strings.ToValidUTF8(cmp.Or(model.Name, id), ""), maxModelName)})
		}
	}
	return models, nil
}

func (e *endpoint) get(ctx context.Context, out outgoing) (gjson.Result, error) {
	response, err := e.send(ctx, out)
	if err != nil {
		return gjson.Result{}, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxListBytes+1))
	switch {
	case err != nil:
	case len(body) > maxListBytes:
		err = final("the provider's list of models is larger than the limit of %d MiB", maxListBytes>>20)
	case !json.Valid(body):
		err = final("the provider's list of models is not JSON; check its baseUrl, which usually ends in /v1")
	case isPresent(gjson.GetBytes(body, "error")):
		err = reportedError(string(body), 0)
	default:
		return gjson.ParseBytes(body), nil
	}
	return gjson.Result{}, err
}

// listPages stops at a cursor that it has seen.
func listPages(page func(cursor string) (models []Listed, next string, err error)) (all []Listed, _ error) {
	for cursors := []string{""}; ; {
		models, next, err := page(cursors[len(cursors)-1])
		if all = append(all, models...); err != nil || slices.Contains(cursors, next) || len(cursors) == maxListPages || len(all) >= maxListed {
			return all, err
		}
		cursors = append(cursors, next)
	}
}

func listOpenAI(ctx context.Context, e *endpoint) (models []Listed, _ error) {
	page, err := e.get(ctx, outgoing{path: "/models"})
	if !page.IsArray() { // some servers send the bare list
		page = page.Get("data")
	}
	for _, entry := range page.ForEach {
		models = append(models, Listed{entry.Get("id").Str, entry.Get("name").Str})
	}
	return models, err
}

// listCatalog is for the clouds, whose lists need rights beyond those to run a model.
func listCatalog(_ context.Context, e *endpoint) (models []Listed, _ error) {
	ids := slices.Collect(maps.Keys(builtIn()[e.Type]))
	if e.Type == "vertex" {
		for id := range builtIn()["anthropic"] {
			if date := snapshotDate.FindString(id); date != "" {
				id = strings.TrimSuffix(id, date) + "@" + date[1:]
			}
			ids = append(ids, id)
		}
	}
	if e.Catalog != nil {
		ids = slices.AppendSeq(ids, maps.Keys(e.Catalog.overrides[e.Type]))
	}
	for _, id := range slices.Sorted(slices.Values(ids)) {
		if !strings.HasSuffix(id, "*") {
			models = append(models, Listed{ID: id})
		}
	}
	return models, nil
}
