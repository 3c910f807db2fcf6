package workspace

import (
	"fmt"
	"testing"
)

// BenchmarkIdleCall is all that the workspace adds to a call that changes nothing.
func BenchmarkIdleCall(b *testing.B) {
	for _, count := range []int{0, 20_000} {
		b.Run(fmt.Sprint(count, "files"), func(b *testing.B) {
			d := openDesk(b, Config{})
			s := d.begin()
			for i := range count {
				s.put(fmt.Sprint(i/100, "/", i), "x")
			}
			d.check(s.end().Unsaved)
			for b.Loop() {
				d.begin().end()
			}
		})
	}
}
