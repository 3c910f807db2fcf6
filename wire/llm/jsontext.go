package llm

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"
)

// appendString appends text as a JSON string, with U+FFFD for invalid UTF-8.
// It spares the allocations of encoding/json, and its escaping of HTML.
func appendString(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	dst = append(dst, '"')
	start := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst = append(dst, text[start:i]...)
		start = i + 1
		switch c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, '\\', 'n')
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(dst, text[start:]...), '"')
}

func quote(text string) string { return string(appendString(nil, text)) }

// appendItem appends an item that comes after its comma, without that if it opens a list.
func appendItem[T string | []byte](dst []byte, item T) []byte {
	if len(item) > 0 && item[0] == ',' && len(dst) > 0 && dst[len(dst)-1] == '[' {
		item = item[1:]
	}
	return append(dst, item...)
}

// membersOf returns the members of a JSON object after a comma, or "" if it has none.
func membersOf(object string) string {
	if len(object) <= len("{}") {
		return ""
	}
	return "," + object[1:len(object)-1]
}

func isObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}

// surrogateEscapes also matches an escaped backslash, so that it cannot start an escape.
var surrogateEscapes = regexp.MustCompile(`\\\\|(?i:\\ud[89ab]..\\ud[c-f]..|\\ud[89a-f]..)`)

// withoutLoneSurrogates puts U+FFFD for each escape of half a pair in JSON text. Strict parsers refuse those.
func withoutLoneSurrogates(text string) string {
	if !strings.Contains(text, `\ud`) && !strings.Contains(text, `\uD`) {
		return text
	}
	return surrogateEscapes.ReplaceAllStringFunc(text, func(escape string) string {
		if len(escape) == len(`\ud800`) {
			return `\ufffd`
		}
		return escape
	})
}

// streamedText joins the fragments of a JSON string. Servers that cut by token
// split characters, between UTF-8 bytes or between the escapes of a surrogate
// pair, so the start of an unfinished character is held for the next fragment.
type streamedText struct {
	text []byte
	held string
}

// add takes a fragment as a valid JSON string, quotes included, and returns the text that it completes.
func (s *streamedText) add(quoted string) string {
	escaped := s.held + quoted[1:len(quoted)-1]
	whole := wholeCharacters(escaped)
	s.held = escaped[whole:]
	return s.take(escaped[:whole])
}

// flush returns what add was holding, as replacement characters.
func (s *streamedText) flush() string {
	held := s.held
	s.held = ""
	return s.take(held)
}

func (s *streamedText) take(escaped string) string {
	text := escaped
	if strings.Contains(escaped, `\`) || !utf8.ValidString(escaped) {
		var decoded string
		_ = json.Unmarshal([]byte(`"`+escaped+`"`), &decoded) // cannot fail: it is cut from valid JSON between escapes
		text = decoded
	}
	s.text = append(s.text, text...)
	return text
}

func (s *streamedText) String() string {
	s.flush()
	return string(s.text)
}

// wholeCharacters returns the length of escaped without an unfinished last character.
func wholeCharacters(escaped string) int {
	end := len(escaped)
	if start := end - len(`\ud800`); start >= 0 && escaped[start] == '\\' && escaped[start+1] == 'u' {
		isEscape := (start-len(strings.TrimRight(escaped[:start], `\`)))%2 == 0
		if code := strings.ToLower(escaped[start+2:]); isEscape && code >= "d800" && code < "dc00" {
			return start
		}
	}
	for start := end - 1; start >= max(0, end-utf8.UTFMax+1); start-- {
		if utf8.RuneStart(escaped[start]) {
			if !utf8.FullRuneInString(escaped[start:]) {
				return start
			}
			break
		}
	}
	return end
}
