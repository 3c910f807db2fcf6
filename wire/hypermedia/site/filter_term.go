package site

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// operators has the longer spellings first.
var operators = []string{"!=", "<=", ">=", "==", "=", "<", ">", ":", "~", "^"}

var comparisons = map[string]string{
	"=": "EQUAL", "==": "EQUAL", "!=": "NOT_EQUAL",
	"<": "LESS_THAN", "<=": "LESS_THAN_OR_EQUAL", ">": "GREATER_THAN", ">=": "GREATER_THAN_OR_EQUAL",
}

func (p *filterParser) term() Filter {
	start := p.rest
	key, quotedKey := p.word("()!=<>:~^")
	i := slices.IndexFunc(operators, p.take)
	if i < 0 {
		if len(p.rest) == len(start) {
			key, _ = p.word("()") // It starts with a lone !.
		}
		p.warn("ignored the free word %.80q: a query matches attributes, as in name:%.80q", key, key)
		return nil
	}
	var value string
	var quoted bool
	// After a space, what follows may be the next term, and this one has no value.
	if spaced := strings.TrimLeftFunc(p.rest, unicode.IsSpace) != p.rest; !spaced || p.keyword() == "" && !termPattern.MatchString(p.rest) {
		value, quoted = p.word("()")
	}
	switch operator := operators[i]; {
	case key == "" || value == "" && !quoted:
		p.warn("ignored %.80q, which needs a key and a value", strings.TrimSpace(start[:len(start)-len(p.rest)]))
		return nil
	case operator == ":" && !quotedKey && slices.Contains([]string{"has", "missing", "in", "path", "type"}, key):
		return p.special(key, value)
	case operator == ":" || operator == "~":
		return node("stringMatch", Filter{"key": key, "value": value})
	case operator == "^":
		return node("stringMatch", Filter{"key": key, "value": value, "prefix": true})
	default:
		return node("comparison", Filter{"key": key, "operator": comparisons[operator], "value": typedValue(value, quoted)})
	}
}

var termPattern = regexp.MustCompile(`^[\pL_][\w.\pL-]*(?:[=<>~^]|!=|:(?:[^/]|/[^/]))`)

// word reads quoted text, in which a backslash escapes, or else up to a space or one of stops.
func (p *filterParser) word(stops string) (text string, quoted bool) {
	if !p.at(`"`) && !p.at("'") {
		end := strings.IndexFunc(p.rest, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(stops, r) })
		if end < 0 {
			end = len(p.rest)
		}
		text, p.rest = p.rest[:end], p.rest[end:]
		return text, false
	}
	var out []byte
	for i := 1; i < len(p.rest); i++ {
		if p.rest[i] == p.rest[0] {
			p.rest = p.rest[i+1:]
			return string(out), true
		}
		if p.rest[i] == '\\' && i+1 < len(p.rest) {
			i++
		}
		out = append(out, p.rest[i])
	}
	p.warn("a quote is not closed")
	p.rest = ""
	return string(out), true
}

func typedValue(text string, quoted bool) Filter {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && !quoted && text[0] != '+' {
		return Filter{"intValue": strconv.FormatInt(n, 10)}
	}
	if !quoted && (text == "true" || text == "false") {
		return Filter{"boolValue": text == "true"}
	}
	return Filter{"stringValue": text}
}

func (p *filterParser) special(key, value string) Filter {
	switch key {
	case "type": // In Seed's apps it chooses between documents, comments and contacts.
		p.warn("ignored type:%.80s, since a query finds only documents; for an attribute of that name write type~%.80[1]s", value)
		return nil
	case "has":
		return node("exists", Filter{"key": value})
	case "missing":
		return node("missing", Filter{"key": value})
	case "path":
		path, below := strings.CutSuffix("/"+strings.TrimPrefix(value, "/"), "/*")
		match := Filter{"path": strings.TrimRight(path, "/")}
		if below {
			match["prefix"] = true
		}
		return node("pathMatch", match)
	}
	if id, err := hypermedia.ParseID(value); err == nil {
		return node("urlMatch", Filter{"url": id.Base().String(), "prefix": true})
	}
	if _, err := principal.Parse(value); err == nil {
		return node("spaceMatch", Filter{"space": value})
	}
	p.warn("ignored in:%.80s, which needs an account id or an hm:// URL", value)
	return nil
}
