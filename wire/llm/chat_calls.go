package llm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const noIndex = -1

// chatCalls assembles tool calls from their fragments, in order of arrival.
// Compatible servers omit, repeat and reuse both index and id, so neither is
// trusted alone.
type chatCalls []*partialCall

type partialCall struct {
	index     int64
	id, name  string
	extra     string
	arguments streamedText
	nesting   nesting
	// announced is set when the name came again after the arguments had closed.
	// That is either a redundant trailer or the start of another call.
	announced bool
}

type callFragment struct {
	index    int64
	id, name string
	extra    string
	// arguments is the text, and quoted is the same as a JSON string.
	arguments, quoted string
}

func parseFragment(raw gjson.Result) callFragment {
	fragment := callFragment{index: noIndex}
	for key, value := range raw.ForEach {
		switch {
		case key.Str == "index" && value.Type == gjson.Number:
			fragment.index = value.Int()
		case key.Str == "id":
			fragment.id = value.String()
		case key.Str == "extra_content" && value.IsObject():
			fragment.extra = value.Raw
		case key.Str == "function":
			fragment.name = value.Get("name").Str
			arguments := value.Get("arguments")
			fragment.arguments, fragment.quoted = arguments.String(), arguments.Raw
			if arguments.Type != gjson.String { // the object itself, not a string that holds it
				fragment.quoted = string(appendString(nil, fragment.arguments))
			}
		}
	}
	return fragment
}

func (f callFragment) opensObject() bool {
	return strings.HasPrefix(strings.TrimSpace(f.arguments), "{")
}

// add takes one entry of tool_calls and returns how many bytes it kept.
func (c *chatCalls) add(raw gjson.Result) (size int) {
	fragment := parseFragment(raw)
	if fragment.id == "" && fragment.name == "" && fragment.arguments == "" && fragment.extra == "" {
		return 0
	}
	call := c.find(fragment)
	if call == nil || call.endsBefore(fragment) {
		next := &partialCall{index: fragment.index}
		if call != nil && fragment.name == "" {
			next.name = call.name
		}
		call = next
		*c = append(*c, call)
	}
	return call.extend(fragment)
}

// find returns the call that fragment most likely belongs to, or nil.
func (c chatCalls) find(fragment callFragment) *partialCall {
	var latest *partialCall
	for _, call := range slices.Backward(c) {
		if fragment.index != noIndex && fragment.index != call.index {
			continue
		}
		if fragment.id == "" || fragment.id == call.id {
			return call
		}
		latest = cmp.Or(latest, call)
	}
	// The index or the id is new. Some servers renew them for every fragment,
	// which shows as a nameless fragment while the arguments are still open.
	if len(c) > 0 && fragment.name == "" && fragment.arguments != "" {
		if open := cmp.Or(latest, c[len(c)-1]); !open.nesting.closed() {
			return open
		}
	}
	if latest != nil && latest.id == "" && fragment.index != noIndex { // the id came late
		return latest
	}
	return nil
}

// endsBefore reports whether fragment starts another call under this call's index and id.
func (p *partialCall) endsBefore(fragment callFragment) bool {
	if !p.nesting.closed() || p.name == "" {
		return false
	}
	if fragment.name != "" && fragment.name != p.name {
		return true
	}
	return (fragment.name != "" || p.announced) && fragment.opensObject() && !p.isRepeatedBy(fragment)
}

// isRepeatedBy spots a closing chunk that holds the whole arguments again. The call must not run twice.
func (p *partialCall) isRepeatedBy(fragment callFragment) bool {
	return p.nesting.closed() && fragment.arguments == string(p.arguments.text)
}

func (p *partialCall) extend(fragment callFragment) (size int) {
	if p.id == "" {
		p.id = fragment.id
		size += len(fragment.id)
	}
	if fragment.name != p.name { // a name may be split, or repeated in every fragment
		p.name = p.name[:min(len(p.name), 4*maxToolName)] + fragment.name
		size += len(fragment.name)
	}
	if fragment.extra != "" && fragment.extra != p.extra {
		p.extra = fragment.extra
		size += len(fragment.extra)
	}
	if fragment.arguments == "" || p.isRepeatedBy(fragment) {
		p.announced = p.announced || fragment.name != "" && p.nesting.closed()
		return size
	}
	if string(p.arguments.text) == "{}" && fragment.opensObject() { // a placeholder came before the real arguments
		p.arguments, p.nesting = streamedText{}, nesting{}
	}
	p.nesting.scan(p.arguments.add(fragment.quoted))
	return size + len(fragment.arguments)
}

// unfinished reports whether some call's arguments have not closed.
func (c chatCalls) unfinished() bool {
	return slices.ContainsFunc(c, func(call *partialCall) bool { return !call.nesting.closed() })
}

func (c chatCalls) complete(m *model, truncated bool) (calls []Call) {
	for i, partial := range c {
		call := Call{ID: partial.id, Name: partial.name, Arguments: partial.arguments.String(), Opaque: m.opaqueMembers(appendExtraContent(nil, partial.extra))}
		if strings.TrimSpace(call.Name+call.Arguments) != "" { // a stray id asks for nothing
			calls = appendChecked(calls, call, truncated && i == len(c)-1)
		}
	}
	return calls
}

// nesting follows the braces of JSON text as it arrives, so that asking
// whether it has closed does not parse it all again for every fragment.
type nesting struct {
	depth                     int
	opened, inString, escaped bool
}

func (n *nesting) scan(text string) {
	for i := range len(text) {
		switch c := text[i]; {
		case n.escaped:
			n.escaped = false
		case n.inString:
			n.escaped, n.inString = c == '\\', c != '"'
		case c == '"':
			n.inString = true
		case c == '{':
			n.depth++
			n.opened = true
		case c == '}':
			n.depth--
		}
	}
}

func (n *nesting) closed() bool { return n.opened && n.depth <= 0 }
