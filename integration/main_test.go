package integration

import (
	"fmt"
	"os"
	"runtime/debug"
	"testing"

	"github.com/seed-agents/seed-agents/integration/harness"
)

// binary is the product, built with the race detector when the tests are.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "seed-agents-test-")
	if err == nil {
		binary, err = harness.Build(dir, raceFlags()...)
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

func raceFlags() []string {
	info, _ := debug.ReadBuildInfo()
	for _, setting := range info.Settings {
		if setting.Key == "-race" && setting.Value == "true" {
			return []string{"-race"}
		}
	}
	return nil
}
