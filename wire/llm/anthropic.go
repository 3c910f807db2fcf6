package llm

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

const anthropicVersion = "2023-06-01"

var anthropic = provider{
	baseURL: "https://api.anthropic.com", hosted: true, describe: describeClaude, list: listAnthropic,
	authorize: func(e *endpoint) error { return e.sendKeyAs("X-Api-Key", "") },
	open: func(m *model) (format, error) {
		return openClaude(m, func(s settings, beta string) outgoing {
			s["model"], s["stream"] = quote(m.Model), "true"
			header := betaHeader(beta)
			header.Set("Anthropic-Version", anthropicVersion)
			return outgoing{path: "/v1/messages", header: header}
		}), nil
	},
}

func betaHeader(beta string) http.Header {
	if beta == "" {
		return http.Header{}
	}
	return http.Header{"Anthropic-Beta": {beta}}
}

func isClaude(model string) bool { return strings.Contains(model, "claude") }

// claudeName matches claude-3-7-sonnet and claude-opus-4-6, but takes no date for a minor version.
var claudeName = regexp.MustCompile(`claude-(?:[a-z]+-)?(\d{1,2})(?:[-.](\d)(?:\D|$))?`)

// claudeVersion returns 46 for Claude 4.6. A name without a version counts as new.
func claudeVersion(model string) int {
	match := claudeName.FindStringSubmatch(model)
	if match == nil {
		return 50
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	return 10*major + minor
}

func describeClaude(model string) Traits {
	version := claudeVersion(model)
	switch {
	case !isClaude(model) || version < 30:
		return Traits{}
	case version < 35:
		return Traits{Vision: true, MaxOutput: 4096}
	case version < 37:
		return Traits{Vision: true, MaxOutput: 8192}
	}
	return Traits{Vision: true, ReasoningLevels: []string{"minimal", "low", "medium", "high"}, alwaysReasons: version >= 50}
}

func listAnthropic(ctx context.Context, e *endpoint) ([]Listed, error) {
	return listPages(func(cursor string) (models []Listed, next string, err error) {
		query := url.Values{"limit": {"1000"}}
		if cursor != "" {
			query.Set("after_id", cursor)
		}
		page, err := e.get(ctx, outgoing{path: "/v1/models?" + query.Encode(), header: http.Header{"Anthropic-Version": {anthropicVersion}}})
		for _, entry := range page.Get("data").ForEach {
			models = append(models, Listed{entry.Get("id").Str, entry.Get("display_name").Str})
		}
		if page.Get("has_more").Bool() {
			next = page.Get("last_id").Str
		}
		return models, next, err
	})
}
