// Package wasm edits a WebAssembly module: its function bodies, memory, globals and exports.
//
// It reads WebAssembly 1.0 with bulk memory and trusts its input, which callers identify
// by hash. A malformed module makes it panic.
package wasm

import (
	"encoding/binary"
	"slices"
)

// PageBytes is the unit of linear memory.
const PageBytes = 64 << 10

// Section ids.
const (
	customSection   = 0
	typeSection     = 1
	importSection   = 2
	functionSection = 3
	memorySection   = 5
	globalSection   = 6
	exportSection   = 7
	codeSection     = 10
)

const header = "\x00asm\x01\x00\x00\x00"

// Module is a module being edited.
type Module struct {
	// Functions is the function index space: the imports, then those with a body.
	Functions []*Function
	// Globals holds the first value of each global. All are mutable 32-bit integers.
	Globals []int32
	// Pages is the size of the memory, which cannot grow.
	Pages uint32

	order    []byte
	sections map[byte][]byte
	types    []*Signature
	imports  int
}

// Signature is a function's type, as lists of value types.
type Signature struct{ Params, Results []byte }

// Function is an imported function, or one with a body.
type Function struct {
	*Signature
	// Code ends with End. It is nil for an import.
	Code   Code
	locals []byte
}

// Parse reads a module whose imports are all functions. It drops custom sections, and
// leaves Globals and Pages for the caller to set.
func Parse(encoded []byte) *Module {
	m := &Module{sections: map[byte][]byte{}}
	for r := reader(encoded[len(header):]); len(r) > 0; {
		if id, content := r.take(1)[0], r.vector(); id != customSection {
			m.order = append(m.order, id)
			m.sections[id] = content
		}
	}
	m.each(typeSection, func(r *reader) {
		r.take(1)
		m.types = append(m.types, &Signature{Params: r.vector(), Results: r.vector()})
	})
	m.each(importSection, func(r *reader) {
		_, _, _ = r.vector(), r.vector(), r.take(1) // Module, name and kind.
		m.Functions = append(m.Functions, &Function{Signature: m.types[r.number()]})
	})
	m.imports = len(m.Functions)
	m.each(functionSection, func(r *reader) {
		m.Functions = append(m.Functions, &Function{Signature: m.types[r.number()]})
	})
	next := m.imports
	m.each(codeSection, func(r *reader) {
		body := r.vector()
		code := reader(body)
		for range code.number() {
			_, _ = code.number(), code.take(1) // A count of locals and their type.
		}
		m.Functions[next].locals, m.Functions[next].Code = body[:len(body)-len(code)], Code(code)
		next++
	})
	return m
}

func (m *Module) each(section byte, read func(*reader)) {
	r := reader(m.sections[section])
	for range r.number() {
		read(&r)
	}
}

// Add appends a function without locals and returns its index.
func (m *Module) Add(signature Signature, code ...Code) uint32 {
	m.types = append(m.types, &signature)
	m.Functions = append(m.Functions, &Function{Signature: &signature})
	index := uint32(len(m.Functions) - 1)
	m.Replace(index, code...)
	return index
}

// Replace gives a function a new body without locals.
func (m *Module) Replace(function uint32, code ...Code) {
	f := m.Functions[function]
	f.locals, f.Code = []byte{0}, Join(Join(code...), End)
}

// Export makes a function callable by name.
func (m *Module) Export(name string, function uint32) {
	r := reader(m.sections[exportSection])
	count := r.number()
	m.sections[exportSection] = slices.Concat(number(count+1), r, vector([]byte(name)), []byte{0}, number(function))
}

// Encode returns the module in the binary format.
func (m *Module) Encode() []byte {
	m.sections[typeSection] = list(m.types, func(s *Signature) []byte {
		return slices.Concat([]byte{0x60}, vector(s.Params), vector(s.Results))
	})
	m.sections[functionSection] = list(m.Functions[m.imports:], func(f *Function) []byte {
		return number(uint32(slices.Index(m.types, f.Signature)))
	})
	m.sections[codeSection] = list(m.Functions[m.imports:], func(f *Function) []byte {
		return vector(slices.Concat(f.locals, f.Code))
	})
	m.sections[globalSection] = list(m.Globals, func(value int32) []byte {
		const mutable = 1
		return Join(Code{I32, mutable}, Const(value), End)
	})
	const hasMaximum = 1
	m.sections[memorySection] = slices.Concat(number(1), []byte{hasMaximum}, number(m.Pages), number(m.Pages))

	encoded := []byte(header)
	for _, id := range m.order {
		encoded = append(append(encoded, id), vector(m.sections[id])...)
	}
	return encoded
}

func number(n uint32) []byte { return binary.AppendUvarint(nil, uint64(n)) }

func vector(content []byte) []byte { return append(number(uint32(len(content))), content...) }

func list[T any](items []T, encode func(T) []byte) []byte {
	encoded := number(uint32(len(items)))
	for _, item := range items {
		encoded = append(encoded, encode(item)...)
	}
	return encoded
}

// reader is the bytes that are left to read.
type reader []byte

func (r *reader) take(n int) []byte {
	taken := (*r)[:n:n]
	*r = (*r)[n:]
	return taken
}

// number reads a LEB128 integer. It also skips a signed or 64-bit one.
func (r *reader) number() (n uint32) {
	for shift := 0; ; shift += 7 {
		b := r.take(1)[0]
		n |= uint32(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
}

func (r *reader) vector() []byte { return r.take(int(r.number())) }
