package verbs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

const (
	threadPrefix = "thread:"

	defaultTranscriptEvents = 200
	maxTranscriptEvents     = 1000
	maxTranscriptBytes      = 256 << 10
	maxLineUnits            = 4000
)

type threadOptions struct {
	Query   string `json:"query"`
	Limit   int64  `json:"limit"`
	FromSeq int64  `json:"fromSeq"`
	ToSeq   int64  `json:"toSeq"`
}

type transcriptOutput struct {
	Summary       string                `json:"summary"`
	SessionID     string                `json:"sessionId"`
	Title         string                `json:"title"`
	Description   string                `json:"description,omitempty"`
	ContinuedFrom *api.ContinuationLink `json:"continuedFrom,omitempty"`
	ContinuedTo   *api.ContinuationLink `json:"continuedTo,omitempty"`
	FromSeq       int64                 `json:"fromSeq"`
	ToSeq         int64                 `json:"toSeq"`
	LastSeq       int64                 `json:"lastSeq"`
	Markdown      string                `json:"markdown"`
}

// Thread is the address of the calling agent's sessions.
func Thread(db *database.DB) Address {
	return Address{Prefix: threadPrefix, Read: query(db,
		"thread: lists your sessions (options.query searches them), and thread:<id> gives one's transcript (options.fromSeq, toSeq, limit).",
		func(q database.Reader, r Request, options threadOptions) (any, error) {
			switch {
			case min(options.Limit, options.FromSeq, options.ToSeq) < 0:
				return nil, errors.New("options.limit, fromSeq and toSeq must not be negative")
			case r.Rest == "":
				return listThreads(q, r.AgentID, options)
			default:
				return readThread(q, r, options)
			}
		})}
}

// readThread gives the range from its start if it has one, and otherwise its end.
func readThread(q database.Reader, r Request, options threadOptions) (any, error) {
	session, err := store.GetSession(q, r.Rest)
	if err == nil && session.AgentID != r.AgentID {
		err = store.ErrNoSession
	}
	if err != nil {
		return nil, err
	}
	limit := min(cmp.Or(options.Limit, defaultTranscriptEvents), maxTranscriptEvents)
	to := min(cmp.Or(options.ToSeq, session.LastSeq), session.LastSeq)
	from := cmp.Or(options.FromSeq, max(1, to-limit+1))
	if from > to && to > 0 {
		return nil, fmt.Errorf("options.fromSeq is past event %d, where this range ends", to)
	}
	var lines []string
	err = store.EachPayload(q, session.ID, from-1, min(to, from+limit-1), func(event api.SessionEvent, payload api.Payload) {
		lines = append(lines, TranscriptLine(event.Seq, payload, maxLineUnits))
	})
	if options.FromSeq == 0 {
		slices.Reverse(lines)
		kept := fitting(lines)
		from, lines = from+int64(len(lines)-len(kept)), kept
		slices.Reverse(lines)
	} else {
		lines = fitting(lines)
	}
	title := cmp.Or(session.Title, "Untitled session")
	return transcriptOutput{
		Summary: fmt.Sprintf("Read thread %q (events: %d)", title, len(lines)), SessionID: session.ID,
		Title: title, Description: session.Description, ContinuedFrom: session.ContinuedFrom, ContinuedTo: session.ContinuedTo,
		FromSeq: from, ToSeq: from + int64(len(lines)) - 1, LastSeq: session.LastSeq, Markdown: strings.Join(lines, "\n"),
	}, err
}

// fitting returns as many of the first lines as a transcript holds.
func fitting(lines []string) []string {
	size := 0
	for i, line := range lines {
		if size += len(line) + 1; size > maxTranscriptBytes {
			return lines[:i]
		}
	}
	return lines
}

// TranscriptLine describes an event, with at most so many UTF-16 units of its text.
func TranscriptLine(seq int64, payload api.Payload, units int) string {
	var who, text string
	switch payload.Type {
	case api.PayloadMessage:
		who, text = payload.Role, payload.Content
	case api.PayloadToolCall:
		input, _ := payload.Input.MarshalJSON() // it was encoded by us
		who, text = cmp.Or(payload.Actor, api.ActorAgent)+" calls "+payload.Name, string(input)
	case api.PayloadToolResult:
		var output struct {
			Summary string `json:"summary"`
		}
		_ = dagcbor.Unmarshal(payload.Output, &output) // a failed call has none
		who, text = payload.Name+" returns", cmp.Or(payload.Error, output.Summary)
	default:
		who, text = payload.Type, payload.Message
	}
	if start, length := cliptext.Units(text, units); length > units {
		text = start + "…"
	}
	// Indenting keeps a message from passing as further events.
	return fmt.Sprintf("[%d] %s: %s", seq, who, strings.ReplaceAll(text, "\n", "\n  "))
}
