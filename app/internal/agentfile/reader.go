package agentfile

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/seed-agents/seed-agents/app/internal/suggest"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// Aliases can repeat a value or contain themselves, so the file's size bounds neither.
const (
	maxValues     = 200_000
	maxDepth      = 100
	maxTotalBytes = 2 * MaxBytes
	maxFaults     = 20
)

// reader turns nodes into plain values that fit a type, and collects what does not.
type reader struct {
	*File
	faults               []error
	values, depth, bytes int
	overLimit            bool
}

func (r *reader) fault(node *yaml.Node, path, format string, args ...any) any {
	if len(r.faults) < maxFaults {
		r.faults = append(r.faults, r.errorAt(node.Line, "%.200s %s", cmp.Or(path, "the file"), fmt.Sprintf(format, args...)))
	}
	return nil
}

// enter follows an alias, and returns nil once the file is over a limit. The caller lowers depth.
func (r *reader) enter(node *yaml.Node, path string) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	r.values, r.depth, r.bytes = r.values+1, r.depth+1, r.bytes+len(node.Value)+len(path)
	if !r.overLimit && (r.values > maxValues || r.depth > maxDepth || r.bytes > maxTotalBytes) {
		r.overLimit = true
		r.fault(node, "", "is too large once its aliases are filled in: the limits are %d values, %d levels and %d MiB", maxValues, maxDepth, maxTotalBytes>>20)
	}
	if r.overLimit {
		return nil
	}
	return node
}

// value returns nil for a field that is left blank, which then counts as absent.
func (r *reader) value(node *yaml.Node, t reflect.Type, path string) any {
	defer func() { r.depth-- }()
	if node = r.enter(node, path); node == nil {
		return nil
	}
	// For these, absent means everything, and a list whose items are commented out should not.
	if t == reflect.TypeFor[*[]string]() && isNull(node) && strings.HasSuffix(path, ".tools") {
		return r.fault(node, path, "is blank; write [] for no tools, or leave it out for all")
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case isNull(node):
		return nil
	case t == reflect.TypeFor[dagcbor.Raw]():
		return r.free(node, path, isSchema(path))
	case t.Kind() == reflect.Slice:
		return r.list(node, path, func(item *yaml.Node, path string) any {
			if isNull(item) {
				return r.fault(item, path, "is blank")
			}
			return r.value(item, t.Elem(), path)
		})
	case t.Kind() == reflect.Struct && t != reflect.TypeFor[api.Prompt]():
		return r.record(node, t, path)
	case node.Kind != yaml.ScalarNode:
		return r.fault(node, path, "must be a single value; put text that starts with [ or { or holds \": \" in quotes")
	}
	value, err := scalar(node.Value, t, path)
	if err != nil {
		return r.fault(node, path, "%v", err)
	}
	return value
}

// list takes a lone item as a list of one.
func (r *reader) list(node *yaml.Node, path string, read func(*yaml.Node, string) any) []any {
	nodes, items := node.Content, []any{}
	if node.Kind != yaml.SequenceNode {
		nodes = []*yaml.Node{node}
	}
	if node.Kind == yaml.ScalarNode && strings.Contains(node.Value, ",") {
		r.fault(node, path, "must be a list, written as [a, b]")
		return nil
	}
	for i, item := range nodes {
		at := fmt.Sprintf("%s[%d]", path, i)
		r.lines[at] = item.Line
		items = append(items, read(item, at))
	}
	return items
}

func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = field.Type
		}
	}
	return fields
}

func (r *reader) record(node *yaml.Node, t reflect.Type, path string) any {
	fields, record := fieldsOf(t), map[string]any{}
	names := slices.Sorted(maps.Keys(fields))
	if node.Kind != yaml.MappingNode {
		return r.fault(node, path, "must be a map, with fields among %s", strings.Join(names, ", "))
	}
	r.entries(node, path, map[string]bool{}, func(key, value *yaml.Node, at string) {
		fieldType, known := fields[key.Value]
		if !known && path == "" && fieldsOf(fields["agent"])[key.Value] != nil {
			r.fault(key, path, "has no section %q; that field belongs under agent", key.Value)
		} else if !known {
			r.fault(key, path, "has no field %.80q%s", key.Value, suggest.OrList(key.Value, names))
		} else if read := r.value(value, fieldType, at); read != nil {
			record[key.Value] = read
		}
	})
	return record
}

// entries visits a map's own keys, then those that it merges with << and that are not yet taken.
func (r *reader) entries(node *yaml.Node, path string, taken map[string]bool, visit func(key, value *yaml.Node, path string)) {
	var merged []*yaml.Node
	own := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		switch key, value := pair[0], pair[1]; {
		case r.overLimit:
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case key.Kind != yaml.ScalarNode:
			r.fault(key, path, "has a key that is not text; put text that starts with { in quotes")
		case own[key.Value] > 0:
			r.fault(key, path, "has %.80q twice; it is also on line %d", key.Value, own[key.Value])
		default:
			r.values++
			if own[key.Value] = key.Line; !taken[key.Value] {
				at := join(path, key.Value)
				taken[key.Value], r.lines[at] = true, key.Line
				visit(key, value, at)
			}
		}
	}
	for _, other := range merged {
		if other = r.enter(other, path); other != nil && other.Kind == yaml.MappingNode {
			r.entries(other, path, taken, visit)
		} else if other != nil {
			r.fault(other, path, "can merge only maps with <<")
		}
		r.depth--
	}
}
