package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// inlineParser reads one block's text in a single pass. Every marker is first
// kept as a piece of text, and is blanked only once its partner turns up, so an
// unpaired marker costs nothing and loses nothing.
type inlineParser struct {
	src       string
	at        int
	prompt    bool
	escapeEnd int // where the latest backslash escape ended

	pieces []string
	spans  []span // start and end index pieces until result converts them

	delimiters map[string]int    // the piece of each emphasis marker awaiting its partner
	tags       map[string][]span // open tags, by closing tag
	brackets   []bracket
	backticks  map[int][]int // offsets of the backtick runs ahead, by length
	parens     map[int]int   // offset of each "(" to that of its ")"
}

func newInlineParser(src string, prompt bool) *inlineParser {
	return &inlineParser{src: src, prompt: prompt, escapeEnd: -1, delimiters: map[string]int{}, tags: map[string][]span{}}
}

func parseInline(src string, prompt bool) (string, []Annotation) {
	p := newInlineParser(src, prompt)
	for p.at < len(src) {
		p.step()
	}
	return p.result()
}

func (p *inlineParser) step() {
	switch p.src[p.at] {
	case '\\':
		p.escape()
	case '`':
		p.code()
	case '*', '_', '~':
		p.emphasis()
	case '<':
		p.angle()
	case '[', '!':
		p.openBracket()
	case ']':
		p.closeBracket()
	default:
		n := strings.IndexAny(p.src[p.at:], "\\`*_~<[!]")
		if n < 0 {
			n = len(p.src) - p.at
		}
		p.take(n)
	}
}

// take keeps the next n bytes as a piece, and returns its index.
func (p *inlineParser) take(n int) int {
	return p.replace(n, p.src[p.at:p.at+n])
}

// replace keeps text in place of the next n bytes, and returns its index.
func (p *inlineParser) replace(n int, text string) int {
	p.at += n
	p.pieces = append(p.pieces, text)
	return len(p.pieces) - 1
}

// pair turns two pieces from text into the markers of a style.
func (p *inlineParser) pair(style, value string, opener, closer int) {
	p.pieces[opener], p.pieces[closer] = "", ""
	p.spans = append(p.spans, span{style, value, opener, closer})
}

// styled keeps text in place of the next n bytes, with a style of its own.
func (p *inlineParser) styled(n int, text, style, value string) {
	i := p.replace(n, text)
	p.spans = append(p.spans, span{style, value, i, i + 1})
}

func (p *inlineParser) result() (string, []Annotation) {
	offsets := make([]int, len(p.pieces)+1)
	for i, piece := range p.pieces {
		offsets[i+1] = offsets[i] + utf8.RuneCountInString(piece)
	}
	for i, s := range p.spans {
		p.spans[i].start, p.spans[i].end = offsets[s.start], offsets[s.end]
	}
	return strings.Join(p.pieces, ""), toAnnotations(p.spans)
}

func (p *inlineParser) escape() {
	r, size := utf8.DecodeRuneInString(p.src[p.at+1:])
	if !p.escapable(r) {
		p.take(1)
		return
	}
	p.at++
	p.take(size)
	p.escapeEnd = p.at
}

// escapable leaves the backslashes of C:\Users alone and, in a prompt, those of \d+\.\d+ too.
func (p *inlineParser) escapable(r rune) bool {
	if unicode.IsSpace(r) || strings.ContainsRune("\\`*_~[]<>#+-|!", r) {
		return true
	}
	if p.prompt {
		return (r == '.' || r == ')') && p.at > 0 && p.at == countDigits(p.src)
	}
	return r < utf8.RuneSelf && (unicode.IsPunct(r) || unicode.IsSymbol(r))
}

func (p *inlineParser) code() {
	n := runLength(p.src[p.at:], '`')
	end := p.nextBackticks(n)
	if end < 0 {
		p.take(n)
		return
	}
	text := p.src[p.at+n : end]
	if isPadded(text) {
		text = text[1 : len(text)-1]
	}
	p.styled(end+n-p.at, text, styleCode, "")
}

// isPadded reports whether a code span has a space at each end that is not part of the code.
func isPadded(code string) bool {
	return strings.HasPrefix(code, " ") && strings.HasSuffix(code, " ") && strings.Trim(code, " ") != ""
}

// nextBackticks returns the offset of the next run of exactly n backticks, or -1.
func (p *inlineParser) nextBackticks(n int) int {
	if p.backticks == nil {
		p.backticks = map[int][]int{}
		for i := p.at; i < len(p.src); i++ {
			if run := runLength(p.src[i:], '`'); run > 0 {
				p.backticks[run] = append(p.backticks[run], i)
				i += run
			}
		}
	}
	runs := p.backticks[n]
	for len(runs) > 0 && runs[0] <= p.at {
		runs = runs[1:]
	}
	p.backticks[n] = runs
	if len(runs) == 0 {
		return -1
	}
	return runs[0]
}

func (p *inlineParser) emphasis() {
	c := p.src[p.at]
	n := runLength(p.src[p.at:], c)
	if n > 3 || c == '~' && n != 2 {
		p.take(n)
		return
	}
	if name := p.dunder(); name > 0 {
		p.take(name)
		return
	}
	opens, closes := p.flanks(c, n)
	if c == '~' {
		p.delimiter(2, styleStrike, opens, closes)
		return
	}
	if n >= 2 {
		p.delimiter(2, styleBold, opens, closes)
	}
	if n != 2 {
		p.delimiter(1, styleItalic, opens, closes)
	}
}

// flanks reports whether the next n markers can open a style, and whether they can close one.
func (p *inlineParser) flanks(c byte, n int) (opens, closes bool) {
	rest := p.src[p.at+n:]
	before, _ := utf8.DecodeLastRuneInString(p.src[:p.at])
	after, _ := utf8.DecodeRuneInString(rest)
	if p.escapeEnd == p.at {
		before = '\\'
	}
	opens = rest != "" && !unicode.IsSpace(after)
	closes = p.at > 0 && !unicode.IsSpace(before)
	switch {
	case c == '*' && isGlob(before, after):
		return false, false
	case c == '_':
		return opens && !isWord(before), closes && !isWord(after)
	}
	return opens, closes
}

// isGlob recognises the stars of src/**/*.go by their neighbours.
func isGlob(before, after rune) bool {
	return before == '/' && (after == '/' || after == '.')
}

// dunder returns the length of a name such as __init__.py, __call__() or
// x.__name__ at hand, or 0. In a prompt a bare __main__ is one too.
func (p *inlineParser) dunder() int {
	name, opened := strings.CutPrefix(p.src[p.at:], "__")
	if !opened {
		return 0
	}
	rest, closed := strings.CutPrefix(strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz"), "__")
	extension, dotted := strings.CutPrefix(rest, ".")
	next, _ := utf8.DecodeRuneInString(extension)
	inCode := next == '(' || dotted && isWord(next) || strings.HasSuffix(p.src[:p.at], ".")
	if !closed || !inCode && !p.prompt {
		return 0
	}
	return len(p.src) - p.at - len(rest)
}

func (p *inlineParser) delimiter(n int, style string, opens, closes bool) {
	piece := p.take(n)
	marker := p.pieces[piece]
	if opener, waiting := p.delimiters[marker]; waiting && closes {
		delete(p.delimiters, marker)
		p.pair(style, "", opener, piece)
	} else if opens {
		p.delimiters[marker] = piece
	}
}

// angle reads a tag or an autolink. Anything else in angle brackets is text.
func (p *inlineParser) angle() {
	n := strings.IndexAny(p.src[p.at+1:], "<>") + 2
	if n < 2 || p.src[p.at+n-1] != '>' {
		p.take(1)
		return
	}
	switch body := p.src[p.at+1 : p.at+n-1]; body {
	case "br", "br/", "br /":
		p.replace(n, "\n")
	case "u":
		p.openTag(n, "/u", styleUnderline, "")
	case "mark":
		p.openTag(n, "/mark", styleRange, "")
	case "/u", "/mark", "/span":
		p.closeTag(n, body)
	default:
		if style, value := parseSpanTag(body); style != "" {
			p.openTag(n, "/span", style, value)
		} else {
			p.autolink(n, body)
		}
	}
}

func (p *inlineParser) openTag(n int, closer, style, value string) {
	p.tags[closer] = append(p.tags[closer], span{style: style, value: value, start: p.take(n)})
}

func (p *inlineParser) closeTag(n int, closer string) {
	piece := p.take(n)
	if open := p.tags[closer]; len(open) > 0 {
		tag := open[len(open)-1]
		p.tags[closer] = open[:len(open)-1]
		p.pair(tag.style, tag.value, tag.start, piece)
	}
}

// parseSpanTag reads `span style="color:V"`. The style is "" for any other tag.
func parseSpanTag(body string) (style, value string) {
	css, opened := strings.CutPrefix(body, `span style="`)
	css, closed := strings.CutSuffix(css, `"`)
	if !opened || !closed || strings.Contains(css, `"`) {
		return "", ""
	}
	property, value, _ := strings.Cut(css, ":")
	value = unescapeCSS.Replace(strings.TrimSpace(value))
	for style, known := range cssProperties {
		if property == known && value != "" && len(value) <= maxStyleValue {
			return style, value
		}
	}
	return "", ""
}

func runLength(s string, c byte) int {
	n := 0
	for n < len(s) && s[n] == c {
		n++
	}
	return n
}
