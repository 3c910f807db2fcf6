package triggers

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/seed-agents/seed-agents/exec/script"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

const placeholder = "$event"

// fillTemplate returns a tool's input: the template with each whole string $event or
// $event.<path> replaced, or without one the event. What the event lacks is null.
func fillTemplate(template dagcbor.Raw, event json.RawMessage) (any, error) {
	if template.IsZero() {
		return event, nil
	}
	text, err := template.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	f := filler{event: event}
	if value = f.fill(value); f.size > script.MaxValueBytes {
		return nil, api.Errorf(http.StatusBadRequest, "With the event filled in, the tool's input has more than %d MiB", script.MaxValueBytes>>20)
	}
	return value, nil
}

type filler struct {
	event json.RawMessage
	// size is how many bytes of the event it has filled in.
	size int
}

func (f *filler) fill(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key, element := range v {
			v[key] = f.fill(element)
		}
	case []any:
		for i, element := range v {
			v[i] = f.fill(element)
		}
	case string:
		if path, ok := strings.CutPrefix(v, placeholder); ok && (path == "" || path[0] == '.') && f.size <= script.MaxValueBytes {
			part := partOf(f.event, path)
			f.size += len(part)
			return part
		}
	}
	return value
}

func partOf(event json.RawMessage, path string) json.RawMessage {
	if path == "" {
		return event
	}
	part := gjson.ParseBytes(event)
	for key := range strings.SplitSeq(strings.NewReplacer("[", ".", "]", "").Replace(path[1:]), ".") {
		part = part.Get(gjson.Escape(key))
	}
	if !part.Exists() {
		return json.RawMessage("null")
	}
	return json.RawMessage(part.Raw)
}
