package crash

import (
	"encoding/json"

	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// entry is what the audit reads of a journal's entry.
type entry struct {
	Kind                           string
	CallSeq                        int
	WakeAt, TimeoutAt              int64
	Input, Match, Output, Delivery json.RawMessage
	Error                          struct{ Message string }
}

// opens has, for each kind of outcome, the kind of entry that it settles.
var opens = map[string]string{api.EntryResult: api.EntryCall, api.EntryFired: api.EntryTimer, api.EntryEvent: api.EntryWait}

// timerLabel stands for the label that a sleep does not have.
const timerLabel = "(timer)"

// readJournal adds a script's effects to calls, by label. It checks the journal's own shape.
func (a *actor) readJournal(run api.RunInfo, calls map[string][]*loggedCall) {
	journal := read(a, &api.GetRunJournal{RunID: run.ID})
	if journal == nil {
		return
	}
	var opened []entry
	var logged []*loggedCall
	for i, info := range journal.Entries {
		var e entry
		err := json.Unmarshal([]byte(jsonOf(info.Entry)), &e)
		opener, settles := opens[e.Kind]
		switch n := e.CallSeq - 1; {
		case err != nil || info.Seq != int64(i+1):
			a.violate(ruleJournal, "entry %d of %s has seq %d (%v)", i+1, run.Title, info.Seq, err)
		case !settles && n == len(opened):
			c := &loggedCall{key: store.ToolCall{RunID: run.ID, Number: e.CallSeq}.ID(), run: run}
			opened, logged = append(opened, e), append(logged, c)
			calls[e.label()] = append(calls[e.label()], c)
		case !settles || n < 0 || n >= len(opened) || opened[n].Kind != opener:
			a.violate(ruleJournal, "entry %d of %s is a %s with callSeq %d, after %d effects", i+1, run.Title, e.Kind, e.CallSeq, len(opened))
		case e.Delivery == nil && info.CreatedAt < max(opened[n].WakeAt, opened[n].TimeoutAt):
			a.violate(ruleJournal, "entry %d of %s ends a wait before its time", i+1, run.Title)
		default:
			output, _ := dagcbor.FromJSON(append(e.Output, e.Delivery...)) // it has at most one
			logged[n].results = append(logged[n].results, api.Payload{Output: output, Error: e.Error.Message})
		}
	}
	// A wait that its script's end cuts short has no outcome. A call always has.
	for n, c := range logged {
		if len(c.results) > 1 || len(c.results) == 0 && opened[n].Kind == api.EntryCall {
			a.violate(ruleJournal, "the %s with callSeq %d of %s has %d outcomes", opened[n].Kind, n+1, run.Title, len(c.results))
		}
	}
	a.count("journal entries audited", len(journal.Entries))
}

func (e entry) label() string {
	if e.Kind == api.EntryTimer {
		return timerLabel
	}
	var fields struct{ Label, Content, Title, Question, Signal string }
	_ = json.Unmarshal(append(e.Input, e.Match...), &fields) // it has at most one
	return fields.Label + fields.Content + fields.Title + fields.Question + fields.Signal
}
