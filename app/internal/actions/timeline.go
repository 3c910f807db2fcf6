package actions

import (
	"slices"

	"github.com/seed-agents/seed-agents/jobs/prompt"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/timeline"
	"github.com/seed-agents/seed-agents/wire/api"
)

func getTimeline(c *call, q database.Reader, r *api.GetTimeline) (*api.GetTimelineResponse, error) {
	given := slices.DeleteFunc([]string{r.RunID, r.SessionID, r.TriggerID, r.AgentID}, func(id string) bool { return id == "" })
	if len(given) != 1 {
		return nil, invalid("Give exactly one of runId, sessionId, triggerId and agentId")
	}
	scrub, err := c.TriggerBook.Scrubber(q, c.access.Owner, c.access.AgentID)
	if err != nil {
		return nil, err
	}
	page, err := timeline.Read(q, c.access.AgentID, r, scrub)
	if err == nil && c.access.Role != api.RoleOwner && c.access.Role != api.RoleWriter {
		hideEvents(page.Entries)
	}
	return page, err
}

// hideEvents takes out what a trigger was sent, which is also the input of its script.
// No other action shows that to a reader, who may be anyone.
func hideEvents(entries []api.TimelineEntry) {
	for i, e := range entries {
		if e.Kind == api.TimelineFiring || e.Kind == api.TimelineRun && e.ParentRunID == "" {
			entries[i].Input = ""
		}
	}
}

func getModelRequest(_ *call, q database.Reader, r *api.GetModelRequest) (*api.GetModelRequestResponse, error) {
	if r.Round == nil {
		return prompt.Sent(q, r.SessionID, 0)
	}
	return prompt.Sent(q, r.SessionID, *r.Round)
}
