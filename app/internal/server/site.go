package server

import (
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/netguard"
)

// newSite returns the client of the operator's Hypermedia site.
func (s *server) newSite() *site.Client {
	return &site.Client{URL: s.config.SiteURL, Gateway: s.config.GatewayURL, HTTP: s.config.Outbound.Client(netguard.ByOperator)}
}
