package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// pluginsFlag writes a file in which NODE stands for the folder of the test's scripts.
func pluginsFlag(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "plugins.yml")
	check(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "NODE", filepath.Dir(nodeModules(t)))), 0o600))
	return "--plugins-file=" + path
}

func TestThePluginExample(t *testing.T) {
	t.Parallel()
	nodeModules(t)
	tr := newTree(t, startServer(t, "--plugins-file=../docs/examples/plugin/plugins.yml"))
	wantSame(t, "the children before any use", len(tr.server.Process().Children()), 0)
	tr.enableMcp("calendar")
	_, answer := tr.perform(callOf("calendar__add_workdays", object{"date": "2027-01-01", "days": 3}))
	wantMention(t, answer, `"result":{"date":"2027-01-06"}`)
	wantSame(t, "the error", tr.tryMcp("calendar__add_workdays", `{"date":"2027-02-30","days":1}`).Error, "2027-02-30 is not a date")

	listed := tr.mcpServer("calendar")
	wantSame(t, "the record", fmt.Sprintln(listed.URL, listed.Transport, listed.Plugin, listed.Status.State, toolNamesOf(listed)),
		"plugin://calendar http true ok calendar__add_workdays\n")
	refuse(tr.user, &api.DeleteMcpServer{Name: "calendar"}, http.StatusForbidden, "operator")
	refuse(tr.user, &api.SetMcpServer{Name: "calendar", Config: api.McpServerConfig{URL: harness.NoSite}}, http.StatusForbidden, "operator")

	for host, want := range map[string]string{"example.test": "keeps it from the host calendar.plugin", "calendar.plugin": "2027-01-01"} {
		brief := task(callOf("calendar__add_workdays", object{"date": "2027-01-01", "days": 0}))
		_, answer := tr.perform(use("delegate", object{"brief": brief, "policy": object{"hosts": []string{host}}}))
		wantMention(t, answer, want)
	}
}

func TestAPluginReachesAnAgentThatAlreadyNamesIt(t *testing.T) {
	t.Parallel()
	nodeModules(t)
	c := startChat(t, echo)
	c.enableMcp("calendar")
	check(t, c.server.Stop())
	c.server.Args = []string{"--plugins-file=../docs/examples/plugin/plugins.yml"}
	check(t, c.server.Start())
	hints := c.follow("account/"+c.id, 0)
	c.say("first")
	hints.untilHint(api.HintMcpServersChanged)
	c.say("second")
	wantMention(t, string(c.model.Requests()[1].Raw), "calendar__add_workdays (MCP)")
}

// pluginProcess is what the unruly plug-in says of itself.
type pluginProcess struct {
	PID, Child int
	Args       []string
	Env        map[string]string
}

func (c *chat) pluginProcess(name string) (p pluginProcess) {
	c.t.Helper()
	check(c.t, json.Unmarshal(c.useMcp(name+"__about", `{}`).Result, &p))
	return p
}

func (p pluginProcess) wantGone(t testing.TB) {
	t.Helper()
	check(t, harness.AwaitExit(p.PID, p.Child))
}

func TestAPluginsCredentialsAreHidden(t *testing.T) {
	t.Parallel()
	c := startChat(t, echo, pluginsFlag(t, `
plugins:
  own:
    command: node
    args: [NODE/unruly.js]
    env: {API_TOKEN: the-operators-own, FOLDER: /srv/calendars}
    accounts: all`))
	c.enableMcp("own")
	wantSame(t, "what it repeats", fmt.Sprint(c.pluginProcess("own").Env), "map[API_TOKEN:[hidden] FOLDER:/srv/calendars]")
}

func TestPluginProcesses(t *testing.T) {
	t.Parallel()
	listed := principal.GenerateKey()
	server := newServer(t, pluginsFlag(t, `
plugins:
  own:
    command: node
    args: [NODE/unruly.js, "--for={account}"]
    env: {GIVEN: 010}
    passEnv: [PASSED]
    accounts: all
    maxProcesses: 1
  common: {command: node, args: [NODE/unruly.js], accounts: all, shared: true}
  frail: {command: node, args: [NODE/unruly.js], accounts: all}
  hasty: {command: node, args: [NODE/unruly.js], accounts: all, timeoutSecs: 1}
  absent: {command: ./no-such-program, accounts: [`+listed.Principal().String()+`]}
`))
	server.Env = []string{"PASSED=on", "KEPT=back"}
	check(t, server.Start())
	model := startModel(t, echo)
	with := func(t *testing.T, name string) *chat {
		c := newChat(t, server, model)
		c.enableMcp(name)
		return c
	}

	t.Run("at once", func(t *testing.T) {
		t.Run("each account has its own, within the limit", func(t *testing.T) {
			t.Parallel()
			first := with(t, "own")
			p := first.pluginProcess("own")
			wantSame(t, "what it was given", fmt.Sprint(p.Args, p.Env), "[--for="+first.id+"] map[GIVEN:010 PASSED:on]")
			wantSame(t, "the next call's process", first.newSession().pluginProcess("own").PID, p.PID)
			second := with(t, "own")
			wantSame(t, "the other account's argument", second.pluginProcess("own").Args[0], "--for="+second.id)
			p.wantGone(t)
		})
		t.Run("accounts share one only if told to", func(t *testing.T) {
			t.Parallel()
			wantSame(t, "the process", with(t, "common").pluginProcess("common").PID, with(t, "common").pluginProcess("common").PID)
		})
		t.Run("one that dies or floods is replaced", func(t *testing.T) {
			t.Parallel()
			c := with(t, "frail")
			for name, want := range map[string]string{"frail__die": "exit status 3", "frail__flood": "more than 16 MiB"} {
				p := c.pluginProcess("frail")
				failure := c.tryMcp(name, `{}`).Error
				wantMention(t, failure, want, unknownOutcome)
				wantNoMention(t, failure, "its last words")
				p.wantGone(t)
			}
			check(t, server.Process().AwaitLog("its last words"))
		})
		t.Run("a call times out", func(t *testing.T) {
			t.Parallel()
			wantMention(t, with(t, "hasty").tryMcp("hasty__hang", `{}`).Error, "did not answer within 1 s", unknownOutcome)
		})
		t.Run("only listed accounts have one", func(t *testing.T) {
			t.Parallel()
			refuse(newUser(t, server), &api.RefreshMcpServer{Name: "absent"}, http.StatusNotFound, "not found")
			failure := call(userWithKey(t, server, listed), &api.RefreshMcpServer{Name: "absent"}).Server.Status.Error
			wantMention(t, failure, "did not start")
			wantNoMention(t, failure, "no-such-program")
			check(t, server.Process().AwaitLog("no-such-program"))
		})
	})

	c := with(t, "common")
	p := c.pluginProcess("common")
	server.Kill()
	p.wantGone(t)
	check(t, server.Start())
	p = c.pluginProcess("common")
	check(t, server.Stop())
	p.wantGone(t)

	report := startCommand(t, server.Command(append([]string{"doctor"}, server.Args...)...)).exit(1).stdout.String()
	wantMention(t, report, "node for all accounts", "absent: ", "no-such-program")
}
