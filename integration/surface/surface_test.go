package surface

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/harness"
)

const snapshotFile = "testdata/surface.txt"

var update = flag.Bool("update", false, "rewrite "+snapshotFile)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func unedited(source string) string { return source }

func TestNoChangeBreaksAnOlderClient(t *testing.T) {
	binary, err := harness.Build(t.TempDir())
	check(t, err)
	server := harness.NewServer(binary, filepath.Join(t.TempDir(), "data"))
	t.Cleanup(server.KillAll)
	check(t, server.Start())

	now := facts{}
	for _, name := range publicPackages {
		now.addGoAPI(load(t, name, unedited))
	}
	now.addActions(t, server, now.addRecords(load(t, "api", unedited)))
	now.addRoutes(t, server)
	now.addCommandLine(t, server)
	now.addUnlisted(t, server)

	old := parseFacts(read(t, snapshotFile))
	if *update {
		for _, broken := range breaks(old, now) {
			t.Log("accepted:", broken)
		}
		check(t, os.WriteFile(snapshotFile, []byte(now.String()), 0o644))
		return
	}
	if broken := breaks(old, now); len(broken) > 0 {
		t.Errorf("an older client could notice these. If none exists, run go test ./integration/surface -update\n%s", strings.Join(broken, "\n"))
	}

	// The test is only as good as the snapshot, and what it reads from the server.
	for _, key := range []string{
		"action MessageSession", "route GET /agents/api/health", "sends /perf.metrics.*.p95", "flag --exec-backend",
		"flag restore --at", "switch --hold", "variable SEED_AGENTS_HTTP_PORT", "variable SEED_AGENTS_MASTER_KEY", "go client.Call",
	} {
		without := maps.Clone(now)
		delete(without, key)
		if !slices.Contains(breaks(old, without), "gone: "+key) {
			t.Errorf("the loss of %s would go unnoticed", key)
		}
	}
}

func TestWhichEditsBreakAClient(t *testing.T) {
	factsAfter := func(t *testing.T, edit func(string) string) facts {
		f, api := facts{}, load(t, "api", edit)
		f.addGoAPI(api)
		for name, reply := range f.addRecords(api) {
			f["action "+name] = reply
		}
		return f
	}
	// Edits are written with ' for a backquote.
	const getAgent, agentInfo = "type GetAgent struct {", "type AgentInfo struct {"
	old := parseFacts(factsAfter(t, unedited).String())
	for name, edit := range map[string]struct{ from, to, want string }{
		"a renamed response field":   {`'json:"stateDir"'`, `'json:"stateFolder"'`, "gone: sends AgentInfo.stateDir"},
		"a dropped response field":   {`'json:"sessionCount"'`, `'json:"-"'`, "gone: sends GetAgentResponse.sessionCount"},
		"a field no longer sure":     {`'json:"accessRole"'`, `'json:"accessRole,omitempty"'`, "gone: always AgentInfo.accessRole"},
		"a retyped frame field":      {`ConnectedAt int64`, `ConnectedAt string`, "changed: sends ConnectedFrame.connectedAt from integer to text"},
		"a renamed payload field":    {`"rawMarkdown,`, `"markdown,`, "gone: sends Payload.rawMarkdown"},
		"a renamed request field":    {`"clientMessageId,`, `"messageId,`, "gone: takes MessageSession.clientMessageId"},
		"a field now required":       {`"timezone,omitempty"`, `"timezone"`, "new demand: requires MessageSession.timezone"},
		"a new required field":       {getAgent, getAgent + "\nWhy string 'json:\"why\"'", "new demand: requires GetAgent.why"},
		"a lower limit":              {`max=65536`, `max=1000`, "changed: max MessagePart.text from 65536 to 1000"},
		"a new limit":                {`"limit,omitempty"'`, `"limit,omitempty" check:"max=200"'`, "new demand: max ListSessions.limit"},
		"a dropped choice":           {`oneof=read|write|call`, `oneof=read|write`, "changed: oneof InvokeSessionTool.verb"},
		"another response":           {`(UpdateAgent) Reply() *GetAgentResponse`, `(UpdateAgent) Reply() *DeleteAgentResponse`, "changed: action UpdateAgent"},
		"a renamed action":           {`StopSession`, `HaltSession`, "gone: action StopSession"},
		"a renamed frame":            {`"appendPartial"`, `"partial"`, "changed: go api.FramePartial"},
		"a higher minimum protocol":  {`MinClientProtocol = 1`, `MinClientProtocol = 2`, "changed: go api.MinClientProtocol"},
		"a renamed Go field":         {`StateDir `, `StateFolder `, "gone: go api.AgentInfo.StateDir"},
		"a new Go parameter":         {`func Name(v any)`, `func Name(v any, short bool)`, "changed: go api.Name"},
		"a method moved to pointers": {`func (e SessionEvent) Payload`, `func (e *SessionEvent) Payload`, "changed: go api.SessionEvent.Payload"},
		"a new interface method":     {"Reply() *R\n", "Reply() *R\nValid() bool\n", "new demand: implements api.Request.Valid"},

		"a new response field":    {agentInfo, agentInfo + "\nMood string 'json:\"mood\"'", ""},
		"a new optional field":    {getAgent, getAgent + "\nWhy string 'json:\"why,omitempty\" check:\"name\"'", ""},
		"a new action":            {getAgent, "type Wave struct{ At string 'json:\"at\" check:\"name\"' }\nfunc (Wave) Reply() *Error { return nil }\n" + getAgent, ""},
		"a field now optional":    {`"verb"`, `"verb,omitempty"`, ""},
		"a field now always sent": {`"hasMoreBefore,omitempty"`, `"hasMoreBefore"`, ""},
		"a higher limit":          {`max=65536`, `max=100000`, ""},
		"a new choice":            {`oneof=read|write|call`, `oneof=read|write|call|plan`, ""},
		"a higher protocol":       {`Protocol = 3`, `Protocol = 4`, ""},
		"a renamed Go parameter":  {`func Name(v any)`, `func Name(value any)`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			from, to, edited := strings.ReplaceAll(edit.from, "'", "`"), strings.ReplaceAll(edit.to, "'", "`"), false
			found := strings.Join(breaks(old, factsAfter(t, func(source string) string {
				edited = edited || strings.Contains(source, from)
				return strings.ReplaceAll(source, from, to)
			})), "\n")
			if !edited {
				t.Fatalf("package api no longer has %s", from)
			}
			if !strings.Contains(found, edit.want) || edit.want == "" && found != "" {
				t.Errorf("found:\n%s\nwant %q", found, edit.want)
			}
		})
	}
}
