package site

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Filter is a condition on documents in the site's own form, such as
// {"exists": {"key": "status"}}. Nil matches every document.
type Filter map[string]any

// And matches what all of filters match.
func And(filters ...Filter) Filter { return join("and", filters) }

func join(operator string, filters []Filter) Filter {
	switch filters = slices.DeleteFunc(slices.Clone(filters), func(f Filter) bool { return len(f) == 0 }); len(filters) {
	case 0:
		return nil
	case 1:
		return filters[0]
	}
	return node(operator, Filter{"filters": filters})
}

func node(kind string, fields Filter) Filter { return Filter{kind: fields} }

// maxNesting bounds parentheses and NOT together.
const maxNesting = 32

// ParseFilter reads a query such as
//
//	status=open priority>=3 (has:owner OR NOT name:"first draft") path:/notes/*
//
// A term is one of
//
//	k=v k!=v k<v k<=v k>v k>=v   a comparison; unquoted integers, true and false are not text
//	k:text k~text k^text         contains, or with ^ starts with, ignoring case
//	has:k missing:k              the attribute is set, or is not
//	in:<uid> in:<hm URL>         in a space, or at or below an address
//	path:/a path:/a/*            at a path, or at or below it
//
// Nested keys are dotted, and quotes allow spaces. NOT binds tightest, then AND or
// adjacency, then OR. Free words and malformed parts are left out, each with a warning.
func ParseFilter(query string) (filter Filter, warnings []string) {
	p := filterParser{rest: query}
	var parts []Filter
	for {
		parts = append(parts, p.or(0))
		if !p.take(")") {
			return And(parts...), p.warnings
		}
		p.warn("ignored a ) that closes nothing")
	}
}

type filterParser struct {
	rest     string
	warnings []string
}

func (p *filterParser) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func (p *filterParser) at(prefix string) bool {
	p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace)
	return strings.HasPrefix(p.rest, prefix)
}

func (p *filterParser) take(prefix string) bool {
	found := p.at(prefix)
	p.rest = strings.TrimPrefix(p.rest, prefix)
	return found
}

var keywordPattern = regexp.MustCompile(`^(?i)(AND|OR|NOT)(?:[\s()]|$)`)

// keyword returns the AND, OR or NOT that comes next, if one does.
func (p *filterParser) keyword() string {
	p.at("")
	if m := keywordPattern.FindStringSubmatch(p.rest); m != nil {
		return strings.ToUpper(m[1])
	}
	return ""
}

func (p *filterParser) takeKeyword(word string) bool {
	found := p.keyword() == word
	if found {
		p.rest = p.rest[len(word):]
	}
	return found
}

func (p *filterParser) atEndOfGroup() bool { return p.at(")") || p.rest == "" || p.keyword() == "OR" }

func (p *filterParser) or(depth int) Filter {
	filters := []Filter{p.and(depth)}
	for p.takeKeyword("OR") {
		filters = append(filters, p.and(depth))
	}
	if len(filters) > 1 && slices.ContainsFunc(filters, func(f Filter) bool { return f == nil }) {
		p.warn("ignored a side of OR that has no condition")
	}
	return join("or", filters)
}

func (p *filterParser) and(depth int) Filter {
	var filters []Filter
	for !p.atEndOfGroup() {
		if !p.takeKeyword("AND") {
			filters = append(filters, p.unary(depth))
		} else if len(filters) == 0 || p.atEndOfGroup() {
			p.warn("ignored a side of AND that has no condition")
		}
	}
	return And(filters...)
}

func (p *filterParser) unary(depth int) Filter {
	switch {
	case depth > maxNesting:
		p.warn("ignored the rest, which nests more than %d deep: %.40q", maxNesting, p.rest)
		p.rest = ""
		return nil
	case p.takeKeyword("NOT"):
		if !p.atEndOfGroup() {
			if inner := p.unary(depth + 1); inner != nil {
				return node("not", Filter{"filter": inner})
			}
		}
		p.warn("ignored a NOT that has no condition")
		return nil
	case p.take("("):
		inner := p.or(depth + 1)
		if !p.take(")") {
			p.warn("a ( is not closed")
		}
		return inner
	}
	return p.term()
}
