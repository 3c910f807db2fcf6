package markdown

import (
	"errors"
	"strings"
)

// Parse converts a markdown document. A block with no id, or with one already
// used, gets a new one. An error names the line at fault.
func Parse(markdown string) (Document, error) {
	lines, err := splitLines(markdown)
	if err != nil {
		return Document{}, err
	}
	metadata, bodyStart, err := parseFrontmatter(lines)
	if err != nil {
		return Document{}, err
	}
	p := newParser(lines, false)
	p.next = bodyStart
	blocks, err := p.parse()
	if err != nil {
		return Document{}, err
	}
	return Document{Metadata: metadata, Blocks: blocks}, nil
}

// parser reads lines into blocks and hands them to its tree.
type parser struct {
	tree
	lines []string
	next  int // index of the first line not read, so the number of the last one read
	// prompt keeps as text whatever a document would drop or renumber.
	prompt bool
}

func newParser(lines []string, prompt bool) *parser {
	return &parser{tree: newTree(), lines: lines, prompt: prompt}
}

func (p *parser) parse() ([]*Block, error) {
	for p.next < len(p.lines) {
		l := scanLine(p.lines[p.next])
		p.next++
		p.line = p.next
		if err := p.read(l); err != nil {
			return nil, lineError(p.line, err)
		}
	}
	return p.finish()
}

func (p *parser) read(l line) error {
	if l.blank() {
		return nil
	}
	if id := l.endedHeading(); id != "" {
		p.endHeading(id)
		return nil
	}
	if !p.prompt && l.opensResolved() {
		return p.skipResolved()
	}
	p.leave(l)
	if l.list == childrenOrdered && p.numberIsText(l) {
		l.content, l.marker, l.list = l.marker+" "+l.content, "", ""
	}
	if p.startsTable(l) {
		table, err := p.table(l)
		if err != nil {
			return err
		}
		p.attach(table, l)
	} else {
		b := p.block(l)
		p.attach(b, l)
		p.enter(b, l)
	}
	return p.checkLimits()
}

// numberIsText reports whether the number of an ordered item would be lost. A list
// always counts from 1, so in a document "1984. A year" starts none. The items of
// one that has begun, or that has been read, may have any number.
func (p *parser) numberIsText(l line) bool {
	if p.prompt {
		return !p.keepsNumber(l)
	}
	paragraph := p.continues(line{content: l.content, comment: l.comment})
	return paragraph && !p.inOrderedList() && l.number() != 1
}

// skipResolved passes over what an embed or a query was shown to contain.
func (p *parser) skipResolved() error {
	for open := 1; open > 0; p.next++ {
		if p.next == len(p.lines) {
			return errors.New("<!-- resolved: --> has no <!-- /resolved --> line after it")
		}
		if l := scanLine(p.lines[p.next]); l.opensResolved() {
			open++
		} else if l.content == resolvedCloser {
			open--
		}
	}
	return nil
}

// block reads the block that starts at l, unless it is a table.
func (p *parser) block(l line) *Block {
	b := p.newBlock(typeParagraph, l.comment)
	switch fence, level := l.fence(), l.headingLevel(); {
	case fence > 0:
		b.Type = typeCode
		if language := trim(l.content[fence:]); language != "" {
			b.Attributes[attrLanguage] = language
		}
		b.Text = p.verbatim(l, func(s string) bool { return len(s) >= fence && runLength(s, '`') == len(s) })
	case l.content == mathFence:
		b.Type, b.Text = typeMath, p.verbatim(l, isMathFence)
	case level > 0:
		b.Type = typeHeading
		b.Text, b.Annotations = parseInline(trim(l.content[level:]), p.prompt)
	case l.comment.blockType != "":
		b.Type = l.comment.blockType
		p.typed(b, l.content)
	case p.image(b, l.content):
		b.Type = typeImage
	default:
		b.Text, b.Annotations = parseInline(p.joined(l), p.prompt)
	}
	return b
}

const mathFence = "$$"

func isMathFence(s string) bool { return s == mathFence }

// verbatim reads the lines up to a closing fence, or to the end if there is none.
func (p *parser) verbatim(opening line, closes func(string) bool) string {
	var lines []string
	for p.next < len(p.lines) {
		text := opening.dedent(p.lines[p.next])
		p.next++
		if closes(strings.Trim(text, blanks)) {
			break
		}
		lines = append(lines, text)
	}
	return strings.Join(lines, "\n")
}

// typed fills in a block whose type has no syntax of its own.
func (p *parser) typed(b *Block, content string) {
	if link, ok := wholeAutolink(content); ok {
		b.Link = link
	} else if text, annotations, link, ok := parseLinked(content, p.prompt); ok {
		b.Text, b.Annotations, b.Link = text, annotations, link
	} else if !p.image(b, content) {
		b.Text, b.Annotations = parseInline(content, p.prompt)
	}
}

func wholeAutolink(content string) (string, bool) {
	link, opened := strings.CutPrefix(content, "<")
	link, closed := strings.CutSuffix(link, ">")
	return link, opened && closed && isAutolink(link)
}

// image fills in b if content is an image and nothing else.
func (p *parser) image(b *Block, content string) bool {
	if !strings.HasPrefix(content, "!") {
		return false
	}
	text, annotations, link, ok := parseLinked(content[1:], p.prompt)
	if !ok {
		return false
	}
	if !hasScheme(link) {
		link = "file://" + link
	}
	b.Text, b.Annotations, b.Link = text, annotations, link
	return true
}

// joined returns the content of a paragraph's first line and of those that continue it.
func (p *parser) joined(first line) string {
	parts := []string{first.content}
	for ; !first.commented() && p.next < len(p.lines); p.next++ {
		l := scanLine(p.lines[p.next])
		if l.indent != first.column || !p.continues(l) {
			break
		}
		parts = append(parts, l.content)
	}
	return strings.Join(parts, " ")
}

func (p *parser) continues(l line) bool {
	startsBlock := l.marker != "" || l.commented() || l.fence() > 0 || l.content == mathFence ||
		l.headingLevel() > 0 || l.tableRow() || p.image(&Block{}, l.content)
	return !startsBlock && !l.blank() && l.endedHeading() == "" && !l.opensResolved()
}
