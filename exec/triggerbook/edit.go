package triggerbook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/markdown"
)

// RecoveryPrompt is the prompt of a tool or script trigger that gives none.
const RecoveryPrompt = "This trigger's tool or script failed. Find out why, repair what you can, and say what happened."

// Edit is a patch that Check has passed, with its parts in their stored form.
type Edit struct {
	api.TriggerPatch
	// path is what comes before a field's name in an error.
	path string
	// blocks and text are the prompt, if it has one that is not blank.
	blocks []api.Block
	text   string
}

// Whole returns the patch that replaces every part of a rule with the input's.
func Whole(in api.TriggerInput) api.TriggerPatch {
	return api.TriggerPatch{
		Name: in.Name, Source: &in.Source, Prompt: cmp.Or(in.Prompt, &api.Prompt{}), Enabled: cmp.Or(in.Enabled, new(true)),
		Continuation: cmp.Or(in.Continuation, &api.TriggerContinuation{Kind: api.ContinueNewThread}),
		Overlap:      cmp.Or(in.Overlap, api.OverlapAllow), CatchUp: cmp.Or(in.CatchUp, api.CatchUpLatest),
		CooldownMs: &in.CooldownMs, Budget: cmp.Or(in.Budget, &api.FiringBudget{}), Exact: true,
	}
}

// Check does all the checking that needs no transaction. It may ask a site about a URL, and
// compile a script. path, such as "patch.", starts the names of fields in errors.
func (b *Book) Check(ctx context.Context, path string, patch api.TriggerPatch) (Edit, error) {
	return b.check(ctx, path, patch, b.Web)
}

// check reaches sites other than the operator's with web.
func (b *Book) check(ctx context.Context, path string, patch api.TriggerPatch, web *http.Client) (Edit, error) {
	edit := Edit{TriggerPatch: patch, path: path}
	if patch.Source != nil {
		source, err := b.resolveURLs(ctx, *patch.Source, web)
		if err == nil {
			source, err = triggerrule.Source(source)
		}
		if edit.Source = &source; err != nil {
			return edit, invalid("%ssource.%v", path, err)
		}
	}
	if patch.Continuation != nil {
		does, err := triggerrule.Continuation(*patch.Continuation)
		if edit.Continuation = &does; err != nil {
			return edit, invalid("%scontinuation.%v", path, err)
		}
		if err := b.lint(ctx, path, does); err != nil {
			return edit, err
		}
	}
	if patch.Prompt != nil {
		var err error
		if edit.blocks, edit.text, err = markdown.ReadPrompt(*patch.Prompt); err != nil && !errors.Is(err, markdown.ErrEmptyPrompt) {
			return edit, invalid("%sprompt %v", path, err)
		}
	}
	return edit, nil
}

func (b *Book) lint(ctx context.Context, path string, does api.TriggerContinuation) error {
	if does.Kind != api.ContinueScript {
		return nil
	}
	failure, err := b.Scripts.Lint(ctx, does.Script)
	switch {
	case failure == nil:
		return err
	case failure.Line > 0:
		return invalid("%scontinuation.script fails at line %d: %s", path, failure.Line, failure.Message)
	}
	return invalid("%scontinuation.script cannot run: %s", path, failure.Message)
}

// resolveURLs replaces the web URLs that only their site can turn into an address.
func (b *Book) resolveURLs(ctx context.Context, source api.TriggerSource, web *http.Client) (_ api.TriggerSource, err error) {
	for name, field := range map[string]*string{"resource": &source.Resource, "resourcePrefix": &source.ResourcePrefix} {
		if _, unreadable := triggerrule.Resource(*field); unreadable != nil && triggerrule.IsWebURL(*field) {
			id, _, err := b.Site.Resolve(ctx, *field, web)
			if err != nil {
				return source, fmt.Errorf("%s is a web URL whose document was not found (%w); give its hm:// address", name, err)
			}
			*field = id.String()
		}
	}
	source.Conditions = slices.Clone(source.Conditions)
	for i := range source.Conditions {
		if leaf := &source.Conditions[i].Source; leaf.Conditions == nil && err == nil {
			*leaf, err = b.resolveURLs(ctx, *leaf, web)
		}
	}
	return source, err
}

// Apply changes t's document as an edit says, and stores nothing.
func (b *Book) Apply(q database.Reader, t *store.Trigger, edit Edit, by Author) error {
	if t.MergedInto != "" {
		return api.Errorf(http.StatusConflict, "This trigger was combined into %s; edit that one", t.MergedInto)
	}
	before := t.TriggerDocument
	t.Name, t.Enabled = cmp.Or(edit.Name, t.Name), *cmp.Or(edit.Enabled, &t.Enabled)
	if source := edit.Source; source != nil && (edit.Exact || !triggerrule.EchoesSource(*source, t.Source, by.Protocol)) {
		t.Source = *source
	}
	if does := edit.Continuation; does != nil && (edit.Exact || !triggerrule.EchoesContinuation(*does, t.Continuation)) {
		if t.Continuation = does; reflect.DeepEqual(*does, api.TriggerContinuation{Kind: api.ContinueNewThread}) {
			t.Continuation = nil
		}
	}
	if by.RunID != "" || edit.Unrestrict {
		t.Authority = by.Authority
	}
	switch isWebhook := t.Source.Type == api.SourceWebhook; {
	case t.Version > 0 && isWebhook != (before.Source.Type == api.SourceWebhook):
		return invalid("A trigger's source cannot be changed to or from webhook; make a new trigger")
	case edit.RotateSecret && !isWebhook:
		return invalid("%srotateSecret applies only to a webhook", edit.path)
	}
	return cmp.Or(edit.applyPrompt(t), edit.applySettings(t, by), b.checkReach(q, t, before, edit.path))
}

func (edit Edit) applyPrompt(t *store.Trigger) (err error) {
	does := t.Does()
	switch {
	case edit.Prompt == nil:
		return nil
	case edit.text != "":
	case does.Message != "":
		edit.blocks, edit.text, err = markdown.ReadPrompt(api.Prompt{Markdown: does.Message})
		does.Message, t.Continuation = "", &does // it is the prompt now, where every client can edit it
	case triggerrule.IsHeadless(does):
		edit.blocks, edit.text, err = markdown.ReadPrompt(api.Prompt{Markdown: RecoveryPrompt})
	default:
		return invalid("%sprompt is required, unless the continuation is a tool or a script", edit.path)
	}
	if err != nil {
		return invalid("%scontinuation.message %v", edit.path, err)
	}
	// The same prompt in its other form is no new version.
	if asText := edit.Prompt.Blocks == nil; asText && edit.text != t.PromptText || !asText && !reflect.DeepEqual(edit.blocks, t.Prompt) {
		t.Prompt, t.PromptText = edit.blocks, edit.text
	}
	return nil
}

// checkReach refuses a new source or continuation that names what the agent cannot reach.
func (b *Book) checkReach(q database.Reader, t *store.Trigger, before store.TriggerDocument, path string) error {
	does := t.Does()
	if t.Authority.Policy != (api.RunPolicy{}) && (does.Kind == api.ContinueWake || does.Kind == api.ContinueAppendTo) {
		return invalid("%scontinuation cannot be %s, which reaches other runs, in a trigger that a narrowed run wrote", path, does.Kind)
	}
	if other := t.Source.AgentID; other != "" && other != before.Source.AgentID {
		if ok, err := Reaches(q, t, other); !ok {
			return cmp.Or(err, invalid("%ssource.agentId names no agent whose runs this one can see, so it would never fire", path))
		}
	}
	switch earlier := before.Does(); {
	case does.Tool != "" && does.Tool != earlier.Tool:
		return b.checkTool(q, t.AgentID, does.Tool, path)
	case does.SessionID != "" && does.SessionID != earlier.SessionID:
		_, err := Target(q, t.AgentID, does.SessionID)
		if refusal, ok := errors.AsType[*api.Error](err); ok {
			return invalid("%scontinuation.sessionId cannot be used: %s", path, refusal.Message)
		}
		return err
	}
	return nil
}

func (b *Book) checkTool(q database.Reader, agentID, name, path string) error {
	agent, err := store.GetAgent(q, agentID)
	if err != nil || name == "read" || name == "write" {
		return err
	}
	if has, err := b.HasTool(q, agent, name); !has {
		return cmp.Or(err, invalid("%scontinuation.tool must be read, write or one of the agent's tools, not %q", path, name))
	}
	return nil
}
