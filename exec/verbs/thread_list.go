package verbs

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	defaultThreads = 25
	maxThreads     = 100
	maxQueryBytes  = 1024
	// A search covers this many of the latest sessions, and events among them.
	searchedSessions = 400
	searchedEvents   = 4000
	snippetMargin    = 80 // characters on each side of a match
)

type threadEntry struct {
	Thread       string `json:"thread"`
	Title        string `json:"title,omitempty"`
	Description  string `json:"description,omitempty"`
	Agent        string `json:"agent"`
	AgentID      string `json:"agentId"`
	Status       string `json:"status"`
	ParentThread string `json:"parentThread,omitempty"`
	UpdatedAt    int64  `json:"updatedAt"`
	Snippet      string `json:"snippet,omitempty"`
}

type threadsOutput struct {
	Summary string        `json:"summary"`
	Threads []threadEntry `json:"threads"`
}

func listThreads(q database.Reader, agentID string, options threadOptions) (any, error) {
	if len(options.Query) > maxQueryBytes {
		return nil, errors.New("options.query must be at most 1024 bytes")
	}
	limit := int(min(cmp.Or(options.Limit, defaultThreads), maxThreads))
	filter, search := store.SessionFilter{AgentID: agentID, Limit: limit}, newThreadSearch(options.Query)
	if search != nil {
		filter.Limit = searchedSessions
	}
	agent, agentErr := store.GetAgent(q, agentID)
	sessions, err := store.ListSessions(q, filter)
	if err := errors.Join(agentErr, err); err != nil {
		return nil, err
	}

	threads := []threadEntry{}
	for _, s := range sessions {
		entry := threadEntry{
			Thread: threadPrefix + s.ID, Title: s.Title, Description: s.Description,
			Agent: agent.Definition.Name, AgentID: agentID, Status: s.Status, UpdatedAt: s.UpdatedAt,
		}
		if s.ParentSessionID != "" {
			entry.ParentThread = threadPrefix + s.ParentSessionID
		}
		if search != nil {
			if entry.Snippet, err = search.in(q, s); err != nil {
				return nil, err
			}
			if entry.Snippet == "" {
				continue
			}
		}
		if threads = append(threads, entry); len(threads) == limit {
			break
		}
	}
	return threadsOutput{fmt.Sprintf("Listed threads (found: %d)", len(threads)), threads}, nil
}

type threadSearch struct {
	pattern    *regexp.Regexp
	eventsLeft int64
}

// newThreadSearch returns nil for a blank query.
func newThreadSearch(query string) *threadSearch {
	if query = strings.TrimSpace(query); query == "" {
		return nil
	}
	return &threadSearch{regexp.MustCompile("(?i)" + regexp.QuoteMeta(query)), searchedEvents}
}

// in returns the text around the session's latest match, or "".
func (s *threadSearch) in(q database.Reader, session store.Session) (string, error) {
	snippet := cmp.Or(s.around(session.Title), s.around(session.Description))
	events := min(session.LastSeq, s.eventsLeft)
	s.eventsLeft -= events
	err := store.EachPayload(q, session.ID, session.LastSeq-events, session.LastSeq, func(_ api.SessionEvent, payload api.Payload) {
		snippet = cmp.Or(s.around(payload.Content), snippet)
	})
	return snippet, err
}

func (s *threadSearch) around(text string) string {
	match := s.pattern.FindStringIndex(text)
	if match == nil {
		return ""
	}
	before, after := []rune(text[:match[0]]), []rune(text[match[1]:])
	return string(before[max(0, len(before)-snippetMargin):]) + text[match[0]:match[1]] + string(after[:min(len(after), snippetMargin)])
}
