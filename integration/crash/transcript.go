package crash

import (
	"strings"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// transcript is a session as the server shows it, arranged for the audit.
type transcript struct {
	// posts and answers count the log's messages by their text.
	posts, answers map[string]int
	// answerByID holds the text of each assistant's message.
	answerByID map[string]string
	// calls and runs are by label and by message ID.
	calls map[string][]*loggedCall
	runs  map[string][]api.RunInfo
}

// loggedCall is a call in the log, with every result that names it.
type loggedCall struct {
	key     string
	results []api.Payload
	// run is set for a script's call, since a script may have had several.
	run api.RunInfo
}

func (c *loggedCall) gist() string {
	if len(c.results) == 0 {
		return ""
	}
	return gist(jsonOf(c.results[0].Output))
}

// transcript returns nil if the session does not exist. It checks the log's own shape.
func (c *conversation) transcript() *transcript {
	session := read(c.actor, &api.GetSession{SessionID: c.id})
	runs := read(c.actor, &api.ListRuns{SessionID: c.id, Limit: new(int64(200))})
	if session == nil || runs == nil {
		return nil
	}
	t := &transcript{
		posts: map[string]int{}, answers: map[string]int{}, answerByID: map[string]string{},
		calls: map[string][]*loggedCall{}, runs: map[string][]api.RunInfo{},
	}
	for _, run := range runs.Runs {
		id, _, _ := strings.Cut(run.Title, " ")
		t.runs[id] = append(t.runs[id], run)
	}
	byKey, spawned := map[string]*loggedCall{}, map[string]bool{}
	for i, event := range session.Events {
		p, err := event.Payload()
		switch {
		case err != nil || event.Seq != int64(i+1):
			c.violate(ruleLog, "event %d of session %s has seq %d (%v)", i+1, c.id, event.Seq, err)
		case p.Type == api.PayloadMessage && p.Role == api.RoleUser:
			t.posts[p.Content]++
		case p.Type == api.PayloadMessage:
			t.answers[p.Content]++
			t.answerByID[event.ID] = p.Content
		case p.Type == api.PayloadToolCall && byKey[p.ID] == nil:
			byKey[p.ID] = &loggedCall{key: p.ID}
			t.calls[labelOf(p)] = append(t.calls[labelOf(p)], byKey[p.ID])
		case p.Type == api.PayloadToolResult && byKey[p.ToolCallID] != nil:
			byKey[p.ToolCallID].results = append(byKey[p.ToolCallID].results, p)
		case p.Type == api.PayloadToolSpawn && byKey[p.ToolCallID] != nil && !spawned[p.ToolCallID]:
			spawned[p.ToolCallID] = true
		case p.Type != api.PayloadError:
			c.violate(ruleLog, "event %d of session %s is a %s that belongs to no call of its own", i+1, c.id, p.Type)
		}
	}
	for key, logged := range byKey {
		if len(logged.results) != 1 {
			c.violate(ruleLog, "the call %s has %d results", key, len(logged.results))
		}
	}
	c.count("events audited", len(session.Events))
	return t
}

// labelOf relies on a write having its label as its content, and a delegation as its title.
func labelOf(p api.Payload) string {
	return field(p.Input, "label") + field(p.Input, "content") + field(p.Input, "title")
}

// field returns "" unless object has text under name.
func field(object dagcbor.Raw, name string) string {
	var fields map[string]any
	if dagcbor.Unmarshal(object, &fields) != nil {
		return ""
	}
	text, _ := fields[name].(string)
	return text
}
