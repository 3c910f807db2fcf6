package llm

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// modelsJSON is made by internal/trimmodels. models.LICENSE gives its source and date.
//
//go:embed models.json
var modelsJSON []byte

// builtIn is decoded on first use, which keeps it out of start-up.
var builtIn = sync.OnceValue(func() (table modelTable) {
	if err := json.Unmarshal(modelsJSON, &table); err != nil {
		panic(err)
	}
	return table
})

// Catalog says what models cost and what they can do: the built-in table, under
// an operator's corrections. A nil Catalog is the built-in table alone.
type Catalog struct{ overrides modelTable }

// modelTable is by provider type, then by model.
type modelTable map[string]map[string]modelEntry

// modelEntry says nothing about the fields that are nil.
type modelEntry struct {
	ContextWindow   *int
	MaxOutput       *int
	Vision          *bool
	ReasoningLevels *[]string
	AlwaysReasons   *bool
	Price           *Price
}

// ParseCatalog reads an operator's corrections, which have the form of
// models.json. A name that ends in * stands for all the models that start so.
func ParseCatalog(text []byte) (*Catalog, error) {
	var given map[string]map[string]json.RawMessage
	if err := decodeStrictly(text, &given); err != nil {
		return nil, fmt.Errorf(`must be JSON such as {"custom": {"my-model": {"price": {"input": 1, "output": 2}}}}: %w`, err)
	}
	catalog := &Catalog{overrides: modelTable{}}
	for providerType, models := range given {
		if _, err := providerOf(providerType); err != nil {
			return nil, err
		}
		catalog.overrides[providerType] = map[string]modelEntry{}
		for name, text := range models {
			entry, err := parseEntry(text)
			if err != nil {
				return nil, fmt.Errorf("%s model %q: %w", providerType, name, err)
			}
			catalog.overrides[providerType][name] = entry
		}
	}
	return catalog, nil
}

func parseEntry(text []byte) (entry modelEntry, err error) {
	if err := decodeStrictly(text, &entry); err != nil {
		return entry, err
	}
	if entry.ContextWindow != nil && *entry.ContextWindow <= 0 || entry.MaxOutput != nil && *entry.MaxOutput <= 0 {
		return entry, errors.New("contextWindow and maxOutput must be above zero")
	}
	if entry.ReasoningLevels != nil {
		for _, level := range *entry.ReasoningLevels {
			if !slices.Contains(allLevels, level) {
				return entry, fmt.Errorf("reasoning level %q is not one of: %s", level, strings.Join(allLevels, ", "))
			}
		}
		*entry.ReasoningLevels = levelsIn(*entry.ReasoningLevels)
	}
	return entry, nil
}

// decodeStrictly refuses a misspelt field, which would otherwise leave a wrong price in force.
func decodeStrictly(text []byte, value any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(value); err != nil {
		return err
	}
	if decoder.More() {
		return errors.New("there is more text after the JSON object")
	}
	return nil
}

// Price returns false for a model whose price is unknown.
func (c *Catalog) Price(providerType, model string) (price Price, known bool) {
	for _, entry := range append([]modelEntry{listed(providerType, model)}, c.corrections(providerType, model)...) {
		if entry.Price != nil {
			price, known = *entry.Price, true
		}
	}
	return price, known
}

// snapshotDate ends the name of a model that is pinned to one release.
var snapshotDate = regexp.MustCompile(`[-@]20\d\d-?\d\d-?\d\d$`)

// listed returns the built-in entry for a model, or an empty one.
func listed(providerType, model string) modelEntry {
	models := builtIn()[providerType]
	if entry, found := models[model]; found {
		return entry
	}
	return models[snapshotDate.ReplaceAllString(model, "")]
}

// corrections returns the operator's entries for a model, the most specific last.
func (c *Catalog) corrections(providerType, model string) (entries []modelEntry) {
	if c == nil || len(c.overrides[providerType]) == 0 {
		return nil
	}
	models := c.overrides[providerType]
	for length := range len(model) + 1 {
		if entry, found := models[model[:length]+"*"]; found {
			entries = append(entries, entry)
		}
	}
	return append(entries, models[model])
}

func override[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
