// Package quickjs runs JavaScript on github.com/fastschema/qjs, whose WebAssembly module it
// first edits into a sandbox: no system calls, a bounded heap and stack, and loops that tick.
//
// A process holds one Engine and uses it from one goroutine. Restore returns it to a saved
// state, which is how each script gets a fresh runtime, even after one that was halted.
package quickjs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/fastschema/qjs"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// The engine's limits.
const (
	HeapBytes  = 64 << 20
	StackBytes = 2 << 20
)

// ScriptFile is the name of the module whose lines are tracked.
const ScriptFile = "workflow.js"

// Reasons for which the engine halts by itself. JavaScript cannot catch them.
var (
	ErrHeapFull  = errors.New("the heap is full")
	ErrStackFull = errors.New("the stack is full")
)

// Host is what the engine calls while it runs. An error halts it.
type Host interface {
	// Tick is called about once in each millisecond of computing.
	Tick() error
	// Answer serves a call to the HostFunction.
	Answer(arguments []Value) (int32, error)
}

// Engine is one QuickJS runtime.
type Engine struct {
	// Awaits follows the async functions since the last Restore.
	Awaits Awaits

	host   Host
	module api.Module
	// exports are kept for the length of a script, since each owns a native stack that is slow to grow.
	exports    map[string]api.Function
	memory     *memory
	context    uint64 // JSContext
	runtime    uint32 // JSRuntime
	scriptAtom uint32
	halted     error
}

// New compiles the engine, or loads it from cacheDir if that is not empty.
func New(cacheDir string, host Host) (*Engine, error) {
	module, err := editedModule()
	if err != nil {
		return nil, err
	}
	e := &Engine{host: host, exports: map[string]api.Function{}}
	if e.memory, err = newMemory(); err != nil {
		return nil, fmt.Errorf("map the engine's memory: %w", err)
	}
	library, err := qjs.New(qjs.Option{
		Context:          experimental.WithMemoryAllocator(context.Background(), e.memory),
		QuickJSWasmBytes: module,
		CacheDir:         cacheDir,
		ProxyFunction:    e.fromGuest,
		CWD:              os.DevNull, // The library mounts it, though the module no longer asks for files.
		Stdout:           io.Discard,
		Stderr:           io.Discard,
	})
	if err != nil {
		return nil, err
	}
	e.context = library.Context().Raw()
	e.runtime = e.memory.word(uint32(e.context) + contextRuntime)
	e.memory.setWord(e.runtime+runtimeModuleLoader, 0)
	return e, e.Run(func() { e.scriptAtom = uint32(e.call("JS_NewAtom", e.context, e.cString(ScriptFile))) })
}

// Run runs work, which may use the methods that enter the engine. After an error Stack tells
// where the engine stopped, and nothing may enter it before Restore.
func (e *Engine) Run(work func()) (err error) {
	defer func() {
		trap := recover()
		if err = e.halted; trap != nil && err == nil {
			first, _, _ := strings.Cut(fmt.Sprint(trap), "\n")
			err = errors.New(first)
		}
	}()
	e.Awaits.round++
	work()
	return nil
}

// Save notes the state that Restore returns to.
func (e *Engine) Save() { e.memory.save() }

// Restore undoes everything since Save. Values from before Save stay valid.
func (e *Engine) Restore() error {
	e.Awaits, e.halted = Awaits{}, nil
	clear(e.exports)
	if err := e.memory.restore(); err != nil {
		return fmt.Errorf("clear the engine's memory: %w", err)
	}
	return e.Run(func() { e.call("rewind") })
}

// fromGuest is the only function of the host that the module can reach.
func (e *Engine) fromGuest(_ context.Context, module api.Module, jsContext uint32, value uint64, first, second uint32) uint64 {
	e.module = module // The library keeps it private. The first call comes while it starts.
	var answer int32
	var err error
	if jsContext == 0 {
		answer, err = e.onHook(hook(first), Value(value), second)
	} else {
		answer, err = e.host.Answer(e.arguments(first, second))
	}
	if err != nil {
		e.halted = err
		panic(err) // wazero unwinds the guest, and Run recovers.
	}
	return uint64(Int(answer))
}

func (e *Engine) onHook(h hook, value Value, argument uint32) (int32, error) {
	switch h {
	case hookTick:
		e.collectBeforeFull()
		return 0, e.host.Tick()
	case hookStackFull:
		return 0, ErrStackFull
	case hookGrowHeap:
		start, ok := e.memory.growHeap(argument)
		if !ok {
			return 0, ErrHeapFull
		}
		return int32(start), nil
	case hookResume:
		e.Awaits.resume(argument, e.memory.word(argument+stateFrame+framePC))
	case hookSuspend:
		const awaiting = 0 // FUNC_RET_AWAIT
		e.Awaits.suspend(argument, e.memory.word(argument+stateFrame+framePC), e.position(argument+stateFrame), value == Int(awaiting))
	}
	return 0, nil
}

// collectBeforeFull brings the next collection of cycles forward. QuickJS plans it at one and
// a half times the heap in use, which can be past the limit.
func (e *Engine) collectBeforeFull() {
	const roomy, leastStep = HeapBytes * 7 / 8, 2 << 20
	if e.runtime == 0 {
		return
	}
	latest := max(roomy, e.memory.word(e.runtime+runtimeMallocSize)+leastStep)
	if e.memory.word(e.runtime+runtimeGCThreshold) > latest {
		e.memory.setWord(e.runtime+runtimeGCThreshold, latest)
	}
}

func (e *Engine) arguments(count, address uint32) []Value {
	const libraryOwn, most = 4, 8
	var arguments []Value
	for i := uint32(libraryOwn); i < min(count, libraryOwn+most); i++ {
		arguments = append(arguments, e.memory.value(address+i*8))
	}
	return arguments
}
