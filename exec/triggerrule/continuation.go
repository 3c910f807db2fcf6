package triggerrule

import (
	"errors"
	"fmt"
	"strings"

	"github.com/seed-agents/seed-agents/exec/script"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Continuation returns a continuation in its stored form, with only the fields of its kind.
func Continuation(given api.TriggerContinuation) (normal api.TriggerContinuation, err error) {
	switch strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(given.Kind)) {
	case "newthread":
		normal = api.TriggerContinuation{
			Kind: api.ContinueNewThread, SystemPrompt: given.SystemPrompt, IncludeAgentSystemPrompt: given.IncludeAgentSystemPrompt, Tools: given.Tools,
		}
	case "wake":
		normal = api.TriggerContinuation{Kind: api.ContinueWake, Signal: given.Signal, RunID: strings.TrimPrefix(given.RunID, "run:"), Payload: given.Payload}
		err = needs("signal", normal.Signal)
	case "tool":
		normal = api.TriggerContinuation{Kind: api.ContinueTool, Tool: given.Tool, Input: given.Input}
		if normal.OnFailure, err = onFailure(given); err == nil {
			err = needs("tool", normal.Tool)
		}
	case "script":
		normal = api.TriggerContinuation{Kind: api.ContinueScript, Script: given.Script, Input: given.Input}
		if normal.OnFailure, err = onFailure(given); err == nil {
			err = under("script cannot be used: ", script.Check(given.Script))
		}
	case "appendto":
		normal = api.TriggerContinuation{Kind: api.ContinueAppendTo, SessionID: strings.TrimPrefix(given.SessionID, "thread:"), Message: given.Message}
		err = needs("sessionId", normal.SessionID)
	default:
		err = fmt.Errorf("kind must be newThread, wake, tool, script or appendTo, not %.40q", given.Kind)
	}
	return normal, err
}

func needs(field, value string) error {
	if value == "" {
		return errors.New(field + " is required")
	}
	return nil
}

func onFailure(given api.TriggerContinuation) (string, error) {
	switch strings.ToLower(given.OnFailure) {
	case "", "none":
		return "", nil
	case api.OnFailureThread:
		return api.OnFailureThread, nil
	}
	return "", fmt.Errorf("onFailure must be none or thread, not %.40q", given.OnFailure)
}

// IsHeadless reports whether a continuation is a run without a model.
func IsHeadless(c api.TriggerContinuation) bool {
	return c.Kind == api.ContinueTool || c.Kind == api.ContinueScript
}

// Does puts a stored continuation into words.
func Does(c api.TriggerContinuation) string {
	recovery := phrase(", and starts a %s if that fails", c.OnFailure)
	switch c.Kind {
	case api.ContinueWake:
		return fmt.Sprintf("sends the signal %q to a waiting run", c.Signal) + phrase(" (run:%s)", c.RunID)
	case api.ContinueTool:
		return "calls " + c.Tool + recovery
	case api.ContinueScript:
		return "runs a script" + recovery
	case api.ContinueAppendTo:
		return "sends a message to thread:" + c.SessionID
	}
	return "starts a new thread"
}
