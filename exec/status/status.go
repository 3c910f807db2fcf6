// Package status is the tool with which an agent names and describes its session.
//
// Not for import outside this module.
package status

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
)

// Tool is the status tool.
var Tool = tool.Tool{
	Name:        "status",
	Description: "Set this session's title, or a line on where the work stands, for people's session lists. Use it when either changes a lot. (atomic)",
	Parameters:  json.RawMessage(`{"type":"object","properties":{"title":{"type":"string"},"description":{"type":"string"}}}`),
	ModelOnly:   true,
	Plan:        plan,
}

type input struct {
	Title       string `json:"title"`
	Description string `json:"description"`
}

type output struct {
	Summary     string `json:"summary"`
	OK          bool   `json:"ok"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
}

func plan(call tool.Call) (tool.Operation, error) {
	var in input
	if err := tool.Decode("input", call.Input, &in); err != nil {
		return tool.Operation{}, err
	}
	in.Title, in.Description = strings.TrimSpace(in.Title), strings.TrimSpace(in.Description)
	switch {
	case in == input{}:
		return tool.Operation{}, errors.New("give a title, a description or both")
	case len(in.Title) > store.MaxTitleBytes:
		return tool.Operation{}, fmt.Errorf("input.title must be at most %d bytes", store.MaxTitleBytes)
	case len(in.Description) > store.MaxDescriptionBytes:
		return tool.Operation{}, fmt.Errorf("input.description must be at most %d bytes", store.MaxDescriptionBytes)
	}
	return tool.Operation{Class: tool.Atomic, Commit: func(tx *database.Tx) (any, error) { return apply(tx, call.SessionID, in) }}, nil
}

func apply(tx *database.Tx, sessionID string, in input) (output, error) {
	session, err := store.GetSession(tx, sessionID)
	if err != nil {
		return output{}, err
	}
	out := output{Summary: "Updated the session's status", OK: true, Description: in.Description}
	if in.Description != "" {
		session.Description = in.Description
	}
	if in.Title != "" && session.TitleSource == store.TitleByUser {
		out.Summary = "Kept the title, because a person chose it"
	} else if in.Title != "" {
		session.Title, session.TitleSource, out.Title = in.Title, store.TitleByAgent, in.Title
	}
	return out, store.SaveSession(tx, &session)
}
