package server

import (
	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/exec/webtools"
	"github.com/seed-agents/seed-agents/wire/netguard"
	"github.com/seed-agents/seed-agents/wire/web"
)

// webTools returns the reader's configuration, and web_search.
func (s *server) webTools(c *core) (webtools.Config, tool.Callable) {
	settings, operators := s.config.Web, s.config.Outbound.Client(netguard.ByOperator)
	reader := webtools.Config{Web: c.web, First: s.siteReader(c).Page}
	if settings.CrawlerURL != "" {
		reader.Crawler = &web.Crawler{URL: settings.CrawlerURL, Token: settings.CrawlerToken, Client: operators}
	}
	return reader, webtools.Search(web.Searcher{URL: settings.SearchURL, Client: operators})
}
