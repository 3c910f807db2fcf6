package sandbox

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestOutputIsValidHoweverItIsSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "é", "€", "😀", "\n", "\xff", "\xe2\x82"}
	for round := range 2000 {
		valid, stream := round%2 == 0, ""
		for range random.IntN(12) {
			if piece := pieces[random.IntN(len(pieces))]; !valid || utf8.ValidString(piece) {
				stream += piece
			}
		}
		live := ""
		c := capture{limit: random.IntN(24), onText: func(text string) {
			if live += text; !utf8.ValidString(text) {
				t.Fatalf("%q gave the live text %q", stream, text)
			}
		}}
		for rest := stream; rest != ""; {
			n := 1 + random.IntN(len(rest))
			_, _ = c.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		text, truncated := c.text()
		if !utf8.ValidString(text) || len(text) > c.limit {
			t.Fatalf("%q within %d gave %q", stream, c.limit, text)
		}
		if valid && (live != stream || !strings.HasPrefix(stream, text) || truncated != (text != stream) || truncated && len(text) <= c.limit-utf8.UTFMax) {
			t.Fatalf("%q within %d gave %q, cut: %v, and %q live", stream, c.limit, text, truncated, live)
		}
	}
}
