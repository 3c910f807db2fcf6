package quickjs

import (
	"context"
	"encoding/binary"
	"strings"

	"github.com/fastschema/qjs"
)

// Value is a JSValue. The library's own wrapper is not used, since it keeps state in Go that
// Restore could not undo.
type Value uint64

const undefined = Value(tagUndefined << 32)

// Int returns a number.
func Int(n int32) Value { return Value(uint32(n)) }

// Int returns a small integer's value, and 0 for anything else.
func (v Value) Int() int32 {
	if v.tag() != tagInt {
		return 0
	}
	return int32(v)
}

func (v Value) tag() int32 { return int32(v >> 32) }

// Text returns a string in UTF-8, and nil for anything else.
func (e *Engine) Text(v Value) []byte {
	if v.tag() != tagString {
		return nil
	}
	return e.memory.text(uint32(v))
}

// Bytes returns the memory behind a Uint8Array.
func (e *Engine) Bytes(array Value) []byte {
	return e.memory.slice(e.memory.word(uint32(array)+objectItems), e.memory.word(uint32(array)+objectCount))
}

// The methods below enter the engine, so they belong inside Run. Where they return false,
// the Value is what was thrown.

// String makes a string from UTF-8 without NUL.
func (e *Engine) String(text string) Value {
	buffer := e.cString(text)
	v := e.call("QJS_NewString", e.context, buffer)
	e.call("free", buffer)
	return Value(v)
}

// HostFunction makes a function that calls Host.Answer.
func (e *Engine) HostFunction() Value {
	return Value(e.call("QJS_CreateFunctionProxy", e.context, 0, 0, 0))
}

// Property reads a property that has no getter.
func (e *Engine) Property(object Value, name string) Value {
	return Value(e.call("JS_GetPropertyStr", e.context, uint64(object), e.cString(name)))
}

// Call calls a function, and frees those of the arguments that are strings.
func (e *Engine) Call(function Value, arguments ...Value) (Value, bool) {
	list := e.call("malloc", uint64(8*(len(arguments)+1)))
	for i, argument := range arguments {
		binary.LittleEndian.PutUint64(e.memory.slice(uint32(list)+uint32(8*i), 8), uint64(argument))
	}
	result, ok := e.result(e.call("QJS_Call", e.context, uint64(function), uint64(undefined), uint64(len(arguments)), list))
	e.call("free", list)
	for _, argument := range arguments {
		if argument.tag() == tagString {
			e.call("JS_FreeValue", e.context, uint64(argument))
		}
	}
	return result, ok
}

// Import runs a module that awaits nothing and returns its default export. No import
// statement finds it later, since QuickJS strips the "./" that begins its name.
func (e *Engine) Import(name, source string) (Value, bool) {
	return e.load("QJS_Eval", "./"+name, source)
}

// Compile makes source the module that `import(ScriptFile)` runs.
func (e *Engine) Compile(source string) (Value, bool) {
	// The library ends a source at NUL. Wherever one is legal, its escape means the same.
	source = strings.NewReplacer(`\\`, `\\`, "\\\x00", `\u0000`, "\x00", `\u0000`).Replace(source)
	return e.load("QJS_Load", ScriptFile, source)
}

// RunJobs runs promise reactions until none is left.
func (e *Engine) RunJobs() {
	e.call("run_jobs", e.context)
}

func (e *Engine) load(export, name, source string) (Value, bool) {
	text := e.cString(source)
	options := e.call("QJS_CreateEvalOption", text, 0, 0, e.cString(name), qjs.JsEvalTypeModule)
	result, ok := e.result(e.call(export, e.context, options))
	e.call("free", text)
	return result, ok
}

func (e *Engine) result(raw uint64) (Value, bool) {
	if Value(raw).tag() == tagException {
		return Value(e.call("JS_GetException", e.context)), false
	}
	return Value(raw), true
}

func (e *Engine) cString(text string) uint64 {
	address := e.call("malloc", uint64(len(text)+1))
	buffer := e.memory.slice(uint32(address), uint32(len(text)+1))
	buffer[copy(buffer, text)] = 0
	return address
}

func (e *Engine) call(export string, arguments ...uint64) uint64 {
	if e.exports[export] == nil {
		e.exports[export] = e.module.ExportedFunction(export)
	}
	results, err := e.exports[export].Call(context.Background(), arguments...)
	if err != nil {
		panic(err) // For Run.
	}
	if len(results) == 0 {
		return 0
	}
	return results[0]
}
