package script

import (
	"cmp"
	"strings"
	"testing"
	"time"
)

func wantFailure(t *testing.T, step Step, code string, line int, message string) {
	t.Helper()
	f := step.Failure
	if f == nil || step.Done || f.Code != code || f.Line != line || !strings.Contains(f.Message, message) {
		step.Effects = nil
		t.Fatalf("got %s\nwant %s on line %d, with %q", show(step), code, line, message)
	}
	for frame := range strings.Lines(f.Stack) {
		if !strings.Contains(frame, "workflow.js:") {
			t.Errorf("the stack has the frame %q", frame)
		}
	}
}

const (
	nearlyAllTheHeap = `return new ArrayBuffer(60 << 20).byteLength > 0`
	deepCalls        = `const f = n => n ? f(n - 1) + 1 : 0; return f(5000) === 5000`
)

type failingScript struct{ name, source, message string }

// wantFailures runs scripts that must fail on the line that has the comment "// here", and
// after each a sound one in the same process.
func wantFailures(t *testing.T, code string, scripts []failingScript) {
	t.Parallel()
	h := newHost(t, Options{CacheDir: cacheDir})
	if code == CodeFuel {
		h.fuel = 300 * time.Millisecond
	}
	sound := cmp.Or(map[string]string{CodeMemory: nearlyAllTheHeap, CodeStack: deepCalls}[code], `return true`)
	for _, script := range scripts {
		t.Run(script.name, func(t *testing.T) {
			line := 0
			if before, _, ok := strings.Cut(script.source, "// here"); ok {
				line = 1 + strings.Count(before, "\n")
			}
			_, step := startOn(t, h, Program{Source: script.source})
			wantFailure(t, step, code, line, script.message)
			used := h.spares[0].process

			_, step = startOn(t, h, Program{Source: body(sound)})
			wantOutput(t, step, `true`)
			if len(h.spares) != 1 || h.spares[0].process != used {
				t.Error("the failure cost a process")
			}
		})
	}
}

func newHost(t *testing.T, options Options) *Host {
	h := NewHost(options)
	t.Cleanup(h.Close)
	return h
}

func TestErrors(t *testing.T) {
	wantFailures(t, CodeError, []failingScript{
		{"throw", body("await null\nthrow new RangeError('too far') // here"), "RangeError: too far"},
		{"built-in error", body("const a = null\n\nconst b = a.b // here\nreturn b"), "TypeError: cannot read property 'b' of null"},
		{"string", body("await null\nthrow 'plain' // here\nreturn 1"), "plain"},
		{"object", body("\nthrow {a: 1} // here"), `{"a":1}`},
		{"nothing", "\nexport default () => { throw undefined } // here", "undefined"},
		{"unreadable", body("throw new Proxy({}, {get() { throw 1 }}) // here"), "cannot be read"},
		{"huge message", body("throw new Error('é'.repeat(1e6)) // here"), "éé…"},
		{"a code of its own", body("throw Object.assign(new Error('x'), {code: 'canceled'}) // here"), "x"},
		{"at the top", "\n\nnull.a // here\nexport default () => {}", "TypeError"},
		{"syntax", body("\nlet let = // here"), "SyntaxError"},
		{"two defaults", "export default () => {}\nexport default () => {} // here", "SyntaxError"},
		{"no default", "export function main() {}", "has no default export"},
		{"default is no function", "export default 7", "type number"},
		{"output with a cycle", body("const a = []\na.push(a)\nreturn a // here"), "the script's output cannot be written as JSON"},
		{"output is a function", body("\nreturn main // here"), "it is a function"},
		{"output too large", body("\nreturn 'x'.repeat(8 << 20) // here"), "more than 8 MiB"},
		{"import", "\n\nimport * as std from 'qjs:std' // here\nexport default () => {}", "a script cannot import anything"},
		{"dynamic import", body("\nawait import('node:fs') // here"), "a script cannot import anything"},
		{"Date", body("\nnew Date() // here"), "ctx.now()"},
		{"Date.now", body("\nDate.now() // here"), "ctx.now()"},
		{"Math.random", body("\nMath.random() // here"), "ctx.now()"},
	})
}

func TestDeadlocks(t *testing.T) {
	wantFailures(t, CodeDeadlock, []failingScript{
		{"await", body("const never = new Promise(() => {})\nctx.log('info', 'x')\nconst a = await never // here\nreturn a"), "nothing can settle"},
		{"in a helper", body("async function wait() {\nawait null\nawait new Promise(() => {}) // here\n}\nawait ctx.step('s', wait)"), ""},
		{"kept promise", body("await new Promise(resolve => { globalThis.resolve = resolve }) // here"), ""},
		{"returned", body("\nreturn new Promise(() => {}) // here"), ""},
		{"not async", "\nexport default () => new Promise(() => {}) // here", ""},
		{"at the top", "\nawait new Promise(() => {}) // here\nexport default () => {}", ""},
	})
}

func TestDeadlockAfterTheLastEffect(t *testing.T) {
	vm, _ := start(t, body("const loser = async () => { await new Promise(() => {}) }\nawait Promise.race([loser(), ctx.now()])\nawait new Promise(() => {})"))
	wantFailure(t, resolve(t, vm, 1, `1`), CodeDeadlock, 4, "")
}

func TestStackOverflows(t *testing.T) {
	wantFailures(t, CodeStack, []failingScript{
		{"recursion", body("function f() { return f() + 1 } // here\nf()"), "2 MiB"},
		{"caught", body("function f() { try { f() } catch { f() } } // here\nf()"), ""},
		{"async", body("async function f() { await f() } // here\nawait f()"), ""},
		{"JSON.parse", body("\nJSON.parse('['.repeat(1e6)) // here"), ""},
		{"regular expression", body("\nnew RegExp('(?:'.repeat(1e6)) // here"), ""},
		{"eval", body("\neval('!'.repeat(1e6) + 'a') // here"), ""},
		{"proxies", body("let p = []\nfor (let i = 0; i < 2e5; i++) p = new Proxy(p, input ??= {})\np.name // here"), ""},
		{"flat", body("const a = []\na.push(a)\na.flat(Infinity) // here"), ""},
		{"source", "export default () => " + strings.Repeat("[", 200_000), ""},
	})
}

func TestMemoryExhaustion(t *testing.T) {
	wantFailures(t, CodeMemory, []failingScript{
		{"buffers", body("const all = []\nfor (;;) all.push(new ArrayBuffer(1 << 20)) // here"), "64 MiB"},
		{"at once", body("\ntry { new ArrayBuffer(2e9) } catch {} // here"), ""},
		{"string", body("let s = 'x'\nfor (;;) {\ns += s // here\n}"), ""},
		{"objects", body("const ballast = new ArrayBuffer(56 << 20)\nlet list\nfor (;;) {\nlist = {list} // here\n}"), ""},
	})
}

func TestFuelExhaustion(t *testing.T) {
	wantFailures(t, CodeFuel, []failingScript{
		{"loop", body("ctx.log('info', 'before')\n\nfor (;;) try { while (true) {} } catch {} // here\nreturn 1"), "300ms"},
		{"awaiting nothing", body("\nfor (;;) await null // here"), ""},
		{"regular expression", body("const text = 'a'.repeat(64) + '!'\n;/^(a+)+$/.test(text) // here"), ""},
		{"inside a built-in", body("const huge = {length: 2 ** 53 - 1}\nArray.prototype.indexOf.call(huge, 1) // here"), ""},
		{"encoding", body("const text = 'x'.repeat(1 << 20), encoder = new TextEncoder()\nfor (;;) encoder.encode(text) // here"), ""},
		{"copying", body("const bytes = new Uint8Array(16 << 20)\nfor (;;) bytes.copyWithin(1, 0) // here"), ""},
	})
}

func TestEachStepHasItsOwnFuel(t *testing.T) {
	t.Parallel()
	h := newHost(t, Options{CacheDir: cacheDir})
	h.fuel = 100 * time.Millisecond
	vm, step := startOn(t, h, Program{Source: body(`for (;;) { await ctx.now(); for (let i = 0; i < 3e4; i++); }`)})
	for id := 1; id <= 100; id++ {
		wantEffects(t, step, Effect{ID: id, Kind: KindNow})
		step = resolve(t, vm, id, `1`)
	}
}

func TestTheStatedFuel(t *testing.T) {
	t.Parallel()
	_, step := start(t, body(`for (;;);`))
	wantFailure(t, step, CodeFuel, 2, "more than 2s")
}

func TestTooManyEffects(t *testing.T) {
	wantFailures(t, CodeJournalCap, []failingScript{
		{"count", body("\nfor (;;) try { ctx.log('info', 'again') } catch {} // here"), "10000 effects"},
		{"bytes", body("const text = 'x'.repeat(6 << 20)\nfor (let i = 0; i < 3; i++) ctx.call('write', text) // here"), "16 MiB"},
	})
}

func TestEffectsBeforeAHaltAreKept(t *testing.T) {
	_, step := start(t, body("ctx.log('info', 'before')\nnew ArrayBuffer(1e9)"))
	wantFailure(t, step, CodeMemory, 3, "")
	if len(step.Effects) != 1 || step.Effects[0].Message != "before" {
		t.Errorf("got %s", show(step))
	}
}

func TestHardWorkWithinTheLimitsSucceeds(t *testing.T) {
	for name, work := range map[string]string{
		"cyclic garbage": `for (let i = 0; i < 200; i++) { const a = {bytes: new ArrayBuffer(1 << 20)}; a.a = a } return true`,
		"cyclic garbage beside a large heap": `const kept = new ArrayBuffer(48 << 20)
			for (let i = 0; i < 200; i++) { const a = {bytes: new ArrayBuffer(1 << 20)}; a.a = a } return true`,
		"a long list is freed": `let list; for (let i = 0; i < 1e5; i++) list = {list}; list = null; return true`,
		"a megabyte of text":   `const parts = []; for (let i = 0; i < 1e5; i++) parts.push('some text '); return parts.join('').length === 1e6`,
	} {
		t.Run(name, func(t *testing.T) {
			_, step := start(t, body(work))
			wantOutput(t, step, `true`)
		})
	}
}
