package markdown

import (
	"cmp"
	"strings"
)

// A View adds what a reader needs to follow a document's references. [Parse]
// ignores all that it adds, so the result can be edited and written back.
type View struct {
	// Names label mentions, by link, as [@Name](link).
	Names map[string]string
	// Embeds are what blocks show, by block id.
	Embeds map[string]Embed
}

// An Embed is what an embed or a query block shows.
type Embed struct {
	// Title says where Blocks came from, or why there are none.
	Title  string
	Blocks []*Block
	// View is that of Blocks.
	View View
}

const (
	resolvedOpener = "<!-- resolved:"
	resolvedCloser = "<!-- /resolved -->"
)

var (
	// defuseResolved keeps quoted text from ending its quotation.
	defuseResolved = strings.NewReplacer(resolvedOpener, "<!- - resolved:", resolvedCloser, "<!- - /resolved -->")
	defuseTitle    = strings.NewReplacer("-->", "- ->", "<!--", "<!- -")
	escapeLabel    = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "]", `\]`, "<", `\<`)
)

// Text writes blocks to be read, not parsed again: without ids or escapes, and
// without a final newline. It leaves it to the caller to bound their size and depth.
func (v View) Text(blocks []*Block) string {
	w := writer{plain: true, view: v}
	w.siblings(blocks, "", place{level: 1})
	return strings.TrimRight(w.out.String(), "\n")
}

// Mention writes a mention of link, with its name if v has one.
func (v View) Mention(link string) string {
	if name := oneLine(v.Names[link]); name != "" {
		return "[@" + escapeLabel.Replace(name) + linkTail(link)
	}
	return mention(link)
}

// String writes e as [View.Text] would, between a <!-- resolved: Title --> line and a
// <!-- /resolved --> line that nothing in e can pass for.
func (e Embed) String() string {
	w := writer{plain: true, quoting: true, view: e.View}
	w.siblings(e.Blocks, "", place{level: 1})
	return resolvedOpener + " " + cmp.Or(defuseTitle.Replace(oneLine(e.Title)), "embed") + " -->\n" + w.out.String() + resolvedCloser
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
