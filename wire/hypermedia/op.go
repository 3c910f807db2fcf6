package hypermedia

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/seed-agents/seed-agents/wire/markdown"
)

// An OpType says what an [Op] does.
type OpType string

const (
	// SetAttributes sets the metadata in Attrs.
	SetAttributes OpType = "SetAttributes"
	// ReplaceBlock replaces the whole state of Block, but not its place or its children.
	ReplaceBlock OpType = "ReplaceBlock"
	// MoveBlocks puts Blocks, in order, at the start of Parent.
	MoveBlocks OpType = "MoveBlocks"
	// DeleteBlocks removes Blocks.
	DeleteBlocks OpType = "DeleteBlocks"
)

// An Op is one step of a [Change].
type Op struct {
	Type  OpType
	Attrs []Attribute
	Block *markdown.Block
	// Parent is empty for the top of the document.
	Parent string
	Blocks []string
}

// An Attribute is a value at a path of keys in a document's metadata. Nil removes it.
type Attribute struct {
	Key   []string `json:"key"`
	Value any      `json:"value"`
}

func (op Op) fields() (fields, error) {
	switch op.Type {
	case SetAttributes:
		return fields{"type": op.Type, "attrs": op.Attrs}, nil
	case ReplaceBlock:
		if op.Block == nil || op.Block.ID == "" {
			return nil, errors.New("ReplaceBlock needs a block with an id")
		}
		return fields{"type": op.Type, "block": encodeBlock(op.Block)}, nil
	case MoveBlocks:
		return fields{"type": op.Type, "parent": op.Parent, "blocks": op.Blocks}, nil
	case DeleteBlocks:
		return fields{"type": op.Type, "blocks": op.Blocks}, nil
	}
	return nil, fmt.Errorf("%.40q is not a type of op", op.Type)
}

// Apply returns what ops make of doc, which it leaves as it is. Like a site, it
// ignores a move that would put a block inside itself. It does not merge
// concurrent Changes, and skips ops of other types.
func Apply(doc markdown.Document, ops []Op) markdown.Document {
	t := outlineOf(doc.Blocks)
	metadata := doc.Metadata
	for turn, op := range ops {
		switch op.Type {
		case SetAttributes:
			metadata = withAttributes(metadata, op.Attrs)
		case ReplaceBlock:
			if op.Block != nil {
				t.states[op.Block.ID] = op.Block
			}
		case MoveBlocks:
			t.move(op, turn+1)
		case DeleteBlocks:
			for _, id := range op.Blocks {
				delete(t.places, id)
			}
		}
	}
	return markdown.Document{Metadata: metadata, Blocks: t.tree()}
}

// withAttributes copies each map that it changes.
func withAttributes(metadata map[string]any, attrs []Attribute) map[string]any {
	out := make(map[string]any, len(metadata))
	maps.Copy(out, metadata)
	for _, a := range attrs {
		switch {
		case len(a.Key) > 1:
			if inner, isMap := out[a.Key[0]].(map[string]any); isMap || a.Value != nil {
				out[a.Key[0]] = withAttributes(inner, []Attribute{{a.Key[1:], a.Value}})
			}
		case len(a.Key) == 1 && a.Value == nil:
			delete(out, a.Key[0])
		case len(a.Key) == 1:
			out[a.Key[0]] = a.Value
		}
	}
	return out
}

// outline is a tree by block id, in which a move costs only the blocks that it names.
type outline struct {
	states map[string]*markdown.Block
	places map[string]place
}

// place orders siblings: those of a later move come first.
type place struct {
	parent      string
	turn, index int
}

func outlineOf(blocks []*markdown.Block) outline {
	t := outline{map[string]*markdown.Block{}, map[string]place{}}
	t.add("", blocks)
	return t
}

func (t outline) add(parent string, blocks []*markdown.Block) {
	for i, b := range blocks {
		if _, repeated := t.states[b.ID]; !repeated && b.ID != "" {
			t.states[b.ID], t.places[b.ID] = b, place{parent: parent, index: i}
			t.add(b.ID, b.Children)
		}
	}
}

// move reports whether every block could be moved.
func (t outline) move(op Op, turn int) bool {
	above := map[string]bool{"": true}
	for id := op.Parent; id != ""; id = t.places[id].parent {
		above[id] = true
	}
	all := true
	for i, id := range op.Blocks {
		if above[id] {
			all = false
		} else {
			t.places[id] = place{op.Parent, turn, i}
		}
	}
	return all
}

func (t outline) tree() []*markdown.Block {
	blocks := map[string]*markdown.Block{"": {}}
	for id := range t.places {
		b := *cmp.Or(t.states[id], &markdown.Block{ID: id})
		b.Children = nil
		blocks[id] = &b
	}
	for _, id := range slices.SortedFunc(maps.Keys(t.places), func(a, b string) int {
		return cmp.Or(t.places[b].turn-t.places[a].turn, t.places[a].index-t.places[b].index)
	}) {
		if parent := blocks[t.places[id].parent]; parent != nil {
			parent.Children = append(parent.Children, blocks[id])
		}
	}
	return blocks[""].Children
}
