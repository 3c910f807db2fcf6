package display

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

const (
	gap = "  "
	// narrowest is as far as a column is cut to fit a terminal.
	narrowest = 16
	// widest bounds a column's padding, so that one long value does not widen every row.
	widest = 64
)

// neverCut are the headings of what people copy into another command.
var neverCut = []string{"ID", "RUN", "SIGNER", "ACCOUNT", "NAME", "MODEL", "TOOL", "PATH", "CREATED", "UPDATED", "TIME", "NEXT"}

// A Printer writes results to Out, and notes and progress to Err.
type Printer struct {
	Out, Err io.Writer
	// failed is the first error from Out.
	failed error
}

// Failed reports whether any result could not be written.
func (p *Printer) Failed() error { return p.failed }

// Width is that of the terminal that w is, or 0 if it is not one.
func Width(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd())) // a terminal need not know its size
	return cmp.Or(max(width, 0), 80)
}

func (p *Printer) write(text string) {
	if p.failed == nil {
		_, p.failed = io.WriteString(p.Out, text)
	}
}

// Printf prints part of the result, and ends its line.
func (p *Printer) Printf(format string, args ...any) {
	p.write(strings.TrimSuffix(Text(fmt.Sprintf(format, args...)), "\n") + "\n")
}

// Note prints a line that is not part of the result.
func (p *Printer) Note(format string, args ...any) {
	_, _ = io.WriteString(p.Err, Text(fmt.Sprintf(format, args...))+"\n")
}

// Section prints a heading and an indented text, unless that is empty.
func (p *Printer) Section(heading, text string) {
	if text = strings.TrimRight(text, "\n"); text != "" {
		p.Printf("\n%s\n  %s", Line(heading), strings.ReplaceAll(text, "\n", "\n  "))
	}
}

// Fields prints pairs of a label and a value, without those that are empty.
func (p *Printer) Fields(pairs ...string) {
	var rows [][]string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			rows = append(rows, []string{pair[0] + ":", pair[1]})
		}
	}
	p.columns(rows, 0)
}

// Table prints rows under headings, which are separated by spaces. Only on a
// terminal does it cut long cells.
func (p *Printer) Table(headings string, rows [][]string) {
	p.columns(append([][]string{strings.Fields(headings)}, rows...), Width(p.Out))
}

func (p *Printer) columns(rows [][]string, room int) {
	if len(rows) == 0 {
		return
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			row[i] = cmp.Or(Line(cell), "-")
			widths[i] = max(widths[i], uniseg.StringWidth(row[i]))
		}
	}
	if room > 0 {
		shrink(widths, rows[0], room)
	}
	var text strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			if room > 0 {
				cell = cut(cell, widths[i])
			}
			if text.WriteString(cell); i < len(row)-1 {
				text.WriteString(strings.Repeat(" ", max(min(widths[i], widest)-uniseg.StringWidth(cell), 0)) + gap)
			}
		}
		text.WriteByte('\n')
	}
	p.write(text.String())
}

// shrink narrows the widest columns until all fit in room, or none can give more.
func shrink(widths []int, headings []string, room int) {
	total, spare := len(gap)*(len(widths)-1), make([]int, len(widths))
	for i := range widths {
		if !slices.Contains(neverCut, headings[i]) {
			widths[i] = min(widths[i], room)
			spare[i] = widths[i] - narrowest
		}
		total += widths[i]
	}
	for ; total > room && slices.Max(spare) > 0; total-- {
		i := slices.Index(spare, slices.Max(spare))
		widths[i], spare[i] = widths[i]-1, spare[i]-1
	}
}

func cut(text string, width int) string {
	if uniseg.StringWidth(text) <= width {
		return text
	}
	end := 0
	for characters := uniseg.NewGraphemes(text); characters.Next(); {
		if width -= characters.Width(); width < 1 {
			break
		}
		_, end = characters.Positions()
	}
	return text[:end] + "…"
}

// JSON prints a value, indented.
func (p *Printer) JSON(value any) { p.json(value, "  ") }

// JSONLine prints a value on one line.
func (p *Printer) JSONLine(value any) { p.json(value, "") }

func (p *Printer) json(value any, indent string) {
	text, err := JSON(value, indent)
	if p.failed = cmp.Or(p.failed, err); err == nil {
		p.write(text + "\n")
	}
}

// JSON encodes a value with every control character escaped, where the standard
// library escapes only those below a space.
func JSON(value any, indent string) (string, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	var text strings.Builder
	for _, r := range strings.TrimSuffix(encoded.String(), "\n") {
		if r > ' ' && isControl(r) {
			fmt.Fprintf(&text, `\u%04x`, r)
		} else {
			text.WriteRune(r)
		}
	}
	return text.String(), err
}
