package runtools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

// ReturnName is the name of the tool with which a typed child ends.
const ReturnName = "return_result"

// Limits of a typed result and its schema.
const (
	maxSchemaBytes  = 64 << 10
	maxResultBytes  = 1 << 20
	maxProblemBytes = 4 << 10
)

// Result is the request to end a run with a value that fits its schema.
type Result struct{ JSON json.RawMessage }

// Return is the return_result tool for a schema that CheckSchema has passed.
// Providers only take an object as a tool's input, so any other value is wrapped.
func Return(schema string) tool.Tool {
	var root struct {
		Type any `json:"type"`
	}
	_ = json.Unmarshal([]byte(schema), &root) // it is an object
	parameters, wrapped := schema, root.Type != "object"
	if wrapped {
		parameters = `{"type":"object","properties":{"value":` + schema + `},"required":["value"]}`
	}
	return tool.Tool{
		Name: ReturnName, ModelOnly: true, Inline: true, Exempt: true, Parameters: json.RawMessage(parameters),
		Description: "Hand your result to the run that delegated to you, and end. Text alone does not reach it. (atomic)",
		Plan: func(call tool.Call) (tool.Operation, error) {
			var in struct {
				Value json.RawMessage `json:"value"`
			}
			if !wrapped {
				in.Value = call.Input
			} else if json.Unmarshal(call.Input, &in) != nil || in.Value == nil {
				return tool.Operation{}, errors.New("input.value is required")
			}
			return tool.Operation{Class: tool.Atomic, Request: Result{in.Value}}, validate(schema, in.Value)
		},
	}
}

func validate(schema string, result json.RawMessage) error {
	if len(result) > maxResultBytes {
		return fmt.Errorf("the result has %d bytes, and the limit is %d; save the bulk in memory and return its path", len(result), maxResultBytes)
	}
	compiled, document, err := compile([]byte(schema))
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(result))
	if err = cmp.Or(err, checkNumbers(value)); err != nil {
		return fmt.Errorf("the result %w", err)
	}
	if err := checkCost(document, value); err != nil {
		return err
	}
	if err := compiled.Validate(value); err != nil {
		return fmt.Errorf("the result does not fit its schema; correct it and call again:%s", problems(err))
	}
	return nil
}

// problems drops the library's first line, which only names the schema's URL.
func problems(err error) string {
	heading, details, found := strings.Cut(err.Error(), "\n")
	if !found {
		return " " + cliptext.Bytes(heading, maxProblemBytes)
	}
	return "\n" + cliptext.Bytes(details, maxProblemBytes)
}

// CheckSchema says what keeps a JSON Schema from being that of a typed result.
func CheckSchema(schema []byte) error {
	_, _, err := compile(schema)
	return err
}

func compile(schema []byte) (_ *jsonschema.Schema, document any, err error) {
	if len(schema) > maxSchemaBytes {
		return nil, nil, fmt.Errorf("has %d bytes, and the limit is %d", len(schema), maxSchemaBytes)
	}
	document, err = jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if _, isObject := document.(map[string]any); err != nil || !isObject {
		return nil, nil, errors.New("must be a JSON Schema, written as an object")
	}
	// A few references can make validation take exponential time, inside the server.
	if hasReference(document) {
		return nil, nil, errors.New("cannot use $ref; write each part in place")
	}
	if err := checkNumbers(document); err != nil {
		return nil, nil, err
	}
	const url = "schema:output"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default one reads files
	if err = compiler.AddResource(url, document); err == nil {
		var compiled *jsonschema.Schema
		if compiled, err = compiler.Compile(url); err == nil {
			return compiled, document, nil
		}
	}
	return nil, nil, errors.New("is not a valid JSON Schema:" + problems(err))
}

func hasReference(document any) (found bool) {
	walk("", document, func(key string, value any) {
		_, isText := value.(string)
		found = found || isText && (key == "$ref" || key == "$dynamicRef" || key == "$recursiveRef")
	})
	return found
}
