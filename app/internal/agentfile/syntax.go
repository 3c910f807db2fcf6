package agentfile

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// MaxBytes has room for all the tools that an agent may have.
const MaxBytes = 16 << 20

var (
	yamlPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	lineEnds   = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// parseYAML gives the same nodes however an editor saved the file.
func (f *File) parseYAML(data []byte) (*yaml.Node, error) {
	if len(data) > MaxBytes {
		return nil, f.errorAt(1, "the file is over the limit of %d MiB", MaxBytes>>20)
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, f.errorAt(1, "%v", err)
	}
	// Without a last line break, a block of text at the end would lack one too.
	text := norm.NFC.String(strings.TrimSuffix(lineEnds.Replace(string(decoded)), "\n") + "\n")
	lines := strings.SplitAfter(text, "\n")
	for i, line := range lines {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, f.errorAt(i+1, "this line is not UTF-8 text; save the file as UTF-8")
		}
	}
	documents, err := documentsOf(text)
	switch {
	case err != nil:
		return nil, f.syntaxError(lines, err)
	case len(documents) == 0:
		return nil, f.errorAt(1, "the file is empty; it needs at least the section agent")
	case len(documents) > 1:
		return nil, f.errorAt(documents[1].Line, "a second document starts here, and a file describes one agent")
	}
	return documents[0], nil
}

func documentsOf(text string) (documents []*yaml.Node, _ error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if !isNull(document.Content[0]) {
			documents = append(documents, document.Content[0])
		}
	}
}

// syntaxError names the first line with which the file has this error. The library
// gives the line where the enclosing block starts, the one before that, or none.
func (f *File) syntaxError(lines []string, err error) error {
	problemOf := func(err error) string { return yamlPrefix.ReplaceAllString(err.Error(), "") }
	problem, from := problemOf(err), 0
	if match := yamlPrefix.FindStringSubmatch(err.Error()); match != nil {
		from, _ = strconv.Atoi(match[1]) // absent means from the start
	}
	from = min(max(from-1, 0), len(lines)-2)
	at := from + sort.Search(len(lines)-2-from, func(n int) bool {
		_, err := documentsOf(strings.Join(lines[:from+n+1], ""))
		return err != nil && problemOf(err) == problem
	})
	switch indent := lines[at][:len(lines[at])-len(strings.TrimLeft(lines[at], " \t\u00a0"))]; {
	case strings.ContainsAny(indent, "\t\u00a0"):
		problem += "; indent with plain spaces, not tabs or no-break spaces"
	case strings.Contains(lines[at]+lines[max(at-1, 0)], ":\u00a0"):
		problem += "; a colon on this line or the one before is followed by a no-break space, and needs a plain one"
	case strings.HasPrefix(lines[at], "```"):
		problem += "; take away the Markdown fence around the file"
	case strings.HasPrefix(problem, "mapping values"), strings.HasPrefix(problem, "found character"), strings.Contains(problem, "alphabetic"):
		problem += `; check the indentation, and quote text that holds ": " or starts with a symbol`
	case strings.HasPrefix(problem, "did not find expected key"), strings.Contains(problem, "'-' indicator"):
		problem += "; check the indentation"
	case strings.Contains(problem, "end of stream"):
		problem += "; a quote is not closed"
	}
	return f.errorAt(at+1, "%s", problem)
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }
