package crash

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/seed-agents/seed-agents/integration/harness"
)

// binary is the test build, with the race detector when the tests have it.
var binary string

func TestMain(m *testing.M) {
	if runtime.GOOS != "linux" {
		fmt.Println("skipped: the crash tests find the replicator through /proc")
		return
	}
	dir, err := os.MkdirTemp("", "seed-agents-crash-")
	if err == nil {
		binary, err = build(dir, "-tags="+BuildTag)
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func build(dir string, flags ...string) (string, error) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = append(flags, "-race")
	}
	return harness.Build(dir, flags...)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
