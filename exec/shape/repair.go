package shape

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// repair undoes what models commonly get wrong, where the schema leaves no doubt:
// a null for an absent property, a quoted number, boolean, list or object, and
// unquoted text.
func repair(s *jsonschema.Schema, value any) any {
	if s = followed(s); s == nil {
		return value
	}
	value = converted(s, value)
	switch v := value.(type) {
	case []any:
		items, _ := s.Items.(*jsonschema.Schema)
		for i := range v {
			v[i] = repair(cmp.Or(s.Items2020, items), v[i])
		}
	case map[string]any:
		for name, member := range v {
			if member == nil && !slices.Contains(s.Required, name) && !takesNull(s, name) {
				delete(v, name)
			} else {
				v[name] = repair(s.Properties[name], member)
			}
		}
	}
	return value
}

// followed returns what a schema that only refers to another stands for.
func followed(s *jsonschema.Schema) *jsonschema.Schema {
	for range maxNesting {
		if s == nil || s.Ref == nil || s.Types != nil {
			break
		}
		s = s.Ref
	}
	return s
}

func takesNull(object *jsonschema.Schema, name string) bool {
	if property := object.Properties[name]; property != nil {
		return checkCost(property, nil) == nil && property.Validate(nil) == nil
	}
	return object.AdditionalProperties != false
}

func converted(s *jsonschema.Schema, value any) any {
	if s.Types == nil || takesType(s, value) {
		return value
	}
	switch v := value.(type) {
	case string:
		if unquoted, err := jsonschema.UnmarshalJSON(strings.NewReader(v)); err == nil && takesType(s, unquoted) {
			return unquoted
		}
	case json.Number, bool:
		if takesType(s, "") {
			return fmt.Sprint(v)
		}
	}
	return value
}

func takesType(s *jsonschema.Schema, value any) bool {
	takes := func(name string) bool { return slices.Contains(s.Types.ToStrings(), name) }
	switch value.(type) {
	case string:
		return takes("string")
	case json.Number:
		return takes("number") || takes("integer")
	case bool:
		return takes("boolean")
	case []any:
		return takes("array")
	case map[string]any:
		return takes("object")
	}
	return takes("null")
}
