package script

import "testing"

const loopOfCalls = `for (let i = 0; ; i++) await ctx.call('read', {address: '~/memory/notes.md', i})`

// BenchmarkStart runs a script to its first effect in a child that is warm.
func BenchmarkStart(b *testing.B) {
	vm, _ := start(b, body(loopOfCalls))
	vm.Close()
	for b.Loop() {
		vm, _ := start(b, body(loopOfCalls))
		vm.Close()
	}
}

// BenchmarkSpawn starts a child too, from a full cache.
func BenchmarkSpawn(b *testing.B) {
	start(b, body(""))
	for b.Loop() {
		h := NewHost(Options{CacheDir: cacheDir})
		startOn(b, h, Program{Source: body("")})
		h.Close()
	}
}

// BenchmarkCompile starts a child without a cache.
func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		h := NewHost(Options{})
		startOn(b, h, Program{Source: body("")})
		h.Close()
	}
}

func BenchmarkSettle(b *testing.B) {
	vm, step := start(b, body(loopOfCalls))
	for b.Loop() {
		step = resolve(b, vm, step.Effects[0].ID, `{"content":"A line of text."}`)
	}
}

// BenchmarkCompute is a million turns of a loop.
func BenchmarkCompute(b *testing.B) {
	for b.Loop() {
		_, step := start(b, body(`let sum = 0; for (let i = 0; i < 1e6; i++) sum += i % 7; return sum`))
		wantOutput(b, step, "2999997")
	}
}
