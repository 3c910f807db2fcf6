package shape

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// The validator expands each number to an exact fraction.
	maxNumberBytes    = 400
	maxExponentDigits = 3
	// maxSteps bounds the pairs of a subschema and a value that a check may visit.
	maxSteps = 2_000_000
	// enumsPerStep is how many of an enum's entries cost as much as one subschema,
	// and bytesPerStep how much text that a length, or one instruction of a pattern, has to read.
	enumsPerStep = 16
	bytesPerStep = 256
	maxNesting   = 2000
)

var (
	errOddNumber = errors.New("has a number of over 400 characters, or with an exponent of over 3 digits")
	// ErrTooDear means that a value was not checked, because that could take too long.
	ErrTooDear = errors.New("is too large for a schema with so many alternatives, or such long patterns")
)

// walk visits a decoded value and all within it. key is empty outside an object.
func walk(key string, value any, visit func(key string, value any)) {
	visit(key, value)
	switch v := value.(type) {
	case []any:
		for _, element := range v {
			walk("", element, visit)
		}
	case map[string]any:
		for key, member := range v {
			walk(key, member, visit)
		}
	}
}

func checkNumbers(document any) (err error) {
	walk("", document, func(_ string, value any) {
		number, _ := value.(json.Number)
		_, exponent, _ := strings.Cut(strings.ToLower(string(number)), "e")
		if len(number) > maxNumberBytes || len(strings.TrimLeft(exponent, "+-")) > maxExponentDigits {
			err = errOddNumber
		}
	})
	return err
}

// checkCost goes wherever the validator could, as if every alternative were
// tried. A few references can make that exponential.
func checkCost(schema *jsonschema.Schema, value any) error {
	var r rehearsal
	if r.visit(schema, value, 0); r.steps > maxSteps {
		return ErrTooDear
	}
	return nil
}

type rehearsal struct{ steps int }

// visit takes for schema whatever a field of jsonschema.Schema may hold.
func (r *rehearsal) visit(schema, value any, nesting int) {
	s, _ := schema.(*jsonschema.Schema)
	if s == nil || r.steps > maxSteps {
		return
	}
	if r.steps++; nesting > maxNesting {
		r.steps += maxSteps
	}
	if s.Enum != nil {
		r.steps += len(s.Enum.Values) / enumsPerStep
	}
	nesting++
	for _, group := range [][]*jsonschema.Schema{{s.Ref, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf} {
		for _, part := range group {
			r.visit(part, value, nesting)
		}
	}
	switch v := value.(type) {
	case string:
		if s.MinLength != nil || s.MaxLength != nil {
			r.steps += len(v) / bytesPerStep
		}
		if r.match(s.Pattern, v); s.Format != nil && s.Format.Name == "regex" {
			r.steps += len(v) + maxPatternSize // the value is compiled
		}
	case []any:
		r.visitList(s, v, nesting)
	case map[string]any:
		r.visitObject(s, v, nesting)
	}
}

func (r *rehearsal) match(compiled jsonschema.Regexp, text string) {
	if p, ok := compiled.(pattern); ok {
		r.steps += (len(text) + 1) * p.size / bytesPerStep
	}
}

func (r *rehearsal) visitList(s *jsonschema.Schema, list []any, nesting int) {
	tuple, _ := s.Items.([]*jsonschema.Schema)
	tuple = slices.Concat(tuple, s.PrefixItems)
	r.steps += len(list) / enumsPerStep
	for i, element := range list {
		if i < len(tuple) {
			r.visit(tuple[i], element, nesting)
		}
		for _, part := range []any{s.Items, s.Items2020, s.AdditionalItems, s.Contains, s.UnevaluatedItems} {
			r.visit(part, element, nesting)
		}
	}
}

func (r *rehearsal) visitObject(s *jsonschema.Schema, object map[string]any, nesting int) {
	r.steps += (len(object) + len(s.Required)) / enumsPerStep
	for name, member := range object {
		r.visit(s.PropertyNames, name, nesting)
		r.visit(s.Dependencies[name], object, nesting)
		r.visit(s.DependentSchemas[name], object, nesting)
		if named := s.Properties[name]; named != nil {
			r.visit(named, member, nesting)
		} else {
			r.visit(s.AdditionalProperties, member, nesting)
			r.visit(s.UnevaluatedProperties, member, nesting)
		}
		for key, part := range s.PatternProperties {
			r.match(key, name)
			r.visit(part, member, nesting)
		}
	}
}
