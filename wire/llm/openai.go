package llm

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

var (
	gptVersion = regexp.MustCompile(`^gpt-(\d{1,2})(?:\.(\d+))?(?:$|[^\d])`)
	oSeries    = regexp.MustCompile(`^o[134](?:$|-)`)
)

func openOpenAI(config Config, traits Traits) (Model, error) {
	settings := chatSettings()
	settings["store"] = json.RawMessage("false")
	if config.ReasoningLevel != "" {
		settings["reasoning_effort"] = appendString(nil, config.ReasoningLevel)
	} else if major, minor := parseGPT(config.Model); major == 5 && minor > 0 && traits.ReasoningLevels != nil {
		settings["reasoning_effort"] = json.RawMessage(`"none"`)
	}
	return openChat(config, traits, settings)
}

func describeOpenAI(model string) Traits {
	major, minor := parseGPT(model)
	switch {
	case oSeries.MatchString(model):
		blind := strings.HasPrefix(model, "o1-mini") || strings.HasPrefix(model, "o3-mini")
		return Traits{Vision: !blind, ReasoningLevels: []string{"low", "medium", "high"}}
	case strings.HasPrefix(model, "gpt-5-chat"):
		return Traits{Vision: true}
	case major >= 5:
		return Traits{Vision: true, ReasoningLevels: gptLevels(major, minor)}
	}
	vision := major == 4 && minor == 1 || strings.HasPrefix(model, "gpt-4o") || strings.HasPrefix(model, "gpt-4-turbo")
	return Traits{Vision: vision}
}

func gptLevels(major, minor int) []string {
	switch {
	case major > 5:
		return []string{"low", "medium", "high", "xhigh", "max"}
	case minor > 1:
		return []string{"low", "medium", "high", "xhigh"}
	case minor == 1:
		return []string{"low", "medium", "high"}
	}
	return []string{"minimal", "low", "medium", "high"}
}

// parseGPT returns zero for each part of the version that the name lacks.
func parseGPT(model string) (major, minor int) {
	if match := gptVersion.FindStringSubmatch(model); match != nil {
		major, _ = strconv.Atoi(match[1])
		minor, _ = strconv.Atoi(match[2])
	}
	return major, minor
}
