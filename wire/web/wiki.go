package web

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"
	"time"
)

const (
	knownOrigins = 512
	wikiLifetime = time.Hour
	maxWikiPath  = 256
)

// wiki is what an origin's MediaWiki says of itself. Without one, ArticlePath is empty.
type wiki struct {
	ScriptPath  string `json:"scriptpath"`
	ArticlePath string `json:"articlepath"`
	probedAt    time.Time
}

// wikiTitle returns "" unless the address has the form of a wiki's current page.
func wikiTitle(address *url.URL) string {
	query := address.Query()
	if query.Has("oldid") || query.Has("diff") || query.Has("action") {
		return ""
	}
	if title, ok := strings.CutPrefix(address.Path, "/wiki/"); ok {
		return title
	}
	return query.Get("title")
}

// readWiki reports false on any failure, which the next tier then meets or gets past.
func (r *Reader) readWiki(ctx context.Context, request Request) (Page, bool) {
	title, origin := wikiTitle(request.URL), request.URL.Scheme+"://"+request.URL.Host
	if title == "" {
		return Page{}, false
	}
	site := r.wikiAt(ctx, request, origin)
	if site.ArticlePath == "" {
		return Page{}, false
	}
	const pages = "/rest.php/v1/page/"
	fetched, err := get(ctx, request.Client, origin+site.ScriptPath+pages+url.PathEscape(title)+"/html", "text/html")
	if err != nil || fetched.refusal() != nil {
		return Page{}, false
	}
	if _, moved, ok := strings.Cut(fetched.url.Path, pages); ok {
		title = strings.TrimSuffix(moved, "/html")
	}
	escaped := (&url.URL{Path: title}).EscapedPath()
	if strings.Contains(site.ArticlePath, "?") {
		escaped = url.QueryEscape(title)
	}
	page := Page{URL: origin + strings.Replace(site.ArticlePath, "$1", escaped, 1), Source: SourceWiki}
	page.Article, err = request.Extract(ctx, Document{HTML: decodeText(fetched.body, fetched.contentType), URL: page.URL, IsWiki: true})
	page.Truncated = page.Truncated || fetched.cut
	return page, err == nil && page.isEnough()
}

func (r *Reader) wikiAt(ctx context.Context, request Request, origin string) (site wiki) {
	if known, ok := r.wikis.Get(origin); ok && time.Since(known.probedAt) < wikiLifetime {
		return known
	}
	for _, path := range []string{"/w/api.php", "/api.php"} {
		fetched, err := get(ctx, request.Client, origin+path+"?action=query&meta=siteinfo&siprop=general&format=json", "application/json")
		if err != nil {
			return wiki{} // not remembered, as another run's client may get through
		}
		var info struct{ Query struct{ General wiki } }
		if json.Unmarshal(fetched.body, &info) == nil && info.Query.General.staysOnOrigin() {
			site = info.Query.General
			break
		}
	}
	site.probedAt = time.Now()
	r.wikis.Add(origin, site)
	return site
}

func (w wiki) staysOnOrigin() bool {
	return strings.HasPrefix(w.ArticlePath, "/") && strings.HasPrefix(w.ScriptPath+"/", "/") && len(w.ArticlePath)+len(w.ScriptPath) <= maxWikiPath
}
