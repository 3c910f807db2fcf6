package markdown

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// Annotation types.
const (
	styleBold      = "Bold"
	styleItalic    = "Italic"
	styleStrike    = "Strike"
	styleCode      = "Code"
	styleUnderline = "Underline"
	styleRange     = "Range"
	styleLink      = "Link"
	styleEmbed     = "Embed"
)

const (
	// mentionRune is the character that an Embed annotation covers.
	mentionRune = '\uFFFC'
	// maxStyleValue bounds a colour, size or font name, which is repeated wherever its style is split.
	maxStyleValue = 256
)

// cssProperties maps the styles written as <span> to their CSS property.
var cssProperties = map[string]string{
	"TextColor":       "color",
	"BackgroundColor": "background-color",
	"TextSize":        "font-size",
	"TextFamily":      "font-family",
}

var (
	escapeCSS   = strings.NewReplacer(`&`, "&amp;", `"`, "&quot;", `<`, "&lt;", `>`, "&gt;", "\n", "&#10;")
	unescapeCSS = strings.NewReplacer("&amp;", `&`, "&quot;", `"`, "&lt;", `<`, "&gt;", `>`, "&#10;", "\n")
)

// span is one range of one style. Its value is the link or the CSS value.
type span struct {
	style      string
	value      string
	start, end int
}

func compareSpans(a, b span) int {
	return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end), cmp.Compare(a.style, b.style))
}

// normalize returns sorted, non-empty spans, of which no two of one style overlap.
func normalize(spans []span) []span {
	if len(spans) == 0 {
		return nil
	}
	slices.SortStableFunc(spans, compareSpans)
	byStyle := map[string][]span{}
	for _, s := range spans {
		if s.start < s.end {
			byStyle[s.style] = append(byStyle[s.style], s)
		}
	}
	var out []span
	for style, group := range byStyle {
		if cssProperties[style] != "" {
			out = append(out, innermostWins(group)...)
		} else {
			out = append(out, firstWins(group)...)
		}
	}
	slices.SortFunc(out, compareSpans)
	return out
}

// firstWins resolves overlaps without splitting a span, so a long link is never multiplied.
func firstWins(sorted []span) (out []span) {
	covered := 0
	for _, s := range sorted {
		if s.start = max(s.start, covered); s.start < s.end {
			out, covered = appendMerged(out, s), s.end
		}
	}
	return out
}

// innermostWins resolves overlaps as nested <span> tags do.
func innermostWins(sorted []span) (out []span) {
	var open []span
	at := 0
	advance := func(to int) {
		for len(open) > 0 && at < to {
			top := open[len(open)-1]
			if top.end <= at {
				open = open[:len(open)-1]
				continue
			}
			top.start, top.end = at, min(top.end, to)
			out, at = appendMerged(out, top), top.end
		}
		at = to
	}
	for _, s := range sorted {
		advance(s.start)
		open = append(open, s)
	}
	advance(math.MaxInt)
	return out
}

// appendMerged extends the last span if s continues it. Mentions stay apart.
func appendMerged(spans []span, s span) []span {
	if n := len(spans) - 1; n >= 0 && s.style != styleEmbed && spans[n].end == s.start && spans[n].value == s.value {
		spans[n].end = s.end
		return spans
	}
	return append(spans, s)
}

func toAnnotations(spans []span) []Annotation {
	var out []Annotation
	for _, s := range normalize(spans) {
		a := Annotation{Type: s.style, Starts: []int{s.start}, Ends: []int{s.end}}
		if cssProperties[s.style] != "" {
			a.Attributes = map[string]any{"value": s.value}
		} else {
			a.Link = s.value
		}
		out = append(out, a)
	}
	return out
}

// toSpans returns the ranges that markdown can express, cut to fit the text.
func toSpans(annotations []Annotation, text []rune) []span {
	var spans []span
	for _, a := range annotations {
		value, ok := a.value()
		if !ok {
			continue
		}
		for i := range min(len(a.Starts), len(a.Ends)) {
			s := span{a.Type, value, max(a.Starts[i], 0), min(a.Ends[i], len(text))}
			if s.start >= s.end {
				continue
			}
			if s.style == styleEmbed && (s.end != s.start+1 || text[s.start] != mentionRune || !isHypermedia(value)) {
				s.style = styleLink
			}
			spans = append(spans, s)
		}
	}
	return normalize(spans)
}

// value returns a's link or CSS value, and whether markdown can express a.
func (a Annotation) value() (string, bool) {
	switch a.Type {
	case styleBold, styleItalic, styleStrike, styleCode, styleUnderline, styleRange:
		return "", true
	case styleLink, styleEmbed:
		return a.Link, a.Link != ""
	}
	value, _ := a.Attributes["value"].(string)
	return value, cssProperties[a.Type] != "" && value != "" && len(value) <= maxStyleValue
}

func isHypermedia(link string) bool { return strings.HasPrefix(link, "hm://") }

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) }

// hasScheme reports whether link starts with a URL scheme. A drive letter is not one.
func hasScheme(link string) bool {
	for i, c := range []byte(link) {
		switch {
		case 'a' <= c|0x20 && c|0x20 <= 'z':
		case i > 0 && strings.IndexByte("0123456789+.-", c) >= 0:
		default:
			return c == ':' && i > 1
		}
	}
	return false
}

// isAutolink reports whether link can stand between angle brackets.
func isAutolink(link string) bool {
	return hasScheme(link) && !strings.ContainsAny(link, "<>") && !strings.ContainsFunc(link, unicode.IsSpace)
}
