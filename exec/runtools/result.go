package runtools

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/seed-agents/seed-agents/exec/shape"
	"github.com/seed-agents/seed-agents/exec/tool"
)

// ReturnName is the name of the tool with which a typed child ends.
const ReturnName = "return_result"

const maxResultBytes = 1 << 20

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
	compiled, err := shape.Compile([]byte(schema))
	if err != nil {
		return err
	}
	err = compiled.Check(result)
	if _, misfit := errors.AsType[shape.Problems](err); misfit {
		return fmt.Errorf("the result does not fit its schema; correct it and call again: %w", err)
	}
	if errors.Is(err, shape.ErrTooDear) {
		return fmt.Errorf("the result %w; save the bulk in memory and return its path", err)
	}
	if err != nil {
		return fmt.Errorf("the result %w", err)
	}
	return nil
}

// CheckSchema says what keeps a JSON Schema from being that of a typed result.
func CheckSchema(schema []byte) error {
	compiled, err := shape.Compile(schema)
	if err == nil && !compiled.IsObject() && compiled.HasReference() {
		return errors.New("cannot use $ref unless its type is object; write each part in place")
	}
	return err
}
