package hub

import (
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// replayedRuns is how many of a tree's latest runs a new subscriber gets besides
// the root. They are read while the writer waits.
const replayedRuns = 500

// treeAudience returns those who follow a run's tree, by its key or through an account.
func (h *Hub) treeAudience(p store.RunPlace) (key string, _ map[*socket]*subscription) {
	tree := topic{kindRun, p.RootID}
	return tree.key(), h.audience(tree, topic{kindAccount, p.Account}, topic{kindJoined, p.AgentID})
}

func (h *Hub) changeRun(run api.RunInfo) {
	key, audience := h.treeAudience(store.RunPlace{Account: run.Account, AgentID: run.AgentID, RootID: run.RootRunID})
	broadcast(audience, api.ChangeFrame{Key: key, Value: run})
}

func (h *Hub) appendEntry(n store.JournalAppended) {
	if key, audience := h.treeAudience(n.RunPlace); len(audience) > 0 {
		broadcast(audience, api.JournalFrame{Key: key, RunJournalEntryInfo: n.Row.Info()})
	}
}

// showRunProgress leaves streamed text to the run's session.
func (h *Hub) showRunProgress(n store.Progress) {
	patch := api.Patch{Activity: n.Patch.Activity, Usage: n.Patch.Usage, Progress: n.Patch.Progress}
	// A root's own activity shows in its session, which whoever follows it has open.
	if patch == (api.Patch{}) || n.RunID == n.RootID && n.SessionID != "" {
		return
	}
	key, audience := h.treeAudience(n.RunPlace)
	broadcast(audience, api.PartialFrame{Key: key, RunID: n.RunID, PartialID: n.PartialID, Patch: patch})
}

// replayTree writes each run as it was when the subscription began, then their journals.
func (h *Hub) replayTree(o *opening) error {
	key := o.key.key()
	for _, run := range o.tree {
		if err := o.write(api.ChangeFrame{Key: key, Value: run.Info()}); err != nil {
			return err
		}
	}
	for _, run := range o.tree {
		for after := o.afterSeq; after < run.Script.Entries && !o.ended.Load(); after += replayPage {
			rows, err := database.Get(h.closing, h.DB, func(q database.Reader) ([]store.JournalRow, error) {
				return store.Journal(q, run.ID, after, min(after+replayPage, run.Script.Entries))
			})
			for i := 0; i < len(rows) && err == nil; i++ {
				err = o.write(api.JournalFrame{Key: key, RunJournalEntryInfo: rows[i].Info()})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// write sends a frame of a replay, unless the subscription has ended.
func (o *opening) write(frame any) error {
	if o.ended.Load() {
		return nil
	}
	return o.socket.writeValue(frame)
}
