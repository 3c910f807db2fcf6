// Package eventcut shortens large events for lists and sockets. GetSessionEvent
// gives the whole of one.
package eventcut

import (
	"fmt"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

const (
	storedLimit = 64 << 10
	maxLength   = 16_384 // UTF-16 units of text, or bytes
	maxItems    = 200
)

// Stored cuts an event that is read back, if its payload is large.
func Stored(event api.SessionEvent) (api.SessionEvent, error) {
	if len(event.Event) <= storedLimit {
		return event, nil
	}
	return Live(event)
}

// Live cuts an event that has just been appended.
func Live(event api.SessionEvent) (api.SessionEvent, error) {
	if len(event.Event) <= maxItems {
		return event, nil
	}
	var payload any
	err := dagcbor.Unmarshal(event.Event, &payload)
	if err != nil {
		return event, err
	}
	if payload = cut(payload, &event.Truncated); event.Truncated {
		event.Event, err = dagcbor.Marshal(payload)
	}
	return event, err
}

func cut(value any, truncated *bool) any {
	switch v := value.(type) {
	case string:
		if start, length := cliptext.Units(v, maxLength); length > maxLength {
			*truncated = true
			return fmt.Sprintf("%s… [truncated: %d chars]", start, length)
		}
	case []byte:
		*truncated = *truncated || len(v) > maxLength
		return v[:min(len(v), maxLength)]
	case []any:
		*truncated = *truncated || len(v) > maxItems
		v = v[:min(len(v), maxItems)]
		for i := range v {
			v[i] = cut(v[i], truncated)
		}
		return v
	case map[string]any:
		for key := range v {
			v[key] = cut(v[key], truncated)
		}
	}
	return value
}
