// Package eventcut shortens large events for lists and sockets. GetSessionEvent
// gives the whole of one.
//
// Not for import outside this module.
package eventcut

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// StoredLimit is the size up to which a payload is read back whole.
const StoredLimit = 64 << 10

const (
	maxLength = 16_384 // UTF-16 units of text, or bytes
	maxItems  = 200
	// leastLength keeps ids and summaries whole in a preview.
	leastLength = 256
)

// Stored cuts an event that is read back, if its payload is large.
func Stored(event api.SessionEvent) (api.SessionEvent, error) {
	if len(event.Event) <= StoredLimit {
		return event, nil
	}
	return Live(event)
}

// Live cuts an event that has just been appended.
func Live(event api.SessionEvent) (api.SessionEvent, error) {
	if event.Truncated || len(event.Event) <= maxItems {
		return event, nil
	}
	var payload any
	err := dagcbor.Unmarshal(event.Event, &payload)
	if err != nil {
		return event, err
	}
	c := cutter{length: maxLength, items: maxItems, keys: math.MaxInt}
	if payload = c.cut(payload); c.truncated {
		event.Truncated = true
		event.Event, err = dagcbor.Marshal(payload)
	}
	return event, err
}

// Preview returns value if it is within StoredLimit, and otherwise one of the same
// shape that is. It cuts as Live does, and harder until that is enough.
func Preview(value dagcbor.Raw) (preview dagcbor.Raw, truncated bool, err error) {
	if len(value) <= StoredLimit {
		return value, false, nil
	}
	var whole any
	err = dagcbor.Unmarshal(value, &whole)
	// Keys go last, since they give a value its shape.
	for c := (cutter{length: maxLength, items: maxItems, keys: 4 * maxItems}); err == nil && len(value) > StoredLimit; {
		value, err = dagcbor.Marshal(c.cut(whole))
		c.length, c.items, c.keys = max(c.length/4, leastLength), c.items/2, c.keys/2
	}
	return value, true, err
}

// Text cuts one text as Live does.
func Text(text string) string {
	return (&cutter{length: maxLength}).text(text)
}

type cutter struct {
	length, items, keys int
	truncated           bool
}

func (c *cutter) text(text string) string {
	start, length := cliptext.Units(text, c.length)
	if length <= c.length {
		return text
	}
	c.truncated = true
	return fmt.Sprintf("%s… [truncated: %d chars]", start, length)
}

// cut leaves value as it is.
func (c *cutter) cut(value any) any {
	switch v := value.(type) {
	case string:
		return c.text(v)
	case []byte:
		c.truncated = c.truncated || len(v) > c.length
		return v[:min(len(v), c.length)]
	case []any:
		c.truncated = c.truncated || len(v) > c.items
		kept := make([]any, min(len(v), c.items))
		for i := range kept {
			kept[i] = c.cut(v[i])
		}
		return kept
	case map[string]any:
		kept := make(map[string]any, min(len(v), c.keys))
		for _, key := range slices.Sorted(maps.Keys(v))[:min(len(v), c.keys)] {
			kept[c.text(key)] = c.cut(v[key])
		}
		return kept
	}
	return value
}
