package server

import (
	"github.com/seed-agents/seed-agents/exec/hmread"
	"github.com/seed-agents/seed-agents/exec/verbs"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/netguard"
)

// newSite returns the client of the operator's Hypermedia site.
func (s *server) newSite() *site.Client {
	return &site.Client{URL: s.config.SiteURL, Gateway: s.config.GatewayURL, HTTP: s.config.Outbound.Client(netguard.ByOperator)}
}

func (s *server) siteReader(c *core) *hmread.Reader {
	return &hmread.Reader{Site: c.site, Web: c.web, DB: c.db, QuotaMiB: s.config.Quotas.StorageMiB}
}

// siteAddresses are hm://, ipfs:// and activity:.
func (s *server) siteAddresses(c *core) []verbs.Address {
	reader := s.siteReader(c)
	return []verbs.Address{c.publisher.Documents(reader.Documents()), c.publisher.Files(reader.Files()), reader.Activity()}
}
