package config

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheConfigurationPageDescribesEverySetting(t *testing.T) {
	page, err := os.ReadFile("../../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	described, ignoredSection, _ := strings.Cut(string(page), "\n## Ignored flags\n")
	for _, g := range groups(&Config{}) {
		for _, s := range g.settings {
			row := "\n| `--" + s.name + "` | `" + s.variableName() + "` |"
			if s.fallback != "" {
				row += " `" + s.fallback + "` |"
			}
			if !strings.Contains(described, row) {
				t.Errorf("docs/configuration.md needs a row that starts with%s", row)
			}
		}
	}

	var listed []string
	for _, match := range regexp.MustCompile("`--([a-z-]+)`").FindAllStringSubmatch(ignoredSection, -1) {
		listed = append(listed, match[1])
	}
	slices.Sort(listed)
	if want := slices.Sorted(slices.Values(ignored)); !slices.Equal(listed, want) {
		t.Errorf("docs/configuration.md lists the ignored flags\n%v, want\n%v", listed, want)
	}
}
