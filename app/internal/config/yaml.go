package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// These read YAML by its text, so that 010 and no reach a program as they were
// written, and name the line of each mistake.

type lineError struct {
	line int
	// field is the innermost setting around the mistake, once that is known.
	field string
	cause error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %s%v", e.line, e.field, e.cause) }

// at places err on node's line, unless it has a line.
func at(node *yaml.Node, err error) error {
	if _, placed := errors.AsType[*lineError](err); placed || err == nil {
		return err
	}
	return &lineError{line: node.Line, cause: err}
}

// withLine gives a line to the parser's complaint about bytes, which has none.
func withLine(err error, text []byte) error {
	at := slices.IndexFunc(bytes.Split(text, []byte("\n")), func(line []byte) bool { return !utf8.Valid(line) })
	if at < 0 || !strings.Contains(err.Error(), "UTF-8") {
		return err
	}
	return &lineError{line: at + 1, cause: errors.New("is not UTF-8; save the file in that encoding")}
}

// yamlFields are the readers of a map's keys.
type yamlFields map[string]func(*yaml.Node) error

func (fields yamlFields) read(node *yaml.Node) error {
	return eachEntry(node, func(key, value *yaml.Node) error {
		read := fields[key.Value]
		if read == nil {
			return at(key, fmt.Errorf("%q is not a setting; those here are %s", key.Value, strings.Join(slices.Sorted(maps.Keys(fields)), ", ")))
		}
		err := read(value)
		if placed, ok := errors.AsType[*lineError](err); ok && placed.field == "" {
			placed.field = key.Value + ": "
		}
		return err
	})
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func eachEntry(node *yaml.Node, read func(key, value *yaml.Node) error) error {
	if node = resolved(node); node.Kind != yaml.MappingNode && !isNull(node) {
		return at(node, errors.New("expected lines of name: value"))
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := resolved(pair[0])
		switch {
		case key.ShortTag() == "!!merge":
			return at(key, errors.New("merging with << is not supported; write the settings out"))
		case seen[key.Value]:
			return at(key, fmt.Errorf("%s is given twice", key.Value))
		}
		seen[key.Value] = true
		if err := read(key, resolved(pair[1])); err != nil {
			return err
		}
	}
	return nil
}

func eachItem(node *yaml.Node, read func(*yaml.Node) error) error {
	if node.Kind != yaml.SequenceNode && !isNull(node) {
		return at(node, errors.New("expected a list, such as [one, two]"))
	}
	for _, item := range node.Content {
		if err := read(resolved(item)); err != nil {
			return err
		}
	}
	return nil
}

func scalar(set func(string) error) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		if node.Kind != yaml.ScalarNode {
			return at(node, errors.New("expected one value; put text that starts with { or [, or holds a colon and a space, in quotes"))
		}
		return at(node, set(node.Value))
	}
}
