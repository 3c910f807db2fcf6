package triggerbook

import (
	"context"

	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

const (
	mentionPrompt = "Someone mentioned you. Read what they wrote and what it is about, then answer them once."
	maxNameBytes  = 256
)

// AddMentionTrigger has a new agent answer the mentions of its first signing identity, if it has one.
func (b *Book) AddMentionTrigger(tx *database.Tx, agent store.Agent, by Author) error {
	identities, err := secrets.UsableIdentities(tx, agent.Account, agent.Definition, api.RunPolicy{})
	if err != nil || len(identities) == 0 {
		return err
	}
	account, unnamed := triggerrule.Account(identities[0].AccountID)
	if unnamed != nil { // SetSecret can store an identity without an account
		return nil
	}
	// An account's id needs no site, so this check is safe in a transaction.
	edit, err := b.Check(context.Background(), "", Whole(api.TriggerInput{
		Name:   cliptext.Bytes("Mentions of "+agent.Definition.Name, maxNameBytes),
		Source: api.TriggerSource{Type: api.SourceUserMention, MentionedAccounts: []string{account}},
		Prompt: &api.Prompt{Markdown: mentionPrompt},
	}))
	if err != nil {
		return err
	}
	return b.Save(tx, new(New(agent.Account, agent.ID)), edit, by)
}
