package agentfile

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/seed-agents/seed-agents/wire/api"
)

// largestWhole is the last whole number that every client can hold.
const largestWhole = 1<<53 - 1

var (
	decimal    = regexp.MustCompile(`^[-+]?(\d+(_\d+)*(\.\d*)?|\.\d+)([eE][-+]?\d+)?$`)
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	schemaPath = regexp.MustCompile(`^(tools\[\d+\]\.(input|output)|agent\.presets\[\d+\]\.output)$`)
	booleans   = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

	// The keywords of JSON Schema whose values have one type, or are not schemas.
	numberKeywords = strings.Fields(`minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength
		minItems maxItems minContains maxContains minProperties maxProperties`)
	booleanKeywords = strings.Fields("additionalProperties uniqueItems readOnly writeOnly deprecated")
	textKeywords    = strings.Fields("type title description pattern format")
	dataKeywords    = strings.Fields("const default enum examples")
)

// scalar reads text as a value of a field's type.
func scalar(text string, t reflect.Type, path string) (any, error) {
	word := strings.TrimSpace(text)
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		value, ok := booleans[strings.ToLower(word)]
		if !ok {
			return nil, fmt.Errorf("must be true or false, not %.40q", word)
		}
		return value, nil
	case t == reflect.TypeFor[api.Weekday]() || kind == reflect.String || kind == reflect.Struct:
		return text, nil
	case decimal.MatchString(word):
		return number(word)
	case strings.HasSuffix(path, "Ms"):
		duration, err := time.ParseDuration(strings.ReplaceAll(word, " ", ""))
		if err != nil {
			return nil, fmt.Errorf("must be milliseconds, or a duration such as 90s or 1h30m, not %.40q", word)
		}
		return duration.Milliseconds(), nil
	case strings.HasSuffix(path, "At"):
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
			if at, err := time.Parse(layout, strings.Replace(word, " ", "T", 1)); err == nil {
				return at.UnixMilli(), nil
			}
		}
		return nil, fmt.Errorf("must be a time with its offset, such as 2030-01-31T09:00:00+01:00, or Unix milliseconds, not %.40q", word)
	}
	return nil, fmt.Errorf("must be a number without commas or a unit, such as 1500 or 0.5, not %.40q", word)
}

// number reads a decimal, so 010 is ten.
func number(word string) (any, error) {
	value, err := strconv.ParseFloat(strings.ReplaceAll(word, "_", ""), 64)
	switch {
	case err != nil || math.Abs(value) > largestWhole:
		return nil, errors.New("is too large a number to keep exactly; if it is an id, put it in quotes")
	case value == math.Trunc(value):
		return int64(value), nil
	}
	return value, nil
}

func isSchema(path string) bool { return schemaPath.MatchString(path) }

// free reads a value that has no type of ours. Only what JSON would also take for a
// number, a boolean or null is one, so dates, 007 and no are text.
func (r *reader) free(node *yaml.Node, path string, inSchema bool) any {
	defer func() { r.depth-- }()
	if node = r.enter(node, path); node == nil {
		return nil
	}
	switch node.Kind {
	case yaml.SequenceNode:
		return r.list(node, path, func(item *yaml.Node, path string) any { return r.free(item, path, inSchema) })
	case yaml.MappingNode:
		object := map[string]any{}
		r.entries(node, path, map[string]bool{}, func(key, value *yaml.Node, at string) {
			isKeyword := inSchema && !strings.HasSuffix(path, ".properties")
			if t := keywordType(key.Value); isKeyword && t != nil && value.Kind == yaml.ScalarNode && value.Value != "" {
				read, err := scalar(value.Value, t, key.Value)
				if object[key.Value] = read; err != nil {
					r.fault(value, at, "%v", err)
				}
				return
			}
			object[key.Value] = r.free(value, at, inSchema && (!isKeyword || !slices.Contains(dataKeywords, key.Value)))
		})
		return object
	}
	switch tag := node.ShortTag(); {
	case tag == "!!null":
		return nil
	case tag == "!!bool":
		return booleans[strings.ToLower(node.Value)]
	case tag != "!!str" && jsonNumber.MatchString(node.Value):
		value, err := number(node.Value)
		if err != nil {
			return r.fault(node, path, "%v", err)
		}
		return value
	}
	return node.Value
}

func keywordType(keyword string) reflect.Type {
	switch {
	case slices.Contains(numberKeywords, keyword):
		return reflect.TypeFor[float64]()
	case slices.Contains(booleanKeywords, keyword):
		return reflect.TypeFor[bool]()
	case slices.Contains(textKeywords, keyword):
		return reflect.TypeFor[string]()
	}
	return nil
}
