package config

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/seed-agents/seed-agents/exec/mcptools"
	"github.com/seed-agents/seed-agents/wire/principal"
)

func onlyToken(name string) (string, bool) { return "t", name == "TOKEN" }

func TestPluginsReadTheSameHoweverSaved(t *testing.T) {
	account := principal.GenerateKey().Principal().String()
	file := `plugins:
  one:
    command: bin/café
    args: [010, no, "", "{account}"]
    env:
      LEVEL: 1.50
      EMPTY:
    passEnv: [TOKEN]
    accounts: &team
      - hm://` + account + `
  two:
    command: node
    dir: work
    accounts: *team
    shared: yes
    maxProcesses: 2
    timeoutSecs: 5
  three: {command: /bin/x, accounts: all}
`
	team := map[string]bool{account: true}
	want := []mcptools.Plugin{
		{Name: "one", Command: "/etc/seed/bin/café", Dir: "/etc/seed", Args: []string{"010", "no", "", "{account}"},
			Env: []string{"LEVEL=1.50", "EMPTY=", "TOKEN=t"}, Accounts: team, MaxProcesses: 8, Timeout: 2 * time.Minute},
		{Name: "two", Command: "node", Dir: "/etc/seed/work", Accounts: team, Shared: true, MaxProcesses: 2, Timeout: 5 * time.Second},
		{Name: "three", Command: "/bin/x", Dir: "/etc/seed", MaxProcesses: 8, Timeout: 2 * time.Minute},
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain": file, "CRLF": strings.ReplaceAll(file, "\n", "\r\n"), "byte-order mark": "\ufeff" + file, "UTF-16": wide,
		"trailing spaces": strings.ReplaceAll(file, "\n", " \n"), "document marks": "---\n" + file + "---\n",
		"two documents": strings.Replace(file, "  three:", "---\nplugins:\n  three:", 1),
	} {
		if got, err := parsePlugins([]byte(text), "/etc/seed", onlyToken); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, %v", name, got, err)
		}
	}
	for _, empty := range []string{"", "# none yet\n", "plugins:\n"} {
		if got, err := parsePlugins([]byte(empty), "/", onlyToken); err != nil || got != nil {
			t.Errorf("%q gave %+v, %v", empty, got, err)
		}
	}
}

func TestMistakesInPluginsNameTheirLine(t *testing.T) {
	const start = "plugins:\n  a:\n    command: x\n    accounts: all\n"
	for text, want := range map[string]string{
		"mcpServers: {}":                                      `line 1: "mcpServers" is not a setting; those here are plugins`,
		"plugins:\n  - command: x":                            "line 2: plugins: expected lines of name: value",
		"plugins:\n  My Tool: {}":                             `line 2: plugins: the name "My Tool" must be`,
		"plugins:\n  a: {accounts: all}":                      "line 2: plugins: a needs a command",
		"plugins:\n  a: {command: x, accounts: []}":           "line 2: plugins: a needs accounts",
		"plugins:\n  a:\n    accounts: [ada]":                 `line 3: accounts: has "ada", which is not an account id`,
		"plugins:\n\ta: {}":                                   "line 2",
		start + "    arg: [y]":                                `line 5: plugins: "arg" is not a setting`,
		start + "    args: --verbose":                         "line 5: args: expected a list",
		start + "    args:\n      - {account}":                "line 6: args: expected one value",
		start + "    command: y":                              "line 5: plugins: command is given twice",
		start + "---\n" + start:                               "line 7: plugins: a is given twice",
		start + "    env: {A=b}":                              "line 5: env: a variable's name",
		start + "    passEnv: [ABSENT]":                       `line 5: passEnv: names "ABSENT", which is not set`,
		start + "    maxProcesses: 0":                         "line 5: maxProcesses: ",
		start + "    shared: true\n    args: [\"{account}\"]": "line 2: plugins: a is shared",
		start + "    args: [caf\xe9]":                         "line 5: is not UTF-8",
	} {
		if _, err := parsePlugins([]byte(text), "/", onlyToken); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}
