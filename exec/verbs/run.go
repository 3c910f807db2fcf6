package verbs

import (
	"fmt"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

type runOutput struct {
	Summary string `json:"summary"`
	api.RunInfo
	Output map[string]string `json:"output,omitempty"`
}

// Run is the address of a run's record.
func Run(db *database.DB) Address {
	return Address{Prefix: "run:", Read: query(db, "run:<id>: a run's status, usage and error.", readRun)}
}

func readRun(q database.Reader, r Request, _ struct{}) (any, error) {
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
	out := runOutput{Summary: fmt.Sprintf("Read run %q (%s)", run.Title, run.Status), RunInfo: run.Info()}
	if run.Status == api.RunSucceeded && run.AnswerID != "" {
		out.Output = map[string]string{"assistantEventId": run.AnswerID}
	}
	return out, nil
}
