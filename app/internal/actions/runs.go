package actions

import (
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

func getRun(_ *call, q database.Reader, r *api.GetRun) (*api.GetRunResponse, error) {
	run, err := store.GetRun(q, r.RunID)
	return &api.GetRunResponse{Run: run.Info()}, err
}

func listRuns(_ *call, q database.Reader, r *api.ListRuns) (*api.ListRunsResponse, error) {
	var found []store.Run
	var err error
	switch {
	case r.RootRunID != "":
		found = make([]store.Run, 1) // no run has children
		found[0], err = store.GetRun(q, r.RootRunID)
	case r.SessionID != "":
		found, err = store.SessionRuns(q, r.SessionID, pageSize(r.Limit))
	case r.AgentID != "":
		found, err = store.AgentRuns(q, r.AgentID, pageSize(r.Limit))
	default:
		return nil, invalid("Give one of rootRunId, sessionId and agentId")
	}
	response := &api.ListRunsResponse{}
	for _, run := range found {
		if r.Status == "" || r.Status == run.Status {
			response.Runs = append(response.Runs, run.Info())
		}
	}
	return response, err
}
