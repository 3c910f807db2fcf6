package crash

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakes3"
)

// mutation replaces text that must occur exactly once in a product file.
type mutation struct{ from, to string }

// buildMutant builds the server with a changed copy of one file, named from the module's root.
func buildMutant(t *testing.T, file string, mutations ...mutation) string {
	t.Helper()
	original, err := filepath.Abs(filepath.Join("..", "..", file))
	check(t, err)
	source, err := os.ReadFile(original)
	check(t, err)
	for _, m := range mutations {
		if n := bytes.Count(source, []byte(m.from)); n != 1 {
			t.Fatalf("%s has %q %d times: update the mutation", file, m.from, n)
		}
		source = bytes.Replace(source, []byte(m.from), []byte(m.to), 1)
	}
	dir := t.TempDir()
	changed, overlayPath := filepath.Join(dir, "changed.go"), filepath.Join(dir, "overlay.json")
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{original: changed}})
	check(t, err)
	check(t, os.WriteFile(changed, source, 0o600))
	check(t, os.WriteFile(overlayPath, overlay, 0o600))
	mutant, err := build(dir, "-tags="+BuildTag, "-overlay="+overlayPath)
	check(t, err)
	return mutant
}

func wantViolation(t *testing.T, report *Report, start string) {
	t.Helper()
	found := report.Violations()
	if !slices.ContainsFunc(found, func(v string) bool { return strings.HasPrefix(v, start) }) {
		t.Errorf("no violation starts with %q:\n%s", start, strings.Join(found, "\n"))
	}
}

// The receiver holds a call of each class until the kill, so both bugs always show.
func TestAuditCatchesRepeatedEffects(t *testing.T) {
	t.Parallel()
	mutant := buildMutant(t, "jobs/runs/effect.go",
		mutation{`if a.call.Class == string(tool.Unsafe) {`, `if false {`}, // runs an interrupted unsafe call again
		mutation{`if a.call.Class != "" {`, `if false {`},                  // prepares a keyed call again
	)
	report := run(t, Config{Binary: mutant, Durability: "replica", Kills: 2, KillAt: []string{unsafe, keyed}, Workloads: []string{turnsWorkload}})
	wantViolation(t, report, "doubled: the unsafe call")
	wantViolation(t, report, "effect: the keyed call")
}

// The wipe waits for a write that is acknowledged while the store is down.
func TestAuditCatchesAcknowledgementsThatDoNotWait(t *testing.T) {
	t.Parallel()
	report := run(t, Config{
		Store: fakes3.Start(t), Durability: "local", Promise: "replica", Wipes: 1, WipeAt: []string{atRefusal}, Workloads: []string{},
	})
	wantViolation(t, report, "lost: the file probes/")
}

func TestAuditRefusesARunWithoutFaults(t *testing.T) {
	t.Parallel()
	report := run(t, Config{Durability: "replica", Workloads: []string{turnsWorkload}})
	wantViolation(t, report, `too little: the run has no "unsafe calls cut short"`)
}

func TestProductHasNoTestTools(t *testing.T) {
	t.Parallel()
	product, err := build(t.TempDir())
	check(t, err)
	for path, want := range map[string]bool{product: false, binary: true} {
		program, err := os.ReadFile(path)
		check(t, err)
		for _, trace := range []string{"test_effect_", "TEST_EFFECT_PORT", "planTestEffect"} {
			if bytes.Contains(program, []byte(trace)) != want {
				t.Errorf("%s holds %q: %v, want %v", path, trace, !want, want)
			}
		}
	}
}
