package remote

import (
	"cmp"
	"iter"
	"slices"

	"github.com/seed-agents/seed-agents/wire/api"
)

// PageSize is the most that the server lists at once.
const PageSize int64 = 200

// Pages yields the items of each page that next fetches, until it says that there are no more.
func Pages[T any](next func() (items []T, more bool, err error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for {
			items, more, err := next()
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if !more {
				return
			}
		}
	}
}

// Take collects up to limit items, or all for 0, and reports whether there were more.
func Take[T any](items iter.Seq2[T, error], limit int) (taken []T, more bool, _ error) {
	for item, err := range items {
		if err != nil {
			return nil, false, err
		}
		if len(taken) == limit && limit > 0 {
			return taken, true, nil
		}
		taken = append(taken, item)
	}
	return taken, false, nil
}

// Agents lists the agents that the account owns or has joined. It asks once.
func (s *Server) Agents() ([]api.AgentInfo, error) {
	if s.agents == nil {
		listed, err := Call(s, &api.ListAgents{})
		if err != nil {
			return nil, err
		}
		s.agents = append([]api.AgentInfo{}, listed.Agents...)
	}
	return s.agents, nil
}

// AgentName is an agent's name, or its id if the account's list does not have it.
func (s *Server) AgentName(id string) string {
	agents, _ := s.Agents() // the id will do
	if at := slices.IndexFunc(agents, func(a api.AgentInfo) bool { return a.ID == id }); at >= 0 {
		return agents[at].Definition.Name
	}
	return id
}

// AgentIDs is the id alone, or every agent's if it is empty.
func (s *Server) AgentIDs(id string) (ids []string, _ error) {
	if id != "" {
		return []string{id}, nil
	}
	agents, err := s.Agents()
	for _, agent := range agents {
		ids = append(ids, agent.ID)
	}
	return ids, err
}

// Sessions yields sessions, the latest updated first.
func (s *Server) Sessions(request api.ListSessions) iter.Seq2[api.SessionInfo, error] {
	request.Limit = new(PageSize)
	return Pages(func() ([]api.SessionInfo, bool, error) {
		page, err := Call(s, &request)
		if err != nil {
			return nil, false, err
		}
		request.Cursor = page.NextCursor
		return page.Sessions, page.NextCursor != nil, nil
	})
}

// Runs yields the runs of a tree, oldest first, or of a session or an agent, newest first.
func (s *Server) Runs(request api.ListRuns) iter.Seq2[api.RunInfo, error] {
	request.Limit = new(PageSize)
	return Pages(func() ([]api.RunInfo, bool, error) {
		page, err := Call(s, &request)
		if err != nil {
			return nil, false, err
		}
		request.Cursor = page.NextCursor
		return page.Runs, page.NextCursor != "", nil
	})
}

// LatestRuns is Take of Runs, over every agent if the request names nothing.
func (s *Server) LatestRuns(request api.ListRuns, limit int) (runs []api.RunInfo, more bool, _ error) {
	if request.SessionID != "" {
		return Take(s.Runs(request), limit)
	}
	agents, err := s.AgentIDs(request.AgentID)
	if err != nil {
		return nil, false, err
	}
	for _, request.AgentID = range agents {
		some, others, err := Take(s.Runs(request), limit)
		if err != nil {
			return nil, false, err
		}
		runs, more = append(runs, some...), more || others
	}
	slices.SortStableFunc(runs, func(a, b api.RunInfo) int { return cmp.Compare(b.CreatedAt, a.CreatedAt) })
	if limit > 0 && len(runs) > limit {
		return runs[:limit], true, nil
	}
	return runs, more, nil
}

// Triggers lists the triggers of an agent, or of every agent if the id is empty.
func (s *Server) Triggers(agentID string) (triggers []api.AgentTriggerInfo, _ error) {
	agents, err := s.AgentIDs(agentID)
	for _, id := range agents {
		listed, err := Call(s, &api.ListAgentTriggers{AgentID: id})
		if err != nil {
			return nil, err
		}
		triggers = append(triggers, listed.Triggers...)
	}
	return triggers, err
}

// Questions yields questions, oldest first.
func (s *Server) Questions(request api.ListQuestions) iter.Seq2[api.Question, error] {
	request.Limit = new(PageSize)
	return Pages(func() ([]api.Question, bool, error) {
		page, err := Call(s, &request)
		if err != nil || len(page.Questions) == 0 {
			return nil, false, err
		}
		request.After = page.Questions[len(page.Questions)-1].ID
		return page.Questions, len(page.Questions) == int(PageSize), nil
	})
}

// Usage yields each agent's days, the latest first.
func (s *Server) Usage(request api.GetUsageReport) iter.Seq2[api.AgentDay, error] {
	request.Limit = new(PageSize)
	return Pages(func() ([]api.AgentDay, bool, error) {
		page, err := Call(s, &request)
		if err != nil {
			return nil, false, err
		}
		request.Cursor = page.NextCursor
		return page.Days, page.NextCursor != nil, nil
	})
}
