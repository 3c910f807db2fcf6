package markdown

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const frontmatterFence = "---"

// keyOrder is the order of the known metadata keys. Others follow by the alphabet.
var keyOrder = []string{
	"name", "summary", "icon", "cover", "displayAuthor", "displayPublishTime", "schema", "childrenSchema",
	"schemaDefinition", "siteUrl", "layout", "theme", "contentWidth", "childrenType", "showOutline",
	"showActivity", "seedExperimentalLogo", "seedExperimentalHomeOrder", "importCategories", "importTags",
}

// textKeys hold text even when it looks like a number or a boolean.
var textKeys = []string{
	"name", "title", "summary", "icon", "cover", "displayAuthor", "displayPublishTime", "siteUrl", "layout",
	"contentWidth", "childrenType", "seedExperimentalLogo", "seedExperimentalHomeOrder", "importCategories", "importTags",
}

// fenced returns the text between leading --- lines, and the number of lines up to the second, or 0.
func fenced(lines []string) (inner string, count int) {
	isFence := func(l string) bool { return strings.TrimRight(l, blanks) == frontmatterFence }
	if !isFence(lines[0]) {
		return "", 0
	}
	end := slices.IndexFunc(lines[1:], isFence) + 1
	if end == 0 {
		return "", 0
	}
	return strings.Join(lines[1:end], "\n"), end + 1
}

// parseFrontmatter returns the metadata and the number of lines it took. Prose
// between two rules is valid YAML but no mapping, and stays in the body.
func parseFrontmatter(lines []string) (map[string]any, int, error) {
	source, count := fenced(lines)
	if strings.TrimSpace(source) == "" {
		return map[string]any{}, count, nil
	}
	// The leading newline makes YAML's line numbers those of the document.
	decoder := yaml.NewDecoder(strings.NewReader("\n" + source + "\n"))
	var doc yaml.Node
	if err := decoder.Decode(&doc); err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, fmt.Errorf("frontmatter from line 1 to line %d: %w", count, err)
	}
	if len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode {
		return map[string]any{}, 0, nil
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return nil, 0, fmt.Errorf("frontmatter from line 1 to line %d: text follows the last key", count)
	}
	metadata, err := fromYAMLMapping(doc.Content[0], 0)
	if err != nil {
		return nil, 0, fmt.Errorf("frontmatter: %w", err)
	}
	if title, ok := metadata["title"].(string); ok && metadata["name"] == nil {
		metadata["name"] = title
		delete(metadata, "title")
	}
	return metadata, count, nil
}

func fromYAMLMapping(n *yaml.Node, depth int) (map[string]any, error) {
	out := map[string]any{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, node := pair[0], pair[1]
		if key.Kind != yaml.ScalarNode {
			return nil, lineError(key.Line, errors.New("a key must be text"))
		}
		if _, repeated := out[key.Value]; repeated {
			return nil, lineError(key.Line, fmt.Errorf("key %q appears twice", key.Value))
		}
		if comment := cmp.Or(node.LineComment, key.LineComment); len(comment) > 1 && !strings.ContainsAny(comment[1:2], "# \t") {
			return nil, lineError(key.Line, fmt.Errorf("YAML takes %.40q for a comment; put the value in quotes", comment))
		}
		value, err := fromYAML(node, depth+1)
		if err != nil {
			return nil, err
		}
		if depth == 0 && value != nil && node.Kind == yaml.ScalarNode && slices.Contains(textKeys, key.Value) {
			value = node.Value
		}
		out[key.Value] = value
	}
	return out, nil
}

func fromYAML(n *yaml.Node, depth int) (any, error) {
	if depth > MaxDepth {
		return nil, lineError(n.Line, errTooDeep)
	}
	switch n.Kind {
	case yaml.AliasNode: // a few lines of them can expand to gigabytes
		return nil, lineError(n.Line, errors.New("aliases are not supported; quote a value that starts with *"))
	case yaml.MappingNode:
		return fromYAMLMapping(n, depth)
	case yaml.SequenceNode:
		out := make([]any, len(n.Content))
		for i, item := range n.Content {
			var err error
			if out[i], err = fromYAML(item, depth+1); err != nil {
				return nil, err
			}
		}
		return out, nil
	}
	value := fromYAMLScalar(n)
	if respelled(value, n.Value) {
		return n.Value, nil
	}
	return value, nil
}

// respelled reports whether reading text as a number loses some of it, as with 01234, +1555 or 3.10.
func respelled(value any, text string) bool {
	switch v := value.(type) {
	case int64:
		return strconv.FormatInt(v, 10) != text && !hasExponent(text)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64) != text && !hasExponent(text)
	}
	return false
}

// hasExponent knows the form in which numbers are written, 1e+21, from a hash such as 12e45.
func hasExponent(text string) bool {
	return strings.Contains(text, "e+") || strings.Contains(text, "e-")
}

// fromYAMLScalar keeps as written whatever JSON has no type for, such as a date.
func fromYAMLScalar(n *yaml.Node) any {
	var value any
	if n.Decode(&value) != nil {
		return n.Value
	}
	switch v := value.(type) {
	case nil, bool, int64:
		return v
	case int:
		return int64(v)
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return number(v)
		}
	}
	return n.Value
}

func renderFrontmatter(metadata map[string]any) (string, error) {
	var out strings.Builder
	out.WriteString(frontmatterFence + "\n")
	if len(metadata) > 0 {
		keys := slices.SortedFunc(maps.Keys(metadata), func(a, b string) int {
			return cmp.Or(cmp.Compare(keyRank(a), keyRank(b)), cmp.Compare(a, b))
		})
		node, err := toYAMLMapping(metadata, keys, 0)
		if err != nil {
			return "", fmt.Errorf("metadata: %w", err)
		}
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(childIndent)
		if err := errors.Join(encoder.Encode(node), encoder.Close()); err != nil {
			return "", fmt.Errorf("metadata: %w", err)
		}
	}
	return out.String() + frontmatterFence + "\n", nil
}

func keyRank(key string) int {
	if i := slices.Index(keyOrder, key); i >= 0 {
		return i
	}
	return len(keyOrder)
}

func toYAMLMapping(m map[string]any, keys []string, depth int) (*yaml.Node, error) {
	n := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range keys {
		value, err := toYAML(m[key], depth+1)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		n.Content = append(n.Content, toYAMLString(key), value)
	}
	return n, nil
}

func toYAML(value any, depth int) (*yaml.Node, error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	switch v := value.(type) {
	case string:
		return toYAMLString(v), nil
	case map[string]any:
		return toYAMLMapping(v, slices.Sorted(maps.Keys(v)), depth)
	case []any:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range v {
			child, err := toYAML(item, depth+1)
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, child)
		}
		return n, nil
	case nil, bool, int, int64, uint64, float64:
		n := new(yaml.Node)
		return n, n.Encode(v)
	}
	return nil, fmt.Errorf("a %T cannot be written as YAML", value)
}

// toYAMLString quotes text that would be read back as something else, or would take several lines.
func toYAMLString(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: s}
	if fromYAMLScalar(n) != s || strings.ContainsAny(s, "\n\u0085\u2028\u2029") {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}
