package markdown

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// inlineWriter writes one block's text as runs of equally styled characters,
// with a seam of markers between one run and the next.
type inlineWriter struct {
	text     []rune
	plain    bool // for a model: nothing is escaped, and line breaks stay
	view     View
	code     []bool
	mentions map[int]string
	open     []openStyle // outermost first
}

type openStyle struct {
	span
	opener, closer string
}

// seam is the markers at one offset of the text.
type seam struct {
	at      int
	markers string
	// Emphasis needs a non-space on its inner side.
	closesEmphasis, opensEmphasis bool
	opensHypermediaLink           bool
	// inLink says that the run after it is a link's label.
	inLink bool
}

func (w *writer) inline(b *Block) string {
	if b.Link != "" { // Its text is a link's label, and links do not nest.
		return renderInline(b, w.plain, View{})
	}
	return renderInline(b, w.plain, w.view)
}

func renderInline(b *Block, plain bool, view View) string {
	w := inlineWriter{text: []rune(b.Text), plain: plain, view: view, mentions: map[int]string{}}
	w.code = make([]bool, len(w.text))
	seams := w.seams(w.nesting(toSpans(b.Annotations, w.text)))
	var out strings.Builder
	for i, s := range seams {
		out.WriteString(s.markers)
		if i+1 < len(seams) {
			w.writeRun(&out, s, seams[i+1])
		}
	}
	return out.String()
}

// nesting sets aside code and mentions, which are always innermost, and returns the other spans.
func (w *inlineWriter) nesting(spans []span) (rest []span) {
	for _, s := range spans {
		switch {
		case s.style == styleEmbed:
			w.mentions[s.start] = s.value
		case s.style == styleCode:
			for i := s.start; i < s.end; i++ {
				w.code[i] = w.text[i] != '\n'
			}
		case w.plain && isEmphasis(s.style):
			rest = append(rest, w.trimmed(s))
		default:
			rest = append(rest, s)
		}
	}
	for at := range w.mentions {
		w.code[at] = false
	}
	return normalize(rest)
}

func (w *inlineWriter) trimmed(s span) span {
	for s.start < s.end && unicode.IsSpace(w.text[s.start]) {
		s.start++
	}
	for s.start < s.end && unicode.IsSpace(w.text[s.end-1]) {
		s.end--
	}
	return s
}

func isEmphasis(style string) bool {
	return style == styleBold || style == styleItalic || style == styleStrike
}

// seams returns a seam for both ends of the text and for every offset where a span starts or ends.
func (w *inlineWriter) seams(spans []span) []seam {
	offsets := []int{0, len(w.text)}
	for _, s := range spans {
		offsets = append(offsets, s.start, s.end)
	}
	slices.Sort(offsets)
	var seams []seam
	for _, at := range slices.Compact(offsets) {
		var starting []openStyle
		for ; len(spans) > 0 && spans[0].start == at; spans = spans[1:] {
			starting = append(starting, w.withMarkers(spans[0]))
		}
		seams = append(seams, w.seamAt(at, starting))
	}
	return seams
}

// seamAt closes the styles that end at an offset and opens those that start.
// Styles inside one that ends are closed with it and opened again, so all nest.
func (w *inlineWriter) seamAt(at int, starting []openStyle) seam {
	s := seam{at: at}
	var markers []string
	if first := slices.IndexFunc(w.open, func(o openStyle) bool { return o.end == at }); first >= 0 {
		for _, o := range slices.Backward(w.open[first:]) {
			markers = append(markers, o.closer)
			s.closesEmphasis = s.closesEmphasis || isEmphasis(o.style)
			if o.end > at {
				starting = append(starting, o)
			}
		}
		w.open = w.open[:first]
	}
	slices.SortFunc(starting, func(a, b openStyle) int {
		return cmp.Or(cmp.Compare(b.end, a.end), cmp.Compare(a.style, b.style))
	})
	for _, o := range starting {
		markers = append(markers, o.opener)
		s.opensEmphasis = s.opensEmphasis || isEmphasis(o.style)
		s.opensHypermediaLink = o.style == styleLink && isHypermedia(o.value)
	}
	w.open = append(w.open, starting...)
	s.inLink = slices.ContainsFunc(w.open, func(o openStyle) bool { return o.style == styleLink })
	s.markers = joinMarkers(markers)
	return s
}

// joinMarkers leaves out a star marker that is closed and reopened around
// another, because a run of more than three stars is text.
func joinMarkers(markers []string) string {
	var out strings.Builder
	for i := 0; i < len(markers); i++ {
		if i+2 < len(markers) && markers[i] == markers[i+2] && markers[i][0] == '*' && markers[i+1][0] == '*' {
			out.WriteString(markers[i+1])
			i += 2
			continue
		}
		out.WriteString(markers[i])
	}
	return out.String()
}

func (w *inlineWriter) withMarkers(s span) openStyle {
	switch s.style {
	case styleBold:
		return openStyle{s, "**", "**"}
	case styleItalic:
		if s.start > 0 && isWord(w.text[s.start-1]) || s.end < len(w.text) && isWord(w.text[s.end]) {
			return openStyle{s, "*", "*"} // an underscore inside a word is text
		}
		return openStyle{s, "_", "_"}
	case styleStrike:
		return openStyle{s, "~~", "~~"}
	case styleUnderline:
		return openStyle{s, "<u>", "</u>"}
	case styleRange:
		return openStyle{s, "<mark>", "</mark>"}
	case styleLink:
		return openStyle{s, "[", linkTail(s.value)}
	}
	return openStyle{s, `<span style="` + cssProperties[s.style] + ":" + escapeCSS.Replace(s.value) + `">`, "</span>"}
}

func (w *inlineWriter) writeRun(out *strings.Builder, from, to seam) {
	for i := from.at; i < to.at; i++ {
		switch r := w.text[i]; {
		case w.code[i]:
			start := i
			for i+1 < to.at && w.code[i+1] {
				i++
			}
			out.WriteString(codeSpan(string(w.text[start : i+1])))
		case r == mentionRune && w.mentions[i] != "" && from.inLink:
			out.WriteString(mention(w.mentions[i]))
		case r == mentionRune && w.mentions[i] != "":
			out.WriteString(w.view.Mention(w.mentions[i]))
		case w.plain:
			out.WriteRune(r)
		case r == '\n':
			out.WriteString("<br>")
		default:
			if w.needsEscape(i, from, to) {
				out.WriteByte('\\')
			}
			out.WriteRune(r)
		}
	}
}

func (w *inlineWriter) needsEscape(i int, from, to seam) bool {
	first, last := i == from.at, i == to.at-1
	switch r := w.text[i]; r {
	case '\\', '`', '*', '_', '~', '[', ']', '<':
		return true
	case '@':
		return first && from.opensHypermediaLink
	case '!':
		return last && strings.HasPrefix(to.markers, "[") || w.view.Names[w.mentions[i+1]] != ""
	case '/':
		return last && to.at < len(w.text) && strings.HasPrefix(to.markers, "*") && isGlob(r, w.text[to.at])
	default:
		return unicode.IsSpace(r) &&
			(i == 0 || i == len(w.text)-1 || first && from.opensEmphasis || last && to.closesEmphasis)
	}
}

// mention writes a mention as an autolink, encoding what an autolink cannot hold.
func mention(link string) string {
	const hex = "0123456789ABCDEF"
	out := []byte{'<'}
	for _, r := range link {
		if r != '<' && r != '>' && !unicode.IsSpace(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, c := range []byte(string(r)) {
			out = append(out, '%', hex[c>>4], hex[c&15])
		}
	}
	return string(append(out, '>'))
}

func codeSpan(code string) string {
	fence := strings.Repeat("`", longestBackticks(code)+1)
	if code[0] == '`' || code[len(code)-1] == '`' || isPadded(code) {
		code = " " + code + " "
	}
	return fence + code + fence
}

func longestBackticks(s string) int {
	longest := 0
	for i := 0; i < len(s); i++ {
		n := runLength(s[i:], '`')
		longest, i = max(longest, n), i+n
	}
	return longest
}
