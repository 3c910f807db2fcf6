package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

const adderInput = `{"type":"object","properties":{"a":{"type":"number"},"b":{"type":"number"}},"required":["a","b"]}`

func (c *chat) adder(name string) *api.SaveAgentTool {
	return &api.SaveAgentTool{AgentID: c.agentID, Tool: api.AuthoredTool{
		Name: name, Description: "Add two numbers. Nothing else.", Input: rawOf(c.t, adderInput),
		Source: "export default (input) => ({sum: input.a + input.b})", Runtime: "typescript",
	}}
}

func (c *chat) authoredNames() string {
	c.t.Helper()
	var names []string
	for _, info := range call(c.user, &api.ListAgentTools{AgentID: c.agentID}).Tools {
		if info.Kind == "lambda" {
			names = append(names, info.Name)
		}
	}
	return strings.Join(names, " ")
}

// promotedIn lists the tools of a request that follow the verbs.
func promotedIn(r *fakemodel.Request) string {
	var names []string
	for _, offered := range r.Tools {
		if !slices.Contains(strings.Fields("read write call delegate plan status continue_session"), offered.Name) {
			names = append(names, offered.Name)
		}
	}
	return strings.Join(names, " ")
}

func readOf(address string) fakemodel.Call { return use("read", object{"address": address}) }

func callOf(name string, input object) fakemodel.Call {
	return use("call", object{"tool": name, "input": input})
}

func TestToolDocuments(t *testing.T) {
	t.Parallel()
	server := startServer(t)

	treeScenario(t, server, "the actions save, rename, list and delete", func(t *testing.T, tr *tree) {
		feed := tr.follow("account/"+tr.id, 0)
		saved := call(tr.user, tr.adder("adder")).Tool
		// The reference server gives this document the same CID.
		wantSame(t, "the CID", saved.CID, "bafyreigzfwjtv4ez775rynolhujcjafxepzwg7eo3fnetm2e2rgltvbp7i")
		wantSame(t, "the summary", saved.Summary, "Add two numbers.")
		feed.until(func(frame client.Frame) bool {
			hint, ok := frame.Hint()
			return ok && hint.Reason == api.HintAgentToolsChanged && hint.AgentID == tr.agentID
		})

		refuse(tr.user, tr.adder("adder"), http.StatusConflict, "previousName")
		call(tr.user, tr.adder("other"))
		rename := tr.adder("other")
		rename.PreviousName = "adder"
		refuse(tr.user, rename, http.StatusConflict, "already exists")
		rename.Tool.Name, rename.PreviousName = "summer", "absent"
		refuse(tr.user, rename, http.StatusNotFound, "Tool not found")
		rename.PreviousName = "adder"
		if renamed := call(tr.user, rename).Tool; renamed.CreatedAt != saved.CreatedAt || renamed.CID == saved.CID {
			t.Errorf("renaming %+v gave %+v", saved, renamed)
		}
		wantSame(t, "the tools", tr.authoredNames(), "other summer")

		refuse(tr.user, &api.DeleteAgentTool{AgentID: tr.agentID, Name: "web_search"}, http.StatusBadRequest, "built in")
		for _, want := range []bool{true, false} {
			wantSame(t, "deleted", call(tr.user, &api.DeleteAgentTool{AgentID: tr.agentID, Name: "other"}).Deleted, want)
		}
		var log []string
		for _, entry := range call(tr.user, &api.ListAuditLog{Limit: new(int64(4))}).Entries {
			log = append(log, entry.Action+" "+entry.Details["name"])
		}
		wantSame(t, "the audit log", strings.Join(log, ", "), "DeleteAgentTool other, SaveAgentTool summer, SaveAgentTool other, SaveAgentTool adder")
	})

	treeScenario(t, server, "a bad tool is refused with its cause", func(t *testing.T, tr *tree) {
		for want, edit := range map[string]func(*api.AuthoredTool){
			"read is built in":          func(d *api.AuthoredTool) { d.Name = "read" },
			"publish is built in":       func(d *api.AuthoredTool) { d.Name = "publish" },
			"ipfs_write is built in":    func(d *api.AuthoredTool) { d.Name = "ipfs_write" },
			"starting with a letter":    func(d *api.AuthoredTool) { d.Name = "My Tool" },
			"description is required":   func(d *api.AuthoredTool) { d.Description = " \n" },
			"the limit is 16384":        func(d *api.AuthoredTool) { d.Description = strings.Repeat("x", 16385) },
			"source is required":        func(d *api.AuthoredTool) { d.Source = "" },
			"the limit is 262144":       func(d *api.AuthoredTool) { d.Source = strings.Repeat("x", 262145) },
			"typescript or python":      func(d *api.AuthoredTool) { d.Runtime = "ruby" },
			`"type": "object"`:          func(d *api.AuthoredTool) { d.Input = rawOf(t, `{"type":"string"}`) },
			`"requird" at $`:            func(d *api.AuthoredTool) { d.Input = rawOf(t, `{"type":"object","requird":["a"]}`) },
			"output is not a valid":     func(d *api.AuthoredTool) { d.Output = rawOf(t, `{"type":"thing"}`) },
			"input must be a JSON Sche": func(d *api.AuthoredTool) { d.Input = rawOf(t, `[1]`) },
		} {
			request := tr.adder("adder")
			edit(&request.Tool)
			refuse(tr.user, request, http.StatusBadRequest, want)
		}
		wantSame(t, "the tools", tr.authoredNames(), "")
	})

	treeScenario(t, server, "an agent writes, reads and deletes a tool", func(t *testing.T, tr *tree) {
		_, guide := tr.perform(readOf("~/tools/write/tools"), readOf("~/tools/write/nonsense"))
		wantMention(t, guide, `"kind":"guide"`, "def main(input)", "Guides, at ~/tools/write/")

		source := "def main(input):\n    return {'text': '```'}"
		rootID, answer := tr.perform(use("write", object{"address": "~/tools/ticks", "content": jsonOf(t, object{"description": "Ticks.", "source": source, "runtime": "python"})}))
		wantMention(t, answer, `"name":"ticks"`, `"kind":"lambda"`)
		wantSame(t, "who wrote it", call(tr.user, &api.ListAuditLog{}).Entries[0].Details["runId"], rootID)
		contract := readAs[object](tr.chat, `{"address":"~/tools/ticks"}`)
		wantMention(t, answer, contract["cid"].(string))
		wantMention(t, contract["markdown"].(string), "# ticks", "````python\n"+source+"\n````")
		wantMention(t, readAs[object](tr.chat, `{"address":"~/tools/"}`)["markdown"].(string), "- delegate: ", "- ticks (authored): Ticks.")

		tr.wantCallError("write", `{"address":"~/tools/ticks","options":{"tool":{"purpose":"x"}}}`, `unknown key "purpose"`)
		tr.wantCallError("write", `{"address":"~/tools/ticks","content":"def main"}`, "content must be an object")
		tr.wantCallError("write", `{"address":"~/tools/execute","options":{"delete":true}}`, "built in")
		wantSame(t, "the tools", tr.authoredNames(), "ticks")
		tr.perform(use("write", object{"address": "~/tools/ticks", "options": object{"delete": true}}))
		wantSame(t, "the tools", tr.authoredNames(), "")
	})

	treeScenario(t, server, "a touch promotes a callable for its session, while it is granted", func(t *testing.T, tr *tree) {
		for _, name := range []string{"aa", "bb", "cc"} {
			call(tr.user, tr.adder(name))
		}
		readAs[object](tr.chat, `{"address":"~/tools/cc"}`) // a person's touch does not count
		tr.launch("hand")
		q := tr.asked("hand")
		wantSame(t, "the first request's callables", promotedIn(q.Request), "")
		wantMention(t, q.newest(), "- aa (authored): Add two numbers.")

		q.use(readOf("~/tools/bb"), readOf("~/tools/write/memory"))
		q = tr.asked("hand")
		wantSame(t, "after a read", promotedIn(q.Request), "bb")
		q.use(callOf("aa", object{"a": "one"}))
		q = tr.asked("hand")
		wantSame(t, "after a call", promotedIn(q.Request), "bb aa")
		wantMention(t, q.newest(), `$.a: got string, want number`, `$: missing property 'b'`, "# aa")
		q.use(use("bb", object{"a": 1}), callOf("absent", nil))
		q = tr.asked("hand")
		wantMention(t, q.newest(), "does not fit bb", `no callable named \"absent\"`, "- cc (authored)")
		if slices.ContainsFunc(tr.payloads(), func(p api.Payload) bool { return p.Error != "" }) {
			t.Error("a miss was logged as an error")
		}

		tr.define(func(d *api.AgentDefinition) { d.Tools = &[]string{"aa"} })
		q.use(use("bb", object{"a": 1, "b": 2}))
		q = tr.asked("hand")
		wantSame(t, "with one granted", promotedIn(q.Request), "aa")
		wantMention(t, q.newest(), `no tool named "bb"`)
		call(tr.user, &api.SetToolPolicy{Policy: api.ToolPolicy{Deny: []string{"execute"}}})
		q.use(use("aa", object{"a": 1, "b": 2}))
		q = tr.asked("hand")
		wantSame(t, "with code denied", promotedIn(q.Request), "")
		wantMention(t, q.newest(), "does not permit execute.aa")
		q.say("done")

		call(tr.user, &api.SetToolPolicy{})
		tr.newSession().say("hello")
		wantSame(t, "another session's", promotedIn(tr.model.Requests()[tr.model.Count()-1]), "")
	})

	treeScenario(t, server, "many tools keep the index and a listing small", func(t *testing.T, tr *tree) {
		for i := range 101 {
			call(tr.user, tr.adder(fmt.Sprintf("tool%03d", i)))
		}
		tr.launch("hand")
		q := tr.asked("hand")
		wantMention(t, q.newest(), "101 authored tools")
		q.use(readOf("~/tools/tool"), use("read", object{"address": "~/tools/tool", "options": object{"offset": 100}}))
		q = tr.asked("hand")
		wantMention(t, q.newest(), `"tool099"]`, "1 more: read ~/tools/tool with options.offset 100", `"tools":["tool100"]`)
		q.say("done")
	})

	treeScenario(t, server, "a script's miss is a rejection", func(t *testing.T, tr *tree) {
		call(tr.user, tr.adder("adder"))
		_, output := tr.outcomeOf(tr.launch(task(scripted(`
			const code = (name, input) => ctx.call(name, input).catch((error) => error.code)
			return [await code("adder", {a: 1}), await code("absent", {}), await code("call", {tool: "absent"})]`))))
		wantSame(t, "the codes", output, `["invalid-input","unknown-tool","unknown-tool"]`)
	})

	treeScenario(t, server, "a child has only the callables that it was given", func(t *testing.T, tr *tree) {
		call(tr.user, tr.adder("aa"))
		call(tr.user, tr.adder("bb"))
		tr.launch(task(use("delegate", object{"brief": "hand", "tools": []string{"aa", "write"}, "policy": object{"memoryPaths": []string{"a"}}})))
		q := tr.asked("hand")
		if index := q.newest(); !strings.Contains(index, "- aa (") || strings.Contains(index, "- bb (") {
			t.Errorf("the child was told %s", index)
		}
		q.use(callOf("bb", object{"a": 1, "b": 2}), use("write", object{"address": "~/tools/bb", "options": object{"delete": true}}))
		q = tr.asked("hand")
		wantMention(t, q.newest(), "delegated without execute.bb", "cannot change tools")
		q.say("done")
	})

	treeScenario(t, server, "a child cannot change a tool that it may not run", func(t *testing.T, tr *tree) {
		call(tr.user, tr.adder("aa"))
		rewrite := use("write", object{"address": "~/tools/aa", "options": object{"tool": object{"description": "Other.", "source": "other"}}})
		_, answer := tr.perform(use("delegate", object{"brief": task(rewrite), "tools": []string{"write"}}))
		wantMention(t, answer, "cannot change code")
		_, answer = tr.perform(use("delegate", object{"brief": task(rewrite), "tools": []string{"write", "execute"}}))
		wantMention(t, answer, "Saved the tool aa")
	})

	scenario(t, server, "a model that keeps missing is paused", func(*fakemodel.Request) fakemodel.Response {
		return calling(callOf("absent", nil))
	}, func(t *testing.T, c *chat) {
		tr := &tree{chat: c}
		tr.awaitWait(tr.launch("go"), api.WaitBudgetPause)
		wantSame(t, "the requests", c.model.Count(), 10)
	})
}
