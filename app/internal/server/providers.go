package server

import (
	"github.com/seed-agents/seed-agents/jobs/providers"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
)

func (s *server) providers(db *database.DB, vault *secrets.Vault) *providers.Directory {
	return &providers.Directory{
		DB: db, Vault: vault, Base: s.config.ModelBase(), Subscriptions: s.config.SubscriptionAuth, BeforeEffect: s.beforeEffect,
	}
}
