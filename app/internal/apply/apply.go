// Package apply makes an agent on a server match its file. It plans first, with every
// check that can be made without a write, and then sends only what differs.
//
// The API has no transaction across actions. So a new agent is deleted again if a later
// step fails, and an existing one keeps the steps before it, which the next apply skips.
package apply

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/seed-agents/seed-agents/app/internal/agentfile"
	"github.com/seed-agents/seed-agents/app/internal/exit"
	"github.com/seed-agents/seed-agents/app/internal/remote"
	"github.com/seed-agents/seed-agents/wire/api"
)

// What a plan does with the agent, a tool or a trigger.
const (
	Create    = "create"
	Update    = "update"
	Delete    = "delete"
	Unchanged = "unchanged"
	Keep      = "keep" // It is not in the file.
)

// A Change is one step of a plan.
type Change struct {
	Action string `json:"action"`
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Diff   string `json:"diff,omitempty"`

	// part is its path in the file.
	part string
	send func() error
}

// A Plan is what it takes to match a file.
type Plan struct {
	// AgentID is empty until the agent exists.
	AgentID  string   `json:"agentId,omitempty"`
	Changed  bool     `json:"changed"`
	Changes  []Change `json:"changes"`
	Warnings []string `json:"warnings,omitempty"`

	ctx    context.Context
	server *remote.Server
	file   *agentfile.File
	prune  bool
	now    state
	// callable has the names that the agent can call once the plan is carried out.
	callable []string
	faults   []error
}

// Options say which agent a file is for, and what becomes of all that it does not mention.
type Options struct {
	// AgentID is empty for the account's own agent with the file's name, if there is one.
	AgentID string
	Prune   bool
}

// NewPlan changes nothing. Its error lists all that is wrong with the file.
func NewPlan(ctx context.Context, server *remote.Server, file *agentfile.File, o Options) (_ *Plan, err error) {
	p := &Plan{AgentID: o.AgentID, ctx: ctx, server: server, file: file, prune: o.Prune}
	if p.AgentID == "" {
		if p.AgentID, err = ownAgent(server, file.Agent.Name); err != nil {
			return nil, err
		}
	}
	if p.now, err = load(server, p.AgentID); err != nil {
		return nil, err
	}
	for _, plan := range []func() error{p.findCallables, p.planAgent, p.planTools, p.planTriggers, p.planLeftovers} {
		if err := plan(); err != nil {
			return nil, err
		}
	}
	return p, errors.Join(p.faults...)
}

func ownAgent(server *remote.Server, name string) (string, error) {
	agents, err := server.Agents()
	var named []remote.Named
	for _, agent := range agents {
		if agent.AccessRole == api.RoleOwner && remote.SameName(agent.Definition.Name, name) {
			named = append(named, remote.Named{ID: agent.ID, Name: name})
		}
	}
	if len(named) > 1 {
		return "", fmt.Errorf("%w\nName one with --agent", remote.Ambiguous("agent", name, named))
	}
	return append(named, remote.Named{})[0].ID, err
}

func (p *Plan) fault(part, format string, args ...any) {
	p.faults = append(p.faults, exit.Errorf(exit.BadInput, "%s", p.file.Place(part, fmt.Sprintf(format, args...))))
}

func (p *Plan) warn(part, format string, args ...any) {
	p.Warnings = append(p.Warnings, p.file.Place(part, fmt.Sprintf(format, args...)))
}

// add compares a thing as it is, or nil, with what the file makes it, and plans send if they differ.
func add[T any](p *Plan, change Change, before *T, after T) (differs bool, err error) {
	var was string
	if change.Action = Create; before != nil {
		change.Action = Update
		was, err = agentfile.YAML(before)
	}
	becomes, becomesErr := agentfile.YAML(after)
	if differs = was != becomes; differs {
		lines := strings.SplitAfterN(udiff.Unified("server", "file", was, becomes), "\n", 3)
		change.Diff, p.Changed = lines[len(lines)-1], true
	} else {
		change.Action, change.send = Unchanged, nil
	}
	p.Changes = append(p.Changes, change)
	return differs, errors.Join(err, becomesErr)
}

// planLeftovers comes last, and takes triggers before the tools that they may call.
func (p *Plan) planLeftovers() error {
	leftover := func(kind, name string, remove func() error) {
		change := Change{Action: Keep, Kind: kind, Name: name}
		if p.prune {
			change.Action, change.send, p.Changed = Delete, remove, true
		}
		p.Changes = append(p.Changes, change)
	}
	for _, t := range p.now.triggers {
		if !slices.ContainsFunc(p.file.Triggers, func(in api.TriggerInput) bool { return remote.SameName(in.Name, t.Name) }) {
			leftover("trigger", t.Name, func() error { return send(p, &api.DeleteAgentTrigger{TriggerID: t.ID}) })
		}
	}
	for _, t := range p.now.authored() {
		if !slices.ContainsFunc(p.file.Tools, func(in api.AuthoredTool) bool { return in.Name == t.Name }) {
			leftover("tool", t.Name, func() error { return send(p, &api.DeleteAgentTool{AgentID: p.AgentID, Name: t.Name}) })
		}
	}
	return nil
}

func send[R any](p *Plan, request api.Request[R]) error {
	_, err := remote.Call(p.server, request)
	return err
}

// requestField is how the server's messages start, where the file has a part's path.
var requestField = regexp.MustCompile(`^(definition\.|trigger\.|patch\.|tool\.|tool: )`)

// Execute carries the plan out.
func (p *Plan) Execute() error {
	var made []string
	for _, change := range p.Changes {
		if change.send == nil {
			continue
		}
		err := change.send()
		if err == nil {
			made = append(made, fmt.Sprintf("%s %q", change.Kind, change.Name))
			continue
		}
		code, message := exit.Code(err), fmt.Sprintf("%s %s %q: %v", change.Action, change.Kind, change.Name, err)
		if code == exit.BadInput && change.part != "" {
			message = p.file.Place(change.part, requestField.ReplaceAllString(err.Error(), ""))
		}
		_, refused := errors.AsType[*api.Error](err)
		switch {
		case len(made) == 0 && refused && code != exit.Unavailable:
			message += "\nNothing was changed."
		case len(made) == 0:
		case p.now.agent == nil && remote.CleanUp(p.server, &api.DeleteAgent{AgentID: p.AgentID}) == nil:
			message += "\nThe new agent was deleted again, so nothing was changed."
		default:
			message += "\nAlready changed: " + strings.Join(made, ", ") + ". Apply the file again to do the rest."
		}
		return exit.Errorf(code, "%s", message)
	}
	return nil
}
