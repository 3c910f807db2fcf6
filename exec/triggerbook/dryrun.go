package triggerbook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/exec/verbs"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// shownExamples is how many firings a dry run shows, and how many misses.
const shownExamples = 10

type dryRun struct {
	api.Simulation
	DryRun   bool                 `json:"dryRun"`
	Saved    bool                 `json:"saved"`
	Name     string               `json:"name"`
	Action   string               `json:"action"`
	Examples []api.SimulatedEvent `json:"examples"`
	Misses   []api.SimulatedEvent `json:"misses"`
}

var errRehearsed = errors.New("the write was only tried")

func (o writeOptions) namesTrial() bool {
	return o.Event != nil || o.Recent != 0 || o.From != nil || o.Until != nil
}

func (o writeOptions) trial() (trial api.Trial, err error) {
	fields := map[string]any{"recent": o.Recent}
	if o.Event != nil {
		fields["event"] = o.Event
	}
	for name, moment := range map[string]json.RawMessage{"from": o.From, "until": o.Until} {
		text := string(moment)
		if _ = json.Unmarshal(moment, &text); text != "" && err == nil { // a number stays as it is written
			fields[name], err = readMoment("options."+name, text)
		}
	}
	text, marshalErr := json.Marshal(fields)
	raw, convertErr := dagcbor.FromJSON(text)
	if err = cmp.Or(err, marshalErr, convertErr); err == nil {
		err = api.Decode(raw, &trial)
	}
	return trial, err
}

// rehearse returns the operation that tries a write, or with an empty one the saved trigger. The write
// itself runs in a transaction that is rolled back, so it meets every check that it would for real.
func (w *writing) rehearse(r verbs.Request, write tool.Operation) (tool.Operation, error) {
	trial, err := w.trial()
	return tool.Operation{Class: tool.Repeatable, Perform: func(ctx context.Context, _ []byte) (any, error) {
		if write.Perform != nil {
			if _, err := write.Perform(ctx, nil); err != nil {
				return nil, err
			}
		}
		var before, after *store.Trigger
		err := w.DB.Write(ctx, func(tx *database.Tx) (err error) {
			if before, err = find(tx, r.AgentID, w.name); err == nil && write.Commit != nil {
				_, err = write.Commit(tx)
			}
			if err == nil {
				after, err = find(tx, r.AgentID, w.name)
			}
			return cmp.Or(err, errRehearsed)
		})
		if !errors.Is(err, errRehearsed) {
			return nil, err
		}
		return w.simulate(ctx, before, after, trial)
	}}, err
}

func (w *writing) simulate(ctx context.Context, before, after *store.Trigger, trial api.Trial) (any, error) {
	out := dryRun{DryRun: true, Name: w.name, Action: "update", Examples: []api.SimulatedEvent{}, Misses: []api.SimulatedEvent{}}
	switch {
	case before == nil && after == nil:
		return nil, fmt.Errorf("there is no trigger %q", w.name)
	case after == nil:
		return map[string]any{"summary": fmt.Sprintf("Would delete the trigger %q", before.Name), "dryRun": true, "saved": false, "name": before.Name, "action": "delete"}, nil
	case before == nil:
		out.Action, after.ListeningSince = "create", 0
	case w.CombineWith != "":
		out.Action = "combine"
	case before.CID == after.CID:
		out.Action = "none"
	}
	result, err := w.Simulate(ctx, *after, trial)
	if err != nil {
		return nil, err
	}
	if out.Simulation, out.Name = result.Simulation, after.Name; after.Source.Schedule == nil {
		slices.Reverse(result.Events) // the latest tell most
	}
	out.Summary += " Nothing was saved."
	for _, event := range result.Events {
		list := &out.Misses
		if event.WouldFire {
			list = &out.Examples
		}
		if len(*list) < shownExamples {
			*list = append(*list, event)
		}
	}
	return out, nil
}
