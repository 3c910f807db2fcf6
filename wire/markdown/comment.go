package markdown

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strings"
)

// namePattern matches an id or a type that a comment can hold.
const namePattern = `[^\s<>|]+`

var (
	validName      = regexp.MustCompile(`^` + namePattern + `$`)
	commentPattern = regexp.MustCompile(`^<!--\s*(id|col|end):(` + namePattern + `)(?:\s+type:(` + namePattern + `))?(?:\s+attrs:(\{.*\}))?\s*-->$`)
)

// comment is a block comment. The zero value stands for none.
type comment struct {
	id, blockType string
	attrs         map[string]any
}

// cutComment takes a trailing comment of one kind ("id", "col" or "end") off s.
// A malformed comment stays in the text.
func cutComment(s, kind string) (string, comment) {
	if !strings.HasSuffix(s, "-->") {
		return s, comment{}
	}
	start := strings.LastIndex(s, "<!--")
	if start < 0 || endsInEscape(s[:start]) {
		return s, comment{}
	}
	m := commentPattern.FindStringSubmatch(s[start:])
	if m == nil || m[1] != kind {
		return s, comment{}
	}
	c := comment{id: m[2], blockType: m[3]}
	if m[4] != "" {
		if c.attrs = decodeAttrs(m[4]); c.attrs == nil {
			return s, comment{}
		}
	}
	return trim(s[:start]), c
}

// decodeAttrs returns nil unless src is one JSON object within the limits.
func decodeAttrs(src string) map[string]any {
	decoder := json.NewDecoder(strings.NewReader(src))
	decoder.UseNumber()
	var attrs map[string]any
	if decoder.Decode(&attrs) != nil || decoder.InputOffset() != int64(len(src)) {
		return nil
	}
	if _, ok := resolveNumbers(attrs, MaxDepth); !ok {
		return nil
	}
	return attrs
}

// resolveNumbers replaces each json.Number in v. It fails on a number out of
// range, and on a value more than levels deep.
func resolveNumbers(v any, levels int) (_ any, ok bool) {
	switch v := v.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n, true
		}
		f, err := v.Float64()
		return number(f), err == nil
	case []any:
		for i := range v {
			if v[i], ok = resolveNumbers(v[i], levels-1); !ok {
				return nil, false
			}
		}
	case map[string]any:
		for key := range v {
			if v[key], ok = resolveNumbers(v[key], levels-1); !ok {
				return nil, false
			}
		}
	}
	return v, levels >= 0
}

// number makes a whole number an integer, as it is to the JavaScript clients.
func number(f float64) any {
	if f == math.Trunc(f) && math.Abs(f) < 1<<53 {
		return int64(f)
	}
	return f
}

// format writes the comment as the given kind.
func (c comment) format(kind string) (string, error) {
	if !validName.MatchString(c.id) {
		return "", fmt.Errorf("block id %q cannot be written in a comment", c.id)
	}
	out := "<!-- " + kind + ":" + c.id
	if c.blockType != "" {
		if !validName.MatchString(c.blockType) {
			return "", fmt.Errorf("block %s: type %q cannot be written in a comment", c.id, c.blockType)
		}
		out += " type:" + c.blockType
	}
	if len(c.attrs) > 0 {
		attrs, err := commentJSON(c.attrs)
		if err != nil {
			return "", fmt.Errorf("block %s: attributes: %w", c.id, err)
		}
		out += " attrs:" + attrs
	}
	return out + " -->", nil
}

// commentJSON writes v with sorted keys, and with nothing that would end a comment.
func commentJSON(v any) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return "", err
	}
	return strings.ReplaceAll(strings.TrimSuffix(out.String(), "\n"), "--", `-\u002d`), nil
}
