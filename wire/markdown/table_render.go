package markdown

import (
	"slices"
	"strings"
)

// grid is a table laid out for writing.
type grid struct {
	columns, rows []*Block
	position      map[string]int // of each column, by id
}

// layOut returns nil for a table that pipes cannot express in full, such as one
// with a cell of no column. Those are written block by block.
func layOut(table *Block) *grid {
	g := &grid{position: map[string]int{}}
	cells := 0
	for _, b := range table.Children {
		switch {
		case b.Text != "" || b.Link != "":
			return nil
		case b.Type == typeColumn && len(b.Children) == 0:
			g.position[b.ID] = len(g.columns)
			g.columns = append(g.columns, b)
		case b.Type == typeRow:
			g.rows, cells = append(g.rows, b), cells+len(b.Children)
		default:
			return nil
		}
	}
	// Padding a table that is mostly holes would take quadratic space.
	const maxPadding = 16
	sparse := len(g.columns)*len(g.rows) > maxPadding*(cells+len(table.Children))
	if len(g.columns) == 0 || sparse || slices.ContainsFunc(g.rows, g.misfits) {
		return nil
	}
	return g
}

func (g *grid) misfits(row *Block) bool {
	taken := make([]bool, len(g.columns))
	for _, cell := range row.Children {
		i, known := g.position[cell.stringAttr(attrColumn)]
		if !known || taken[i] || cell.Type != typeParagraph || cell.Link != "" || len(cell.Children) > 0 {
			return true
		}
		taken[i] = true
	}
	return false
}

// tableLines writes the header, the separator and the rows.
func (w *writer) tableLines(g *grid) []string {
	var lines []string
	rows := g.rows
	header := make([]string, len(g.columns))
	var headerComment string
	headed := len(rows) > 0 && rows[0].Attributes[attrHeader] == true
	if headed {
		header, headerComment, rows = w.cells(g, rows[0]), w.comment("id", rows[0], "", attrHeader), rows[1:]
	}
	if headed || !w.plain {
		for i, column := range g.columns {
			header[i] = joinWords(header[i], w.comment("col", column, ""))
		}
		lines = append(lines, rowLine(header, headerComment), rowLine(slices.Repeat([]string{"---"}, len(header)), ""))
	}
	for _, row := range rows {
		lines = append(lines, rowLine(w.cells(g, row), w.comment("id", row, "")))
	}
	return lines
}

func (w *writer) cells(g *grid, row *Block) []string {
	cells := make([]string, len(g.columns))
	for _, cell := range row.Children {
		cells[g.position[cell.stringAttr(attrColumn)]] = strings.ReplaceAll(w.inline(cell), "\n", "<br>")
	}
	return cells
}

func rowLine(cells []string, rowComment string) string {
	cells[len(cells)-1] = joinWords(cells[len(cells)-1], rowComment)
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |"
}
