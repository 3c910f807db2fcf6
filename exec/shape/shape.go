// Package shape checks JSON against JSON Schemas that models, users and remote
// servers wrote. That happens inside the server, where nothing can interrupt it,
// so the work is bounded beforehand, and no schema can load a file or a URL.
//
// Not for import outside this module.
package shape

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/seed-agents/seed-agents/wire/cliptext"
)

// MaxSchemaBytes is the size of the largest schema that Compile takes.
const MaxSchemaBytes = 64 << 10

// Schema is a compiled JSON Schema.
type Schema struct {
	compiled *jsonschema.Schema
	document map[string]any
	// patternSize is that of all its patterns together.
	patternSize int
}

// Compile reads a schema that its author can correct. An error continues a
// sentence whose subject is the schema.
func Compile(schema []byte) (*Schema, error) {
	if len(schema) > MaxSchemaBytes {
		return nil, fmt.Errorf("has %d bytes, and the limit is %d", len(schema), MaxSchemaBytes)
	}
	return compile(schema, jsonschema.Draft2020, compilePattern)
}

// CompileForeign reads a remote server's schema as well as it can: in an older
// draft if need be, and without the patterns that Go cannot match. It returns nil
// if that fails too, which leaves the check to the server.
func CompileForeign(schema []byte) *Schema {
	for _, draft := range []*jsonschema.Draft{jsonschema.Draft2020, jsonschema.Draft7, jsonschema.Draft4} {
		if s, err := compile(schema, draft, patternOrAnything); err == nil {
			return s
		}
	}
	return nil
}

func compile(schema []byte, draft *jsonschema.Draft, patterns jsonschema.RegexpEngine) (*Schema, error) {
	decoded, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	document, isObject := decoded.(map[string]any)
	if err != nil || !isObject {
		return nil, errors.New("must be a JSON Schema, written as an object")
	}
	s := &Schema{document: document}
	if err := cmp.Or(checkNumbers(document), s.checkReferences(), s.checkPatterns()); err != nil {
		return nil, err
	}
	const url = "schema:given"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(draft)
	compiler.UseRegexpEngine(patterns)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default one reads files
	if err = compiler.AddResource(url, document); err == nil {
		s.compiled, err = compiler.Compile(url)
	}
	if err != nil {
		// The library's first line only names the schema's URL.
		heading, details, _ := strings.Cut(err.Error(), "\n")
		return nil, errors.New("is not a valid JSON Schema: " + cliptext.Bytes(cmp.Or(details, heading), 4<<10))
	}
	return s, nil
}

// checkReferences refuses those whose target, and so whose cost, is not plain from the schema.
func (s *Schema) checkReferences() (err error) {
	walk("", s.document, func(key string, value any) {
		target, isText := value.(string)
		if isText && (key == "$dynamicRef" || key == "$recursiveRef" || key == "$ref" && !strings.HasPrefix(target, "#")) {
			err = fmt.Errorf("cannot use %s %q; write that part in place", key, cliptext.Bytes(target, 200))
		}
	})
	return err
}

// HasReference reports whether the schema refers to a part of itself, which
// breaks when it is placed inside another.
func (s *Schema) HasReference() (found bool) {
	walk("", s.document, func(key string, value any) {
		_, isText := value.(string)
		found = found || isText && key == "$ref"
	})
	return found
}

// IsObject reports whether the schema's root says that it takes only objects.
func (s *Schema) IsObject() bool { return s.document["type"] == "object" }

// Check returns nil if value fits. Problems say how it does not. Any other error
// continues a sentence whose subject is the value.
func (s *Schema) Check(value json.RawMessage) error {
	decoded, err := decode(value)
	if err != nil {
		return err
	}
	return s.check(decoded)
}

// Fit is Check for a model's arguments. It returns them unchanged if they fit,
// and repaired if they only have the slips that repair knows.
func (s *Schema) Fit(value json.RawMessage) (json.RawMessage, error) {
	decoded, err := decode(value)
	if err != nil {
		return nil, err
	}
	err = s.check(decoded)
	if _, misfit := errors.AsType[Problems](err); !misfit {
		return value, err
	}
	decoded = repair(s.compiled, decoded)
	if err := cmp.Or(checkNumbers(decoded), s.check(decoded)); err != nil {
		return nil, err
	}
	var repaired bytes.Buffer
	encoder := json.NewEncoder(&repaired)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(decoded)
	return bytes.TrimSpace(repaired.Bytes()), err
}

func decode(value []byte) (any, error) {
	decoded, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
	if err != nil {
		return nil, fmt.Errorf("is not JSON: %w", err)
	}
	return decoded, checkNumbers(decoded)
}

func (s *Schema) check(value any) error {
	if err := checkCost(s.compiled, value); err != nil {
		return err
	}
	err := s.compiled.Validate(value)
	if misfit, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return problemsOf(misfit)
	}
	return err
}
