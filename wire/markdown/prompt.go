package markdown

import (
	"errors"
	"fmt"
	"strings"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

const maxPromptBytes = 64 << 10

// ErrEmptyPrompt is the error of ReadPrompt for a blank one.
var ErrEmptyPrompt = errors.New("must not be empty")

// ReadPrompt returns a prompt as clients get it back and as the model reads it.
// Markdown reaches the model exactly as it was written. An error's text follows the field's name.
func ReadPrompt(prompt api.Prompt) (blocks []api.Block, text string, err error) {
	blocks, text = prompt.Blocks, strings.TrimSpace(prompt.Markdown)
	if blocks != nil {
		text, err = PromptText(blocks)
	} else if len(text) <= maxPromptBytes {
		blocks, err = PromptBlocks(text)
	}
	switch {
	case err != nil:
		return nil, "", errors.New("cannot be read: " + err.Error())
	case len(text) > maxPromptBytes:
		return nil, "", errors.New("must be at most 64 KiB as Markdown")
	case strings.TrimSpace(text) == "" || len(blocks) == 0:
		return nil, "", ErrEmptyPrompt
	}
	return blocks, text, nil
}

// PromptBlocks converts a prompt written in markdown. The result is never nil,
// and is empty for a blank prompt. It fails only on invalid UTF-8 and on a limit.
//
// What [Parse] would drop stays as text: frontmatter, the address of an inline
// image, the label of a mention, and a list number that is out of sequence.
func PromptBlocks(markdown string) ([]api.Block, error) {
	lines, err := splitLines(markdown)
	if err != nil {
		return nil, err
	}
	p := newParser(lines, true)
	var frontmatter string
	if frontmatter, p.next = fenced(lines); strings.TrimSpace(frontmatter) != "" {
		b := p.newBlock(typeParagraph, comment{})
		b.Text = strings.Join(lines[:p.next], "\n")
		addChild(p.top().block, b)
	}
	blocks, err := p.parse()
	if err != nil {
		return nil, err
	}
	return encodeBlocks(blocks)
}

// PromptText writes a prompt as markdown for a model: no ids, no escapes, real
// line breaks and no final newline. It is for reading, not for parsing again.
//
// A block of an unknown type gives its text and link, and unknown keys and
// annotations are ignored. An error names the place of a malformed value, as in
// "blocks[0].children[2].block.text".
func PromptText(blocks []api.Block) (string, error) {
	var d blockDecoder
	tree, err := d.blocks(blocks, 1)
	if err != nil {
		return "", fmt.Errorf("blocks%w", err)
	}
	if repeatedLinkSize(tree) > MaxSize {
		return "", fmt.Errorf("blocks: %w", errRepeats)
	}
	return View{}.Text(tree), nil
}

type encodedBlock struct {
	ID          string              `json:"id"`
	Type        string              `json:"type"`
	Text        string              `json:"text"`
	Link        string              `json:"link,omitempty"`
	Annotations []encodedAnnotation `json:"annotations"`
	Attributes  map[string]any      `json:"attributes"`
}

type encodedAnnotation struct {
	Type       string         `json:"type"`
	Starts     []int          `json:"starts"`
	Ends       []int          `json:"ends"`
	Link       string         `json:"link,omitempty"`
	Attributes map[string]any `json:"attributes,omitempty"`
}

func encodeBlocks(blocks []*Block) ([]api.Block, error) {
	out := make([]api.Block, len(blocks))
	for i, b := range blocks {
		encoded := encodedBlock{ID: b.ID, Type: b.Type, Text: b.Text, Link: b.Link, Attributes: b.Attributes}
		for _, a := range b.Annotations {
			encoded.Annotations = append(encoded.Annotations, encodedAnnotation(a))
		}
		var err error
		if out[i].Block, err = dagcbor.Marshal(encoded); err != nil {
			return nil, fmt.Errorf("encode block %s: %w", b.ID, err)
		}
		if len(b.Children) > 0 {
			if out[i].Children, err = encodeBlocks(b.Children); err != nil {
				return nil, err
			}
		}
	}
	return out, nil
}

// RenderBlocks is Render for blocks in their wire form.
func RenderBlocks(blocks []api.Block) (string, error) {
	var d blockDecoder
	tree, err := d.blocks(blocks, 1)
	if err != nil {
		return "", fmt.Errorf("blocks%w", err)
	}
	return Render(Document{Blocks: tree})
}
