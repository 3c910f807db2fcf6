package llm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// blockCost is what a block counts for against MaxReplyBytes, however empty. It bounds their number.
const blockCost = 1024

type blockKind string

// The names are stored.
const (
	// stateBlock is reasoning, which goes back whole.
	stateBlock blockKind = "state"
	textBlock  blockKind = "text"
	callBlock  blockKind = "call"
	// gapBlock is text that we put between two of the provider's messages.
	gapBlock blockKind = "gap"
)

// block is one part of a reply, in the formats whose replies are a list of
// parts that must go back in their order.
type block struct {
	kind blockKind
	// index and item are the provider's handles on the block while it streams.
	index int64
	item  string
	// with is a JSON object: a state block itself, or the members that go back on a text or a call.
	with string
	// from is where the block starts in the answer's text.
	from int
	// id and name are a call's.
	id, name string
	// body is a call's arguments, or Claude's thinking, as it streams.
	body streamedText
	// initial stands for a body that never streams. Some gateways send arguments so.
	initial   string
	signature []byte
}

// blocks accumulates such a reply.
type blocks struct {
	*attempt
	model *model
	list  []*block
	calls int
}

func (b *blocks) open(kind blockKind, index int64) *block {
	b.emit(b.text.flush())
	b.size += blockCost
	if kind == callBlock {
		b.calls++
	}
	next := &block{kind: kind, index: index, from: len(b.text.text)}
	b.list = append(b.list, next)
	return next
}

// latest returns the last block of a kind at an index, or nil.
func (b *blocks) latest(kind blockKind, index int64) *block {
	for _, candidate := range slices.Backward(b.list) {
		if candidate.kind == kind && candidate.index == index {
			return candidate
		}
	}
	return nil
}

// at is latest, but opens a block for a server that announces none.
func (b *blocks) at(kind blockKind, index int64) *block {
	if found := b.latest(kind, index); found != nil {
		return found
	}
	return b.open(kind, index)
}

func (b *blocks) extend(target *block, fragment gjson.Result) {
	if fragment.Type == gjson.String {
		b.wrote(len(fragment.Str))
		target.body.add(fragment.Raw)
	}
}

func (b *blocks) setWith(target *block, object string) {
	b.size += max(0, len(object)-len(target.with))
	target.with = object
}

func (b *blocks) identify(call *block, id, name string) {
	if call.id == "" && call.name == "" {
		b.size += len(id) + len(name)
		call.id, call.name = id, name
	}
}

// message returns the calls, and the order of the blocks as the reply's state:
// [{"kind":"state","with":{…}}, {"kind":"text","length":12}, {"kind":"call"}].
// The text and the arguments are not stored a second time.
func (b *blocks) message() (Message, error) {
	if b.calls > MaxCalls {
		return Message{}, tooManyCalls()
	}
	b.emit(b.text.flush())
	var message Message
	layout, hasState := []byte("["), false
	for i, part := range b.list {
		if part.kind == stateBlock && part.with == "" {
			continue
		}
		layout = fmt.Appendf(appendItem(layout, ","), `{"kind":%q`, part.kind)
		if part.kind == callBlock {
			call := Call{ID: part.id, Name: part.name, Arguments: cmp.Or(part.body.String(), part.initial)}
			if b.finish == "" && !isObject(call.Arguments) {
				return Message{}, endedEarly()
			}
			message.Calls = appendChecked(message.Calls, call, b.truncated && i == len(b.list)-1)
		}
		if part.kind == textBlock || part.kind == gapBlock {
			layout = fmt.Appendf(layout, `,"length":%d`, b.endOfText(i)-part.from)
		}
		if part.with != "" {
			layout, hasState = append(append(layout, `,"with":`...), part.with...), true
		}
		layout = append(layout, '}')
	}
	if hasState {
		message.Opaque = b.model.opaque(string(layout) + "]")
	}
	return message, nil
}

// endOfText returns where the text of a block ends, which is where the next text starts.
func (b *blocks) endOfText(i int) int {
	for _, next := range b.list[i+1:] {
		if next.kind == textBlock || next.kind == gapBlock {
			return next.from
		}
	}
	return len(b.text.text)
}

// part is a block of a stored reply.
type part struct {
	kind blockKind
	text string
	call Call
	with string
}

// partsOf returns a reply in its original order, with its state, if this model
// made it and it has not been edited. Otherwise it is the text and then the calls.
func (m *model) partsOf(message Message) (parts []part) {
	text, calls := message.Text, message.Calls
	for _, stored := range gjson.Parse(m.ownState(message.Opaque)).ForEach {
		next := part{kind: blockKind(stored.Get("kind").Str), with: stored.Get("with").Raw}
		length := int(stored.Get("length").Uint())
		if length > len(text) || next.kind == callBlock && len(calls) == 0 {
			return plainParts(message)
		}
		next.text, text = text[:length], text[length:]
		if next.kind == callBlock {
			next.call, calls = calls[0], calls[1:]
		}
		parts = append(parts, next)
	}
	if text != "" || len(calls) > 0 {
		return plainParts(message)
	}
	return parts
}

func plainParts(message Message) (parts []part) {
	if message.Text != "" {
		parts = append(parts, part{kind: textBlock, text: message.Text})
	}
	for _, call := range message.Calls {
		parts = append(parts, part{kind: callBlock, call: call})
	}
	return parts
}

// withoutLooseEnds drops blank text, and reasoning that led to nothing, both of which providers refuse.
func withoutLooseEnds(parts []part) []part {
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.kind == gapBlock || p.kind == textBlock && isBlank(p.text) })
	for len(parts) > 0 && parts[len(parts)-1].kind == stateBlock {
		parts = parts[:len(parts)-1]
	}
	return parts
}

// pick returns an object with those of the named members that hold text, or "".
func pick(object gjson.Result, names ...string) string {
	var members []string
	for _, name := range names {
		if value := object.Get(name); value.Str != "" {
			members = append(members, quote(name)+":"+value.Raw)
		}
	}
	if members == nil {
		return ""
	}
	return "{" + strings.Join(members, ",") + "}"
}
