package api

import (
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/internal/item"
)

// Block is a node of a Hypermedia document. Its content passes through untouched.
type Block struct {
	Block    dagcbor.Raw `json:"block" check:"map"`
	Children []Block     `json:"children,omitzero"`
}

// Prompt is Markdown or a list of blocks. It is written as blocks when Blocks
// is not nil. Responses always hold blocks.
type Prompt struct {
	Markdown string
	Blocks   []Block
}

// MarshalCBOR writes the blocks or the text.
func (p Prompt) MarshalCBOR() ([]byte, error) {
	if p.Blocks != nil {
		return dagcbor.Marshal(p.Blocks)
	}
	return dagcbor.Marshal(p.Markdown)
}

// UnmarshalCBOR reads blocks or text.
func (p *Prompt) UnmarshalCBOR(data []byte) error {
	*p = Prompt{}
	if isText(data) {
		return dagcbor.Unmarshal(data, &p.Markdown)
	}
	return dagcbor.Unmarshal(data, &p.Blocks)
}

// MarshalJSON writes the blocks or the text.
func (p Prompt) MarshalJSON() ([]byte, error) { return toJSON(p.MarshalCBOR()) }

// UnmarshalJSON reads blocks or text.
func (p *Prompt) UnmarshalJSON(data []byte) error { return fromJSON(data, p) }

// Content is the content of a file. It is written as bytes, and read from
// bytes or text.
type Content []byte

// UnmarshalCBOR reads bytes or text.
func (c *Content) UnmarshalCBOR(data []byte) error {
	if !isText(data) {
		return dagcbor.Unmarshal(data, (*[]byte)(c))
	}
	var text string
	err := dagcbor.Unmarshal(data, &text)
	*c = Content(text)
	return err
}

func isText(data []byte) bool { return len(data) > 0 && item.MajorOf(data) == item.Text }

// Nullable is a field that can be absent (the zero value), null (Set and Null)
// or hold a value (Set alone).
type Nullable[T any] struct {
	Set   bool
	Null  bool
	Value T
}

// IsZero reports whether the field is absent, for the omitzero tag.
func (n Nullable[T]) IsZero() bool { return !n.Set }

// MarshalCBOR writes null or the value.
func (n Nullable[T]) MarshalCBOR() ([]byte, error) {
	if n.Null {
		return []byte{item.Null}, nil
	}
	return dagcbor.Marshal(n.Value)
}

// UnmarshalCBOR reads null or a value.
func (n *Nullable[T]) UnmarshalCBOR(data []byte) error {
	null := len(data) == 1 && data[0] == item.Null
	if value := n.set(null); !null {
		return dagcbor.Unmarshal(data, value)
	}
	return nil
}

// MarshalJSON writes null or the value.
func (n Nullable[T]) MarshalJSON() ([]byte, error) { return toJSON(n.MarshalCBOR()) }

// UnmarshalJSON reads null or a value.
func (n *Nullable[T]) UnmarshalJSON(data []byte) error { return fromJSON(data, n) }

// nullable lets Decode fill a Nullable of any type.
type nullable interface {
	// set marks the field as present and returns a pointer to its value.
	set(null bool) any
}

func (n *Nullable[T]) set(null bool) any {
	*n = Nullable[T]{Set: true, Null: null}
	return &n.Value
}
