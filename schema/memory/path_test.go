package memory

import (
	"strings"
	"testing"
)

func TestCleanPath(t *testing.T) {
	for raw, want := range map[string]string{
		"": "", "/": "", `\a\.\b//c/`: "a/b/c", "..a/b..": "..a/b..", "/ a b / /c /": " a b / /c ",
		"\ufeffnotes/cafe\u0301 日本語\r\n.md": "\ufeffnotes/cafe\u0301 日本語\r\n.md",
		strings.Repeat("é", 256):            strings.Repeat("é", 256),
	} {
		if got, err := CleanPath(raw); got != want || err != nil {
			t.Errorf("CleanPath(%q) = %q, %v", raw, got, err)
		}
	}
	for raw, want := range map[string]string{
		`a\..\b`: `".."`, "a\x00": "NUL", strings.Repeat("a/", 17): "17 segments", strings.Repeat("é", 257): "514 bytes",
	} {
		if _, err := CleanPath(raw); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("CleanPath(%q) returned %v", raw, err)
		}
	}
}

func TestSegmentCannotChooseTheDirectory(t *testing.T) {
	for name, want := range map[string]string{
		"résumé 日本.pdf": "résumé 日本.pdf", `../a\b`: ".._a_b", "a\x00\n\xff": "a__\ufffd",
		"": "fallback", ".": "fallback", " .. ": "fallback", strings.Repeat("日", 100): strings.Repeat("日", 85),
	} {
		got := Segment(name, "fallback")
		if cleaned, err := CleanPath("d/" + got); got != want || cleaned != "d/"+got || err != nil {
			t.Errorf("Segment(%q) = %q, which is cleaned to %q, %v", name, got, cleaned, err)
		}
	}
}

func TestEachTypeHasOneExtension(t *testing.T) {
	first := map[string]string{}
	for extension, mimeType := range mimeTypes {
		if first[mimeType] != "" && usualExtensions[mimeType] == "" {
			t.Errorf("%s may get %s or %s", mimeType, first[mimeType], extension)
		}
		first[mimeType] = extension
		if got := extensionOf(strings.ToUpper(mimeType) + " ; charset=utf-8"); mimeTypes[got] != mimeType {
			t.Errorf("%s gets %q", mimeType, got)
		}
	}
}
