package actions

import (
	"cmp"
	"errors"
	"net/http"
	"reflect"
	"time"

	"github.com/seed-agents/seed-agents/app/internal/auth"
	"github.com/seed-agents/seed-agents/exec/triggerbook"
	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

const shownFirings = 25

var errTriggerTooNew = &api.Error{
	Status: http.StatusUpgradeRequired, Code: api.CodeProtocolTooOld, Message: "This kind of trigger needs a newer app; please update",
}

func (c *call) triggerAuthor() triggerbook.Author {
	return triggerbook.Author{AccountID: c.AccountID, SignerID: c.SignerID, Protocol: c.Protocol}
}

// checkKnows refuses a source that the caller's client cannot show.
func (c *call) checkKnows(source *api.TriggerSource) error {
	if source != nil && c.Protocol < triggerrule.NeedsProtocol(*source) {
		return errTriggerTooNew
	}
	return nil
}

func (c *call) knownTrigger(q database.Reader, id string) (store.Trigger, error) {
	t, err := store.GetTrigger(q, id)
	return t, cmp.Or(err, c.checkKnows(&t.Source))
}

func listAgentTriggers(c *call, q database.Reader, r *api.ListAgentTriggers) (*api.ListAgentTriggersResponse, error) {
	triggers, err := store.AgentTriggers(q, r.AgentID)
	response := &api.ListAgentTriggersResponse{}
	for _, t := range triggers {
		if c.checkKnows(&t.Source) == nil {
			c.TriggerBook.ShowFeed(&t)
			info := triggerbook.Info(&t, time.Now().UnixMilli())
			if r.IncludePromptText {
				info.PromptText = t.PromptText
			}
			response.Triggers = append(response.Triggers, info)
		}
	}
	return response, err
}

func getAgentTrigger(c *call, q database.Reader, r *api.GetAgentTrigger) (*api.GetAgentTriggerResponse, error) {
	t, err := c.knownTrigger(q, r.TriggerID)
	if err != nil {
		return nil, err
	}
	c.TriggerBook.ShowFeed(&t)
	sessions, sessionsErr := store.TriggerSessions(q, t.ID, maxPage)
	firings, firingsErr := store.LatestFirings(q, t.ID, shownFirings)
	response := &api.GetAgentTriggerResponse{Trigger: triggerbook.Info(&t, time.Now().UnixMilli()), Sessions: sessionInfos(sessions)}
	for _, f := range firings {
		response.Firings = append(response.Firings, f.TriggerFiringInfo)
	}
	if c.access.Role == api.RoleOwner || c.access.Role == api.RoleWriter {
		response.WebhookSecret, err = c.TriggerBook.Secret(q, &t)
	}
	return response, errors.Join(sessionsErr, firingsErr, err)
}

func getTriggerHistory(_ *call, q database.Reader, r *api.GetTriggerHistory) (*api.GetTriggerHistoryResponse, error) {
	if r.CID != "" {
		version, err := store.FindTriggerVersion(q, r.TriggerID, r.CID)
		return &api.GetTriggerHistoryResponse{Versions: []api.TriggerVersion{version}}, err
	}
	versions, err := store.TriggerHistory(q, r.TriggerID)
	return &api.GetTriggerHistoryResponse{Versions: versions}, err
}

func createAgentTrigger(c *call, r *api.CreateAgentTrigger) (mutation, error) {
	if err := c.checkKnows(&r.Trigger.Source); err != nil {
		return nil, err
	}
	edit, err := c.TriggerBook.Check(c.ctx, "trigger.", triggerbook.Whole(r.Trigger))
	return func(tx *database.Tx) (any, error) {
		t := triggerbook.New(c.access.Owner, r.AgentID)
		if err := c.TriggerBook.Save(tx, &t, edit, c.triggerAuthor()); err != nil {
			return nil, err
		}
		secret, err := c.TriggerBook.Secret(tx, &t)
		return &api.CreateAgentTriggerResponse{Trigger: triggerbook.Info(&t, tx.Now), WebhookSecret: secret}, err
	}, err
}

func updateAgentTrigger(c *call, r *api.UpdateAgentTrigger) (mutation, error) {
	if err := c.checkKnows(r.Patch.Source); err != nil {
		return nil, err
	}
	if reflect.DeepEqual(r.Patch, api.TriggerPatch{Exact: r.Patch.Exact}) {
		return nil, invalid("patch must have at least one field, such as name, enabled, source, prompt or continuation")
	}
	edit, err := c.TriggerBook.Check(c.ctx, "patch.", r.Patch)
	return func(tx *database.Tx) (any, error) {
		t, err := c.knownTrigger(tx, r.TriggerID)
		if err = cmp.Or(err, triggerbook.CheckFresh(&t, r.ExpectedUpdatedAt)); err != nil {
			return nil, err
		}
		if err := c.TriggerBook.Save(tx, &t, edit, c.triggerAuthor()); err != nil {
			return nil, err
		}
		response := &api.UpdateAgentTriggerResponse{Trigger: triggerbook.Info(&t, tx.Now)}
		if r.Patch.RotateSecret {
			response.WebhookSecret, err = c.TriggerBook.Secret(tx, &t)
		}
		return response, err
	}, err
}

func deleteAgentTrigger(c *call, tx *database.Tx, r *api.DeleteAgentTrigger) (*api.DeleteAgentTriggerResponse, error) {
	t, err := store.GetTrigger(tx, r.TriggerID)
	if err != nil {
		return nil, err
	}
	return &api.DeleteAgentTriggerResponse{TriggerID: t.ID}, c.TriggerBook.Delete(tx, t, c.triggerAuthor())
}

func combineAgentTriggers(c *call, tx *database.Tx, r *api.CombineAgentTriggers) (*api.UpdateAgentTriggerResponse, error) {
	if err := c.checkKnows(&api.TriggerSource{Type: api.SourceActivity}); err != nil {
		return nil, err
	}
	t, err := store.GetTrigger(tx, r.TriggerID)
	if err != nil {
		return nil, err
	}
	if _, err := auth.Trigger.Require(tx, r.OtherTriggerID, c.AccountID, auth.Write); err != nil {
		return nil, err
	}
	other, err := store.GetTrigger(tx, r.OtherTriggerID)
	if err == nil {
		fresh := cmp.Or(triggerbook.CheckFresh(&t, &r.ExpectedUpdatedAt), triggerbook.CheckFresh(&other, &r.OtherExpectedUpdatedAt))
		err = c.TriggerBook.Combine(tx, &t, &other, r.UseOtherAction, fresh, c.triggerAuthor())
	}
	if err != nil {
		return nil, err
	}
	return &api.UpdateAgentTriggerResponse{Trigger: triggerbook.Info(&t, tx.Now)}, nil
}

func runTriggerNow(c *call, r *api.RunTriggerNow) (mutation, error) {
	fire, err := c.Triggers.PrepareNow(c.ctx, r.TriggerID)
	return func(tx *database.Tx) (any, error) {
		firing, err := fire(tx)
		return &api.RunTriggerNowResponse{Firing: firing}, err
	}, err
}

// triggerContextOf returns nil for a session that no trigger started, or whose trigger has been deleted.
func triggerContextOf(q database.Reader, session store.Session) (*api.TriggerContext, error) {
	if session.StartedByTrigger == nil {
		return nil, nil
	}
	f, err := store.GetFiring(q, session.StartedByTrigger.FiringID)
	if errors.Is(err, store.ErrNoFiring) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	rule, ruleErr := store.FiredDocument(q, &f)
	activity, activityErr := dagcbor.FromJSON(f.Event)
	return &api.TriggerContext{
		TriggerSummary: *session.StartedByTrigger, Prompt: rule.PromptText, PromptBlocks: rule.Prompt, Activity: activity, Status: f.Status, Error: f.Error,
	}, errors.Join(ruleErr, activityErr)
}
