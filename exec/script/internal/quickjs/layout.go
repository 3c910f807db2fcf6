package quickjs

import (
	_ "unsafe" // For go:linkname.

	_ "github.com/fastschema/qjs"
)

// stockModule is the library's build of QuickJS-ng 0.10.1. The library accepts an edited
// module, but does not export its own.
//
//go:linkname stockModule github.com/fastschema/qjs.wasmBytes
var stockModule []byte

// Every number in this file describes the module with this SHA-256, and no other. The module
// has no names: they were found by reading `wasm2wat` beside quickjs.c.
const stockModuleHash = "88fcbeead33cca3ec8394feb0fb3eec8047ec9ac5062aba7a63799cee11989b7"

// Functions, by index.
const (
	fnHost           = 0    // jsFunctionProxy
	fnFirstWASI      = 1    // args_get
	fnClock          = 5    // clock_time_get
	fnLastWASI       = 23   // proc_exit
	fnSetGlobals     = 42   // js_set_global_objs
	fnSbrk           = 130  // sbrk
	fnInterpret      = 266  // JS_CallInternal
	fnResumeAsync    = 544  // js_async_function_resume
	fnUsableSize     = 611  // js__malloc_usable_size
	fnResumeAsyncGen = 750  // js_async_generator_resume_next
	fnParseStatement = 785  // js_parse_statement_or_decl
	fnEmitSourceLoc  = 797  // emit_source_loc
	fnInitStd        = 1093 // js_init_module_std
	fnInitOS         = 1095 // js_init_module_os
	fnRunJobs        = 1100 // js_std_loop
	fnInitBJSON      = 1103 // js_init_module_bjson
)

// The interpreter.
const (
	dispatchLoop = 9  // Which of its loops, from 1, runs once for each opcode.
	localNextPC  = 10 // The address after that opcode.
	localFrame   = 19 // The running JSStackFrame.
	// flagResume is JS_CALL_FLAG_GENERATOR: the function argument is a JSAsyncFunctionState.
	flagResume = 4
)

// stockMemoryBytes holds the module's data, its own small stack and the start of its heap.
const stockMemoryBytes = 3 << 16

// Fields of C structures, by offset.
const (
	contextRuntime = 16 // JSContext

	runtimeMallocSize   = 24 // JSRuntime
	runtimeAtoms        = 60
	runtimeGCThreshold  = 116
	runtimeFrame        = 148
	runtimeModuleLoader = 192

	stateFrame = 16 // JSAsyncFunctionState

	frameCaller   = 0 // JSStackFrame
	frameFunction = 8
	framePC       = 32

	objectBytecode = 32 // JSObject, if a function
	objectItems    = 36 // If a typed array
	objectCount    = 40

	bytecodeStart      = 20 // JSFunctionBytecode
	bytecodeLength     = 24
	bytecodeName       = 28
	bytecodeFile       = 64
	bytecodeLine       = 68
	bytecodeColumn     = 72
	bytecodeLinesBytes = 80
	bytecodeLines      = 84

	stringLength = 4 // JSString. The top bit is set for UTF-16, and clear for Latin-1.
	stringData   = 20
)

// The high half of a JSValue.
const (
	tagString    = -7
	tagObject    = -1
	tagInt       = 0
	tagUndefined = 3
	tagException = 6
)
