// Package display prints for people and for scripts. Whatever passes through it
// may be someone else's text, so none of it reaches a terminal as a control code.
package display

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// Text shows control characters as symbols, since a terminal would obey them. It
// keeps line breaks and tabs.
func Text(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || !isControl(r):
			return r
		case r == '\r':
			return -1
		case r < ' ':
			return '␀' + r
		}
		return unicode.ReplacementChar
	}, text)
}

// isControl includes the characters that make later text read backwards.
func isControl(r rune) bool {
	return unicode.IsControl(r) || '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

// Line is Text on one line, so that a value cannot pass for another row.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, Text(text))
}

// Time shows Unix milliseconds in the local zone, and 0 as nothing.
func Time(ms int64) string {
	if ms == 0 {
		return ""
	}
	return time.UnixMilli(ms).Format(time.DateTime)
}

// Duration shows milliseconds to about three digits.
func Duration(ms int64) string {
	d := time.Duration(ms) * time.Millisecond
	switch {
	case d >= time.Minute:
		d = d.Round(time.Second)
	case d >= time.Second:
		d = d.Round(100 * time.Millisecond)
	}
	return d.String()
}

// Bytes shows a size.
func Bytes(size int64) string { return humanize.Bytes(uint64(max(size, 0))) }

// Count shows a whole number.
func Count[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// USD shows a cost, and an unknown one as nothing.
func USD(cost *float64) string {
	if cost == nil {
		return ""
	}
	return fmt.Sprintf("$%.4f", *cost)
}

// YesNo shows a boolean.
func YesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
