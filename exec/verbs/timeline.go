package verbs

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/schema/timeline"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

const (
	timelineEntries    = 40
	maxTimelineEntries = 100
)

type timelineOptions struct {
	Kinds       []string `json:"kinds,omitempty"`
	Tool        string   `json:"tool,omitempty"`
	Failed      bool     `json:"failed,omitempty"`
	OldestFirst bool     `json:"oldestFirst,omitempty"`
	Limit       int64    `json:"limit,omitempty"`
	Cursor      string   `json:"cursor,omitempty"`
}

type timelineOutput struct {
	Summary    string `json:"summary"`
	NextCursor string `json:"nextCursor,omitempty"`
	Markdown   string `json:"markdown"`
}

func (timelineOutput) IsPage() {}

// Scrubber returns a function that removes an agent's secrets from text.
type Scrubber func(q database.Reader, account, agentID string) (func(string) string, error)

// Timeline is the address of what the calling agent has done.
func Timeline(db *database.DB, scrubber Scrubber) Address {
	read := query(db, "timeline: what you did and why, newest first.", func(q database.Reader, r Request, o timelineOptions) (any, error) {
		return readTimeline(q, scrubber, r, o)
	})
	read.Details = "timeline: covers all your runs, and timeline:run:<id>, timeline:thread:<id> or timeline:trigger:<id> one tree, session or trigger. " +
		"Options: kinds (of run, end, message, model, tool, artifact, script, wait, retry, recovery, firing), tool (a name), failed: true, " +
		"oldestFirst: true, limit (up to 100), and cursor (a nextCursor)."
	return Address{Prefix: "timeline:", Read: read}
}

func readTimeline(q database.Reader, scrubber Scrubber, r Request, o timelineOptions) (any, error) {
	// Decoding the options as the action does gives them its checks.
	var request api.GetTimeline
	o.Limit = min(cmp.Or(o.Limit, timelineEntries), maxTimelineEntries)
	encoded, err := dagcbor.Marshal(o)
	if err = cmp.Or(err, api.Decode(encoded, &request)); err != nil {
		return nil, fmt.Errorf("options: %w", err)
	}
	request.NewestFirst = !o.OldestFirst
	if err := selectTimeline(q, r, &request); err != nil {
		return nil, err
	}
	scrub, err := scrubber(q, r.Account, r.AgentID)
	if err != nil {
		return nil, err
	}
	page, err := timeline.Read(q, r.AgentID, &request, scrub)
	if err != nil {
		return nil, err
	}
	lines := make([]string, len(page.Entries))
	for i, entry := range page.Entries {
		lines[i] = timelineLine(entry)
	}
	return timelineOutput{fmt.Sprintf("Read %d entries of the timeline", len(lines)), page.NextCursor, strings.Join(lines, "\n")}, nil
}

func selectTimeline(q database.Reader, r Request, request *api.GetTimeline) (err error) {
	var agentID string
	switch kind, id, _ := strings.Cut(r.Rest, ":"); kind {
	case "":
		return nil
	case "run":
		request.RunID = id
		agentID, err = store.AgentOfRun(q, id)
	case "thread":
		request.SessionID = id
		agentID, err = store.AgentOfSession(q, id)
	case "trigger":
		request.TriggerID = id
		agentID, err = store.AgentOfTrigger(q, id)
	default:
		return errors.New("the address must be timeline:, timeline:run:<id>, timeline:thread:<id> or timeline:trigger:<id>")
	}
	if _, missing := errors.AsType[*api.Error](err); missing || err == nil && agentID != r.AgentID {
		return tool.Refusef(tool.CodeToolError, "this agent has no %s", cliptext.Bytes(r.Rest, 200))
	}
	return err
}

func timelineLine(e api.TimelineEntry) string {
	parts := []string{time.UnixMilli(e.At).UTC().Format("2006-01-02T15:04:05Z"), e.Kind, e.Name, e.Status, e.Code, e.URL}
	if e.Kind == api.TimelineRun || e.Kind == api.TimelineEnd || e.Failed {
		parts = append(parts, "run:"+e.RunID)
	}
	if e.StartedAt != 0 && e.EndedAt != 0 {
		parts = append(parts, fmt.Sprintf("%dms", e.EndedAt-e.StartedAt))
	}
	if e.Usage != nil {
		parts = append(parts, fmt.Sprintf("%d tokens", e.Usage.Total))
	}
	if e.CostUSD != nil {
		parts = append(parts, fmt.Sprintf("$%.4f", *e.CostUSD))
	}
	if e.Attempts > 1 {
		parts = append(parts, fmt.Sprintf("attempt %d", e.Attempts))
	}
	if e.Deadline != 0 {
		parts = append(parts, "until "+time.UnixMilli(e.Deadline).UTC().Format(time.RFC3339))
	}
	line := strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
	if text := cmp.Or(e.Error, e.Text, e.Output, e.Input); text != "" {
		line += fmt.Sprintf(": %q", cliptext.Bytes(text, 200))
	}
	return line
}
