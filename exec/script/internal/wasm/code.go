package wasm

import (
	"iter"
	"slices"
)

// Code is a sequence of instructions.
type Code []byte

// Value types.
const (
	I32 = 0x7f
	I64 = 0x7e
)

// Opcodes. OpBulk is the prefix of memory.copy and memory.fill.
const (
	OpLoop      = 0x03
	OpReturn    = 0x0f
	OpCall      = 0x10
	OpIndirect  = 0x11
	OpGlobalGet = 0x23
	OpGlobalSet = 0x24
	OpBulk      = 0xfc

	opBlock = 0x02
	opIf    = 0x04
	noType  = 0x40
)

// Instructions without operands. Arithmetic is on 32-bit integers, and comparisons are signed.
var (
	Unreachable = Code{0x00}
	End         = Code{0x0b}
	Return      = Code{OpReturn}
	Drop        = Code{0x1a}
	IsZero      = Code{0x45}
	Less        = Code{0x48}
	Add         = Code{0x6a}
	Sub         = Code{0x6b}
	And         = Code{0x71}
	ShiftRight  = Code{0x76}
	// Narrow turns a 64-bit integer into its low half, and Widen does the reverse.
	Narrow = Code{0xa7}
	Widen  = Code{0xad}
)

// Join puts code in sequence.
func Join(code ...Code) Code { return slices.Concat(code...) }

// Const pushes a 32-bit integer.
func Const(n int32) Code {
	for code := (Code{0x41}); ; n >>= 7 {
		if -64 <= n && n < 64 {
			return append(code, byte(n&0x7f))
		}
		code = append(code, byte(n)|0x80)
	}
}

// Call calls a function.
func Call(function uint32) Code { return append(Code{OpCall}, number(function)...) }

// Local pushes a parameter or a local.
func Local(index uint32) Code { return append(Code{0x20}, number(index)...) }

// SetLocal pops into a parameter or a local.
func SetLocal(index uint32) Code { return append(Code{0x21}, number(index)...) }

// Global pushes a global.
func Global(index uint32) Code { return append(Code{OpGlobalGet}, number(index)...) }

// SetGlobal pops into a global.
func SetGlobal(index uint32) Code { return append(Code{OpGlobalSet}, number(index)...) }

// Load pops an address and pushes the 32-bit integer at offset from it.
func Load(offset uint32) Code { return append(Code{0x28, 2}, number(offset)...) }

// Store pops a 32-bit integer and an address, and writes the first at offset from the second.
func Store(offset uint32) Code { return append(Code{0x36, 2}, number(offset)...) }

// If pops a condition, and runs then unless it is zero.
func If(then ...Code) Code { return Join(Code{opIf, noType}, Join(then...), End) }

// Block opens a block that leaves a function's results.
func (s *Signature) Block() Code {
	if len(s.Results) == 0 {
		return Code{opBlock, noType}
	}
	return Code{opBlock, s.Results[0]}
}

// Index is the first operand of a call or of an access to a variable.
func (c Code) Index() uint32 {
	r := reader(c[1:])
	return r.number()
}

// Instructions yields each instruction with its operands.
func (c Code) Instructions() iter.Seq[Code] {
	return func(yield func(Code) bool) {
		for r := reader(c); len(r) > 0; {
			start := r
			r.skipInstruction()
			if !yield(Code(start[:len(start)-len(r)])) {
				return
			}
		}
	}
}

func (r *reader) skipInstruction() {
	const (
		brTable, f32Const, f64Const = 0x0e, 0x43, 0x44
		memoryCopy, memoryFill      = 10, 11
	)
	switch op := r.take(1)[0]; {
	case opBlock <= op && op <= opIf, // The block's type.
		op == 0x0c, op == 0x0d, op == OpCall, // Branches and calls.
		0x20 <= op && op <= OpGlobalSet, // Variables.
		0x3f <= op && op <= 0x42:        // The memory's size, and integer constants.
		r.number()
	case op == OpIndirect, 0x28 <= op && op <= 0x3e: // Loads and stores.
		_, _ = r.number(), r.number()
	case op == brTable:
		for range r.number() + 1 {
			r.number()
		}
	case op == f32Const:
		r.take(4)
	case op == f64Const:
		r.take(8)
	case op == OpBulk:
		switch r.number() {
		case memoryCopy:
			r.take(2)
		case memoryFill:
			r.take(1)
		}
	}
}
