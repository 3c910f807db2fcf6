package cliptext

import (
	"testing"
	"unicode/utf16"
)

func TestEveryLimitKeepsTheLongestWholeStart(t *testing.T) {
	bytes := func(text string) int { return len(text) }
	units := func(text string) int { return len(utf16.Encode([]rune(text))) }
	longest := func(text string, limit int, size func(string) int) string {
		runes := []rune(text)
		for size(string(runes)) > limit {
			runes = runes[:len(runes)-1]
		}
		return string(runes)
	}
	for _, text := range []string{"", "plain", "aé€😀z", "😀😀", "\ufffd\x00é"} {
		for limit := range len(text) + 2 {
			if got, want := Bytes(text, limit), longest(text, limit, bytes); got != want {
				t.Errorf("Bytes(%q, %d) = %q, want %q", text, limit, got, want)
			}
			if got, total := Units(text, limit); got != longest(text, limit, units) || total != units(text) {
				t.Errorf("Units(%q, %d) = %q, %d", text, limit, got, total)
			}
		}
	}
}

func TestHeadline(t *testing.T) {
	for text, want := range map[string]string{
		" \n":              "",
		"\n\n a \t b\r\nc": "a b",
		"日本語です":            "日本語です",
		"日本語ですね":           "日本語で…",
		"😀😀😀😀😀😀\nthe rest": "😀😀😀😀…",
	} {
		if got := Headline(text, 5); got != want {
			t.Errorf("Headline(%q) = %q, want %q", text, got, want)
		}
	}
}
