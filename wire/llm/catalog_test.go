package llm_test

import (
	"math"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/llm"
)

func TestPrices(t *testing.T) {
	catalog, err := llm.ParseCatalog([]byte(`{
		"custom": {"*": {"price": {"input": 1, "output": 1}}, "big-*": {"price": {"input": 2, "output": 8, "cacheRead": 0}},
			"big-free": {"price": {"input": 0, "output": 0}}},
		"openai": {"gpt-4o": {"price": {"input": 1, "output": 3}}, "gpt-4.1": {"contextWindow": 9}}}`))
	if err != nil {
		t.Fatal(err)
	}
	small := llm.Usage{Input: 1000, Output: 100, CacheRead: 10_000, CacheWrite: 500}
	for _, c := range []struct {
		catalog     *llm.Catalog
		kind, model string
		usage       llm.Usage
		microUSD    float64
	}{
		{nil, "anthropic", "claude-sonnet-4-6", small, 3000 + 1500 + 3000 + 1875},
		{nil, "openai", "gpt-4.1-2025-04-14", small, 2000 + 800 + 5000 + 1000},
		{nil, "openai", "gpt-5.4", llm.Usage{Input: 272_000}, 272_000 * 2.5},
		{nil, "openai", "gpt-5.4", llm.Usage{Input: 272_000, CacheRead: 2}, 272_000*5 + 1},
		{catalog, "openai", "gpt-4o", small, 11_500 + 300},
		{catalog, "openai", "gpt-4.1", small, 2000 + 800 + 5000 + 1000},
		{catalog, "custom", "any", small, 11_600},
		{catalog, "custom", "big-one", small, 2000 + 800 + 1000},
		{catalog, "custom", "big-free", small, 0},
	} {
		price, known := c.catalog.Price(c.kind, c.model)
		if got := price.Cost(c.usage) * 1e6; !known || math.Abs(got-c.microUSD) > 1e-6 {
			t.Errorf("%s %s: got %v (known: %t), want %v", c.kind, c.model, got, known, c.microUSD)
		}
	}
	for _, name := range []string{"ollama llama3", "openai gpt-unheard-of", "openrouter openrouter/auto", "nope gpt-4o"} {
		kind, model, _ := strings.Cut(name, " ")
		if price, known := catalog.Price(kind, model); known {
			t.Errorf("%s has the price %+v", name, price)
		}
	}
	if traits := catalog.Describe("openai", "gpt-4.1"); traits.ContextWindow != 9 || !traits.Vision {
		t.Errorf("a correction must replace only what it names: %+v", traits)
	}
}

func TestBadCatalogsAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		`[]`:                               "must be JSON such as",
		`{} {}`:                            "more text",
		`{"opnai":{}}`:                     `"opnai" is not supported`,
		`{"custom":{"m":{"prize":{}}}}`:    `custom model "m": json: unknown field "prize"`,
		`{"custom":{"m":{"price":{}}}}`:    "needs input and output",
		`{"custom":{"m":{"maxOutput":0}}}`: "above zero",
		`{"custom":{"m":{"reasoningLevels":["huge"]}}}`:                                   `"huge" is not one of`,
		`{"custom":{"m":{"price":{"input":-1,"output":1}}}}`:                              "negative",
		`{"custom":{"m":{"price":{"input":1,"output":1,"cached":1}}}}`:                    `unknown field "cached"`,
		`{"custom":{"m":{"price":{"input":1,"output":1,"long":{"input":2,"output":2}}}}}`: `needs "above"`,
	} {
		if _, err := llm.ParseCatalog([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
