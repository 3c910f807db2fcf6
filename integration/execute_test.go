package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

func executing(code string) fakemodel.Call {
	return use("call", object{"tool": "execute", "input": codeInput("shell", code)})
}

func TestExecute(t *testing.T) {
	t.Parallel()
	server := startCodeServer(t, "--allow-private-network", "--exec-max-concurrent=32")

	for runtime, code := range map[string]string{
		"shell":  `cat in; cp in out; rm gone; echo more >> log; echo warning >&2; exit 3`,
		"python": "import os, sys\ndata = open('in', 'rb').read()\nsys.stdout.buffer.write(data)\nopen('out', 'wb').write(data)\nos.remove('gone')\nopen('log', 'a').write('more\\n')\nprint('warning', file=sys.stderr)\nsys.exit(3)",
		"ts":     "import fs from 'node:fs'\nconst data: Buffer = fs.readFileSync('in')\nfs.writeSync(1, data); await Bun.write('out', data); fs.rmSync('gone'); fs.appendFileSync('log', 'more\\n'); console.error('warning'); process.exit(3)",
	} {
		treeScenario(t, server, runtime+" works on memory", func(t *testing.T, tr *tree) {
			requireRuntimes(t, server, runtime)
			for path, content := range map[string]string{"in": fragileText, "gone": "", "log": "first\n"} {
				call(tr.user, tr.fileWrite(path, []byte(content)))
			}
			feed := tr.follow("account/"+tr.id, 0)
			e := tr.execute(runtime, code)
			wantSame(t, "the result", fmt.Sprintln(e.Summary, e.ExitCode, e.Success, e.Stdout, e.Stderr, e.ChangedFiles), fmt.Sprintln(
				"Try it (exit 3, 3 files changed)", 3, false, fragileText, "warning\n", "[{gone removed} {log modified} {out added}]"))
			tr.wantFileBytes("out", []byte(fragileText))
			wantSame(t, "memory", tr.memoryPaths()+" "+tr.noteAt("log"), "in log out first\nmore\n")
			feed.linesUntil(api.HintAgentMemoryChanged)
		})
	}

	treeScenario(t, server, "a model's calls take turns and are timed", func(t *testing.T, tr *tree) {
		count := executing(`n=$(cat n 2>/dev/null); sleep 0.05; echo $((n + 1)) > n`)
		tr.perform(count, count, count)
		wantSame(t, "the count", tr.memoryPaths()+" "+tr.noteAt("n"), "n 3\n")

		response, err := server.HTTP().Get("http://127.0.0.1/api/perf/sessions/" + tr.sessionID)
		check(t, err)
		defer func() { _ = response.Body.Close() }()
		var perf struct {
			Totals struct{ ExecBootMs, ExecBootCount int }
		}
		check(t, json.NewDecoder(response.Body).Decode(&perf))
		if perf.Totals.ExecBootCount != 3 || perf.Totals.ExecBootMs == 0 {
			t.Errorf("the session's timings are %+v", perf)
		}
	})

	treeScenario(t, server, "a missing import is not downloaded", func(t *testing.T, tr *tree) {
		requireRuntimes(t, server, "ts")
		var asked atomic.Int32
		registry := webSite(t, map[string]http.HandlerFunc{"/": func(w http.ResponseWriter, r *http.Request) {
			asked.Add(1)
			http.NotFound(w, r)
		}})
		call(tr.user, tr.fileWrite("bunfig.toml", fmt.Appendf(nil, "[install]\nregistry = %q", registry)))
		wantMention(t, tr.execute("ts", "import 'absent'").Stderr, "Cannot find package 'absent'")
		wantSame(t, "the requests to the registry", asked.Load(), 0)
	})

	treeScenario(t, server, "git commits without being set up", func(t *testing.T, tr *tree) {
		tr.shell("git init -q .; git commit -q --allow-empty -m first; git config user.email own@example.invalid")
		wantSame(t, "the authors", tr.shell("git commit -q --allow-empty -m second; git log --format='%an %ae'"),
			"Agent own@example.invalid\nAgent agent@sandbox.invalid\n")
	})

	treeScenario(t, server, "a script calls it", func(t *testing.T, tr *tree) {
		_, output := tr.outcomeOf(tr.launch(task(scripted(
			`return (await ctx.call('execute', {description: 'Add up', runtime: 'shell', code: 'echo $((2 + 3)) | tee sum'})).stdout`))))
		wantSame(t, "the output and the file", output+tr.noteAt("sum"), `"5\n"`+"5\n")
	})

	treeScenario(t, server, "links are files that hold their target", func(t *testing.T, tr *tree) {
		e := tr.execute("shell", `ln -s `+server.DBPath()+` link; ln -s / root; mkfifo pipe; printf 'echo one' > run; chmod +x run`)
		wantMention(t, fmt.Sprint(e.NotKept), "FIFOs")
		file := call(tr.user, &api.ReadAgentMemoryFile{AgentID: tr.agentID, Path: "link"}).File
		entry := call(tr.user, &api.ListAgentMemoryDir{AgentID: tr.agentID}).Entries[0]
		path := server.DBPath()
		wantSame(t, "the link", [...]string{*file.Content, file.LinkTarget, entry.LinkTarget, entry.Type}, [...]string{path, path, path, api.EntryFile})
		wantSame(t, "what a model reads", tr.fileVerb("read", object{"address": "~/memory/link"}).Content, path)
		refuse(tr.user, &api.ReadAgentMemoryFile{AgentID: tr.agentID, Path: "root/etc/passwd"}, 404, "not found")
		refuse(tr.user, tr.fileWrite("root/tmp/x", nil), 400, "is a link")
		call(tr.user, tr.fileWrite("run", []byte("echo two")))
		wantSame(t, "what an edited program prints", tr.shell("./run"), "two\n")
	})

	treeScenario(t, server, "a write and another session's call get there first", func(t *testing.T, tr *tree) {
		gate := newCodeGate(t)
		slow := tr.startCode("execute", codeInput("shell", "echo slow | tee a.txt b c; "+gate.wait()))
		receive(t, gate.arrived)
		wantSame(t, "memory while the code runs", tr.memoryPaths(), "")
		call(tr.user, tr.fileWrite("a.txt", []byte("write\n")))
		tr.newSession().shell("echo quick > b")
		gate.open()
		e := slow()
		if len(e.Conflicts) != 2 {
			t.Fatalf("the result is %+v", e)
		}
		wantSame(t, "the files", tr.shell("cat a.txt b c "+e.Conflicts[0].SavedAs+" "+e.Conflicts[1].SavedAs), "write\nquick\nslow\nslow\nslow\n")
	})

	treeScenario(t, server, "output shows as it comes, and a stop saves nothing", func(t *testing.T, tr *tree) {
		gate := newCodeGate(t)
		tr.shell("echo before > file")
		feed := tr.follow("sessions/"+tr.sessionID, 1<<40)
		tr.launch(task(executing(`echo after > file; for i in $(seq 3000); do printf é; done; printf END; ` + gate.wait())))
		feed.until(func(frame client.Frame) bool {
			return frame.Patch.Activity != nil && frame.Patch.Activity.OutputTail == strings.Repeat("é", 1997)+"END"
		})
		call(tr.user, &api.StopSession{SessionID: tr.sessionID})
		wantMention(t, tr.lastToolResult().Error, "stopped", "outcome is unknown")
		wantSame(t, "the file", tr.shell("cat file"), "before\n")
	})

	treeScenario(t, server, "a timeout keeps the work so far", func(t *testing.T, tr *tree) {
		input := codeInput("shell", "echo partial | tee file; sleep 80")
		input["timeout_secs"] = 3
		e := tr.startCode("execute", input)()
		wantSame(t, "the result", fmt.Sprint(e.ExitCode, e.Stdout, tr.noteAt("file")), "-1partial\npartial\n")
		wantMention(t, e.Stderr, "timed out after 3 s")
	})

	treeScenario(t, server, "a run's policy narrows the workspace and the network", func(t *testing.T, tr *tree) {
		gate := newCodeGate(t)
		tr.shell("mkdir open; echo visible > open/a; echo hidden > closed")
		_, answer := tr.perform(use("delegate", object{
			"policy": object{"memoryPaths": []string{"open"}, "hosts": []string{"docs.invalid"}},
			"brief":  task(executing("grep -r . .; echo child | tee open/b closed; " + gate.wait())),
		}))
		wantMention(t, answer, "visible", "memoryPaths", "docs.invalid")
		wantSame(t, "what the child saw or reached", strings.Contains(answer, "hidden") || len(gate.arrived) > 0, false)
		wantSame(t, "the files", tr.noteAt("open/b")+tr.noteAt("closed"), "child\nhidden\n")
	})

	treeScenario(t, server, "it needs its grant and a fitting input", func(t *testing.T, tr *tree) {
		wantMention(t, tr.execute("ruby", "touch ran").Summary, "does not fit")
		tr.define(func(d *api.AgentDefinition) { d.Tools = &[]string{"search"} })
		wantMention(t, tr.execute("shell", "touch ran").Summary, "no callable")
		wantSame(t, "memory", tr.memoryPaths(), "")
	})

	treeScenario(t, server, "a workspace goes with its agent", func(t *testing.T, tr *tree) {
		tr.shell("touch " + tr.agentID)
		wantSame(t, "the number of folders", len(workspaceFolders(t, server, tr.agentID)), 1)
		call(tr.user, &api.DeleteAgent{AgentID: tr.agentID})
		pollUntil(t, "the folder is gone", func() bool { return len(workspaceFolders(t, server, tr.agentID)) == 0 })
	})
}

func TestExecuteFollowsWhatTheHostHas(t *testing.T) {
	t.Parallel()
	contract := func(c *chat) string {
		response := call(c.user, &api.InvokeSessionTool{
			SessionID: c.sessionID, Verb: "read", Input: rawOf(t, `{"address":"~/tools/execute"}`), ContinueAgent: new(false),
		})
		return response.Error + jsonOf(t, response.Output)
	}
	off := startChat(t, echo, "--exec-backend=off")
	wantMention(t, off.execute("shell", "true").Summary, "no callable")
	off.saveCode("double", "python", "def main(input): return 2", "")
	wantMention(t, off.startCode("double", object{})().Error, "no sandbox")

	narrow := newChat(t, startCodeServer(t, "--exec-ts-image=off", "--exec-allow-network=off"), off.model)
	wantMention(t, contract(narrow), "atomic", "no network")
	wantMention(t, narrow.execute("ts", "1").Summary, "does not fit")
	narrow.saveCode("double", "typescript", "export default () => 2", "")
	wantMention(t, narrow.startCode("double", object{})().Error, "cannot run")
}
