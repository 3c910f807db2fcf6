package apply

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/seed-agents/seed-agents/app/internal/remote"
	"github.com/seed-agents/seed-agents/app/internal/suggest"
	"github.com/seed-agents/seed-agents/exec/script"
	"github.com/seed-agents/seed-agents/exec/triggerbook"
	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/markdown"
)

func (p *Plan) planTriggers() error {
	scripts := script.NewHost(script.Options{MaxProcesses: 1})
	defer scripts.Close()
	for i, in := range p.file.Triggers {
		part := fmt.Sprintf("triggers[%d]", i)
		if slices.ContainsFunc(p.file.Triggers[:i], func(earlier api.TriggerInput) bool { return remote.SameName(earlier.Name, in.Name) }) {
			p.fault(part, "name %q is that of an earlier trigger", in.Name)
		}
		if in.Source.AgentID != "" {
			if err := p.resolve(remote.Agent, part, "source.agentId", &in.Source.AgentID, ""); err != nil {
				return err
			}
		}
		if err := p.normalize(part, &in); err != nil {
			p.fault(part, "%v", err)
			continue
		}
		differs, err := p.planTrigger(part, in)
		if err == nil && differs && in.Continuation.Kind == api.ContinueScript {
			var failure *script.Failure
			if failure, err = scripts.Lint(p.ctx, in.Continuation.Script); failure != nil {
				p.fault(part, "continuation.script fails at its line %d: %s", max(failure.Line, 1), failure.Message)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// normalize puts a trigger through the server's own checks, which also give its stored form.
func (p *Plan) normalize(part string, in *api.TriggerInput) (err error) {
	given := *in
	if in.Source, err = triggerrule.Source(in.Source); err != nil {
		return fmt.Errorf("source.%w", err)
	}
	does, err := triggerrule.Continuation(*cmp.Or(in.Continuation, &api.TriggerContinuation{Kind: api.ContinueNewThread}))
	if in.Continuation = &does; err != nil {
		return fmt.Errorf("continuation.%w", err)
	}
	if field := droppedField(given, *in); field != "" {
		return fmt.Errorf("%s does not go with the type or kind beside it, and would have no effect", field)
	}
	if in.Prompt == nil && does.Message != "" {
		in.Prompt, does.Message = &api.Prompt{Markdown: does.Message}, ""
	}
	switch _, _, err := markdown.ReadPrompt(*cmp.Or(in.Prompt, new(api.Prompt))); {
	case errors.Is(err, markdown.ErrEmptyPrompt) && triggerrule.IsHeadless(does):
		in.Prompt = nil
	case errors.Is(err, markdown.ErrEmptyPrompt):
		return errors.New("prompt is required, unless the continuation is a tool or a script")
	case err != nil:
		return fmt.Errorf("prompt %w", err)
	}
	if does.Tool != "" && !slices.Contains(p.callable, does.Tool) {
		// The tools of an MCP server that has not been reached yet are unknown here.
		report := p.fault
		if strings.Contains(does.Tool, "__") {
			report = p.warn
		}
		report(part, "continuation.tool names %q, which the agent does not have%s", does.Tool, suggest.Hint(does.Tool, p.callable))
	}
	return nil
}

// respelled are the fields that the stored form may hold in another way.
var respelled = []string{"mentionedAccount", "timesOfDay", "onFailure"}

// droppedField is the path of a field that normal lacks. The server would ignore it in silence.
func droppedField(given, normal api.TriggerInput) (dropped string) {
	asJSON := func(t api.TriggerInput) gjson.Result {
		text, _ := json.Marshal(t) // it was read from the file
		return gjson.ParseBytes(text)
	}
	var compare func(path string, given, normal gjson.Result)
	compare = func(path string, given, normal gjson.Result) {
		for key, value := range given.ForEach {
			kept, at := normal.Get(gjson.Escape(key.String())), path+"."+key.Str
			if given.IsArray() {
				at = fmt.Sprintf("%s[%d]", path, key.Int())
			}
			if !kept.Exists() && given.IsObject() && !slices.Contains(respelled, key.Str) {
				dropped = cmp.Or(dropped, at[1:])
			} else if kept.Type == gjson.JSON {
				compare(at, value, kept)
			}
		}
	}
	compare("", asJSON(given), asJSON(normal))
	return dropped
}

func (p *Plan) planTrigger(part string, in api.TriggerInput) (differs bool, _ error) {
	change := Change{Kind: "trigger", Name: in.Name, part: part, send: func() error {
		return send(p, &api.CreateAgentTrigger{AgentID: p.AgentID, Trigger: in, ClientRequestID: rand.Text()})
	}}
	named := slices.DeleteFunc(slices.Clone(p.now.triggers), func(t api.AgentTriggerInfo) bool { return !remote.SameName(t.Name, in.Name) })
	if len(named) == 0 {
		return add(p, change, nil, plainTrigger(in))
	}
	stored := named[0]
	if len(named) > 1 {
		p.fault(part, "name %q is that of %d of the agent's triggers; delete all but one with `seed-agents triggers delete`", in.Name, len(named))
	}
	if (in.Source.Type == api.SourceWebhook) != (stored.Source.Type == api.SourceWebhook) {
		p.fault(part, "source.type cannot change to or from webhook; give the trigger a new name, and use --prune")
	}
	// A trigger that a person has switched off, or that has had its one time, stays off unless the file says.
	in.Enabled = cmp.Or(in.Enabled, &stored.Enabled)
	change.send = func() error {
		return send(p, &api.UpdateAgentTrigger{TriggerID: stored.ID, Patch: triggerbook.Whole(in), ExpectedUpdatedAt: &stored.UpdatedAt})
	}
	return add(p, change, new(storedTrigger(stored)), plainTrigger(in))
}

func storedTrigger(t api.AgentTriggerInfo) api.TriggerInput {
	return plainTrigger(api.TriggerInput{
		Name: t.Name, Source: *cmp.Or(t.ExactSource, &t.Source), Prompt: new(asWritten(t.Prompt, t.PromptText)), Enabled: &t.Enabled,
		Continuation: cmp.Or(t.ExactContinuation, t.Continuation), TriggerSettings: t.TriggerSettings,
	})
}

// plainTrigger leaves out every default.
func plainTrigger(t api.TriggerInput) api.TriggerInput {
	if t.Prompt != nil {
		t.Prompt = new(plainPrompt(*t.Prompt))
		if t.Prompt.Markdown == triggerbook.RecoveryPrompt && t.Continuation != nil && triggerrule.IsHeadless(*t.Continuation) {
			t.Prompt = nil
		}
	}
	if reflect.DeepEqual(t.Continuation, &api.TriggerContinuation{Kind: api.ContinueNewThread}) {
		t.Continuation = nil
	}
	if t.Enabled != nil && *t.Enabled {
		t.Enabled = nil
	}
	if t.Overlap == api.OverlapAllow {
		t.Overlap = ""
	}
	if t.CatchUp == api.CatchUpLatest {
		t.CatchUp = ""
	}
	t.Budget = nilIfZero(t.Budget)
	return t
}
