package apply

import (
	"cmp"
	"slices"

	"github.com/seed-agents/seed-agents/app/internal/agentfile"
	"github.com/seed-agents/seed-agents/app/internal/remote"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/markdown"
)

// state is an agent as the server has it, or empty if there is none yet.
type state struct {
	agent      *api.AgentInfo
	promptText string
	tools      []api.AgentToolInfo
	triggers   []api.AgentTriggerInfo
}

func load(server *remote.Server, agentID string) (s state, _ error) {
	if agentID == "" {
		return s, nil
	}
	agent, err := remote.Call(server, &api.GetAgent{AgentID: agentID, IncludePromptText: true})
	if err != nil {
		return s, err
	}
	tools, err := remote.Call(server, &api.ListAgentTools{AgentID: agentID})
	if err != nil {
		return s, err
	}
	triggers, err := remote.Call(server, &api.ListAgentTriggers{AgentID: agentID, IncludePromptText: true})
	if err != nil {
		return s, err
	}
	s = state{&agent.Agent, agent.PromptText, tools.Tools, slices.DeleteFunc(triggers.Triggers, func(t api.AgentTriggerInfo) bool { return t.MergedInto != "" })}
	slices.SortFunc(s.triggers, func(a, b api.AgentTriggerInfo) int { return cmp.Compare(a.ID, b.ID) }) // oldest first
	return s, nil
}

func (s state) authored() []api.AgentToolInfo {
	return slices.DeleteFunc(slices.Clone(s.tools), func(t api.AgentToolInfo) bool { return t.Kind != "lambda" })
}

// Describe returns the file that an agent matches as it is.
func Describe(server *remote.Server, agentID string) (agentfile.Content, error) {
	now, err := load(server, agentID)
	if err != nil {
		return agentfile.Content{}, err
	}
	content := agentfile.Content{Agent: now.definition()}
	for _, t := range now.authored() {
		content.Tools = append(content.Tools, storedTool(t))
	}
	for _, t := range now.triggers {
		content.Triggers = append(content.Triggers, storedTrigger(t))
	}
	return content, nil
}

func (s state) definition() api.AgentDefinition {
	d := s.agent.Definition
	d.SystemPrompt = asWritten(d.SystemPrompt, s.promptText)
	return plainDefinition(d)
}

// asWritten prefers a stored prompt's text to its blocks, which have lost its line breaks.
func asWritten(blocks api.Prompt, text string) api.Prompt {
	if text == "" {
		return blocks
	}
	return api.Prompt{Markdown: text}
}

// plainPrompt is the text that the server keeps of a prompt.
func plainPrompt(prompt api.Prompt) api.Prompt {
	_, text, _ := markdown.ReadPrompt(prompt) // the plan reports one that cannot be read
	return api.Prompt{Markdown: text}
}

func nilIfZero[T comparable](value *T) *T {
	if value != nil && *value == *new(T) {
		return nil
	}
	return value
}

func nilIfEmpty[T any](list *[]T) *[]T {
	if list != nil && len(*list) == 0 {
		return nil
	}
	return list
}

func distinct[T comparable](items []T) (kept []T) {
	for _, item := range items {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}
