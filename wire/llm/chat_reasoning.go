package llm

import (
	"encoding/json"

	"github.com/tidwall/gjson"
)

// reasoningTextFields are the names under which servers stream reasoning as text.
var reasoningTextFields = [...]string{"reasoning_content", "reasoning"}

// chatReasoning collects the fields of an assistant message that are not part
// of the answer but must go back with it.
type chatReasoning struct {
	// texts has an entry for each field that was seen, even if empty: DeepSeek checks for presence.
	texts [len(reasoningTextFields)]*streamedText
	// details is OpenRouter's reasoning_details.
	details []*reasoningDetail
	// extra is Gemini's extra_content, which holds its thought signature.
	extra string
}

// reasoningDetail is one block. Its text streams in fragments, and its signature comes last.
type reasoningDetail struct {
	kind   string
	index  int64
	fields map[string]json.RawMessage
	text   streamedText
}

// detailTextField names the field that streams, for the kinds of block that have one.
var detailTextField = map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}

// add takes any field of a delta and returns how many bytes it kept.
func (r *chatReasoning) add(field string, value gjson.Result) (size int) {
	for i, name := range reasoningTextFields {
		if field == name && value.Type == gjson.String {
			if r.texts[i] == nil {
				r.texts[i] = new(streamedText)
			}
			r.texts[i].add(value.Raw)
			return len(value.Str)
		}
	}
	switch {
	case field == "extra_content" && value.IsObject() && value.Raw != r.extra:
		r.extra = value.Raw
		return len(value.Raw)
	case field == "reasoning_details" && value.IsArray():
		for _, fragment := range value.ForEach {
			if fragment.IsObject() {
				size += r.addDetail(fragment)
			}
		}
	}
	return size
}

func (r *chatReasoning) addDetail(fragment gjson.Result) (size int) {
	kind, index := fragment.Get("type").Str, fragment.Get("index").Int()
	textField, streams := detailTextField[kind]
	if n := len(r.details); !streams || n == 0 || r.details[n-1].kind != kind || r.details[n-1].index != index {
		r.details = append(r.details, &reasoningDetail{kind: kind, index: index, fields: map[string]json.RawMessage{}})
		size = 256 // what a block costs to hold, however empty
	}
	detail := r.details[len(r.details)-1]
	for key, value := range fragment.ForEach {
		held, seen := detail.fields[key.Str]
		switch {
		case streams && key.Str == textField && value.Type == gjson.String:
			detail.text.add(value.Raw)
			size += len(value.Str)
		case !seen || value.String() != "" && value.Raw != string(held):
			detail.fields[key.Str] = json.RawMessage(value.Raw)
			size += len(key.Raw) + len(value.Raw)
		}
	}
	return size
}

// members returns the collected fields as JSON members, each after a comma.
func (r *chatReasoning) members() (members []byte) {
	for i, text := range r.texts {
		if text != nil {
			members = appendString(append(members, `,"`+reasoningTextFields[i]+`":`...), text.String())
		}
	}
	if len(r.details) > 0 {
		blocks := make([]map[string]json.RawMessage, len(r.details))
		for i, detail := range r.details {
			if field, streams := detailTextField[detail.kind]; streams {
				detail.fields[field] = appendString(nil, detail.text.String())
			}
			blocks[i] = detail.fields
		}
		encoded, _ := json.Marshal(blocks) // cannot fail: every value was valid JSON
		members = append(append(members, `,"reasoning_details":`...), encoded...)
	}
	return appendExtraContent(members, r.extra)
}

func appendExtraContent(members []byte, extra string) []byte {
	if extra == "" {
		return members
	}
	return append(append(members, `,"extra_content":`...), extra...)
}

// opaqueMembers wraps JSON members, each after a comma, as this model's state.
func (m *model) opaqueMembers(members []byte) *Opaque {
	if len(members) == 0 {
		return nil
	}
	return m.opaque("{" + string(members[1:]) + "}")
}
