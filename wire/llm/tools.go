package llm

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	maxToolName = 64
	// Every request repeats its tools, so their rewritten schemas are kept, up to 4 MiB in all.
	keptSchemas     = 256
	keptSchemaBytes = 16 << 10
)

type schemaKey struct {
	original string
	gemini   bool
}

var rewrittenSchemas, _ = lru.New[schemaKey, []byte](keptSchemas) // fails only for a size under 1

// acceptedSchema is appendSchema's result, which the caller must not change.
func acceptedSchema(original []byte, gemini bool) (schema []byte, valid bool) {
	key := schemaKey{string(original), gemini}
	if schema, kept := rewrittenSchemas.Get(key); kept {
		return schema, true
	}
	if len(original) > 0 && !json.Valid(original) {
		return nil, false
	}
	if schema = appendSchema(nil, original, gemini); len(original)+cap(schema) <= keptSchemaBytes {
		rewrittenSchemas.Add(key, schema)
	}
	return schema, true
}

// legalID returns text if every provider accepts it as an identifier of up to
// limit bytes. Otherwise it returns a stand-in that depends on text alone, and
// that a hash keeps apart from the stand-ins of similar texts.
func legalID(text string, limit int) string {
	legal := strings.Map(func(r rune) rune {
		if r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, text)
	if legal == text && text != "" && len(text) <= limit {
		return text
	}
	sum := sha256.Sum256([]byte(text))
	suffix := "_" + hex.EncodeToString(sum[:5])
	return legal[:min(len(legal), limit-len(suffix))] + suffix
}

// legalName is the name under which a model sees a tool, and a call to it.
func legalName(name string) string {
	if name != "" && (name[0] == '-' || '0' <= name[0] && name[0] <= '9') { // Gemini refuses these at the start
		name = "." + name
	}
	return legalID(name, maxToolName)
}

func restoreNames(calls []Call, tools []Tool) {
	for _, tool := range tools {
		if len(calls) == 0 {
			return
		}
		seen := legalName(tool.Name)
		for i := range calls {
			if calls[i].Name == seen {
				calls[i].Name = tool.Name
			}
		}
	}
}

// toolList is the JSON that a format writes around its tools.
type toolList struct{ open, beforeName, beforeSchema, after, close string }

func (m *model) appendTools(dst []byte, tools []Tool, list toolList) ([]byte, error) {
	if len(tools) == 0 { // providers refuse an empty list
		return dst, nil
	}
	dst = append(dst, list.open...)
	for _, tool := range tools {
		schema, valid := acceptedSchema(tool.Parameters, isGemini(m.Model))
		if !valid {
			return nil, final("the parameters of tool %q are not valid JSON", tool.Name)
		}
		dst = appendString(append(appendItem(dst, ","), list.beforeName...), legalName(tool.Name))
		dst = appendString(append(dst, `,"description":`...), tool.Description)
		dst = append(append(append(dst, list.beforeSchema...), schema...), list.after...)
	}
	return append(dst, list.close...), nil
}
