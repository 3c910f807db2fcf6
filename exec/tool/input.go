package tool

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Decode reads a JSON object into the struct that target points to. It forgives
// what models commonly get wrong: a null stands for an absent field, a number,
// boolean or object may come quoted, and text may come unquoted. An unknown key
// is an error that lists the known ones. what names the object in errors.
func Decode(what string, input json.RawMessage, target any) error {
	var given map[string]json.RawMessage
	if len(input) > 0 && coerce(input, &given) != nil {
		return fmt.Errorf("%s must be an object", what)
	}
	value := reflect.ValueOf(target).Elem()
	names := make([]string, value.NumField())
	for i := range names {
		names[i], _, _ = strings.Cut(value.Type().Field(i).Tag.Get("json"), ",")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if string(given[name]) == "null" {
			continue
		}
		index := slices.Index(names, name)
		if index < 0 {
			return unknownKey(what, name, names)
		}
		field := value.Field(index)
		if coerce(given[name], field.Addr().Interface()) != nil {
			return fmt.Errorf("%s.%s must be %s", what, name, describe(field.Type()))
		}
	}
	return nil
}

func unknownKey(what, name string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("%s has the unknown key %q; none is accepted here", what, name)
	}
	return fmt.Errorf("%s has the unknown key %q; accepted here: %s", what, name, strings.Join(known, ", "))
}

func coerce(raw json.RawMessage, target any) error {
	err := json.Unmarshal(raw, target)
	if err == nil {
		return nil
	}
	var unquoted string
	switch raw[0] {
	case '{', '[':
		return err
	case '"':
		if json.Unmarshal(raw, &unquoted) != nil {
			return err
		}
		return json.Unmarshal([]byte(unquoted), target)
	default:
		return json.Unmarshal([]byte(`"`+string(raw)+`"`), target)
	}
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}
