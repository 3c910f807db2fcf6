// Command trimmodels prints wire/llm/models.json, given the dist/providers/data
// folder of the npm package @earendil-works/pi-ai.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// files names the source of each provider type.
var files = map[string]string{
	"anthropic": "anthropic", "bedrock": "amazon-bedrock", "deepseek": "deepseek", "google": "google", "groq": "groq",
	"openai": "openai", "openrouter": "openrouter", "vertex": "google-vertex", "xai": "xai",
}

type sourceModel struct {
	ID, Type                 string
	Reasoning                bool
	Input                    []string
	ContextWindow, MaxTokens int
	Cost                     struct {
		sourceRates
		Tiers []sourceRates
	}
	ThinkingLevelMap map[string]*string
}

type sourceRates struct {
	InputTokensAbove                     int64
	Input, Output, CacheRead, CacheWrite float64
}

type model struct {
	ContextWindow   int      `json:"contextWindow,omitempty"`
	MaxOutput       int      `json:"maxOutput,omitempty"`
	Vision          bool     `json:"vision"`
	ReasoningLevels []string `json:"reasoningLevels"`
	AlwaysReasons   bool     `json:"alwaysReasons,omitempty"`
	Price           *price   `json:"price,omitempty"`
}

// price leaves out a cache rate of zero, by which the source means that there is no separate one.
type price struct {
	Above      int64   `json:"above,omitempty"`
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead,omitempty"`
	CacheWrite float64 `json:"cacheWrite,omitempty"`
	Long       *price  `json:"long,omitempty"`
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: trimmodels FOLDER")
	}
	separator := "{"
	for _, providerType := range slices.Sorted(maps.Keys(files)) {
		models, err := read(filepath.Join(os.Args[1], files[providerType]+".json"))
		if err != nil {
			log.Fatal(err)
		}
		var lines []string
		for _, id := range slices.Sorted(maps.Keys(models)) {
			if providerType != "bedrock" || strings.Contains(id, "anthropic.claude") {
				encoded, _ := json.Marshal(trim(models[id])) // cannot fail: the numbers came from JSON
				lines = append(lines, fmt.Sprintf("%q:%s", id, encoded))
			}
		}
		fmt.Printf("%s\n%q:{\n%s\n}", separator, providerType, strings.Join(lines, ",\n"))
		separator = ","
	}
	fmt.Println("\n}")
}

func read(path string) (map[string]sourceModel, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var byAPI map[string]map[string]sourceModel
	if err := json.Unmarshal(text, &byAPI); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	models := map[string]sourceModel{}
	for _, group := range byAPI {
		for _, source := range group {
			if source.Type == "chat" {
				models[source.ID] = source
			}
		}
	}
	return models, nil
}

func trim(source sourceModel) model {
	m := model{
		ContextWindow: source.ContextWindow, MaxOutput: source.MaxTokens,
		Vision: slices.Contains(source.Input, "image"), ReasoningLevels: []string{},
	}
	// In the source, null rules a level out, and the two highest exist only where they are named.
	for i, level := range []string{"minimal", "low", "medium", "high", "xhigh", "max"} {
		if sent, named := source.ThinkingLevelMap[level]; source.Reasoning && (sent != nil || !named && i < 4) {
			m.ReasoningLevels = append(m.ReasoningLevels, level)
		}
	}
	off, named := source.ThinkingLevelMap["off"]
	m.AlwaysReasons = source.Reasoning && named && off == nil

	// The source also writes zero for a price that it does not know.
	if source.Cost.Input > 0 || strings.HasSuffix(source.ID, ":free") {
		m.Price = priceOf(source.Cost.sourceRates)
		last := m.Price
		for _, tier := range source.Cost.Tiers {
			last.Long = priceOf(tier)
			last = last.Long
		}
	}
	return m
}

func priceOf(r sourceRates) *price {
	return &price{Above: r.InputTokensAbove, Input: r.Input, Output: r.Output, CacheRead: r.CacheRead, CacheWrite: r.CacheWrite}
}
