package markdown

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// promptCases are prompts as people write them. With no want, the prompt comes back unchanged.
var promptCases = []struct{ name, markdown, want string }{
	{"windows", "\uFEFF# Rôle\r\n\r\nSoyez précis.\r\n\r\n```sh\r\nls\r\n```\r\n", "# Rôle\n\nSoyez précis.\n\n```sh\nls\n```"},
	{"emoji", "👩‍💻🌊 **Always** reply in _日本語_ or `código`.", ""},
	{"identifiers", "Use snake_case, MAX_RETRY_COUNT, _private, __init__.py, x.__name__, __main__ and __call__().", ""},
	{"stars", "2 * 3 * 4, 2*3*4, *args, **kwargs, ____ and ~/notes", ""},
	{"globs", "Read src/**/*.go, lib/*.ts and doc/*.md", ""},
	{"backslashes", `Open C:\Users\ada, match \d+\.\d+ and print \n`, ""},
	{"escapes", "\\*not italic\\*\n\n1\\. not a list", "*not italic*\n\n1. not a list"},
	{"tags", "<rules>\nBe <b>kind</b> if a < b.\n</rules>\n\n<ns:x> <u> <!-- note -->", "<rules> Be <b>kind</b> if a < b. </rules>\n\n<ns:x> <u> <!-- note -->"},
	{"templates", "Greet {{user_name}} [politely] with $HOME & {\"a\": [1]}.", ""},
	{"fences", "````md\n```go\n\tx := a_b * c\n```\n````", ""},
	{"unclosed fence", "```json title=\"a\"\n{}\n", "```json title=\"a\"\n{}\n```"},
	{"quoted fence", "> ```\n> code\n> ```\n\nafter", "> ```\n  code\n  ```\n\nafter"},
	{"ragged table", "|a|b|\n|-|:-:|\n|1|\n|2|x\\|y|3", "| a | b |  |\n| --- | --- | --- |\n| 1 |  |  |\n| 2 | x\\|y | 3 |"},
	{"frontmatter", "---\nname: helper\ntools: [a, b\n---\n\nBe brief.", ""},
	{"empty frontmatter", "---\n---\nBe brief. <!-- id:a -->\n", "Be brief."},
	{"leading rule", "---\n\nBe brief.", ""},
	{"nested lists", "Steps:\n1. Read\n\t\t- docs\n\t\t- code\n2. Write\n\n> Quote\n>\n> more", "Steps:\n  1. Read\n     - docs\n     - code\n  2. Write\n\n> Quote\n> more"},
	{"interrupted list", "1. One\n\nAside.\n\n2. Two\n\n1999. A year", ""},
	{"restarted list", "1. a\n2. b\n\n1. c\n2. d", ""},
	{"list of ones", "1. a\n1. b", "1. a\n2. b"},
	{"heading, list, text", "# Jobs\n\n- scrape\n- paint\n\nThen rest.", ""},
	{"links", "See ![logo](logo.png), [@Bo](hm://bo), <hm://ada>, [](x) and [a](b \"title\").", ""},
	{"resolved", "<!-- resolved: x -->\n\nwords", ""},
}

func TestPromptKeepsItsWords(t *testing.T) {
	for _, c := range promptCases {
		t.Run(c.name, func(t *testing.T) {
			wantText(t, must(PromptText(must(PromptBlocks(c.markdown)))), cmp.Or(c.want, c.markdown))
		})
	}
}

func TestPromptBlocksShape(t *testing.T) {
	got := string(must(json.Marshal(must(PromptBlocks("Be brief.")))))
	want := `^\[{"block":{"id":"[\w-]{8}","text":"Be brief\.","type":"Paragraph","attributes":{},"annotations":\[\]}}\]$`
	if !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("got %s, want a match of %s", got, want)
	}
	if blank := must(PromptBlocks(" \n")); blank == nil || len(blank) > 0 {
		t.Errorf("a blank prompt gave %#v, want an empty list", blank)
	}
}

func fromJSON(t *testing.T, source string) (blocks []api.Block) {
	t.Helper()
	if err := json.Unmarshal([]byte(source), &blocks); err != nil {
		t.Fatal(err)
	}
	return blocks
}

func TestPromptTextOfEditorBlocks(t *testing.T) {
	blocks := fromJSON(t, `[
		{"block": {"id": "a", "type": "Paragraph", "text": "🌊 be bold now\nok", "revision": "r", "link": "", "attributes": null, "annotations": [
			{"type": "Bold", "starts": [5], "ends": [10], "attributes": {}, "link": ""},
			{"type": "Sparkle", "starts": [0], "ends": [1]},
			{"type": "Italic", "starts": [14, 50], "ends": [99, 60]}]}},
		{"block": {"id": "b", "type": "Paragraph", "childrenType": "Ordered"}, "children": [
			{"block": {"type": "Paragraph", "text": "two\nlines"}}]},
		{"block": {"id": "c d", "type": "Call out", "text": "kept"}, "children": [{"block": {"text": "inside"}}]},
		{"block": {"id": "e", "type": "Paragraph", "text": ""}},
		{"block": {"id": "f", "type": "Embed", "link": "hm://ada/guide", "attributes": {"view": "Content"}}},
		{"block": {"id": "g", "type": "File", "link": "ipfs://cid", "attributes": {"name": "a.txt", "size": 3}}},
		{"block": {"id": "h", "type": "Query", "attributes": {"query": {"limit": 3}}}},
		{"block": {"id": "i", "type": "Table"}, "children": [
			{"block": {"id": "j", "type": "TableRow"}, "children": [{"block": {"type": "Paragraph", "text": "orphan"}}]}]}
	]`)
	wantText(t, must(PromptText(blocks)), strings.Join([]string{
		"🌊 be **bold** now\n_ok_", "1. two\n   lines", "kept", "  inside", "<hm://ada/guide>", "[a.txt](ipfs://cid)", `Query: {"limit":3}`, "    orphan",
	}, "\n\n"))
}

func TestPromptTextNamesTheMalformedPlace(t *testing.T) {
	for source, want := range map[string]string{
		`[{}]`:           "blocks[0].block: is missing",
		`[{"block": 3}]`: "blocks[0].block: must be a map",
		`[{"block": {}, "children": [{"block": {}}, {"block": {"text": 3}}]}]`: "blocks[0].children[1].block.text: must be text",
		`[{"block": {"attributes": []}}]`:                                      "blocks[0].block.attributes: must be a map",
		`[{"block": {"annotations": {}}}]`:                                     "blocks[0].block.annotations: must be a list",
		`[{"block": {"annotations": ["Bold"]}}]`:                               "blocks[0].block.annotations[0]: must be a map",
		`[{"block": {"annotations": [{"starts": [0.5]}]}}]`:                    "blocks[0].block.annotations[0].starts[0]: must be an integer",
		`[{"block": {"annotations": [{"starts": [0]}]}}]`:                      "blocks[0].block.annotations[0]: has 1 starts but 0 ends",
	} {
		_, err := PromptText(fromJSON(t, source))
		wantError(t, err, want)
	}
	_, err := PromptText([]api.Block{{Block: dagcbor.Raw{0xa1}}})
	wantError(t, err, "blocks[0].block: ")
}

func TestPromptTextLimits(t *testing.T) {
	deepest := must(PromptBlocks(staircase(MaxDepth, "a")))
	must(PromptText(deepest))
	_, err := PromptText([]api.Block{{Block: deepest[0].Block, Children: deepest}})
	wantError(t, err, "children[0]: nested more than 24 levels deep")

	largest := must(PromptBlocks(strings.Repeat("a", MaxSize)))
	must(PromptText(largest))
	_, err = PromptText(append(largest, deepest...))
	wantError(t, err, "blocks[1]: more than 256 KiB of text")

	many := make([]api.Block, MaxBlocks+1)
	for i := range many {
		many[i].Block = dagcbor.Raw{0xa0}
	}
	_, err = PromptText(many)
	wantError(t, err, "blocks[100000]: more than 100000 blocks")
}
