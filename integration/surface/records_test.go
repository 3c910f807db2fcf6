package surface

import (
	"go/types"
	"reflect"
	"strings"
)

// addRecords adds what requests take and what the server sends, as package api
// declares them. It returns each request's name with that of its response.
func (f facts) addRecords(api *types.Package) (replies map[string]string) {
	replies = map[string]string{}
	for _, name := range api.Scope().Names() {
		object, ok := api.Scope().Lookup(name).(*types.TypeName)
		if !ok || !object.Exported() {
			continue
		}
		if _, isStruct := object.Type().Underlying().(*types.Struct); !isStruct {
			continue
		}
		if reply := types.NewMethodSet(object.Type()).Lookup(api, "Reply"); reply != nil {
			f.wireType("takes", object.Type())
			replies[name] = f.wireType("sends", reply.Type().(*types.Signature).Results().At(0).Type())
		}
	}
	// Frames, payloads and hints are behind no typed field, so all that no request takes counts as sent.
	for _, name := range api.Scope().Names() {
		if object, ok := api.Scope().Lookup(name).(*types.TypeName); ok && object.Exported() && hasWireFields(object.Type()) && !f.has("takes "+name) {
			f.wireType("sends", object.Type())
		}
	}
	return replies
}

func hasWireFields(t types.Type) bool {
	record, ok := t.Underlying().(*types.Struct)
	for i := 0; ok && i < record.NumFields(); i++ {
		if strings.Contains(record.Tag(i), "json:") {
			return true
		}
	}
	return false
}

// ownEncodings are the types whose Go shape is not their shape on the wire.
var ownEncodings = map[string]string{"Raw": "any", "Content": "text or bytes", "Prompt": "text or list of Block"}

// wireType names a type, and adds the records in it under "takes" or "sends".
func (f facts) wireType(direction string, t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return f.wireType(direction, t.Elem())
	case *types.Slice:
		if types.Identical(t.Elem(), types.Typ[types.Byte]) {
			return "bytes"
		}
		return "list of " + f.wireType(direction, t.Elem())
	case *types.Map:
		return "map of " + f.wireType(direction, t.Elem())
	case *types.Basic:
		return map[types.BasicInfo]string{types.IsString: "text", types.IsBoolean: "boolean", types.IsInteger: "integer", types.IsFloat: "number"}[t.Info()&^types.IsUnsigned]
	case *types.Named:
		name := t.Obj().Name()
		record, isRecord := t.Underlying().(*types.Struct)
		switch {
		case ownEncodings[name] != "":
			return ownEncodings[name]
		case name == "Nullable":
			return "null or " + f.wireType(direction, t.TypeArgs().At(0))
		case !isRecord:
			return f.wireType(direction, t.Underlying())
		case !f.has(direction + " " + name):
			f[direction+" "+name] = ""
			f.addFields(direction, name, record)
		}
		return name
	}
	return "any"
}

func (f facts) addFields(direction, recordName string, record *types.Struct) {
	for i := range record.NumFields() {
		tag, fieldType := reflect.StructTag(record.Tag(i)), record.Field(i).Type()
		key, options, _ := strings.Cut(tag.Get("json"), ",")
		if embedded, ok := fieldType.Underlying().(*types.Struct); ok && key == "" && record.Field(i).Embedded() {
			f.addFields(direction, recordName, embedded)
		}
		if key == "" || key == "-" {
			continue
		}
		name := recordName + "." + key
		f[direction+" "+name] = f.wireType(direction, fieldType)
		if optional := strings.Contains(options, "omit"); !optional {
			f[map[string]string{"takes": "requires ", "sends": "always "}[direction]+name] = ""
		}
		if direction == "takes" {
			f.addChecks(name, tag.Get("check"))
			f.addChecks(name+"[]", tag.Get("each"))
		}
	}
}

// addChecks adds the rules that api.Decode reads from a tag.
func (f facts) addChecks(name, tag string) {
	for rule := range strings.SplitSeq(tag, ",") {
		switch kind, value, _ := strings.Cut(rule, "="); kind {
		case "", "trim":
		case "name":
			f["min "+name], f["max "+name] = "1", "256"
		default:
			f[kind+" "+name] = value
		}
	}
}
