package shape

import (
	"fmt"
	"regexp"
	"regexp/syntax"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxPatternSize bounds the instructions of a schema's patterns together. Counted
// repeats are written out, so a few KB can otherwise compile to hundreds of MB, and
// matching takes that size times the length of the text.
const maxPatternSize = 50_000

var errLongPatterns = fmt.Errorf("has patterns of more than %d characters once repeats such as {100} are written out; use maxLength for lengths", maxPatternSize)

type pattern struct {
	*regexp.Regexp
	size int
}

func compilePattern(text string) (jsonschema.Regexp, error) {
	size := sizeOfPattern(text)
	if size > maxPatternSize {
		return nil, errLongPatterns
	}
	compiled, err := regexp.Compile(text)
	return pattern{compiled, size}, err
}

func patternOrAnything(text string) (jsonschema.Regexp, error) {
	if compiled, err := compilePattern(text); err == nil {
		return compiled, nil
	}
	return compilePattern("")
}

// sizeOfPattern is zero for one that does not parse.
func sizeOfPattern(text string) int {
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return 0
	}
	return instructions(parsed)
}

func instructions(part *syntax.Regexp) int {
	size := 1 + len(part.Rune)/100 // a class such as \pL has many ranges
	if part.Op == syntax.OpLiteral {
		size = len(part.Rune)
	}
	for _, inner := range part.Sub {
		size += instructions(inner)
	}
	return size * max(1, part.Min, part.Max)
}

func (s *Schema) checkPatterns() error {
	walk("", s.document, func(key string, value any) {
		if text, isText := value.(string); isText && key == "pattern" {
			s.patternSize += sizeOfPattern(text)
		}
		if members, _ := value.(map[string]any); key == "patternProperties" {
			for text := range members {
				s.patternSize += sizeOfPattern(text)
			}
		}
	})
	if s.patternSize > maxPatternSize {
		return errLongPatterns
	}
	return nil
}

// PatternSize is roughly the number of instructions, of 40 bytes each, in the schema's patterns.
func (s *Schema) PatternSize() int { return s.patternSize }
