package markdown

import (
	"strings"
	"unicode"
)

// bracket is a "[" or "![" that may turn out to open a link.
type bracket struct {
	piece   int
	image   bool
	mention bool // the label starts with an unescaped @
}

// parseLinked reads src if the whole of it is [label](link).
func parseLinked(src string, prompt bool) (text string, annotations []Annotation, link string, ok bool) {
	if !strings.HasPrefix(src, "[") || !strings.HasSuffix(src, ")") {
		return "", nil, "", false
	}
	p := newInlineParser(src, prompt)
	for p.at = 1; p.at < len(src); p.step() {
		if src[p.at] == ']' && len(p.brackets) == 0 {
			link, end := p.destination()
			text, annotations = p.result()
			return text, annotations, link, link != "" && end == len(src)
		}
	}
	return "", nil, "", false
}

func (p *inlineParser) autolink(n int, link string) {
	// In a prompt, <ns:rules> is far likelier to be a tag than an address.
	tagLike := p.prompt && !strings.Contains(link, "://") && !strings.HasPrefix(link, "mailto:")
	switch {
	case tagLike || !isAutolink(link):
		p.take(1)
	case isHypermedia(link):
		p.styled(n, string(mentionRune), styleEmbed, link)
	default:
		p.styled(n, link, styleLink, link)
	}
}

// openBracket reads "[", "![" or a lone "!". Inline images and mentions drop
// their address or label, so a prompt reads both as ordinary links.
func (p *inlineParser) openBracket() {
	switch rest := p.src[p.at:]; {
	case rest[0] == '[':
		p.brackets = append(p.brackets, bracket{piece: p.take(1), mention: !p.prompt && strings.HasPrefix(rest, "[@")})
	case !p.prompt && strings.HasPrefix(rest, "!["):
		p.brackets = append(p.brackets, bracket{piece: p.take(2), image: true})
	default:
		p.take(1)
	}
}

func (p *inlineParser) closeBracket() {
	if len(p.brackets) == 0 {
		p.take(1)
		return
	}
	open := p.brackets[len(p.brackets)-1]
	p.brackets = p.brackets[:len(p.brackets)-1]
	link, end := p.destination()
	if link == "" || open.piece == len(p.pieces)-1 {
		p.take(1)
		return
	}
	if open.image {
		p.pieces[open.piece], p.at = "", end
		return
	}
	p.brackets = nil // links do not nest
	if open.mention && isHypermedia(link) {
		clear(p.pieces[open.piece:])
		p.styled(end-p.at, string(mentionRune), styleEmbed, link)
		return
	}
	p.pair(styleLink, link, open.piece, p.take(end-p.at))
}

// destination reads the "(link)" or "(<link>)" after the "]" at hand, and
// returns the offset past it. The link is "" if there is none.
func (p *inlineParser) destination() (link string, end int) {
	rest := p.src[p.at:]
	if strings.HasPrefix(rest, "](<") {
		link, n := angleDestination(rest[3:])
		return link, p.at + 3 + n
	}
	if !strings.HasPrefix(rest, "](") {
		return "", 0
	}
	if p.parens == nil {
		p.parens = matchParens(p.src)
	}
	closer, ok := p.parens[p.at+1]
	if !ok {
		return "", 0
	}
	return p.src[p.at+2 : closer], closer + 1
}

// angleDestination reads a link up to ">)", and returns how many bytes that took.
func angleDestination(s string) (string, int) {
	var link strings.Builder
	for i := 0; i < len(s) && s[i] != '<'; i++ {
		if s[i] == '>' {
			if !strings.HasPrefix(s[i:], ">)") {
				break
			}
			return link.String(), i + 2
		}
		if s[i] == '\\' && i+1 < len(s) && strings.IndexByte(`\<>`, s[i+1]) >= 0 {
			i++
		}
		link.WriteByte(s[i])
	}
	return "", 0
}

// matchParens pairs the parentheses that have no whitespace between them.
func matchParens(s string) map[int]int {
	pairs := map[int]int{}
	var open []int
	for i, r := range s {
		switch {
		case r == '(':
			open = append(open, i)
		case r == ')' && len(open) > 0:
			pairs[open[len(open)-1]] = i
			open = open[:len(open)-1]
		case unicode.IsSpace(r):
			open = open[:0]
		}
	}
	return pairs
}

var escapeDestination = strings.NewReplacer(`\`, `\\`, `<`, `\<`, `>`, `\>`, "\n", "%0A")

// linkTail writes what follows a link's label.
func linkTail(link string) string {
	if strings.ContainsAny(link, `()<>\`) || strings.ContainsFunc(link, unicode.IsSpace) {
		return "](<" + escapeDestination.Replace(link) + ">)"
	}
	return "](" + link + ")"
}
