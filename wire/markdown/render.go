package markdown

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Render writes a document in the lossless form that [Parse] reads. It fails on
// an id, a type or a value that the form cannot hold, beyond [MaxDepth], and if
// annotations with several ranges would repeat more than [MaxSize] of links.
func Render(doc Document) (string, error) { return View{}.Render(doc) }

// Render is the function [Render], with what v adds.
func (v View) Render(doc Document) (string, error) {
	if deep := tooDeep(doc.Blocks, MaxDepth); deep != nil {
		return "", fmt.Errorf("block %s: %w", deep.ID, errTooDeep)
	}
	if repeatedLinkSize(doc.Blocks) > MaxSize {
		return "", errRepeats
	}
	frontmatter, err := renderFrontmatter(doc.Metadata)
	if err != nil {
		return "", err
	}
	w := writer{view: v}
	w.siblings(doc.Blocks, "", place{level: 1})
	if w.err != nil {
		return "", w.err
	}
	return frontmatter + w.out.String(), nil
}

type writer struct {
	out   strings.Builder
	plain bool  // for a model: no comments and no escapes
	gap   bool  // a blank line is due before the next line
	err   error // the first comment that could not be written
	view  View
	// quoting says that it writes what an embed shows.
	quoting bool
}

// place is where a block is written.
type place struct {
	indent int
	marker string // with its space
	level  int    // that a heading has here
}

// syntax is how a block is written.
type syntax int

const (
	asTyped syntax = iota // with its type in the comment, which suits any block
	asParagraph
	asHeading
	asCode
	asMath
	asImage
	asTable
)

func (w *writer) syntaxOf(b *Block, at place) syntax {
	unstyled := w.plain || len(b.Annotations) == 0
	switch {
	case b.Type == typeImage && hasScheme(b.Link):
		return asImage
	case b.Link != "":
		return asTyped
	case b.Type == typeParagraph:
		return asParagraph
	case b.Type == typeHeading && (w.plain || at.level <= maxHeadingLevel):
		return asHeading
	case b.Type == typeCode && unstyled:
		return asCode
	case b.Type == typeMath && unstyled && !holdsMathFence(b.Text):
		return asMath
	case b.Type == typeTable && b.Text == "" && layOut(b) != nil:
		return asTable
	}
	return asTyped
}

func holdsMathFence(text string) bool {
	return slices.ContainsFunc(strings.Split(text, "\n"), func(l string) bool { return isMathFence(strings.Trim(l, blanks)) })
}

func (w *writer) siblings(blocks []*Block, list string, at place) {
	var heading *Block // the previous sibling, if it would swallow this one
	for i, b := range blocks {
		how := w.syntaxOf(b, at)
		if heading != nil && how != asHeading && !w.plain {
			w.line(at.indent, "<!-- end:"+heading.ID+" -->")
		}
		if heading = nil; how == asHeading && list == "" {
			heading = b
		}
		w.gap = w.gap || list == ""
		at.marker = listMarker(list, i+1)
		w.block(b, how, at)
	}
}

func listMarker(list string, number int) string {
	switch list {
	case childrenUnordered:
		return "- "
	case childrenOrdered:
		return strconv.Itoa(number) + ". "
	case childrenQuote:
		return "> "
	}
	return ""
}

func (w *writer) block(b *Block, how syntax, at place) {
	first, rest := w.lines(b, how, at)
	if first = at.marker + first; first != "" {
		w.line(at.indent, first)
	}
	for _, l := range rest {
		w.line(at.indent+len(at.marker), l)
	}
	if embed, shown := w.view.Embeds[b.ID]; shown {
		for l := range strings.SplitSeq(embed.String(), "\n") {
			w.rawLine(at.indent+len(at.marker), l)
		}
	}
	if how == asTable || len(b.Children) == 0 {
		return
	}
	inner := place{indent: at.indent + len(at.marker), level: 1}
	container := how == asParagraph && b.Text == "" && b.listType() != ""
	if how == asHeading {
		inner.level = at.level + 1
		w.gap = true
	} else if at.marker == "" && !container {
		inner.indent += childIndent
	}
	w.siblings(b.Children, b.listType(), inner)
}

// lines returns a block's first line, with its comment, and the lines that follow it.
func (w *writer) lines(b *Block, how syntax, at place) (first string, rest []string) {
	var expressed []string
	var blockType string
	if how != asTable && len(b.Children) > 0 && b.listType() != "" {
		expressed = append(expressed, attrChildren)
	}
	switch how {
	case asTable:
		rest = w.tableLines(layOut(b))
	case asCode:
		first = strings.Repeat("`", max(3, longestBackticks(b.Text)+1))
		rest = append(verbatimLines(b.Text), first)
		if language := b.stringAttr(attrLanguage); w.fitsFence(language) {
			first, expressed = first+language, append(expressed, attrLanguage)
		}
	case asMath:
		first, rest = mathFence, append(verbatimLines(b.Text), mathFence)
	case asHeading:
		first = joinWords(strings.Repeat("#", min(at.level, maxHeadingLevel)), w.inline(b))
	case asImage:
		first = "![" + w.inline(b) + linkTail(b.Link)
	case asParagraph:
		first = w.text(b)
	case asTyped:
		first, blockType = w.typed(b), b.Type
	}
	if head, tail, broken := strings.Cut(first, "\n"); broken {
		first, rest = head, strings.Split(tail, "\n")
	}
	return joinWords(first, w.comment("id", b, blockType, expressed...)), rest
}

func (w *writer) fitsFence(language string) bool {
	exact := language == strings.Trim(language, blanks) && !strings.Contains(language, `\`)
	return language != "" && !strings.ContainsAny(language, "`\n") && (exact || w.plain)
}

func verbatimLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

// text writes b's text so that its start is not taken for block syntax.
func (w *writer) text(b *Block) string {
	text := w.inline(b)
	if w.plain || text == "" {
		return text
	}
	if strings.IndexByte("#>-+|", text[0]) >= 0 || strings.HasPrefix(text, mathFence) {
		return `\` + text
	}
	if marker, list := scanMarker(text + " "); list == childrenOrdered {
		return text[:len(marker)-1] + `\` + text[len(marker)-1:]
	}
	return text
}

func (w *writer) typed(b *Block) string {
	if w.plain && b.Text == "" {
		return describe(b)
	}
	if b.Text == "" && isAutolink(b.Link) {
		return "<" + b.Link + ">"
	}
	if b.Link != "" {
		return "[" + w.inline(b) + linkTail(b.Link)
	}
	text := w.text(b)
	_, autolink := wholeAutolink(text)
	if _, _, _, linked := parseLinked(text, false); !w.plain && (linked || autolink) {
		// An empty style keeps a link in the text from being read as the block's own.
		text += "<u></u>"
	}
	return text
}

// describe tells a model about a block with no text, whose meaning is in its link and attributes.
func describe(b *Block) string {
	if query := b.Attributes["query"]; query != nil {
		if text, err := commentJSON(query); err == nil {
			return "Query: " + text
		}
	}
	switch name := b.stringAttr("name"); {
	case b.Link == "":
		return name
	case name == "":
		return "<" + b.Link + ">"
	default:
		return "[" + name + linkTail(b.Link)
	}
}

// comment writes b's comment, without the attributes that its markdown expresses.
func (w *writer) comment(kind string, b *Block, blockType string, expressed ...string) string {
	if w.plain {
		return ""
	}
	attrs := maps.Clone(b.Attributes)
	maps.DeleteFunc(attrs, func(key string, value any) bool {
		return slices.Contains(expressed, key) || key == attrChildren && value == childrenGroup
	})
	text, err := comment{id: b.ID, blockType: blockType, attrs: attrs}.format(kind)
	w.err = cmp.Or(w.err, err)
	return text
}

func (w *writer) line(indent int, text string) {
	if w.quoting {
		text = defuseResolved.Replace(text)
	}
	w.rawLine(indent, text)
}

func (w *writer) rawLine(indent int, text string) {
	if w.gap && w.out.Len() > 0 {
		w.out.WriteByte('\n')
	}
	w.gap = false
	if text != "" {
		w.out.WriteString(strings.Repeat(" ", indent))
		w.out.WriteString(text)
	}
	w.out.WriteByte('\n')
}

func joinWords(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + " " + b
}
