package llm

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

var (
	gptVersion = regexp.MustCompile(`^gpt-(\d{1,2})(?:\.(\d+))?(?:$|[^\d])`)
	oSeries    = regexp.MustCompile(`^o[134](?:$|-)`)
)

var openAI = provider{baseURL: "https://api.openai.com/v1", hosted: true, describe: describeOpenAI, open: openOpenAI, list: listOpenAI}

// openOpenAI uses Responses for a model that reasons, since only that API lets it keep its reasoning between calls.
func openOpenAI(m *model) (format, error) {
	turnOffGPT(m)
	if len(m.traits.efforts) > 0 || m.StoreResponses {
		return &responses{model: m, summaries: true}, nil
	}
	return chat{model: m, capName: newCapField, maxCallID: 40, tune: func(a *attempt, s settings, _ http.Header) {
		if s["store"] = "false"; a.CacheKey != "" {
			s["prompt_cache_key"] = quote(a.CacheKey)
		}
	}}, nil
}

// turnOffGPT turns reasoning off if no level is set. Models after GPT-5 are left to their default.
func turnOffGPT(m *model) {
	if major, _ := parseGPT(m.Model); major == 5 {
		m.turnOffUnlessSet()
	}
}

func describeOpenAI(model string) Traits {
	major, minor := parseGPT(model)
	switch {
	case oSeries.MatchString(model):
		blind := strings.HasPrefix(model, "o1-mini") || strings.HasPrefix(model, "o3-mini")
		return Traits{Vision: !blind, ReasoningLevels: []string{"low", "medium", "high"}, alwaysReasons: true}
	case major >= 5 && strings.Contains(model, "-chat"):
		return Traits{Vision: true}
	case major >= 5:
		return Traits{Vision: true, ReasoningLevels: gptLevels(major, minor), alwaysReasons: major > 5 || minor == 0}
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
