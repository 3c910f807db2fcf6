package script

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// sharedHost serves the tests that do not look at processes. Its cache serves them all.
var (
	sharedHost *Host
	cacheDir   string
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == ChildCommand {
		os.Exit(RunChild())
	}
	// The cache outlives the run, since compiling the engine takes longer than most of the tests.
	base, err := os.UserCacheDir()
	if err != nil {
		base = os.TempDir()
	}
	cacheDir = filepath.Join(base, "seed-agents-test", "script")
	sharedHost = NewHost(Options{CacheDir: cacheDir})
	code := m.Run()
	sharedHost.Close()
	os.Exit(code)
}

// body makes a script whose line n+1 is line n of the text.
func body(text string) string {
	return "export default async function main(input, ctx) {\n" + text + "\n}"
}

func start(t testing.TB, source string) (*VM, Step) {
	t.Helper()
	return startOn(t, sharedHost, Program{Source: source})
}

func startOn(t testing.TB, h *Host, program Program) (*VM, Step) {
	t.Helper()
	vm, step, err := h.Start(t.Context(), program)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(vm.Close)
	return vm, step
}

func settle(t testing.TB, vm *VM, s Settlement) Step {
	t.Helper()
	step, err := vm.Settle(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return step
}

func resolve(t testing.TB, vm *VM, id int, value string) Step {
	t.Helper()
	return settle(t, vm, Settlement{ID: id, Value: json.RawMessage(value)})
}

// show writes a value as short JSON.
func show(value any) string {
	var text firstBytes
	if err := newEncoder(&text).Encode(value); err != nil {
		return fmt.Sprint(err)
	}
	return string(text)
}

func wantOutput(t testing.TB, step Step, want string) {
	t.Helper()
	if !step.Done || step.Failure != nil || string(step.Output) != want {
		t.Fatalf("got %s\nwant the output %.1000s", show(step), want)
	}
}
