package markdown

import (
	"math"
	"strings"
	"testing"
)

// staircase is a number of lines, each a child of the one before.
func staircase(steps int, content string) string {
	var out strings.Builder
	for i := range steps {
		out.WriteString(strings.Repeat("  ", i) + content + "\n")
	}
	return out.String()
}

func TestParseRefuses(t *testing.T) {
	for _, c := range []struct{ name, markdown, want string }{
		{"size", strings.Repeat("a", MaxSize+1), "262145 bytes, more than the limit of 256 KiB"},
		{"encoding", "ok\ncaf\xe9", "line 2: not valid UTF-8"},
		{"depth", staircase(MaxDepth+5, "a"), "line 25: nested more than 24 levels deep"},
		{"depth with a list container", staircase(MaxDepth, "- a"), "line 24: nested more than 24 levels deep"},
		{"padded table", "a\n" + strings.Repeat("|", 5000) + strings.Repeat("\n|", 5000), "line 2: more than 100000 blocks"},
		{"block count", strings.Repeat("|\n\n", 30_000), "more than 100000 blocks"},
		{"broken YAML", "---\nname: a\nsummary: b: c\n---\n", "yaml: line 3: "},
		{"repeated key", "---\na: 1\na: 2\n---\n", `line 3: key "a" appears twice`},
		{"hash in a name", "---\nname: Room #5 is fixed\n---\n", `line 2: YAML takes "#5 is fixed" for a comment`},
		{"colour", "---\nname: A\ncolor: #fff\nsize: 1\n---\n", `line 3: YAML takes "#fff" for a comment`},
		{"key that is a list", "---\n[a]: 1\n---\n", "line 2: a key must be text"},
		{"alias", "---\na: &x [1]\nb: *x\n---\n", "line 3: aliases are not supported"},
		{"second YAML document", "---\na: 1\n--- words\n---\n", "text follows the last key"},
		{"deep metadata", "---\na: " + strings.Repeat("[", 30) + strings.Repeat("]", 30) + "\n---\n", "line 2: nested more than"},
		{"unclosed resolved", "a\n<!-- resolved: hm://a -->\nb", "line 2: <!-- resolved: --> has no <!-- /resolved -->"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := Parse(c.markdown)
			wantError(t, err, c.want)
		})
	}
}

func TestParseThenRender(t *testing.T) {
	const none = "---\n---\n"
	for _, c := range []struct{ name, markdown, want string }{
		{"windows frontmatter", "\uFEFF---\r\nname: 007\r\ncount: 7\r\n---\r\nCafé\r\n", "---\nname: \"007\"\ncount: 7\n---\nCafé <!-- id:gen00001 -->\n"},
		{"prose between rules", "---\nwords\n---", none + "\\--- words --- <!-- id:gen00001 -->\n"},
		{"heading between rules", "---\n# Title\n---", none + "\\--- <!-- id:gen00001 -->\n\n# Title <!-- id:gen00002 -->\n\n\\--- <!-- id:gen00003 -->\n"},
		{"numbers that are text", "---\na: 01234\nb: 3.10\nc: +1555\nd: 12e45\ne: -2.5 # a remark\nf: 1e+21\n---\n",
			"---\na: \"01234\"\nb: \"3.10\"\nc: \"+1555\"\nd: \"12e45\"\ne: -2.5\nf: 1e+21\n---\n"},
		{"a year", "1984. A year\n1985. Another", none + "1984\\. A year <!-- id:gen00001 -->\n\n1985\\. Another <!-- id:gen00002 -->\n"},
		{"a list that resumes", "1. a\n\nb\n\n2. c", none + "<!-- id:gen00001 -->\n1. a <!-- id:gen00002 -->\n\nb <!-- id:gen00003 -->\n\n2\\. c <!-- id:gen00004 -->\n"},
		{"code that starts a list", "2. ```\n   a\n   ```", none + "<!-- id:gen00001 -->\n1. ``` <!-- id:gen00002 -->\n   a\n   ```\n"},
		{"a list without its first item", "<!-- id:l -->\n2. b <!-- id:b -->\n7. c", none + "<!-- id:l -->\n1. b <!-- id:b -->\n2. c <!-- id:gen00001 -->\n"},
		{"tab indentation", "a\n\tb", none + "a <!-- id:gen00001 -->\n\n  b <!-- id:gen00002 -->\n"},
		{"names and sums", "my_file_name is 2 * 3 * 4", none + `my\_file\_name is 2 \* 3 \* 4 <!-- id:gen00001 -->` + "\n"},
		{"joined emoji before a style", "👩\u200d👩\u200d👧 🇵🇹 **bold** end", none + "👩\u200d👩\u200d👧 🇵🇹 **bold** end <!-- id:gen00001 -->\n"},
		{"windows code with tabs", "```go\r\n\ta\tb\r\n```\r\n", none + "```go <!-- id:gen00001 -->\n\ta\tb\n```\n"},
		{"frontmatter that never ends", "---\nname: Log\n\nBody", none + "\\--- name: Log <!-- id:gen00001 -->\n\nBody <!-- id:gen00002 -->\n"},
		{"ragged table", "| a |\r\n|:-|\r\n| b | c\r\n|", none + "<!-- id:gen00001 -->\n| a <!-- col:gen00002 --> | <!-- col:gen00003 --> <!-- id:gen00004 --> |\n" +
			"| --- | --- |\n| b | c <!-- id:gen00007 --> |\n|  | <!-- id:gen00010 --> |\n"},
		{"heading inside a paragraph", "# a\nb\n  ## c", none + "# a <!-- id:gen00001 -->\n\nb <!-- id:gen00002 -->\n\n  # c <!-- id:gen00003 -->\n"},
		{"dunder names", "__init__.py __bold__", none + `\_\_init\_\_.py **bold** <!-- id:gen00001 -->` + "\n"},
		{"repeated id", "a <!-- id:x -->\nb <!-- id:x -->", none + "a <!-- id:x -->\n\nb <!-- id:gen00001 -->\n"},
		{"malformed comment", "a <!-- id:x attrs:{b} -->", none + "a \\<!-- id:x attrs:{b} --> <!-- id:gen00001 -->\n"},
		{"nested colours", `<span style="color:red">a<span style="color:blue">b</span>c</span>`,
			none + `<span style="color:red">a</span><span style="color:blue">b</span><span style="color:red">c</span> <!-- id:gen00001 -->` + "\n"},
		{"resolved content", "<hm://a> <!-- id:e type:Embed -->\n<!-- resolved: a -->\nx\n<!-- resolved: b -->\ny\n<!-- /resolved -->\nz\n<!-- /resolved -->\nafter",
			none + "<hm://a> <!-- id:e type:Embed -->\n\nafter <!-- id:gen00001 -->\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			doc := must(Parse(c.markdown))
			renameIDs(doc.Blocks, func(b *Block) bool { return !strings.Contains(c.markdown, ":"+b.ID+" ") })
			wantText(t, must(Render(doc)), c.want)
		})
	}
}

func TestHeadingsDeeperThanSix(t *testing.T) {
	var blocks []*Block
	for _, id := range strings.Split("hgfedcba", "") {
		blocks = []*Block{{ID: id, Type: typeHeading, Text: id, Attributes: map[string]any{}, Children: blocks}}
		if id != "h" {
			blocks[0].Attributes[attrChildren] = childrenGroup
		}
	}
	wantJSON(t, must(Parse(must(Render(Document{Blocks: blocks})))).Blocks, blocks)
}

func TestRenderRefuses(t *testing.T) {
	for want, doc := range map[string]Document{
		`block id "a -->" cannot be written`: {Blocks: []*Block{{ID: "a -->", Type: typeParagraph}}},
		`block a: type "b c"`:                {Blocks: []*Block{{ID: "a", Type: "b c"}}},
		"block a: attributes: ":              {Blocks: []*Block{{ID: "a", Type: typeParagraph, Attributes: map[string]any{"n": math.NaN()}}}},
		"metadata: icon: a []uint8":          {Metadata: map[string]any{"icon": []byte{1}}},
		"nested more than 24 levels deep":    {Blocks: []*Block{{ID: "a", Children: must(Parse(staircase(MaxDepth, "a"))).Blocks}}},
	} {
		_, err := Render(doc)
		wantError(t, err, want)
	}
}

func TestRepeatedLinksAreBounded(t *testing.T) {
	link := Annotation{Type: styleLink, Link: strings.Repeat("x", 1<<10)}
	for at := range 300 {
		link.Starts, link.Ends = append(link.Starts, 2*at), append(link.Ends, 2*at+1)
	}
	blocks := []*Block{{ID: "a", Type: typeParagraph, Text: strings.Repeat("a ", 300), Annotations: []Annotation{link}}}
	_, err := Render(Document{Blocks: blocks})
	wantError(t, err, "repeat more than 256 KiB of links")
	_, err = PromptText(must(encodeBlocks(blocks)))
	wantError(t, err, "repeat more than 256 KiB of links")
}
