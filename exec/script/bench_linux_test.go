package script

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const loopOfCalls = `for (let i = 0; ; i++) await ctx.call('read', {address: '~/memory/notes.md', i})`

func childCPU(b *testing.B, p *process) time.Duration {
	var used unix.Timespec
	if err := unix.ClockGettime(int32(^p.pid<<3|2), &used); err != nil { // As clock_getcpuclockid names it.
		b.Fatal(err)
	}
	return time.Duration(used.Nano())
}

// reportCPU adds a figure that, unlike the time on the wall, holds on a busy machine.
func reportCPU(b *testing.B, used time.Duration) {
	b.ReportMetric(used.Seconds()*1000/float64(b.N), "cpu-ms/op")
}

// inOneChild repeats work that the child behind vm does, and counts both sides.
func inOneChild(b *testing.B, vm *VM, work func()) {
	child := vm.process
	before := cpuTime() + childCPU(b, child)
	for b.Loop() {
		work()
	}
	reportCPU(b, cpuTime()+childCPU(b, child)-before)
}

func inNewChildren(b *testing.B, options Options) {
	var used time.Duration
	for b.Loop() {
		h := NewHost(options)
		vm, _ := startOn(b, h, waits)
		used += childCPU(b, vm.process)
		h.Close()
	}
	reportCPU(b, used)
}

func BenchmarkCompile(b *testing.B) { inNewChildren(b, Options{}) }

func BenchmarkSpawn(b *testing.B) {
	start(b, body(``)) // Fills the cache.
	inNewChildren(b, Options{CacheDir: cacheDir})
}

func BenchmarkStart(b *testing.B) {
	vm, _ := start(b, body(loopOfCalls))
	inOneChild(b, vm, func() {
		vm.Close()
		vm, _ = start(b, body(loopOfCalls))
	})
}

func BenchmarkSettle(b *testing.B) {
	vm, step := start(b, body(loopOfCalls))
	inOneChild(b, vm, func() { step = resolve(b, vm, step.Effects[0].ID, `{"content":"A line of text."}`) })
}

func BenchmarkCompute(b *testing.B) {
	vm, step := start(b, body(`for (let sum = 0; ; ) { await ctx.now(); for (let i = 0; i < 1e6; i++) sum = (sum + i) % 7 }`))
	inOneChild(b, vm, func() { step = resolve(b, vm, step.Effects[0].ID, `1`) })
}
