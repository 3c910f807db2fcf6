package agentfile

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/seed-agents/seed-agents/app/internal/display"
)

// YAML writes Content, or a part of it, in the form that Parse reads. Equal values give equal text.
func YAML(value any) (string, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(nodeOf(gjson.ParseBytes(encoded))), encoder.Close())
	return text.String(), err
}

// nodeOf keeps the order of an object's keys, which a Go map would lose.
func nodeOf(value gjson.Result) *yaml.Node {
	if value.Type == gjson.String {
		node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value.Str}
		// The library's blocks of text do not always read back the same if they start with white space.
		if display.Text(value.Str) != value.Str || strings.TrimLeft(value.Str, " \t\n") != value.Str {
			node.Style = yaml.DoubleQuotedStyle
		}
		return node
	}
	if value.Type != gjson.JSON {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: value.Raw}
	}
	node := &yaml.Node{Kind: yaml.SequenceNode}
	if value.IsObject() {
		node.Kind = yaml.MappingNode
	}
	for key, item := range value.ForEach {
		if value.IsObject() {
			node.Content = append(node.Content, nodeOf(key))
		}
		node.Content = append(node.Content, nodeOf(item))
	}
	return node
}
