package main

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
)

func init() {
	sequences["sessions"] = sessions
	sequences["paging"] = paging
	sequences["messages"] = messages
	sequences["tools"] = tools
	sequences["verbs"] = verbs
	sequences["failures"] = failures
	sequences["busy"] = busy
}

func sessions(s *side) {
	c := s.chat(nil)
	titles := map[string]any{"worldly": " " + worldly, "blank": " ", "empty": "", "null": nil, "placeholder": "new chat", "long": strings.Repeat("x", 257), "of two lines": "a\r\nb"}
	for _, label := range slices.Sorted(maps.Keys(titles)) {
		created := c.do(label+" title", "CreateSession", with(c.agent, obj{"title": titles[label]}))
		stored := c.do("", "GetSession", obj{"sessionId": at(created, "sessionId")})
		s.record("stored "+label+" title", obj{"title": at(stored, "session.title")})
	}
	create := with(c.agent, obj{"title": "One", "clientRequestId": "r1"})
	s.name("first", c.do("with an id", "CreateSession", create), "sessionId")
	c.vary("CreateSession", create, map[string]obj{"repeated": {}, "same id, other title": {"title": "Two"}, "of an unknown agent": {"agentId": unknownID}})
	c.do("new", "GetSession", c.session)
	override := obj{"provider": "fake", "model": "other"}
	c.vary("UpdateSession", c.session, map[string]obj{
		"1 title": {"title": " " + worldly}, "2 override": {"modelOverride": override}, "3 title only": {"title": "Kept"}, "4 cleared": {"modelOverride": nil},
		"nothing": {}, "null title": {"title": nil}, "blank title": {"title": " "}, "unknown provider": {"modelOverride": with(override, obj{"provider": "none"})},
		"without a model": {"modelOverride": obj{"provider": "fake"}}, "level that the model lacks": {"modelOverride": with(override, obj{"reasoningLevel": "high"})},
		"with thoroughness": {"thoroughness": "quick"},
	})
	for _, action := range []string{"GetSession", "UpdateSession", "DeleteSession", "StopSession", "RetrySession", "MessageSession"} {
		c.vary(action, with(c.message("Hi"), obj{"title": "A"}), map[string]obj{"unknown": {"sessionId": unknownID}, "without an id": {"sessionId": absent{}}})
	}
	c.do("idle", "StopSession", c.session)
	c.do("new", "RetrySession", c.session)
	c.do("once", "DeleteSession", c.session)
	c.do("again", "DeleteSession", c.session)
}

func paging(s *side) {
	c := s.chat(nil)
	for i := range 4 {
		c.newSession(fmt.Sprint("session ", i+2))
	}
	other := obj{"agentId": c.newAgent("other agent")}
	s.name("other session", c.setUp("CreateSession", other), "sessionId")
	for range 3 {
		c.setUp("MessageSession", c.message("Hello"))
	}
	for page, cursor := 1, any(absent{}); page <= 3; page++ {
		cursor = at(c.do(fmt.Sprint("page ", page), "ListSessions", with(obj{"limit": 2}, obj{"cursor": cursor})), "nextCursor")
	}
	c.vary("ListSessions", other, map[string]obj{
		"of an agent": {}, "limit 0": with(c.agent, obj{"limit": 0}), "negative limit": {"limit": -1}, "huge limit": {"limit": 1 << 40}, "fractional limit": {"limit": 1.5},
		"limit as text": {"limit": "2"}, "null limit": {"limit": nil}, "null cursor": {"cursor": nil}, "empty cursor": {"cursor": obj{}},
		"past the end": {"cursor": obj{"updatedBefore": 1, "idBefore": "a"}}, "without children": {"includeChildren": false},
		"children of a session": {"agentId": absent{}, "parentSessionId": c.sessionID}, "children of an unknown session": {"agentId": absent{}, "parentSessionId": unknownID},
		"of an unknown agent": {"agentId": unknownID},
	})
	c.vary("GetSession", c.session, map[string]obj{
		"after 0": {"afterSeq": 0}, "after 4": {"afterSeq": 4}, "after the end": {"afterSeq": 99}, "after -1": {"afterSeq": -1}, "after 1.5": {"afterSeq": 1.5},
		"after null": {"afterSeq": nil}, "last 2": {"limit": 2}, "before 3": {"beforeSeq": 3},
	})
	c.do("second", "GetSessionEvent", with(c.session, obj{"seq": 2}))
	runs := c.do("of a session", "ListRuns", c.session)
	for i := range 3 {
		s.name(fmt.Sprint("run ", 3-i), runs, fmt.Sprintf("runs.%d.id", i))
	}
	c.vary("GetRun", obj{}, map[string]obj{"newest": {"runId": at(runs, "runs.0.id")}, "unknown": {"runId": unknownID}, "without an id": {}})
	c.vary("ListRuns", obj{}, map[string]obj{
		"of an agent": with(c.agent, obj{"limit": 2}), "of a tree": {"rootRunId": at(runs, "runs.1.id")}, "limit 0": with(c.agent, obj{"limit": 0}),
		"failed": with(c.session, obj{"status": "failed"}), "of an unknown status": with(c.session, obj{"status": "odd"}), "without a selector": {},
		"of an unknown tree": {"rootRunId": unknownID}, "of an unknown session": {"sessionId": unknownID}, "of an unknown agent": {"agentId": unknownID},
	})
}

func messages(s *side) {
	c := s.chat(nil)
	context := func(lines ...any) obj { return obj{"type": "context", "lines": lines} }
	contents := map[string]any{
		"worldly": list{textPart("  " + worldly + "\r\nsecond line\n")}, "two texts": list{textPart("One"), textPart("Two")},
		"with blocks and an id": list{with(textPart("**Hi**"), obj{"blocks": list{paragraph("1", "Hi")}, "clientMessageId": "m1"})},
		"with no blocks":        list{with(textPart("Hi"), obj{"blocks": list{}})},
		"with context":          list{context("a", " b ", ""), textPart("Hi"), context("c")}, "with empty context": list{textPart("Hi"), context()},
		"65 lines": list{textPart("Hi"), context(slices.Repeat(list{"a"}, 65)...)}, "a long line": list{textPart("Hi"), context(strings.Repeat("x", 2049))},
		"only context": list{context("a")}, "no parts": list{}, "a text": "Hi", "blank": list{textPart(" ")}, "an unknown part": list{textPart("Hi"), obj{"type": "video"}},
		"over 64 KiB together": list{textPart(strings.Repeat("x", 32<<10)), textPart(strings.Repeat("x", 32<<10))}, "64 KiB": list{textPart(strings.Repeat("x", 64<<10))},
	}
	for _, label := range slices.Sorted(maps.Keys(contents)) {
		c := c.newSession(label)
		c.do(label, "MessageSession", with(c.session, obj{"content": contents[label]}))
		c.do(label, "GetSession", c.session)
	}
	message := with(c.message("Once"), obj{"clientMessageId": "m2"})
	c.vary("MessageSession", message, map[string]obj{"with an id": {}, "with that id again": {}, "with that id and other text": c.message("Twice")})
	c.look("after repeats")
}

func tools(s *side) {
	note := obj{"address": "~/memory/notes/a.md", "content": worldly}
	replies := cues{
		"memory":       append(calls("write", note), calls("read", obj{"address": note["address"]})...),
		"speaking":     {{Text: "Let me look.", Calls: fakemodel.ToolCall("read", obj{"address": "~/memory/notes"}).Calls, Usage: fakemodel.Usage{Input: 100, Output: 7, Cached: 60}}},
		"missing":      calls("read", obj{"address": "~/memory/none"}),
		"unknown-tool": calls("dance", obj{}),
		"bad-input":    calls("read", obj{"place": 1}),
		"status":       calls("status", obj{"title": "Named", "description": "About it"}),
		"reasoning":    {{Reasoning: "Hmm.", Text: "Yes."}},
	}
	c := s.chat(replies)
	for _, cue := range []string{"memory", "speaking", "missing", "unknown-tool", "bad-input", "status", "reasoning"} {
		c.turn(cue)
	}
	s.record("requests that the model refused", len(c.model.Rejections()))
}

// invoke runs a verb as the user, without the turn that later servers add.
func (c *chat) invoke(label, verb string, input any) {
	c.do(verb+" "+label, "InvokeSessionTool", with(c.session, obj{"verb": verb, "input": input, "continueAgent": false}))
}

func verbs(s *side) {
	c := s.chat(nil)
	c.invoke("a file", "write", obj{"address": "~/memory/d/a.md", "content": "A"})
	c.look("after a write")
	c.invoke("with an unknown option", "write", obj{"address": "~/memory/b.md", "content": "B", "options": obj{"append": true}})
	c.invoke("without content", "write", obj{"address": "~/memory/c.md"})
	c.invoke("a delete", "write", obj{"address": "~/memory/none", "options": obj{"delete": true}})
	c.setUp("WriteAgentMemoryFile", with(c.agent, obj{"path": "d/b.bin", "content": []byte{0xff}}))
	talk := c.newSession("talk")
	talk.setUp("MessageSession", talk.message("Hello"))
	for _, address := range []string{"~/memory/d/a.md", "~/memory/d/b.bin", "~/memory/d", "~/memory/none", "~/memory/../x", "~/self", "thread:", "nowhere:"} {
		c.invoke(address, "read", obj{"address": address})
	}
	c.invoke("a thread", "read", obj{"address": "thread:" + talk.sessionID})
	c.invoke("a run", "read", obj{"address": fmt.Sprint("run:", at(c.setUp("ListRuns", talk.session), "runs.0.id"))})
	c.invoke("a text", "read", "~/memory")
	c.invoke("null", "read", nil)
	c.invoke("no input", "read", absent{})
	c.invoke("an unknown tool", "call", obj{"tool": "dance"})
	c.invoke("not a verb", "status", obj{"title": "A"})
}

func failures(s *side) {
	c := s.chat(cues{
		"refused": {fakemodel.Failure(http.StatusBadRequest, "No such model")}, "empty": {{}},
		"length": {{Text: "Half", Finish: "length"}},
	})
	refused := c.turn("refused")
	refused.do("failing again", "RetrySession", refused.session)
	refused.do("after a failure", "MessageSession", refused.message("Go on #well"))
	refused.do("after a success", "RetrySession", refused.session)
	refused.look("recovered")
	c.turn("empty")
	c.turn("length")

	model := fakemodel.Start(fakemodel.Sequence(fakemodel.Failure(http.StatusBadRequest, "Not yet"), fakemodel.Text("Now.")))
	defer model.Close()
	c.setUp("SetModelProvider", obj{"name": "fake", "provider": obj{"type": "custom", "baseUrl": model.URL}})
	c.do("failing once", "MessageSession", c.message("Hello"))
	c.do("succeeding", "RetrySession", c.session)
	c.look("retried")

	busy := fakemodel.Start(fakemodel.Sequence(fakemodel.Failure(http.StatusServiceUnavailable, "Busy"), fakemodel.Text("Now.")))
	defer busy.Close()
	c.setUp("SetModelProvider", obj{"name": "fake", "provider": obj{"type": "custom", "baseUrl": busy.URL}})
	c.turn("passing-failure")

	c.setUp("SetModelProvider", obj{"name": "fake", "provider": obj{"type": "custom", "baseUrl": model.URL, "secretRefs": obj{"apiKey": "none"}}})
	c.turn("without-its-key")
	c.setUp("DeleteModelProvider", obj{"name": "fake"})
	c.turn("without-its-provider")
}

func busy(s *side) {
	c := s.chat(nil)
	stopped := c.newSession("stopped")
	finish := c.begin("stopped", "MessageSession", stopped.message("Wait #hold"))
	await(s, "the model", c.held)
	c.do("in a turn", "GetSession", stopped.session)
	c.do("in a turn", "ListRuns", stopped.session)
	c.do("in a turn", "RetrySession", stopped.session)
	stopped.invoke("in a turn", "read", obj{"address": "~/memory"})
	c.do("in a turn", "StopSession", stopped.session)
	finish()
	stopped.look("stopped")

	finish = c.begin("first", "MessageSession", c.message("Wait #hold"))
	await(s, "the model", c.held)
	c.do("queued", "MessageSession", c.message("And this #next"))
	c.do("with one queued", "ListRuns", c.session)
	close(c.release)
	finish()
	c.look("after both")
}
