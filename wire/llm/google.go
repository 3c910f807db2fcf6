package llm

import (
	"context"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

var google = provider{
	baseURL: "https://generativelanguage.googleapis.com/v1beta", hosted: true, describe: describeGemini, list: listGoogle,
	authorize: func(e *endpoint) error { return e.sendKeyAs("X-Goog-Api-Key", "") },
	open:      func(m *model) (format, error) { return openGemini(m, "") },
}

func isGemini(model string) bool { return strings.Contains(model, "gemini") }

var geminiName = regexp.MustCompile(`gemini-(\d{1,2})(?:\.(\d))?(?:\D|$)`)

// geminiVersion returns 25 for Gemini 2.5. A name without a version counts as new.
func geminiVersion(model string) int {
	match := geminiName.FindStringSubmatch(model)
	if match == nil {
		return 30
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	return 10*major + minor
}

func describeGemini(model string) Traits {
	version := geminiVersion(model)
	switch {
	case !isGemini(model):
		return Traits{}
	case version < 25:
		return Traits{Vision: true, MaxOutput: 8192}
	}
	return Traits{Vision: true, ReasoningLevels: []string{"minimal", "low", "medium", "high"}}
}

func listGoogle(ctx context.Context, e *endpoint) ([]Listed, error) {
	return listPages(func(cursor string) (models []Listed, next string, err error) {
		query := url.Values{"pageSize": {"1000"}}
		if cursor != "" {
			query.Set("pageToken", cursor)
		}
		page, err := e.get(ctx, outgoing{path: "/models?" + query.Encode()})
		for _, entry := range page.Get("models").ForEach {
			if entry.Get(`supportedGenerationMethods.#(=="generateContent")`).Exists() {
				models = append(models, Listed{strings.TrimPrefix(entry.Get("name").Str, "models/"), entry.Get("displayName").Str})
			}
		}
		return models, page.Get("nextPageToken").Str, err
	})
}
