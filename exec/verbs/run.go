package verbs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/seed-agents/seed-agents/exec/runtools"
	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// The long fields come last, so that an excerpt keeps the others.
type runOutput struct {
	Summary string `json:"summary"`
	api.RunInfo
	Activity   *api.RunActivity `json:"activity,omitempty"`
	Output     json.RawMessage  `json:"output,omitempty"`
	SourceText string           `json:"sourceText,omitempty"`
}

type runOptions struct {
	Limit         int64 `json:"limit"`
	IncludeInputs bool  `json:"includeInputs"`
}

// Run is the address of a run's record, and where its ancestors steer it.
func Run(db *database.DB) Address {
	return Address{
		Prefix: "run:",
		Read:   query(db, "run:<id>: a run's status, usage and result, or what it is doing now.", readRun),
		Write: &Handler{
			Class: tool.Atomic, Plan: planSteer,
			Help: "run:<id>: content is a message to a live child. options.cancel: true ends it.",
		},
	}
}

func readRun(q database.Reader, r Request, options runOptions) (any, error) {
	if options.Limit < 0 || options.Limit > store.MaxRecentEvents {
		return nil, fmt.Errorf("options.limit must be from 1 to %d", store.MaxRecentEvents)
	}
	run, err := store.GetRun(q, r.Rest)
	if err != nil {
		return nil, err
	}
	if run.AgentID != r.AgentID {
		// Whoever can read a shared agent would see this too, and may have no
		// access to its owner's other agents.
		shared, err := store.IsShared(q, r.AgentID)
		if err != nil {
			return nil, err
		}
		if shared || run.Account != r.Account {
			return nil, store.ErrNoRun
		}
	}
	out := runOutput{Summary: fmt.Sprintf("Read run %q (%s)", run.Title, run.Status), RunInfo: run.Info(), SourceText: run.Spec.Source}
	if !run.Live() {
		out.Output, err = store.Output(q, &run)
		return out, err
	}
	activity, err := store.RunActivity(q, &run, store.ActivityView{
		Now: time.Now().UnixMilli(), Limit: cmp.Or(options.Limit, store.DefaultRecentEvents), Inputs: options.IncludeInputs,
	})
	out.Activity = &activity
	return out, err
}

func planSteer(r Request) (tool.Operation, error) {
	var options struct {
		Cancel bool `json:"cancel"`
	}
	if err := tool.Decode("options", r.Options, &options); err != nil || options.Cancel {
		return tool.Operation{Request: runtools.Cancel{RunID: r.Rest}}, err
	}
	text, err := message(r)
	return tool.Operation{Request: runtools.Steer{RunID: r.Rest, Text: text}}, err
}
