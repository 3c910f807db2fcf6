package hypermedia

import (
	"fmt"
	"maps"

	"github.com/seed-agents/seed-agents/wire/markdown"
	"github.com/seed-agents/seed-agents/wire/principal"
)

var nobody principal.Principal

// fields is a map of a blob, before it is encoded.
type fields map[string]any

func optional[T comparable](f fields, key string, value T) {
	if value != *new(T) {
		f[key] = value
	}
}

// account leaves out a principal that is zero or implied.
func (f fields) account(key string, p, implied principal.Principal) {
	if p != nobody && p != implied {
		f[key] = p[:]
	}
}

func (f fields) text(key, value string, maxBytes int) error {
	if len(value) > maxBytes {
		return fmt.Errorf("the %s has %d bytes, and may have %d", key, len(value), maxBytes)
	}
	optional(f, key, value)
	return nil
}

const private = "Private"

func (f fields) visibility(isPrivate bool) {
	if isPrivate {
		f["visibility"] = private
	}
}

// blockKeys are the keys of an encoded block that are not attributes.
var blockKeys = []string{"id", "type", "text", "link", "annotations", "children"}

// encodeBlock gives the form in blobs, where attributes sit beside the other fields.
func encodeBlock(b *markdown.Block) fields {
	f := fields{}
	maps.Copy(f, b.Attributes)
	for _, key := range blockKeys {
		delete(f, key)
	}
	annotations := make([]fields, len(b.Annotations))
	for i, a := range b.Annotations {
		annotations[i] = fields{"type": a.Type, "starts": a.Starts, "ends": a.Ends}
		optional(annotations[i], "link", a.Link)
		if len(a.Attributes) > 0 {
			annotations[i]["attributes"] = a.Attributes
		}
	}
	f["id"], f["type"], f["text"], f["annotations"] = b.ID, b.Type, b.Text, annotations
	optional(f, "link", b.Link)
	return f
}

// encodeTree gives a comment's body. An empty cell stays, since it holds a place in its table.
func encodeTree(blocks []*markdown.Block) []fields {
	var out []fields
	for _, b := range blocks {
		children := encodeTree(b.Children)
		if b.Type == "Paragraph" && b.Text == "" && b.Link == "" && len(children) == 0 && b.Attributes[attrColumn] == nil {
			continue
		}
		f := encodeBlock(b)
		f["children"] = children
		out = append(out, f)
	}
	return out
}
