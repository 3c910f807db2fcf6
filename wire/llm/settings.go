package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// settings are members of a request, as JSON text by name.
type settings map[string]string

// capFields are the names under which modelDefaults may give the cap. The last that is given counts.
var capFields = []string{"max_output_tokens", "max_completion_tokens", "max_tokens"}

// reserved are the keys that carry the conversation, or would get around the
// cap, in any format. They are written as isReserved compares them.
var reserved = strings.Fields(`model stream messages input contents prompt system instructions systeminstruction
	tools functions previousresponseid conversation cachedcontent background
	maxtokens maxcompletiontokens maxoutputtokens maxnewtokens npredict numpredict n bestof candidatecount generationconfig`)

// isReserved ignores case, as servers written in Go do, and underscores, as Google's do.
func isReserved(key string) bool {
	return slices.ContainsFunc(reserved, func(name string) bool { return strings.EqualFold(strings.ReplaceAll(key, "_", ""), name) })
}

func parseSettings(text []byte) (settings, bool) {
	var members map[string]json.RawMessage
	if len(text) > 0 && json.Unmarshal(bytes.ToValidUTF8(text, []byte("\uFFFD")), &members) != nil {
		return nil, false
	}
	parsed := make(settings, len(members))
	for key, value := range members {
		parsed[key] = string(value)
	}
	return parsed, true
}

func (m *model) readDefaults() error {
	var valid bool
	if m.defaults, valid = parseSettings(m.Defaults); !valid {
		return errors.New("modelDefaults must be a JSON object")
	}
	// Servers refuse a request whose prompt and cap together pass the window.
	m.maxOutput = min(defaultOutputTokens, cmp.Or(m.traits.MaxOutput, defaultOutputTokens), max(1, m.traits.ContextWindow/2))
	for _, field := range capFields {
		if err := m.readCap(m.defaults, field); err != nil {
			return err
		}
	}
	return nil
}

func (m *model) readCap(given settings, field string) error {
	if value := given[field]; value != "" && value != "null" {
		limit, err := strconv.ParseInt(value, 10, 32)
		if err != nil || limit <= 0 {
			return fmt.Errorf("%s in modelDefaults must be a whole number above zero", field)
		}
		m.maxOutput, m.capField = int(limit), field
	}
	return nil
}

// appendUnder appends an open object of s, as changed by an owner's defaults.
func (s settings) appendUnder(dst []byte, defaults settings) []byte {
	for key, value := range defaults {
		if !isReserved(key) {
			s[key] = value
		}
	}
	start := len(dst)
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if s[key] != "null" {
			dst = append(append(appendString(append(dst, ','), key), ':'), s[key]...)
		}
	}
	dst[start] = '{' // a reserved key is always there
	return dst
}

// newBody returns an empty buffer with room for the request.
func (r Request) newBody() []byte {
	size := len(r.System)*9/8 + 1024
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description)*9/8 + len(tool.Parameters) + 128
	}
	for _, piece := range r.History {
		size += len(piece)
	}
	return make([]byte, 0, size)
}
