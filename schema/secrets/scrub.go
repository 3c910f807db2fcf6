package secrets

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
)

const (
	removed = "[secret removed]"
	// A shorter value would match ordinary text.
	leastScrubbed = 8
)

// knownShapes matches credentials that the vault never saw, by the prefixes that their
// issuers give them, and a webhook's URL with its secret. Group 1 is kept.
var knownShapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[\w\s+/=\\:,]|-\w)*(?:-----END [A-Z ]*PRIVATE KEY-----)?` +
		`|(Bearer |/webhooks/[\w-]+/)[\w.~+/=-]{20,}|(?:\b|(\\[nrt]))(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abpr]-|AIza)[\w-]{20,}|\bAKIA[A-Z0-9]{16}\b`)
})

var shapeHints = strings.Fields(`-----BEGIN Bearer /webhooks/ sk- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xox AIza AKIA`)

// Scrubber returns a function that removes account's secrets from text, with others
// that the caller knows: as they are, and as JSON, a URL, base64 or hex writes them.
func (v *Vault) Scrubber(q database.Reader, account string, others ...string) (func(string) string, error) {
	names, err := database.All(q, database.ScanValue[string], `SELECT name FROM secrets WHERE account = ?`, account)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		value, _, err := v.open(q, account, name)
		if err != nil {
			return nil, err
		}
		others = append(others, partsOf(value)...)
	}
	forms := map[string]bool{}
	for _, value := range others {
		for _, form := range formsOf(value) {
			forms[form] = true
		}
	}
	// The longest goes first, since one secret can hold another.
	sorted := slices.SortedFunc(maps.Keys(forms), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return func(text string) string {
		for _, form := range sorted {
			text = strings.ReplaceAll(text, form, removed)
		}
		if slices.ContainsFunc(shapeHints, func(hint string) bool { return strings.Contains(text, hint) }) {
			text = knownShapes().ReplaceAllString(text, "${1}${2}"+removed)
		}
		return text
	}, nil
}

func formsOf(value string) (forms []string) {
	if len(value) < leastScrubbed {
		return nil
	}
	// In a longer text, such as user:password, base64 can meet it at three offsets. The
	// characters at its ends then also hold bits of its neighbours.
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
		own := encoded[(8*offset+5)/6 : 8*(offset+len(value))/6]
		forms = append(forms, own, strings.NewReplacer("+", "-", "/", "_").Replace(own))
	}
	if !utf8.ValidString(value) {
		return append(forms, hex.EncodeToString([]byte(value)))
	}
	inJSON := func(text string) string {
		quoted, _ := store.JSON(text) // text always encodes
		return string(quoted[1 : len(quoted)-1])
	}
	inQuery := url.QueryEscape(value)
	// A tool's result is JSON, and often holds a file that is JSON too.
	return append(forms, value, inJSON(value), inJSON(inJSON(value)), inQuery, strings.ReplaceAll(inQuery, "+", "%20"))
}

// partsOf also finds the token in a header's value, and the keys and tokens in JSON.
func partsOf(value []byte) []string {
	if !utf8.Valid(value) {
		return []string{string(value)} // a seed, whose ends may look like white space
	}
	text := strings.TrimSpace(string(value))
	parts := []string{text}
	if words := strings.Fields(text); len(words) == 2 {
		parts = append(parts, words[1])
	}
	var fields map[string]any
	_ = json.Unmarshal(value, &fields) // most secrets are not JSON
	for name, field := range fields {
		name = strings.ToLower(name)
		if part, _ := field.(string); slices.ContainsFunc([]string{"key", "token", "secret", "access", "refresh", "password"},
			func(word string) bool { return strings.Contains(name, word) }) {
			parts = append(parts, part)
		}
	}
	return parts
}
