package layout

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestRepositoryKeepsItsLayout(t *testing.T) {
	if _, err := os.Stat("../../go.mod"); err != nil {
		t.Fatal(err)
	}
	found, err := violations(os.DirFS("../.."))
	if err != nil {
		t.Fatal(err)
	}
	for _, violation := range found {
		t.Error(violation)
	}
}

func TestEachRuleCatchesItsViolation(t *testing.T) {
	const private = "// Package p is.\n//\n// " + privateMarker + "\npackage p\n"
	importing := func(name string) string { return private + `import _ "` + name + `"` }
	for _, planted := range []struct{ name, source, want string }{
		{"Makefile", "", "top level"},
		{"go.mod", "module m\nreplace (\n a => ../a\n)", "replace"},
		{"wire/p/p.go", importing(module + "schema/store"), "higher layer"},
		{"schema/p/p.go", importing(module + "exec/tool"), "higher layer"},
		{"exec/p/p_darwin.go", importing(module + "jobs/runs"), "higher layer"},
		{"jobs/p/p_test.go", importing(module + "app/p"), "higher layer"},
		{"app/p/p.go", importing(module + "integration/fakemodel"), "product code"},
		{"exec/p/p.go", importing(river), "outside jobs"},
		{"schema/database/p.go", importing(river + "/rivertype"), "outside jobs"},
		{"jobs/runs/p.go", importing(river + "/riverdriver/riversqlite"), "driver"},
		{"app/p/p.go", importing("database/sql"), "SQL belongs"},
		{"app/p/p.go", private + "var _ = `\n\tUPDATE runs\n\tSET x = 1`", "SQL belongs"},
		{"wire/p/p.go", private + `var _ = "SELECT 1"`, "SQL belongs"},
		{"app/internal/p/p.go", "package p", "no package comment"},
		{"wire/p/p.go", "// Package p is.\npackage p", "not public"},
		{"wire/api/p.go", private, "is public"},

		{"data/agents.sqlite", "", ""},
		{".ci/run", "", ""},
		{"wire/p/p_test.go", importing(module + "integration/fakemodel"), ""},
		{"jobs/queue/p.go", importing(river + "/riverdriver"), ""},
		{"app/cmd/p/p.go", "// Command p is.\npackage main\nimport _ \"" + module + "wire/api\"", ""},
	} {
		found, err := violations(fstest.MapFS{".gitignore": {Data: []byte("/data/\n")}, planted.name: {Data: []byte(planted.source)}})
		if err != nil {
			t.Fatal(err)
		}
		if planted.want == "" && len(found) > 0 || planted.want != "" && (len(found) != 1 || !strings.Contains(found[0], planted.want)) {
			t.Errorf("%s: found %q, want %q", planted.name, found, planted.want)
		}
	}
}
