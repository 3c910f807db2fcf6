// Package fakedocs makes seeded Hypermedia documents, and edits of them. They stay
// clear of the quirks of Seed's own SDK: no emoji comes before a style, and styles
// cover whole words.
//
// Not for import outside this module.
package fakedocs

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/wire/markdown"
)

const account = "hm://z6Mkon3Necd6NkkyfoGoHxid2znGc59LU3K7mubaRcFbLfLX"

var words = strings.Fields(`calm sea café 日本語 snake_case 2*3 [x] a<b back\slash ~ish a|b don't 42`)

// A Generator gives the same documents for the same seed.
type Generator struct {
	random *rand.Rand
	ids    int
}

// New returns a generator.
func New(seed uint64) *Generator {
	return &Generator{random: rand.New(rand.NewPCG(seed, 0))} //nolint:gosec // It must repeat.
}

func pick[T any](g *Generator, from ...T) T { return from[g.random.IntN(len(from))] }

// Document returns a new document.
func (g *Generator) Document() markdown.Document {
	return markdown.Document{Metadata: g.metadata(), Blocks: g.blocks(2)}
}

func (g *Generator) metadata() map[string]any {
	return map[string]any{
		"name": pick(g, "Log", "Café"), "rank": pick[int64](g, 1, 2), "ship": map[string]any{"crew": pick[int64](g, 3, 4), "afloat": pick(g, true, false)},
	}
}

func (g *Generator) empty(blockType string) *markdown.Block {
	g.ids++
	return &markdown.Block{ID: fmt.Sprint("b", g.ids), Type: blockType, Attributes: map[string]any{}}
}

func (g *Generator) blocks(depth int) (blocks []*markdown.Block) {
	for range 1 + g.random.IntN(4) {
		blocks = append(blocks, g.block(depth))
	}
	return blocks
}

func (g *Generator) block(depth int) *markdown.Block {
	b := g.empty(pick(g, "Paragraph", "Paragraph", "Paragraph", "Heading", "Code", "Math", "Image", "Embed", "Table"))
	switch b.Type {
	case "Code":
		b.Text, b.Attributes["language"] = "if a {\n\n  `b` *c*\n}", "go"
	case "Math":
		b.Text = `x_1^2 * \pi`
	case "Image":
		b.Text, b.Link, b.Attributes["width"] = "A chart", "ipfs://bafkreicgmh6zj7erfc5tgchk5ncp6h3vqzmbbpfj6kncnv2dgzxbpcnfsq", int64(320)
	case "Embed":
		b.Link, b.Attributes["view"] = account+"/tides#t1+", "Card"
	case "Table":
		g.fillTable(b)
	default:
		if g.write(b); depth > 0 && g.random.IntN(2) == 0 {
			b.Children, b.Attributes["childrenType"] = g.blocks(depth-1), "Group"
			if !slices.ContainsFunc(b.Children, func(child *markdown.Block) bool { return child.Type != "Paragraph" }) {
				b.Attributes["childrenType"] = pick(g, "Group", "Unordered", "Ordered", "Blockquote")
			}
		}
	}
	return b
}

// write gives b new text, in which every other word may have a style.
func (g *Generator) write(b *markdown.Block) {
	b.Text, b.Annotations = "So", nil
	for range g.random.IntN(4) {
		word := pick(g, words...)
		a := markdown.Annotation{Type: pick(g, "", "", "Bold", "Italic", "Strike", "Code", "Underline", "Link", "Embed", "TextColor")}
		switch a.Type {
		case "Link":
			a.Link = "https://example.org/a_b?c=1"
		case "Embed":
			word, a.Link = "\uFFFC", account+"/:profile"
		case "TextColor":
			a.Attributes = map[string]any{"value": "red"}
		}
		if start := utf8.RuneCountInString(b.Text) + 1; a.Type != "" {
			a.Starts, a.Ends = []int{start}, []int{start + utf8.RuneCountInString(word)}
			b.Annotations = append(b.Annotations, a)
		}
		b.Text += " " + word + " and"
	}
	b.Text += pick(g, ".", " 🌊")
}

func (g *Generator) fillTable(table *markdown.Block) {
	for range 1 + g.random.IntN(3) {
		table.Children = append(table.Children, g.empty("TableColumn"))
	}
	columns := slices.Clone(table.Children)
	for i := range 1 + g.random.IntN(3) {
		row := g.empty("TableRow")
		if i == 0 {
			row.Attributes["isHeader"] = true
		}
		for _, column := range columns {
			cell := g.empty("Paragraph")
			cell.Attributes["columnId"] = column.ID
			g.write(cell)
			row.Children = append(row.Children, cell)
		}
		table.Children = append(table.Children, row)
	}
}

// Edit returns a copy of doc with new metadata, and with some blocks rewritten,
// added, removed, reordered, moved up a level or put above their parent.
func (g *Generator) Edit(doc markdown.Document) markdown.Document {
	return markdown.Document{Metadata: g.metadata(), Blocks: g.edit(doc.Blocks)}
}

func (g *Generator) edit(blocks []*markdown.Block) (out []*markdown.Block) {
	for _, old := range blocks {
		b := *old
		hasText := b.Type == "Paragraph" || b.Type == "Heading"
		if hasText {
			b.Children = g.edit(b.Children)
		}
		switch choice := g.random.IntN(10); {
		case choice == 0:
			continue
		case choice == 1:
			out = append(out, g.block(1))
		case choice <= 4 && b.Type == "Table":
			g.editTable(&b)
		case choice == 2 && hasText:
			g.write(&b)
		case choice == 3 && len(b.Children) > 0:
			out, b.Children = append(out, b.Children...), nil
		case choice == 4 && len(b.Children) > 0 && b.Children[0].Type == "Paragraph":
			parent, child := b, *b.Children[0]
			parent.Children = parent.Children[1:]
			child.Children = append(slices.Clone(child.Children), regroup(parent))
			b = child
		}
		if out = append(out, &b); hasText {
			b = *regroup(b)
		}
	}
	if len(out) > 1 && g.random.IntN(4) == 0 {
		out[0], out[1] = out[1], out[0]
	}
	return out
}

// regroup gives a block of text the childrenType that suits its children.
func regroup(b markdown.Block) *markdown.Block {
	kind := b.Attributes["childrenType"]
	if kind == nil || slices.ContainsFunc(b.Children, func(child *markdown.Block) bool { return child.Type != "Paragraph" }) {
		kind = "Group"
	}
	if b.Attributes = map[string]any{}; len(b.Children) > 0 {
		b.Attributes["childrenType"] = kind
	}
	return &b
}

// editTable rewrites a cell of the last row, or drops that row.
func (g *Generator) editTable(table *markdown.Block) {
	last := len(table.Children) - 1
	row := *table.Children[last]
	table.Children = slices.Clone(table.Children[:last])
	if row.Attributes["isHeader"] == true || g.random.IntN(2) == 0 {
		cell := *row.Children[0]
		g.write(&cell)
		row.Children = append([]*markdown.Block{&cell}, row.Children[1:]...)
		table.Children = append(table.Children, &row)
	}
}
