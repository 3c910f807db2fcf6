package runs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// PostTriggered logs a firing's message, and queues run to answer it. It changes nothing
// and returns ErrBusy if the session can take no more just now.
func (e *Engine) PostTriggered(tx *database.Tx, session *store.Session, run *store.Run, message api.Payload) error {
	if session.Status == api.SessionStreaming {
		err := checkCanQueue(tx, session)
		if _, refused := errors.AsType[*api.Error](err); refused {
			return ErrBusy
		}
		if err != nil {
			return err
		}
	}
	if _, err := store.AppendEvent(tx, session, store.NewEvent{Payload: message, Input: true}); err != nil {
		return err
	}
	return e.start(tx, session, run)
}

// StartScript queues a script that has no parent.
func (e *Engine) StartScript(tx *database.Tx, run *store.Run, input json.RawMessage) error {
	return e.within(tx, func(c *change) error { return c.createScript(run, input) })
}

// NarrowTools applies a list of tools, if there is one, to a new run as a delegation does.
func (e *Engine) NarrowTools(q database.Reader, run *store.Run, tools *[]string) error {
	if tools == nil {
		return nil
	}
	agent, err := store.GetAgent(q, run.AgentID)
	if err != nil {
		return err
	}
	named, err := e.permissionsOf(q, agent, tools)
	run.Spec.Config.Policy.Tools = e.Tools.Narrow(run.Spec.Config.Policy.Tools, named)
	return err
}

// Wake gives a trigger's signal to the oldest wait that takes it, and returns the id of
// that wait's run, or "" if there is none. It answers no question and ends no pause.
func (e *Engine) Wake(tx *database.Tx, to store.Listener, payload json.RawMessage) (runID string, err error) {
	if to.RunID != "" { // a rule knows only the id that a script began with
		if to.RunID, err = store.LatestLap(tx, to.RunID); err != nil {
			return "", err
		}
	}
	w, err := store.OldestListener(tx, to)
	if err != nil || w.RunID == "" {
		return "", err
	}
	delivery, err := store.JSON(struct {
		Source  string          `json:"source"`
		Signal  string          `json:"signal"`
		Payload json.RawMessage `json:"payload"`
	}{api.OriginTrigger, to.Signal, payload})
	if err != nil {
		return "", err
	}
	return w.RunID, e.ifLive(w.RunID, func(s step) error {
		return cmp.Or(s.expireWaits(), s.endScriptWait(w, store.Entry{Kind: api.EntryEvent, WaitID: waitID(w), Delivery: delivery}))
	})(tx)
}

// bindToThread keeps a later run in a trigger's thread within the prompt, authority and
// budget shares of the first. It is a tree of its own.
func (c *change) bindToThread(run *store.Run, firstID string) error {
	first, err := store.GetRun(c.tx, firstID)
	if err != nil {
		return fmt.Errorf("read the first run of a trigger's thread: %w", err)
	}
	own := run.Spec
	run.Spec, run.Spec.Trigger = first.Spec, cmp.Or(own.Trigger, &store.Lineage{})
	run.Spec.Level = max(own.Level, first.Spec.Level)
	for _, share := range own.Shares {
		if !slices.Contains(run.Spec.Shares, share) {
			run.Spec.Shares = append(run.Spec.Shares, share)
		}
	}
	return nil
}
