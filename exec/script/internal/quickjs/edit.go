package quickjs

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"github.com/seed-agents/seed-agents/exec/script/internal/wasm"
)

// Linear memory is the stock module's, then the stack, which grows down, then the heap.
const (
	// stackMargin is for functions that call nothing, which use the stack without moving its pointer.
	stackMargin = 64 << 10
	stackLimit  = stockMemoryBytes + stackMargin
	heapStart   = stackLimit + StackBytes
	memoryBytes = heapStart + HeapBytes
)

const (
	globalStack = iota
	globalWork  // What is left to do before the next tick.
)

// workPerTick counts turns of a loop, at about a millisecond a tick.
const workPerTick = 200_000

// hook is a reason for the edited module to call the host.
type hook int32

const (
	hookTick hook = iota
	hookStackFull
	hookGrowHeap // With the number of bytes.
	hookResume   // With a JSAsyncFunctionState.
	hookSuspend  // With the same, and what the interpreter returned.
)

// editedModule returns QuickJS with the guards that the library's build lacks.
func editedModule() ([]byte, error) {
	if hash := sha256.Sum256(stockModule); hex.EncodeToString(hash[:]) != stockModuleHash {
		return nil, errors.New("this version of github.com/fastschema/qjs has another WebAssembly module than the one that the sandbox edits")
	}
	m := wasm.Parse(stockModule)
	m.Pages = memoryBytes / wasm.PageBytes
	m.Globals = []int32{globalStack: heapStart, globalWork: workPerTick}

	for _, function := range []uint32{fnInitStd, fnInitOS, fnInitBJSON, fnSetGlobals} {
		m.Replace(function)
	}
	stock := m.Functions
	e := newEditor(m)
	for index, function := range stock {
		if function.Code != nil {
			e.guard(uint32(index), function)
		}
	}

	// The parser notes the line of only some statements, not of a loop or a declaration.
	parse := m.Functions[fnParseStatement]
	parse.Code = wasm.Join(wasm.Local(0), wasm.Call(fnEmitSourceLoc), parse.Code)

	m.Replace(fnSbrk, callHook(hookGrowHeap, noValue, wasm.Local(0)), wasm.Narrow)
	// The stock build sizes every allocation at 0, so large cyclic garbage never starts a
	// collection. dlmalloc keeps a chunk's size, with three flag bits, in the word before it.
	m.Replace(fnUsableSize,
		wasm.Local(0), wasm.IsZero, wasm.If(wasm.Const(0), wasm.Return),
		wasm.Local(0), wasm.Const(4), wasm.Sub, wasm.Load(0), wasm.Const(^7), wasm.And, wasm.Const(4), wasm.Sub)

	m.Export("run_jobs", fnRunJobs)
	m.Export("rewind", m.Add(wasm.Signature{},
		wasm.Const(heapStart), wasm.SetGlobal(globalStack), wasm.Const(workPerTick), wasm.SetGlobal(globalWork)))
	return m.Encode(), nil
}

var noValue = wasm.Join(wasm.Const(0), wasm.Widen)

// callHook pushes the host's 64-bit answer. A script's own calls to the host pass a
// JSContext where this passes 0.
func callHook(h hook, value, argument wasm.Code) wasm.Code {
	return wasm.Join(wasm.Const(0), value, wasm.Const(int32(h)), argument, wasm.Call(fnHost))
}

// editor holds the code that is woven into every function.
type editor struct {
	m          *wasm.Module
	countTurn  wasm.Code
	checkStack wasm.Code
	resume     wasm.Code
}

func newEditor(m *wasm.Module) *editor {
	tick := m.Add(wasm.Signature{},
		wasm.Const(workPerTick), wasm.SetGlobal(globalWork), callHook(hookTick, noValue, wasm.Const(0)), wasm.Drop)
	stackFull := m.Add(wasm.Signature{}, callHook(hookStackFull, noValue, wasm.Const(0)), wasm.Drop)

	interpret := m.Functions[fnInterpret].Signature
	var arguments wasm.Code
	for i := range interpret.Params {
		arguments = append(arguments, wasm.Local(uint32(i))...)
	}
	state := wasm.Join(wasm.Local(1), wasm.Narrow)
	const result = 2 // A 64-bit parameter that is no longer needed.
	resume := m.Add(*interpret,
		callHook(hookResume, noValue, state), wasm.Drop,
		arguments, wasm.Call(fnInterpret), wasm.SetLocal(result),
		callHook(hookSuspend, wasm.Local(result), state), wasm.Drop, wasm.Local(result))

	return &editor{
		m: m,
		countTurn: wasm.Join(addTo(globalWork, -1),
			wasm.Global(globalWork), wasm.Const(0), wasm.Less, wasm.If(wasm.Call(tick))),
		checkStack: wasm.Join(wasm.Global(globalStack), wasm.Const(stackLimit), wasm.Less,
			wasm.If(wasm.Call(stackFull), wasm.Unreachable)),
		resume: wasm.Call(resume),
	}
}

func addTo(global uint32, n int32) wasm.Code {
	return wasm.Join(wasm.Global(global), wasm.Const(n), wasm.Add, wasm.SetGlobal(global))
}

// guard rewrites a function so that it ticks while it loops, stops at the end of the stack
// and makes no system call.
func (e *editor) guard(index uint32, f *wasm.Function) {
	code := make(wasm.Code, 0, len(f.Code)*5/4)
	// A caller that keeps everything in registers is charged a nominal frame. Its recursion
	// would otherwise be bounded only by wazero's own stack, at 400 MB.
	const nominalFrame = 16
	charged := isFramelessCaller(f)
	if charged {
		code = wasm.Join(addTo(globalStack, -nominalFrame), e.checkStack, f.Block())
	}
	var previous wasm.Code
	loops := 0
	for instruction := range f.Code.Instructions() {
		var before, after wasm.Code
		switch instruction[0] {
		case wasm.OpLoop:
			after = e.countTurn
			if loops++; index == fnInterpret && loops == dispatchLoop {
				// The interpreter saves its place only before calls, which is too seldom to name a line.
				after = wasm.Join(wasm.Local(localFrame), wasm.Local(localNextPC), wasm.Store(framePC), after)
			}
		case wasm.OpBulk:
			// It is the whole work of memcpy, memmove or memset, whose third parameter is the length.
			after = wasm.Join(wasm.Global(globalWork), wasm.Local(2), wasm.Const(4), wasm.ShiftRight, wasm.Sub, wasm.SetGlobal(globalWork))
		case wasm.OpGlobalSet:
			after = e.checkStack
		case wasm.OpReturn:
			if charged {
				before = addTo(globalStack, nominalFrame)
			}
		case wasm.OpCall:
			instruction = e.call(index, instruction, previous)
		}
		code = append(append(append(code, before...), instruction...), after...)
		previous = instruction
	}
	if charged { // The function's own End has closed the block.
		code = wasm.Join(code, addTo(globalStack, nominalFrame), wasm.End)
	}
	f.Code = code
}

func isFramelessCaller(f *wasm.Function) (calls bool) {
	for instruction := range f.Code.Instructions() {
		switch instruction[0] {
		case wasm.OpGlobalGet:
			return false
		case wasm.OpCall, wasm.OpIndirect:
			calls = true
		}
	}
	return calls
}

// call returns what stands in for a call that the function at index makes.
func (e *editor) call(index uint32, call, previous wasm.Code) wasm.Code {
	switch callee := call.Index(); {
	case fnFirstWASI <= callee && callee <= fnLastWASI:
		return e.refuseSystemCall(callee)
	case callee == fnInterpret && (index == fnResumeAsync || index == fnResumeAsyncGen) && bytes.Equal(previous, wasm.Const(flagResume)):
		return e.resume
	}
	return call
}

func (e *editor) refuseSystemCall(callee uint32) wasm.Code {
	const badDescriptor = 8
	signature := e.m.Functions[callee].Signature
	dropArguments := wasm.Code(bytes.Repeat(wasm.Drop, len(signature.Params)))
	switch {
	case len(signature.Results) == 0: // proc_exit
		return wasm.Unreachable
	case callee == fnClock: // QuickJS aborts if this fails, so it succeeds and writes no time.
		return wasm.Join(dropArguments, wasm.Const(0))
	}
	return wasm.Join(dropArguments, wasm.Const(badDescriptor))
}
