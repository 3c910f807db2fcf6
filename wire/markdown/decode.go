package markdown

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// blockDecoder reads the blocks that clients send, within the limits. Each
// error starts with the path below its caller, which puts its own in front.
type blockDecoder struct {
	count, textSize int
}

func (d *blockDecoder) blocks(nodes []api.Block, depth int) ([]*Block, error) {
	out := make([]*Block, len(nodes))
	for i, node := range nodes {
		b, err := decodeBlock(node.Block)
		if err != nil {
			return nil, fmt.Errorf("[%d].block%w", i, err)
		}
		if err := d.admit(b, depth); err != nil {
			return nil, fmt.Errorf("[%d]: %w", i, err)
		}
		if b.Children, err = d.blocks(node.Children, depth+1); err != nil {
			return nil, fmt.Errorf("[%d].children%w", i, err)
		}
		out[i] = b
	}
	return out, nil
}

func (d *blockDecoder) admit(b *Block, depth int) error {
	d.count++
	d.textSize += len(b.Text)
	switch {
	case depth > MaxDepth:
		return errTooDeep
	case d.count > MaxBlocks:
		return errTooMany
	case d.textSize > MaxSize:
		return fmt.Errorf("more than %d KiB of text up to here", MaxSize>>10)
	}
	return nil
}

func decodeBlock(raw dagcbor.Raw) (*Block, error) {
	if len(raw) == 0 {
		return nil, errors.New(": is missing")
	}
	var value any
	if err := dagcbor.Unmarshal(raw, &value); err != nil {
		return nil, fmt.Errorf(": %w", err)
	}
	fields, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New(": must be a map")
	}
	var b Block
	var annotations []any
	if err := cmp.Or(
		field(fields, "id", "text", &b.ID),
		field(fields, "type", "text", &b.Type),
		field(fields, "text", "text", &b.Text),
		field(fields, "link", "text", &b.Link),
		field(fields, "attributes", "a map", &b.Attributes),
		field(fields, "annotations", "a list", &annotations),
	); err != nil {
		return nil, err
	}
	if b.Attributes == nil {
		b.Attributes = fields // the form used in blobs
	}
	for i, value := range annotations {
		a, err := decodeAnnotation(value)
		if err != nil {
			return nil, fmt.Errorf(".annotations[%d]%w", i, err)
		}
		b.Annotations = append(b.Annotations, a)
	}
	return &b, nil
}

func decodeAnnotation(value any) (a Annotation, err error) {
	fields, ok := value.(map[string]any)
	if !ok {
		return a, errors.New(": must be a map")
	}
	err = cmp.Or(
		field(fields, "type", "text", &a.Type),
		field(fields, "link", "text", &a.Link),
		field(fields, "attributes", "a map", &a.Attributes),
		offsets(fields, "starts", &a.Starts),
		offsets(fields, "ends", &a.Ends),
	)
	if a.Attributes == nil {
		a.Attributes = fields
	}
	if err == nil && len(a.Starts) != len(a.Ends) {
		err = fmt.Errorf(": has %d starts but %d ends", len(a.Starts), len(a.Ends))
	}
	return a, err
}

// field stores fields[key] in out. An absent or null field is left at its zero value.
func field[T any](fields map[string]any, key, want string, out *T) error {
	value, ok := fields[key].(T)
	if !ok && fields[key] != nil {
		return fmt.Errorf(".%s: must be %s", key, want)
	}
	*out = value
	return nil
}

func offsets(fields map[string]any, key string, out *[]int) error {
	var values []any
	if err := field(fields, key, "a list", &values); err != nil {
		return err
	}
	for i, value := range values {
		n, ok := value.(int64)
		if !ok {
			return fmt.Errorf(".%s[%d]: must be an integer", key, i)
		}
		*out = append(*out, int(min(max(n, 0), math.MaxInt32)))
	}
	return nil
}
