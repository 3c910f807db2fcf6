package feed

import (
	"slices"
	"time"

	"github.com/seed-agents/seed-agents/exec/feedmatch"
	"github.com/seed-agents/seed-agents/jobs/triggers"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// maxExchanges is how many times in exchangeWindow one author may fire a trigger by answering its agent in one thread.
const (
	maxExchanges   = 30
	exchangeWindow = time.Hour
)

// Judge tests an event against a trigger at a time. For a match it also returns what to fire the
// trigger with, which lacks only its JSON.
func Judge(q database.Reader, vault *secrets.Vault, t *store.Trigger, e *feedmatch.Event, now int64) (feedmatch.Verdict, triggers.Event, error) {
	own, err := ownAccounts(q, t.AgentID)
	verdict := feedmatch.Source(e, t.Source, own)
	firing := triggers.Event{Key: e.Key, Summary: e.Summary(), Matched: verdict.Conditions}
	if err != nil || !verdict.Matched {
		return verdict, firing, err
	}
	// An agent of another server looks like a person, so only its persistence gives it away.
	if c := e.Comment; c != nil && slices.Contains(own, e.RepliesTo) {
		exchanges, err := store.CountThreadFirings(q, t.ID, c.ThreadRoot, c.Author, now-exchangeWindow.Milliseconds(), now)
		if firing.Loops = exchanges >= maxExchanges; err != nil {
			return verdict, firing, err
		}
	}
	chain, err := chainBehind(q, vault, e)
	return verdict, firing.After(chain), err
}

// ownAccounts lists those that an agent signs as.
func ownAccounts(q database.Reader, agentID string) (accounts []string, _ error) {
	if agentID == "" { // a rule that is only simulated
		return nil, nil
	}
	agent, err := store.GetAgent(q, agentID)
	if err != nil {
		return nil, err
	}
	identities, err := secrets.UsableIdentities(q, agent.Account, agent.Definition, api.RunPolicy{})
	for _, identity := range identities {
		accounts = append(accounts, identity.AccountID)
	}
	return accounts, err
}

// chainBehind lists the triggers that led to an event, if an agent of this server wrote it. That
// took a run which was live at the time, and of those it takes the one with the longest chain.
func chainBehind(q database.Reader, vault *secrets.Vault, e *feedmatch.Event) (chain []string, _ error) {
	signer := e.Author
	if e.Comment != nil {
		signer = e.Comment.Author
	}
	name, holders, err := vault.Holders(q, signer)
	var agents []store.Agent
	for i := 0; i < len(holders) && err == nil; i++ {
		var owned []store.Agent
		owned, err = store.OwnedAgents(q, holders[i])
		agents = append(agents, slices.DeleteFunc(owned, func(a store.Agent) bool { return !slices.Contains(a.Definition.AllSigningKeys(), name) })...)
	}
	until := e.WrittenAt
	if until%1000 == 0 { // a site may give a comment's time in seconds
		until += 999
	}
	for i := 0; i < len(agents) && err == nil; i++ {
		var live []store.Run
		live, err = store.RunsLiveDuring(q, agents[i].ID, e.WrittenAt, until)
		for _, run := range live {
			if lineage := run.Spec.Trigger; lineage != nil && len(lineage.Chain) > len(chain) {
				chain = lineage.Chain
			}
		}
	}
	return chain, err
}
