package markdown

import (
	"fmt"
	"strings"
	"testing"
)

// hostileUnits are repeated to make the inputs on which naive parsers take quadratic time.
var hostileUnits = map[string]string{
	"prose":          "Some **bold** text, a [link](https://example.com) and `code`.\n\n- an item\n\n",
	"stars":          "*",
	"star-openers":   "*a **b ",
	"star-pairs":     "*a*b",
	"underscores":    "_a __b ",
	"brackets":       "[",
	"bracket-pairs":  "[a]",
	"open-links":     "[a](",
	"angle-links":    "[a](<",
	"images":         "![![a](b)",
	"backticks":      "`",
	"backtick-runs":  "`a``b```c\\`",
	"angles":         "<a",
	"open-tags":      `<u><span style="color:red">a`,
	"comments":       "<!-- id:a -->",
	"backslashes":    `\`,
	"joined-lines":   "word word\n",
	"table-rows":     "| long cell | long cell |\n",
	"table-columns":  "| long cell ",
	"repeated-ids":   "a <!-- id:a -->\n",
	"changing-lists": "- an item\n1. an item\n",
}

// BenchmarkConvert shows linear time: as the size grows sixteenfold, quadratic work would cut MB/s as much.
func BenchmarkConvert(b *testing.B) {
	for name, unit := range hostileUnits {
		benchmarkSizes(b, name, func(size int) string { return strings.Repeat(unit, size/len(unit)) })
	}
	benchmarkSizes(b, "growing-backticks", func(size int) string {
		var out strings.Builder
		for n := 1; out.Len()+n < size; n++ {
			out.WriteString("a" + strings.Repeat("`", n))
		}
		return out.String()
	})
	benchmarkSizes(b, "frontmatter-keys", func(size int) string {
		var out strings.Builder
		for n := 0; out.Len() < size-32; n++ {
			fmt.Fprintf(&out, "key%d: a\n", n)
		}
		return "---\n" + out.String() + "---\n"
	})
}

func benchmarkSizes(b *testing.B, name string, input func(size int) string) {
	for _, size := range []int{MaxSize / 16, MaxSize} {
		markdown := input(size)
		b.Run(fmt.Sprintf("%s/%dKiB", name, size>>10), func(b *testing.B) {
			b.SetBytes(int64(len(markdown)))
			for b.Loop() {
				must(Render(must(Parse(markdown))))
				must(PromptText(must(PromptBlocks(markdown))))
			}
		})
	}
}
