package crash

import (
	_ "embed" // task.js
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
)

//go:embed task.js
var taskScript string

// cappedOutput is what each reply in a tree under a cap claims to cost, if it is allowed that much.
const cappedOutput = 6000

type object = map[string]any

// perform answers a request of a run that has a task.
func (p *player) perform(r *fakemodel.Request, encoded string) fakemodel.Response {
	var t task
	if err := json.Unmarshal([]byte(encoded), &t); err != nil {
		p.violate(ruleLog, "the model was given the task %q, which nobody sent", encoded)
		return fakemodel.Failure(http.StatusBadRequest, "no task")
	}
	response := t.reply(r)
	if strings.HasPrefix(t.ID, budgetsWorkload) {
		response.Usage = fakemodel.Usage{Input: len(r.Raw) / 4, Output: min(r.MaxOutput, cappedOutput)}
		p.bill(treeOf(t.ID)).Add(int64(response.Usage.Input + response.Usage.Output))
		if h := p.hold.Load(); h != nil {
			h.keep(r.Context())
		}
	}
	return response
}

// bill is the tokens that the provider has charged a tree, whether or not its replies arrived.
func (p *player) bill(tree string) *atomic.Int64 {
	tokens, _ := p.bills.LoadOrStore(tree, new(atomic.Int64))
	return tokens.(*atomic.Int64)
}

func (t *task) reply(r *fakemodel.Request) (response fakemodel.Response) {
	results := r.ToolResults()
	done := outcome{Result: fmt.Sprint("result-", r.Number), Seen: map[string]string{}}
	for _, round := range t.Rounds {
		if len(results) < len(round) {
			for _, a := range round {
				response.Calls = append(response.Calls, a.request())
			}
			return response
		}
		for i, a := range round {
			done.Seen[a.Label] = gist(results[i].Text)
		}
		results = results[len(round):]
	}
	switch {
	case t.Typed == 0:
		return fakemodel.Text(jsonOf(done))
	case len(results)+1 < t.Typed:
		return fakemodel.ToolCall("return_result", object{"misfit": true})
	}
	return fakemodel.ToolCall("return_result", done)
}

func (a act) request() fakemodel.Call {
	switch a.Op {
	case opAsk:
		return fakemodel.ToolCall("write", object{"address": "ask:person", "content": a.Label}).Calls[0]
	case opChild:
		return fakemodel.ToolCall("delegate", a.Child.delegation()).Calls[0]
	}
	return call{a.Op, a.Label}.request()
}

func (t *task) delegation() object {
	if t.Script {
		return object{"title": t.ID, "script": taskScript, "input": object{"task": t}}
	}
	input := object{"title": t.ID, "brief": t.text(), "await": !t.Detached}
	if t.Typed > 0 {
		input["output"] = object{"type": "object", "required": []string{"result"}}
	}
	return input
}
