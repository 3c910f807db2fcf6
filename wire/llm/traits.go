package llm

import (
	"slices"
	"strings"
)

// allLevels runs from the least effort to the most.
var allLevels = []string{"minimal", "low", "medium", "high", "xhigh", "max"}

// Traits is what is known about a model without asking its provider.
type Traits struct {
	// ContextWindow is in tokens.
	ContextWindow int
	// MaxOutput is the most tokens that the model can write in one reply, or 0 if that is unknown.
	MaxOutput int
	Vision    bool
	// ReasoningLevels are those that a definition may name, from the least effort to the most.
	ReasoningLevels []string

	// efforts are the levels that the provider takes. Released apps offer a few
	// more, going by the model's name, and the nearest effort stands in for those.
	efforts []string
	// alwaysReasons means that the provider refuses to turn reasoning off.
	alwaysReasons bool
}

// Describe returns a model's traits. For a model that is not listed they are
// cautious, and follow from its name.
func (c *Catalog) Describe(providerType, model string) Traits {
	var traits Traits
	if describe := providers[providerType].describe; describe != nil {
		traits = describe(model)
	}
	traits.ContextWindow = contextWindow(model)
	traits.efforts = traits.ReasoningLevels
	byName := traits.ReasoningLevels
	entry := listed(providerType, model)
	if providerType == "vertex" && isClaude(model) { // the table lists Claude under its maker, whose prices differ
		entry = listed("anthropic", model)
	}
	traits.apply(entry)
	if len(traits.efforts) > 0 {
		traits.ReasoningLevels = levelsIn(slices.Concat(byName, traits.efforts))
	}
	for _, entry := range c.corrections(providerType, model) {
		traits.apply(entry)
	}
	return traits
}

func (t *Traits) apply(entry modelEntry) {
	override(&t.ContextWindow, entry.ContextWindow)
	override(&t.MaxOutput, entry.MaxOutput)
	override(&t.Vision, entry.Vision)
	override(&t.ReasoningLevels, entry.ReasoningLevels)
	override(&t.efforts, entry.ReasoningLevels)
	if entry.ReasoningLevels != nil {
		t.alwaysReasons = false // unless the entry says so
	}
	override(&t.alwaysReasons, entry.AlwaysReasons)
}

// nearest returns the effort that is closest to level, the higher one in a tie.
func nearest(level string, efforts []string) string {
	distance := func(effort string) int { // "none" is at -1
		d := slices.Index(allLevels, effort) - slices.Index(allLevels, level)
		return max(2*d-1, -2*d)
	}
	if len(efforts) == 0 {
		return level
	}
	return slices.MinFunc(efforts, func(a, b string) int { return distance(a) - distance(b) })
}

// levelsIn returns the levels among names, in order and once each.
func levelsIn(names []string) []string {
	return slices.DeleteFunc(slices.Clone(allLevels), func(level string) bool { return !slices.Contains(names, level) })
}

// contextWindow goes by name alone, since a model keeps its window behind a gateway.
func contextWindow(model string) int {
	name := strings.ToLower(model[strings.LastIndexByte(model, '/')+1:])
	major, minor := parseGPT(name)
	claude := isClaude(name)
	switch {
	case claude && (strings.Contains(name, "[1m]") || strings.Contains(name, "-1m")):
		return 1_000_000
	case claude, oSeries.MatchString(name):
		return 200_000
	case strings.HasPrefix(name, "gemini"):
		return 1_048_576
	case major == 4 && minor == 1:
		return 1_047_576
	case major >= 5:
		return 400_000
	}
	return 128_000
}
