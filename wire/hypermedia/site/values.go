package site

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/markdown"
)

func absent(data []byte) bool { return string(data) == "null" || string(data) == `""` }

// An Int is an integer that a site sends as a number or as text.
type Int int64

// UnmarshalJSON reads either form.
func (n *Int) UnmarshalJSON(data []byte) error {
	if absent(data) {
		return nil
	}
	value, err := strconv.ParseInt(strings.Trim(string(data), `"`), 10, 64)
	if err != nil {
		return fmt.Errorf("%.40s is not an integer", data)
	}
	*n = Int(value)
	return nil
}

// A Time is one that a site sends as RFC 3339 or as {seconds, nanos}.
type Time struct{ time.Time }

// UnmarshalJSON reads either form.
func (t *Time) UnmarshalJSON(data []byte) error {
	if absent(data) {
		return nil
	}
	if !strings.HasPrefix(string(data), "{") {
		return t.Time.UnmarshalJSON(data)
	}
	var parts struct{ Seconds, Nanos Int }
	err := json.Unmarshal(data, &parts)
	t.Time = time.Unix(int64(parts.Seconds), int64(parts.Nanos)).UTC()
	return err
}

// Metadata holds the same kinds of value as [markdown.Document]'s.
type Metadata map[string]any

// UnmarshalJSON reads whole numbers as int64, and leaves out keys that are null.
func (m *Metadata) UnmarshalJSON(data []byte) error {
	if absent(data) || string(data) == "{}" {
		return nil
	}
	encoded, err := dagcbor.FromJSON(data)
	if err != nil {
		return err
	}
	if err := dagcbor.Unmarshal(encoded, (*map[string]any)(m)); err != nil {
		return err
	}
	for key, value := range *m {
		if value == nil {
			delete(*m, key)
		}
	}
	return nil
}

// Text returns a value, such as "name", "summary" or "icon", or nothing if it is not text.
func (m Metadata) Text(key string) string {
	text, _ := m[key].(string)
	return text
}

// Content is the blocks of a document or a comment.
type Content []*markdown.Block

type blockNode struct {
	Block struct {
		ID, Type, Text, Link string
		Attributes           Metadata
		Annotations          []struct {
			Type, Link   string
			Starts, Ends []int
			Attributes   Metadata
		}
	}
	Children []blockNode
}

// UnmarshalJSON reads a list of {block, children}.
func (c *Content) UnmarshalJSON(data []byte) error {
	if absent(data) {
		return nil
	}
	var nodes []blockNode
	err := json.Unmarshal(data, &nodes)
	*c = blocksOf(nodes)
	return err
}

func blocksOf(nodes []blockNode) (blocks []*markdown.Block) {
	for _, node := range nodes {
		in := node.Block
		b := &markdown.Block{ID: in.ID, Type: in.Type, Text: in.Text, Link: in.Link, Attributes: in.Attributes, Children: blocksOf(node.Children)}
		for _, a := range in.Annotations {
			ranges := min(len(a.Starts), len(a.Ends))
			b.Annotations = append(b.Annotations,
				markdown.Annotation{Type: a.Type, Starts: a.Starts[:ranges], Ends: a.Ends[:ranges], Link: a.Link, Attributes: a.Attributes})
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// A Visibility says who may see a document or a comment.
type Visibility string

// Private reports whether v is private, in any of a site's spellings.
func (v Visibility) Private() bool { return strings.HasSuffix(strings.ToUpper(string(v)), "PRIVATE") }
