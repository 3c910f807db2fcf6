package fakesite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// maxClockSkew is how far ahead a Change may be stamped.
const maxClockSkew = 40 * time.Second

// op is one operation of a Change.
type op struct {
	Type  string `cbor:"type"`
	Attrs []struct {
		Key   []string `cbor:"key"`
		Value any      `cbor:"value"`
	} `cbor:"attrs"`
	Block  object   `cbor:"block"`
	Parent string   `cbor:"parent"`
	Blocks []string `cbor:"blocks"`
}

func (c *Change) ops() ([]op, error) {
	var ops []op
	if c.Body == nil {
		return nil, nil
	}
	if err := strict.Unmarshal(must(encoding.Marshal(c.Body.Ops)), &ops); err != nil {
		return nil, fmt.Errorf("invalid op: %w", err)
	}
	for _, o := range ops {
		id, _ := o.Block["id"].(string)
		err := rules(
			rule{!slices.Contains([]string{"SetAttributes", "ReplaceBlock", "MoveBlocks", "DeleteBlocks"}, o.Type), "unknown op " + o.Type},
			rule{o.Type == "ReplaceBlock" && id == "", "a block must have an id"},
			rule{o.Block["attributes"] != nil || o.Block["children"] != nil, "a block in a change has its attributes inline, and no children"},
		)
		if err != nil {
			return nil, err
		}
	}
	return ops, nil
}

// history returns the changes that lead to heads, oldest first, or false if one is missing.
func (s *Site) history(heads []Link) ([]*Change, bool) {
	seen := map[Link]*Change{}
	for todo := slices.Clone(heads); len(todo) > 0; todo = todo[1:] {
		if seen[todo[0]] != nil {
			continue
		}
		change := blobAt[*Change](s, todo[0])
		if change == nil {
			return nil, false
		}
		seen[todo[0]] = change
		todo = append(todo, change.Deps...)
	}
	return slices.SortedFunc(maps.Values(seen), func(a, b *Change) int {
		return cmp.Or(cmp.Compare(a.TS, b.TS), cmp.Compare(a.CID, b.CID))
	}), true
}

// tips are the changes of a history that no other depends on.
func tips(history []*Change) []Link {
	built := map[Link]bool{}
	for _, change := range history {
		for _, dep := range change.Deps {
			built[dep] = true
		}
	}
	var heads []Link
	for _, change := range history {
		if !built[Link(change.CID)] {
			heads = append(heads, Link(change.CID))
		}
	}
	slices.SortFunc(heads, byBytes)
	return heads
}

// state is a document after some changes. The latest operation on a key, a
// block or a block's place wins.
type state struct {
	metadata  object
	blocks    map[string]object
	revisions map[string]string
	parents   map[string]string
	children  map[string][]string
}

func (s *Site) replay(genesis Link, history []*Change) (*state, error) {
	doc := &state{object{}, map[string]object{}, map[string]string{}, map[string]string{}, map[string][]string{}}
	for _, change := range history {
		if err := s.checkCausality(genesis, change); err != nil {
			return nil, fmt.Errorf("[unknown] failed to apply change %s: %w", change.CID, err)
		}
		for _, o := range must(change.ops()) {
			doc.apply(o, change.CID)
		}
	}
	return doc, nil
}

func (s *Site) checkCausality(genesis Link, change *Change) error {
	depth := 0
	for _, link := range change.Deps {
		dep := blobAt[*Change](s, link)
		if depth = max(depth, dep.Depth+1); dep.TS >= change.TS {
			return errors.New("its time is not after that of a dependency")
		}
	}
	return rules(
		rule{time.Until(time.UnixMilli(change.TS)) >= maxClockSkew, "its time is too far ahead of the local clock"},
		rule{depth != change.Depth, fmt.Sprintf("its depth is %d, not %d", change.Depth, depth)},
		rule{cmp.Or(change.Genesis, Link(change.CID)) != genesis, "it has another genesis"},
	)
}

func (d *state) apply(o op, revision string) {
	switch o.Type {
	case "SetAttributes":
		for _, attr := range o.Attrs {
			if len(attr.Key) > 0 {
				setPath(d.metadata, attr.Key, attr.Value)
			}
		}
	case "ReplaceBlock":
		id := o.Block["id"].(string)
		d.blocks[id], d.revisions[id] = o.Block, revision
	case "MoveBlocks":
		moved := slices.DeleteFunc(o.Blocks, func(id string) bool { return d.contains(id, o.Parent) })
		d.detach(moved)
		for _, id := range moved {
			d.parents[id] = o.Parent
		}
		d.children[o.Parent] = append(moved, d.children[o.Parent]...)
	case "DeleteBlocks":
		d.detach(o.Blocks)
	}
}

// contains reports whether block is ancestor or lies under it. Such a move would make a cycle.
func (d *state) contains(ancestor, block string) bool {
	for ; block != ""; block = d.parents[block] {
		if block == ancestor {
			return true
		}
	}
	return false
}

func (d *state) detach(ids []string) {
	left := map[string]bool{}
	for _, id := range ids {
		if parent, placed := d.parents[id]; placed {
			left[parent] = true
			delete(d.parents, id)
		}
	}
	for parent := range left {
		d.children[parent] = slices.DeleteFunc(d.children[parent], func(id string) bool {
			_, placed := d.parents[id]
			return !placed
		})
	}
}

func setPath(fields object, key []string, value any) {
	if len(key) > 1 {
		inner, isMap := fields[key[0]].(object)
		if !isMap {
			inner = object{}
		}
		setPath(inner, key[1:], value)
		if value = inner; len(inner) == 0 {
			value = nil
		}
	}
	if fields[key[0]] = value; value == nil {
		delete(fields, key[0])
	}
}

func (d *state) content(parent string) []Node {
	nodes := []Node{}
	for _, id := range d.children[parent] {
		if d.blocks[id] != nil {
			nodes = append(nodes, Node{Block: apiBlock(d.blocks[id], d.revisions[id]), Children: d.content(id)})
		}
	}
	return nodes
}
