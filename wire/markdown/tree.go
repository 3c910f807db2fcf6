package markdown

import "slices"

const (
	maxHeadingLevel = 6
	childIndent     = 2
)

// tree decides, from indentation, markers and headings, where each block belongs.
type tree struct {
	frames []*frame // the root, then each block that can still gain children
	ids    map[string]bool
	lineOf map[*Block]int
	line   int // number of the line on which the current block starts
}

type frame struct {
	block  *Block
	column int    // where its children start
	level  int    // the number of # of a heading that is not a list item
	id     string // as written, which is what <!-- end:ID --> names
	// list is the block that took the latest child, if that was a list item:
	// the frame's own block or the last of its children.
	list       *Block
	lastNumber int
	// adopter is the latest child, if a list that follows may go under it.
	adopter *Block
}

func newTree() tree {
	root := &Block{Attributes: map[string]any{attrChildren: childrenGroup}}
	return tree{frames: []*frame{{block: root}}, ids: map[string]bool{}, lineOf: map[*Block]int{}}
}

func (t *tree) top() *frame { return t.frames[len(t.frames)-1] }

func (t *tree) newBlock(blockType string, c comment) *Block {
	b := &Block{ID: c.id, Type: blockType, Attributes: c.attrs}
	for b.ID == "" || t.ids[b.ID] {
		b.ID = newID()
	}
	if b.Attributes == nil {
		b.Attributes = map[string]any{}
	}
	t.ids[b.ID], t.lineOf[b] = true, t.line
	return b
}

// leave closes the blocks that l is outside of.
func (t *tree) leave(l line) {
	level := l.headingLevel()
	for f := t.top(); f.column > l.indent || l.marker == "" && level > 0 && f.level >= level; f = t.top() {
		t.frames = t.frames[:len(t.frames)-1]
	}
}

// endHeading closes the block with that id. The comment may have outlived its heading.
func (t *tree) endHeading(id string) {
	if i := slices.IndexFunc(t.frames, func(f *frame) bool { return f.id == id }); i > 0 {
		t.frames = t.frames[:i]
	}
}

// enter lets b, which starts at l, gain children.
func (t *tree) enter(b *Block, l line) {
	f := &frame{block: b, column: l.column, id: l.comment.id}
	if l.marker == "" {
		if f.level = l.headingLevel(); f.level == 0 {
			f.column = l.indent + childIndent
		}
	}
	t.frames = append(t.frames, f)
}

// attach makes b, which starts at l, a child or a list item of the innermost open block.
func (t *tree) attach(b *Block, l line) {
	f := t.top()
	if l.marker == "" {
		t.endList(f)
		addChild(f.block, b)
		if f.adopter = nil; b.Type == typeParagraph || l.content == "" && b.Type != typeTable {
			f.adopter = b
		}
		return
	}
	if f.list == nil || f.list.listType() != l.list {
		t.startList(f, l.list)
	}
	f.list.Children = append(f.list.Children, b)
	f.lastNumber, f.adopter = l.number(), nil
}

func (t *tree) startList(f *frame, list string) {
	t.endList(f)
	switch {
	case canTake(f.block, list):
		f.list = f.block
	case f.adopter != nil && canTake(f.adopter, list):
		f.list = f.adopter
	default:
		f.list = t.newBlock(typeParagraph, comment{})
		addChild(f.block, f.list)
	}
	f.list.Attributes[attrChildren] = list
}

// endList moves a list held by f's own block into a container, so that what follows is not an item.
func (t *tree) endList(f *frame) {
	if parent := f.block; f.list == parent {
		container := t.newBlock(typeParagraph, comment{})
		container.Attributes[attrChildren], container.Children = parent.listType(), parent.Children
		parent.Attributes[attrChildren], parent.Children = childrenGroup, []*Block{container}
	}
	f.list = nil
}

// keepsNumber reports whether the ordered item l would be written back with
// its own number, or belongs to a list numbered 1, 1, 1. Any other 1 starts a new list.
func (t *tree) keepsNumber(l line) bool {
	f, n := t.top(), l.number()
	if !t.inOrderedList() {
		return n == 1
	}
	if n == 1 && f.lastNumber != 1 {
		t.endList(f)
	}
	return n == 1 || n == len(f.list.Children)+1
}

func (t *tree) inOrderedList() bool {
	list := t.top().list
	return list != nil && list.listType() == childrenOrdered
}

func canTake(b *Block, list string) bool {
	current, set := b.Attributes[attrChildren]
	return len(b.Children) == 0 && (!set || current == list)
}

func addChild(parent, child *Block) {
	parent.Children = append(parent.Children, child)
	if _, set := parent.Attributes[attrChildren]; !set && parent.Type != typeTable && parent.Type != typeRow {
		parent.Attributes[attrChildren] = childrenGroup
	}
}

func (t *tree) checkLimits() error {
	if len(t.frames)-1 > MaxDepth {
		return errTooDeep
	}
	if len(t.ids) > MaxBlocks {
		return errTooMany
	}
	return nil
}

// finish checks the depth once more, because list containers and tables add levels that have no frame.
func (t *tree) finish() ([]*Block, error) {
	blocks := t.frames[0].block.Children
	if deep := tooDeep(blocks, MaxDepth); deep != nil {
		return nil, lineError(t.lineOf[deep], errTooDeep)
	}
	return blocks, nil
}
