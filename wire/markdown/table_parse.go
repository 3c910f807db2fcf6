package markdown

import (
	"slices"
	"strings"
)

// row is one line of a table, with its cells still in markdown.
type row struct {
	cells   []string
	comment comment
}

// startsTable reports whether l is a table's first row, or the comment above that row.
func (p *parser) startsTable(l line) bool {
	if l.content != "" || p.next == len(p.lines) {
		return l.tableRow()
	}
	next := scanLine(p.lines[p.next])
	return (l.comment.blockType == "" || l.comment.blockType == typeTable) &&
		continuesTable(l, next) && next.column == l.column
}

func continuesTable(first, l line) bool {
	return l.tableRow() && (l.marker == "" || l.list == childrenQuote && first.list == childrenQuote && !l.commented())
}

func (p *parser) table(first line) (*Block, error) {
	own, rows := p.rows(first)
	headed := len(rows) > 1 && rows[1].isSeparator()
	if headed {
		rows = slices.Delete(rows, 1, 2)
	}
	width := 0
	for _, r := range rows {
		width = max(width, len(r.cells))
	}
	// Short rows are padded, so a small source can ask for a huge table.
	if width > (MaxBlocks-len(p.ids))/len(rows) {
		return nil, errTooMany
	}
	table := p.newBlock(typeTable, own)
	columns := p.columns(rows[0], width)
	table.Children = slices.Clone(columns)
	if headed && rows[0].isEmpty() {
		rows, headed = rows[1:], false
	}
	for _, r := range rows {
		table.Children = append(table.Children, p.row(r, columns))
	}
	if headed {
		table.Children[width].Attributes[attrHeader] = true
	}
	return table, nil
}

// rows reads a table's own comment and its lines, of which there is at least one.
func (p *parser) rows(first line) (own comment, rows []row) {
	if first.tableRow() {
		rows = append(rows, scanRow(first))
	} else {
		own = first.comment
	}
	for ; p.next < len(p.lines); p.next++ {
		l := scanLine(p.lines[p.next])
		if !continuesTable(first, l) {
			break
		}
		rows = append(rows, scanRow(l))
	}
	return own, rows
}

// columns makes the column blocks, taking their comments out of the first row's cells.
func (p *parser) columns(first row, width int) []*Block {
	columns := make([]*Block, width)
	for i := range columns {
		var c comment
		if i < len(first.cells) {
			first.cells[i], c = cutComment(first.cells[i], "col")
		}
		columns[i] = p.newBlock(typeColumn, c)
	}
	return columns
}

func (p *parser) row(r row, columns []*Block) *Block {
	b := p.newBlock(typeRow, r.comment)
	for i, column := range columns {
		cell := p.newBlock(typeParagraph, comment{})
		cell.Attributes[attrColumn] = column.ID
		if i < len(r.cells) {
			cell.Text, cell.Annotations = parseInline(r.cells[i], p.prompt)
		}
		b.Children = append(b.Children, cell)
	}
	return b
}

func scanRow(l line) row {
	r := row{comment: l.comment}
	start := 1
	add := func(end int) {
		r.cells = append(r.cells, trim(strings.ReplaceAll(l.content[start:end], `\|`, "|")))
		start = end + 1
	}
	for i := 1; i < len(l.content); i++ {
		if l.content[i] == '|' && l.content[i-1] != '\\' {
			add(i)
		}
	}
	if start < len(l.content) || len(r.cells) == 0 {
		add(len(l.content))
	}
	if last := len(r.cells) - 1; !l.commented() {
		r.cells[last], r.comment = cutComment(r.cells[last], "id")
	}
	return r
}

func (r row) isSeparator() bool {
	return r.comment.id == "" && !slices.ContainsFunc(r.cells, func(cell string) bool {
		dashes := strings.TrimSuffix(strings.TrimPrefix(cell, ":"), ":")
		return dashes == "" || runLength(dashes, '-') < len(dashes)
	})
}

func (r row) isEmpty() bool {
	return r.comment.id == "" && strings.Join(r.cells, "") == ""
}
