package main

import (
	"io"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
)

func TestBench(t *testing.T) {
	binary, err := harness.Build(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for flags, want := range map[string]string{
		"-duration 100ms -steps 1":             "turns/s",
		"-duration 100ms -steps 1 -replica s3": "turns/s",
		"-kills 10":                            "kill 10",
		"-kills 2 -replica file":               "none lost or doubled",
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			var out strings.Builder
			args := append([]string{"-binary", binary, "-sessions", "4", "-accounts", "2", "-history", "3"}, strings.Fields(flags)...)
			if err := run(t.Context(), args, &out); err != nil || !strings.Contains(out.String(), want) {
				t.Fatalf("got %v, and want %q in:\n%s", err, want, &out)
			}
		})
	}
	t.Run("the check notices a doubled or lost turn", func(t *testing.T) {
		t.Parallel()
		testVerify(t, binary)
	})
}

func testVerify(t *testing.T, binary string) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	r := &rig{options: options{binary: binary, replica: "none", sessions: 1, accounts: 1, history: 5}, out: io.Discard}
	defer func() { must(r.close()) }()
	must(r.open())
	model := fakemodel.Start(noteAndAnswer)
	defer model.Close()
	talkers, err := r.newTalkers(t.Context(), model.URL)
	must(err)
	one := talkers[0]
	must(one.takeTurn(t.Context()))
	must(one.takeTurn(t.Context()))
	must(one.verify(t.Context()))

	for name, acknowledged := range map[string][]string{"extra": one.answers[:1], "missing": append(one.answers, "lost")} {
		if one.answers = acknowledged; one.verify(t.Context()) == nil {
			t.Errorf("a log with one turn %s passed", name)
		}
	}
}
