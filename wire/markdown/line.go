package markdown

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	blanks   = " \t\r"
	tabWidth = 2
)

// line is one line of markdown, taken apart.
type line struct {
	indent  int
	marker  string // as written, without its space
	list    string // the childrenType that the marker stands for
	column  int    // where the content starts
	content string // without the comment
	comment comment
}

// splitLines checks src against the limits, and drops a byte-order mark and carriage returns.
func splitLines(src string) ([]string, error) {
	if len(src) > MaxSize {
		return nil, fmt.Errorf("markdown is %d bytes, more than the limit of %d KiB", len(src), MaxSize>>10)
	}
	lines := strings.Split(strings.TrimSuffix(strings.TrimPrefix(src, "\uFEFF"), "\n"), "\n")
	for i, l := range lines {
		if !utf8.ValidString(l) {
			return nil, lineError(i+1, errors.New("not valid UTF-8"))
		}
		lines[i] = strings.TrimRight(l, "\r")
	}
	return lines, nil
}

func scanLine(raw string) line {
	rest := strings.TrimLeft(raw, blanks)
	indentation := raw[:len(raw)-len(rest)]
	l := line{indent: len(indentation) + (tabWidth-1)*strings.Count(indentation, "\t")}
	rest = trim(rest)
	if rest == ">" { // the gap between two quoted paragraphs
		rest = ""
	}
	l.column = l.indent
	if l.marker, l.list = scanMarker(rest); l.marker != "" {
		l.column += len(l.marker) + 1
		rest = trim(rest[len(l.marker):])
	}
	l.content, l.comment = cutComment(rest, "id")
	return l
}

func scanMarker(s string) (marker, list string) {
	n := countDigits(s)
	if len(s) < n+2 || s[n+1] != ' ' && s[n+1] != '\t' {
		return "", ""
	}
	switch c := s[n]; {
	case n > 0 && (c == '.' || c == ')'):
		return s[:n+1], childrenOrdered
	case n == 0 && (c == '-' || c == '*' || c == '+'):
		return s[:1], childrenUnordered
	case n == 0 && c == '>':
		return s[:1], childrenQuote
	}
	return "", ""
}

// countDigits counts the digits that start s, up to the nine that a list number may have.
func countDigits(s string) int {
	n := 0
	for n < len(s) && n < 9 && '0' <= s[n] && s[n] <= '9' {
		n++
	}
	return n
}

// number is the number of an ordered item, and 0 for any other line.
func (l line) number() int {
	n, _ := strconv.Atoi(l.marker[:countDigits(l.marker)])
	return n
}

func (l line) commented() bool { return l.comment.id != "" }

func (l line) blank() bool { return l.content == "" && !l.commented() }

func (l line) tableRow() bool { return strings.HasPrefix(l.content, "|") }

// fence returns the length of the code fence that l opens, or 0.
func (l line) fence() int {
	if n := runLength(l.content, '`'); n >= 3 && !strings.Contains(l.content[n:], "`") {
		return n
	}
	return 0
}

// headingLevel returns how many # make l a heading, or 0.
func (l line) headingLevel() int {
	n := runLength(l.content, '#')
	if rest := l.content[n:]; n <= maxHeadingLevel && (runLength(rest, ' ')+runLength(rest, '\t') > 0 || rest == "" && l.commented()) {
		return n
	}
	return 0
}

// endedHeading returns the id in a line that is only <!-- end:ID -->, or "".
func (l line) endedHeading() string {
	if rest, c := cutComment(l.content, "end"); rest == "" && l.marker == "" && !l.commented() {
		return c.id
	}
	return ""
}

func (l line) opensResolved() bool {
	return l.marker == "" && strings.HasPrefix(l.content, resolvedOpener) &&
		strings.Index(l.content, "-->") == len(l.content)-len("-->")
}

// dedent strips l's content column from a line of the code that l opens.
func (l line) dedent(raw string) string {
	for column := 0; raw != "" && column < l.column; raw = raw[1:] {
		switch {
		case raw[0] == ' ', raw[0] == '>' && l.list == childrenQuote && column == l.indent:
			column++
		case raw[0] == '\t' && column+tabWidth <= l.column:
			column += tabWidth
		default:
			return raw
		}
	}
	return raw
}

// trim strips blanks from both ends of s, except one that is escaped.
func trim(s string) string {
	s = strings.TrimLeft(s, blanks)
	trimmed := strings.TrimRight(s, blanks)
	if len(trimmed) < len(s) && endsInEscape(trimmed) {
		return s[:len(trimmed)+1]
	}
	return trimmed
}

func endsInEscape(s string) bool {
	return (len(s)-len(strings.TrimRight(s, `\`)))%2 == 1
}
