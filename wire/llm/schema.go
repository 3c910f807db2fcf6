package llm

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// References are written out in place, up to these bounds. Past them, and where
// one leads back to itself, the model sees a schema that allows anything.
const (
	maxSchemaDepth    = 32
	maxExpandedSchema = 64 << 10
	maxReferences     = 1000
)

// Keywords of JSON Schema, by what they hold.
var (
	schemaKeywords     = []string{"items", "additionalProperties", "not", "contains", "propertyNames", "if", "then", "else"}
	schemaListKeywords = []string{"anyOf", "oneOf", "allOf", "prefixItems"}
	schemaMapKeywords  = []string{"properties", "patternProperties"}
	droppedKeywords    = []string{"$schema", "$id", "$comment", "$defs", "definitions", "$ref"}
	// topKeywords are replaced at the top, where providers take only a plain object.
	topKeywords = []string{"type", "properties", "anyOf", "oneOf", "allOf", "not", "enum", "const"}
	// notForGemini are refused by Gemini, or by the gateways in front of it.
	notForGemini = []string{"additionalProperties", "patternProperties", "propertyNames"}
)

// schemaWriter rewrites a tool's schema into the part of JSON Schema that
// providers accept, because one that they refuse fails the whole request. The
// result is never stricter than the original, and keeps its order.
type schemaWriter struct {
	out    []byte
	root   gjson.Result
	gemini bool
	limit  int
	// open lists the references being written out.
	open     []string
	followed int
}

type member struct{ key, value gjson.Result }

func appendSchema(dst, schema []byte, gemini bool) []byte {
	w := schemaWriter{out: dst, root: gjson.Parse(strings.ToValidUTF8(string(schema), "\uFFFD")), gemini: gemini, open: []string{"#"}}
	w.limit = len(dst) + len(schema) + maxExpandedSchema
	members := w.members(w.root)

	w.out = append(w.out, `{"type":"object","properties":`...)
	properties := entries(find(members, "properties"))
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		for _, branch := range find(members, keyword).ForEach {
			properties = w.unite(properties, branch, keyword == "allOf")
		}
	}
	w.writeMap(properties, 1)
	w.writeMembers(slices.DeleteFunc(members, func(m member) bool { return slices.Contains(topKeywords, m.key.Str) }), 0)
	return append(w.out, '}')
}

// unite adds a branch's properties. One that alternatives describe differently may be either.
func (w *schemaWriter) unite(properties []member, branch gjson.Result, required bool) []member {
	defer w.closeTo(len(w.open))
	for _, property := range entries(find(w.members(branch), "properties")) {
		at := slices.IndexFunc(properties, func(m member) bool { return m.key.Str == property.key.Str })
		if at < 0 {
			properties = append(properties, property)
		} else if held := properties[at].value.Raw; !required && held != property.value.Raw && len(held) < maxExpandedSchema {
			properties[at].value = gjson.Parse(`{"anyOf":[` + held + "," + property.value.Raw + "]}")
		}
	}
	return properties
}

func (w *schemaWriter) closeTo(open int) { w.open = w.open[:open] }

// members returns a schema's keywords, then those of the schema that it refers to.
func (w *schemaWriter) members(schema gjson.Result) []member {
	members := entries(schema)
	reference := find(members, "$ref").Str
	if !strings.HasPrefix(reference, "#/") || slices.Contains(w.open, reference) || len(w.out) > w.limit || w.followed == maxReferences {
		return members
	}
	w.open, w.followed = append(w.open, reference), w.followed+1
	for _, inherited := range w.members(w.lookUp(reference)) {
		if !find(members, inherited.key.Str).Exists() {
			members = append(members, inherited)
		}
	}
	return members
}

func (w *schemaWriter) lookUp(reference string) gjson.Result {
	target := w.root
	pointer, _ := url.PathUnescape(reference[len("#/"):]) // a bad one leads nowhere
	for step := range strings.SplitSeq(pointer, "/") {
		target = target.Get(gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(step)))
	}
	return target
}

func (w *schemaWriter) write(schema gjson.Result, depth int) {
	defer w.closeTo(len(w.open))
	start := len(w.out)
	if depth < maxSchemaDepth {
		members := w.members(schema)
		w.writeMembers(members, depth)
		isArray := slices.ContainsFunc(find(members, "type").Array(), func(name gjson.Result) bool { return name.Str == "array" })
		if isArray && !find(members, "items").Exists() {
			w.out = append(w.out, `,"items":{}`...)
		}
	}
	w.enclose(start, '{', '}')
}

// writeMembers writes each keyword after a comma.
func (w *schemaWriter) writeMembers(members []member, depth int) {
	for _, m := range members {
		key := m.key.Str
		if slices.Contains(droppedKeywords, key) || w.gemini && slices.Contains(notForGemini, key) || key == "required" && !m.value.IsArray() {
			continue
		}
		if w.gemini && key == "const" && m.value.Type == gjson.String && !find(members, "enum").Exists() { // Gemini ignores const
			w.out = append(w.out, `,"enum":[`+m.value.Raw+"]"...)
			continue
		}
		w.out = append(w.out, ","+m.key.Raw+":"...)
		switch {
		case key == "additionalProperties" && m.value.IsBool():
			w.out = append(w.out, m.value.Raw...)
		case slices.Contains(schemaKeywords, key):
			w.write(m.value, depth+1)
		case slices.Contains(schemaMapKeywords, key):
			w.writeMap(entries(m.value), depth+1)
		case slices.Contains(schemaListKeywords, key):
			start := len(w.out)
			for _, schema := range m.value.Array() {
				w.out = append(w.out, ',')
				w.write(schema, depth+1)
			}
			w.enclose(start, '[', ']')
		default:
			w.out = append(w.out, m.value.Raw...)
		}
	}
}

func (w *schemaWriter) writeMap(schemas []member, depth int) {
	start := len(w.out)
	for _, m := range schemas {
		w.out = append(w.out, ","+m.key.Raw+":"...)
		w.write(m.value, depth)
	}
	w.enclose(start, '{', '}')
}

// enclose puts brackets around the items written since start, each after a comma.
func (w *schemaWriter) enclose(start int, opening, closing byte) {
	w.out = append(w.out, closing)
	if len(w.out) == start+1 {
		w.out = append(w.out, closing)
	}
	w.out[start] = opening
}

func entries(object gjson.Result) (members []member) {
	if object.IsObject() {
		for key, value := range object.ForEach {
			members = append(members, member{key, value})
		}
	}
	return members
}

func find(members []member, key string) gjson.Result {
	for _, m := range members {
		if m.key.Str == key {
			return m.value
		}
	}
	return gjson.Result{}
}
