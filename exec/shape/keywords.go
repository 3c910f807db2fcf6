package shape

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The keywords of JSON Schema from draft 4 to 2020-12, by what they hold.
var (
	holdSchemas = strings.Fields(`not if then else allOf anyOf oneOf items prefixItems additionalItems unevaluatedItems contains
		additionalProperties unevaluatedProperties propertyNames contentSchema`)
	holdNamedSchemas = strings.Fields(`properties patternProperties dependentSchemas dependencies $defs definitions`)
	holdValues       = strings.Fields(`$schema $id id $ref $anchor $comment type enum const format pattern required dependentRequired
		minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems uniqueItems minContains maxContains
		minProperties maxProperties title description default examples deprecated readOnly writeOnly contentEncoding contentMediaType`)
)

// CheckKeywords refuses a keyword that JSON Schema would ignore, since its author
// believes it to be enforced. Those that start with "x-" pass.
func (s *Schema) CheckKeywords() error { return checkKeywords("$", s.document) }

func checkKeywords(path string, schema any) (err error) {
	if list, isList := schema.([]any); isList {
		for i := 0; i < len(list) && err == nil; i++ {
			err = checkKeywords(fmt.Sprintf("%s[%d]", path, i), list[i])
		}
		return err
	}
	return eachMember(schema, func(keyword string, value any) error {
		switch {
		case slices.Contains(holdSchemas, keyword):
			return checkKeywords(path+"."+keyword, value)
		case slices.Contains(holdNamedSchemas, keyword):
			return eachMember(value, func(name string, part any) error { return checkKeywords(path+"."+keyword+"."+name, part) })
		case slices.Contains(holdValues, keyword) || strings.HasPrefix(keyword, "x-"):
			return nil
		}
		return fmt.Errorf("has %q at %s, which is no JSON Schema keyword; fields go under \"properties\"", keyword, path)
	})
}

func eachMember(value any, visit func(name string, member any) error) error {
	object, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if err := visit(name, object[name]); err != nil {
			return err
		}
	}
	return nil
}
