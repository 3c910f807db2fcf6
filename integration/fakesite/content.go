package fakesite

import (
	"maps"
	"strings"
)

// Node is a block and its children, as the API gives them.
type Node struct {
	Block    Block  `json:"block"`
	Children []Node `json:"children"`
}

// Block is a block as the API gives it.
type Block struct {
	ID          string         `json:"id"`
	Type        string         `json:"type"`
	Text        string         `json:"text"`
	Link        string         `json:"link"`
	Revision    string         `json:"revision"`
	Attributes  map[string]any `json:"attributes"`
	Annotations []Annotation   `json:"annotations"`
}

// Annotation styles or links ranges of a block's text, counted in code points.
type Annotation struct {
	Type       string         `json:"type"`
	Link       string         `json:"link"`
	Starts     []int          `json:"starts"`
	Ends       []int          `json:"ends"`
	Attributes map[string]any `json:"attributes"`
}

// Walk calls visit for each block, parents first.
func Walk(nodes []Node, visit func(Block)) {
	for _, node := range nodes {
		visit(node.Block)
		Walk(node.Children, visit)
	}
}

// Text is the text of the blocks that have any, a line each.
func Text(nodes []Node) string {
	var lines []string
	Walk(nodes, func(block Block) {
		if block.Text != "" {
			lines = append(lines, block.Text)
		}
	})
	return strings.Join(lines, "\n")
}

// take removes a field of a wire block and returns it.
func take[T any](fields object, name string) T {
	value, _ := fields[name].(T)
	delete(fields, name)
	return value
}

// apiBlock converts a block of a blob, in which whatever is not a known field is an attribute.
func apiBlock(wire object, revision string) Block {
	rest := maps.Clone(wire)
	block := Block{ID: take[string](rest, "id"), Type: take[string](rest, "type"), Text: take[string](rest, "text"),
		Link: take[string](rest, "link"), Revision: revision, Attributes: rest, Annotations: []Annotation{}}
	delete(rest, "children")
	for _, fields := range objects(take[any](rest, "annotations")) {
		fields = maps.Clone(fields)
		maps.Copy(fields, take[object](fields, "attributes"))
		block.Annotations = append(block.Annotations, Annotation{Type: take[string](fields, "type"), Link: take[string](fields, "link"),
			Starts: offsets(take[[]any](fields, "starts")), Ends: offsets(take[[]any](fields, "ends")), Attributes: fields})
	}
	return block
}

func offsets(list []any) []int {
	numbers := make([]int, len(list))
	for i, item := range list {
		number, _ := item.(uint64)
		numbers[i] = int(number)
	}
	return numbers
}

// Content is the comment's body as the API gives it.
func (c *Comment) Content() []Node { return commentNodes(c.Body) }

func commentNodes(blocks []object) []Node {
	nodes := []Node{}
	for _, block := range blocks {
		nodes = append(nodes, Node{Block: apiBlock(block, "b"), Children: commentNodes(objects(block["children"]))})
	}
	return nodes
}

// wire is the block as a blob holds it.
func (b Block) wire() object {
	fields, annotations := object{"id": b.ID, "type": b.Type, "text": b.Text}, []object{}
	maps.Copy(fields, b.Attributes)
	if b.Link != "" {
		fields["link"] = b.Link
	}
	for _, a := range b.Annotations {
		annotation := object{"type": a.Type, "starts": a.Starts, "ends": a.Ends}
		if a.Link != "" {
			annotation["link"] = a.Link
		}
		if len(a.Attributes) > 0 {
			annotation["attributes"] = a.Attributes
		}
		annotations = append(annotations, annotation)
	}
	fields["annotations"] = annotations
	return fields
}

// Paragraph is a block of plain text.
func Paragraph(id, text string, children ...Node) Node {
	return Node{Block: Block{ID: id, Type: "Paragraph", Text: text}, Children: children}
}

// Mention is a paragraph of text, and then a mention of target, an hm URL.
func Mention(id, text, target string) Node {
	node, at := Paragraph(id, text+"\ufffc"), len([]rune(text))
	node.Block.Annotations = []Annotation{{Type: "Embed", Link: target, Starts: []int{at}, Ends: []int{at + 1}}}
	return node
}
