package move

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/jobs/prompt"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/moving"
	"github.com/seed-agents/seed-agents/schema/reference"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/llm"
)

const (
	noResult     = store.ErrorPrefix + "no result had come when the conversation went on, so the call may or may not have taken effect"
	maxNameBytes = 64
)

var notInToolNames = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// history stores a session's log as it is, for clients, and rebuilds from it the rounds that a model reads.
func (c *converter) history(row reference.Row) error {
	t := transcript{account: row.Text("account_id"), agentID: row.Text("agent_id"), sessionID: row.Text("id"), numbers: map[string]int{}}
	err := c.db.Write(c.ctx, func(tx *database.Tx) (err error) {
		t.tx = tx
		if t.starts, err = moving.Starts(tx, t.sessionID); err != nil {
			return err
		}
		err = c.from.Each(reference.Query{Table: "session_events", Column: "session_id", Value: t.sessionID, Order: "seq"}, func(row reference.Row) error {
			var raw dagcbor.Raw
			var payload api.Payload
			if err := cmp.Or(dagcbor.Unmarshal(row.Bytes("event_cbor"), &raw), dagcbor.Unmarshal(raw, &payload)); err != nil {
				c.lose(fmt.Sprintf("event %d of session %s", row.Int("seq"), t.sessionID), "it cannot be read: %v", err)
				payload = api.Payload{Type: api.PayloadError, Message: "This event could not be imported."}
				raw, _ = dagcbor.Marshal(payload) // text always encodes
			}
			tx.Now = row.Int("created_at")
			return cmp.Or(c.ctx.Err(), t.add(row.Text("id"), raw, payload))
		})
		if err != nil {
			return err
		}
		if row.Text("parent_session_id") != "" {
			t.latest = api.SessionActivity{}
		}
		return cmp.Or(t.end(), moving.EndLog(tx, t.sessionID, t.seq, t.latest), moving.LinkSession(tx, t.sessionID, row.Text("parent_session_id"), row.Text("run_id")))
	})
	if err != nil {
		return fmt.Errorf("session %s: %w", t.sessionID, err)
	}
	return c.attachments(t.account, t.agentID, t.sessionID)
}

// A transcript turns events into rounds that any provider accepts: every call has an id of its own, and its
// result right behind it. It holds one round at a time.
type transcript struct {
	tx                          *database.Tx
	account, agentID, sessionID string
	seq                         int64
	latest                      api.SessionActivity
	// starts begins with the run of the latest event.
	starts []moving.Start
	// numbers counts each run's calls, and called the session's.
	numbers map[string]int
	called  int

	// round is open while it has a run. It carries the results of the one before, and its input.
	round   store.Round
	results []store.ToolCall
	input   prompt.Imported
	reply   llm.Message
	calls   []loggedCall
	// next is the input that has come since the reply began.
	next prompt.Imported
}

type loggedCall struct {
	store.ToolCall
	loggedID string
}

func (t *transcript) add(id string, raw dagcbor.Raw, p api.Payload) error {
	runID, err := t.run()
	if err != nil {
		return err
	}
	t.seq++
	if err := moving.PutEvent(t.tx, api.SessionEvent{ID: id, SessionID: t.sessionID, Seq: t.seq, CreatedAt: t.tx.Now, Event: raw}, runID); err != nil {
		return err
	}
	isMessage := p.Type == api.PayloadMessage
	switch {
	case p.Type == api.PayloadToolResult, isMessage && p.Role == api.RoleTool:
		return t.addResult(p)
	case isMessage && p.Role == api.RoleAssistant:
		t.latest = api.SessionActivity{MessageAt: t.tx.Now, MessageFrom: api.ActorAgent}
		err = t.replyGoesOn(len(t.calls) == 0, runID, p.Meta)
		t.reply.Text = strings.TrimPrefix(t.reply.Text+"\n\n"+p.Content, "\n\n")
	case isMessage:
		t.latest = api.SessionActivity{MessageAt: t.tx.Now, MessageFrom: api.ActorUser}
		t.next.AddInput(p)
	case p.Type == api.PayloadToolCall && p.Actor == api.ActorUser:
		t.next.AddInput(p)
	case p.Type == api.PayloadToolCall:
		return t.addCall(runID, p)
	}
	return err
}

// run returns the run to which the present event belongs, and makes one for a log that is older than its runs.
func (t *transcript) run() (string, error) {
	// A person's message is logged just before the run that answers it.
	const lead = 1000
	for len(t.starts) > 1 && t.starts[1].At <= t.tx.Now {
		t.starts = t.starts[1:]
	}
	if len(t.starts) > 0 && t.starts[0].At <= t.tx.Now+lead {
		return t.starts[0].RunID, nil
	}
	r := store.Run{
		ID: store.NewID(), Account: t.account, AgentID: t.agentID, SessionID: t.sessionID, Origin: api.OriginSystem,
		Title: "Imported history", Status: api.RunSucceeded, CreatedAt: t.tx.Now, StartedAt: t.tx.Now, FinishedAt: t.tx.Now,
	}
	t.starts = slices.Insert(t.starts, 0, moving.Start{RunID: r.ID})
	return r.ID, moving.PutRun(t.tx, r, "")
}

// replyGoesOn begins a new round, unless the open one can take more of its reply.
func (t *transcript) replyGoesOn(can bool, runID string, meta *api.EventMeta) error {
	if can && t.round.RunID != "" && t.next.IsEmpty() {
		return nil
	}
	err := t.closeRound()
	t.round = store.Round{SessionID: t.sessionID, Number: t.round.Number + 1, RunID: runID, ThroughSeq: t.seq, Meta: *cmp.Or(meta, &api.EventMeta{})}
	t.input, t.next = t.next, prompt.Imported{}
	return err
}

func (t *transcript) openCall(loggedID string) int {
	return slices.IndexFunc(t.calls, func(call loggedCall) bool { return !call.Closed && call.loggedID == loggedID })
}

func (t *transcript) addCall(runID string, p api.Payload) error {
	hasOpen := slices.ContainsFunc(t.calls, func(call loggedCall) bool { return !call.Closed })
	if err := t.replyGoesOn(len(t.calls) == 0 || hasOpen, runID, p.Meta); err != nil {
		return err
	}
	arguments := string(asJSON(p.Input))
	if !strings.HasPrefix(arguments, "{") {
		arguments = "{}"
	}
	t.called++
	t.numbers[t.round.RunID]++
	call := store.ToolCall{
		RunID: t.round.RunID, Number: t.numbers[t.round.RunID], SessionID: t.sessionID, Round: t.round.Number, Arguments: arguments, Attempts: 1,
		ProviderID: fmt.Sprintf("i%08d", t.called), Name: cmp.Or(cliptext.Bytes(notInToolNames.ReplaceAllString(p.Name, "_"), maxNameBytes), "unknown"),
	}
	t.reply.Calls = append(t.reply.Calls, llm.Call{ID: call.ProviderID, Name: call.Name, Arguments: arguments})
	t.calls = append(t.calls, loggedCall{call, p.ID})
	return store.AddToolCall(t.tx, &call)
}

func (t *transcript) addResult(p api.Payload) error {
	text := cmp.Or(p.Content, string(asJSON(p.Output)))
	if p.Error != "" {
		text = store.ErrorPrefix + p.Error
	}
	i := t.openCall(p.ToolCallID)
	if i < 0 {
		if len(text) > prompt.ResultLimit {
			text = cliptext.Bytes(text, prompt.ResultLimit) + "\n[Cut]"
		}
		t.next.AddLooseResult(p.Name, text, p.Actor == api.ActorUser)
		return nil
	}
	call := &t.calls[i].ToolCall
	call.Result, call.Failed, call.Closed = text, p.Error != "", true
	if len(text) > prompt.ResultLimit {
		id, err := files.Prepare([]byte(text)).Keep(t.tx, t.account)
		if err != nil {
			return err
		}
		call.ContentID, call.Result = id, prompt.Excerpt(call.ID(), text, int64(len(text)))
	}
	return store.SaveResult(t.tx, *call)
}

func (t *transcript) closeRound() (err error) {
	if t.round.RunID == "" {
		return nil
	}
	if t.round.Body, err = t.input.Body(t.results, t.reply); err != nil {
		return err
	}
	t.results = nil
	for _, call := range t.calls {
		if !call.Closed {
			call.Result, call.Failed = noResult, true
			err = cmp.Or(err, store.SaveResult(t.tx, call.ToolCall))
		}
		t.results = append(t.results, call.ToolCall)
	}
	t.reply, t.calls = llm.Message{}, nil
	return cmp.Or(err, store.AddRound(t.tx, t.round))
}

// end gives unanswered input a round with an empty reply, which is never sent.
func (t *transcript) end() error {
	if !t.next.IsEmpty() {
		runID, err := t.run()
		if err := cmp.Or(err, t.replyGoesOn(false, runID, nil)); err != nil {
			return err
		}
	}
	err := t.closeRound()
	for runID := range t.numbers {
		err = cmp.Or(err, moving.CountRows(t.tx, runID))
	}
	return err
}
