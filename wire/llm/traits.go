package llm

import "strings"

// Traits is what is known about a model without asking its provider.
type Traits struct {
	// ContextWindow is in tokens.
	ContextWindow int
	Vision        bool
	// ReasoningLevels runs from the least effort to the most.
	ReasoningLevels []string
}

// Describe returns a model's traits, or cautious ones if the model is unknown.
func Describe(providerType, model string) Traits {
	var traits Traits
	if describe := providers[providerType].describe; describe != nil {
		traits = describe(model)
	}
	traits.ContextWindow = contextWindow(model)
	return traits
}

// contextWindow goes by name alone, since a model keeps its window behind a gateway.
func contextWindow(model string) int {
	name := strings.ToLower(model[strings.LastIndexByte(model, '/')+1:])
	major, minor := parseGPT(name)
	claude := strings.HasPrefix(name, "claude")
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
