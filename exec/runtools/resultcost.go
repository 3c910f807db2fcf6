package runtools

import (
	"encoding/json"
	"errors"
	"strings"
)

// Results are validated inside the server, and nothing can interrupt that. These
// bound the work beforehand.
const (
	// The validator expands each number to an exact fraction.
	maxNumberBytes    = 400
	maxExponentDigits = 3
	// maxComparisons bounds a result's values times its schema's alternatives.
	maxComparisons = 2_000_000
	// enumsPerAlternative is how many of an enum's entries cost as much as one subschema.
	enumsPerAlternative = 16
)

var (
	errOddNumber = errors.New("has a number of over 400 characters, or with an exponent of over 3 digits")
	errTooDear   = errors.New("the result is too large for a schema with so many alternatives; save the bulk in memory and return its path")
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

// checkCost assumes that every alternative is tried on every value.
func checkCost(schema, result any) error {
	var alternatives, values int64
	walk("", schema, func(key string, value any) {
		list, _ := value.([]any)
		members, _ := value.(map[string]any)
		switch key {
		case "anyOf", "oneOf", "allOf", "patternProperties", "dependentSchemas", "dependencies":
			alternatives += int64(len(list) + len(members))
		case "if", "then", "else", "not", "contains":
			alternatives++
		case "enum":
			alternatives += int64(len(list) / enumsPerAlternative)
		}
	})
	walk("", result, func(string, any) { values++ })
	if alternatives*values > maxComparisons {
		return errTooDear
	}
	return nil
}
