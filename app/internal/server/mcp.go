package server

import (
	"github.com/seed-agents/seed-agents/exec/mcptools"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/wire/netguard"
)

func (s *server) mcpServers(db *database.DB, vault *secrets.Vault) *mcptools.Directory {
	return mcptools.New(mcptools.Config{
		DB: db, Vault: vault, Web: s.config.Outbound.Client(netguard.ByOwner), Plugins: s.config.Plugins,
		QuotaMiB: s.config.Quotas.StorageMiB, Version: s.api.Version.Version, Log: s.log,
	})
}
