package cli

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestTheManualNamesEveryCommandAndFlag(t *testing.T) {
	page, err := os.ReadFile("../../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	want := func(name string) {
		if !regexp.MustCompile("`" + regexp.QuoteMeta(name) + "[` ]").Match(page) {
			t.Errorf("docs/cli.md does not name %s", name)
		}
	}
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if !command.HasSubCommands() {
			want(strings.TrimPrefix(command.CommandPath(), "seed-agents "))
		}
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden { // the server's settings, which package config checks
				want("--" + flag.Name)
			}
		})
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(rootCommand())
}
