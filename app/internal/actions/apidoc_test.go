package actions

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

func TestTheAPIPageListsExactlyTheServedActions(t *testing.T) {
	page, err := os.ReadFile("../../../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([A-Z]\\w+)`(?: †)? \\|").FindAllSubmatch(page, -1) {
		listed = append(listed, string(row[1]))
	}
	for _, name := range Names() {
		if !slices.Contains(listed, name) {
			t.Errorf("docs/api.md has no row for %s", name)
		}
	}
	for _, name := range listed {
		if table[name] == nil {
			t.Errorf("docs/api.md lists %s, which the server does not answer", name)
		}
	}
}
