package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/harness"
)

func TestDrillsAtASmallSize(t *testing.T) {
	binary, err := harness.Build(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{
		"restore -size-mb 9":               `database +(9|1\d) MB, every file read back`,
		"takeover -lease-secs 3 -rounds 1": `slowest +\d.* lease time of 3s`,
		// An idle server renews its lease, and never lists.
		"idle -lease-secs 1 -duration 2s": `(?s)PUT +[1-9].*LIST +0 `,
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			var out strings.Builder
			err := run(t.Context(), append(strings.Fields(command), "-store", "memory", "-binary", binary, "-dir", t.TempDir()), &out)
			if err != nil || !regexp.MustCompile(want).MatchString(out.String()) {
				t.Errorf("got %v, and printed:\n%s", err, &out)
			}
		})
	}
}
