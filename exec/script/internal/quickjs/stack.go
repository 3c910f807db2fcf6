package quickjs

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"
)

// maxFrames is the length of a stack trace.
const maxFrames = 10

// Position is a place in the script, cheap to keep and turned into a line only by Trace.
// The zero Position is somewhere else.
type Position struct{ bytecode, pc uint32 }

// Stack returns where the script is, or where it was halted, innermost call first. It only
// reads memory, so it works when the heap is full.
func (e *Engine) Stack() []Position {
	var stack []Position
	frame := e.memory.word(e.runtime + runtimeFrame)
	for steps := 0; frame != 0 && len(stack) < maxFrames && steps < StackBytes/16; steps++ {
		if at := e.position(frame); at != (Position{}) {
			stack = append(stack, at)
		}
		frame = e.memory.word(frame + frameCaller)
	}
	return stack
}

// Definition returns where the script defines a function.
func (e *Engine) Definition(function Value) Position {
	return Position{bytecode: e.scriptBytecode(function)}
}

func (e *Engine) scriptBytecode(function Value) uint32 {
	bytecode := e.memory.word(uint32(function) + objectBytecode)
	if function.tag() != tagObject || e.memory.word(bytecode+bytecodeFile) != e.scriptAtom {
		return 0
	}
	return bytecode
}

func (e *Engine) position(frame uint32) Position {
	bytecode := e.scriptBytecode(e.memory.value(frame + frameFunction))
	pc := e.memory.word(frame+framePC) - e.memory.word(bytecode+bytecodeStart)
	if bytecode == 0 || pc > e.memory.word(bytecode+bytecodeLength) {
		return Position{}
	}
	return Position{bytecode, pc}
}

// Trace writes positions as QuickJS writes the stack of an Error.
func (e *Engine) Trace(stack ...Position) string {
	var trace strings.Builder
	for _, at := range stack {
		if at == (Position{}) {
			continue
		}
		line, column := e.locate(at)
		fmt.Fprintf(&trace, "    at %s (%s:%d:%d)\n", cmp.Or(e.functionName(at.bytecode), "<anonymous>"), ScriptFile, line, column)
	}
	return trace.String()
}

func (e *Engine) functionName(bytecode uint32) string {
	const longest = 100
	atom := e.memory.word(bytecode + bytecodeName)
	if atom == 0 || atom >= 1<<31 { // None, or an integer.
		return ""
	}
	name := e.memory.text(e.memory.word(e.memory.word(e.runtime+runtimeAtoms) + 4*atom))
	return strings.ToValidUTF8(string(name[:min(len(name), longest)]), "")
}

// locate reads a function's table of lines. Each entry moves the program counter, the line
// and the column; a first byte above 0 packs the first two.
func (e *Engine) locate(at Position) (line, column int64) {
	const lineSteps, leastLineStep = 5, -1
	line, column = int64(e.memory.word(at.bytecode+bytecodeLine)), int64(e.memory.word(at.bytecode+bytecodeColumn))
	table := e.memory.slice(e.memory.word(at.bytecode+bytecodeLines), e.memory.word(at.bytecode+bytecodeLinesBytes))
	unsigned := func() int64 {
		n, size := binary.Uvarint(table)
		table = table[max(size, 0):]
		return int64(n)
	}
	signed := func() int64 {
		n := unsigned()
		return n>>1 ^ -(n & 1)
	}
	for pc := int64(0); len(table) > 0; {
		packed := int64(table[0]) - 1
		table = table[1:]
		pcStep, lineStep := packed/lineSteps, packed%lineSteps+leastLineStep
		if packed < 0 {
			pcStep, lineStep = unsigned(), signed()
		}
		if pc += pcStep; pc >= int64(at.pc) { // A frame's counter is past the opcode that it runs.
			break
		}
		line, column = line+lineStep, column+signed()
	}
	return line, column
}
