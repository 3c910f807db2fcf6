package integration

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
)

type webPage struct {
	URL         string `json:"url"`
	FinalURL    string `json:"finalUrl"`
	Title       string `json:"title"`
	Source      string `json:"source"`
	ContentType string `json:"contentType"`
	Truncated   bool   `json:"truncated"`
	Markdown    string `json:"markdown"`
}

func (c *chat) readPage(address string) webPage {
	c.t.Helper()
	return readAs[webPage](c, jsonOf(c.t, object{"address": address}))
}

func (c *chat) wantPageError(address, text string) {
	c.t.Helper()
	c.wantCallError("read", jsonOf(c.t, object{"address": address}), text)
}

var webProse = strings.Repeat("<p>Rivers carry silt to the sea, and build their deltas from it over many years.</p>", 8)

// webSite serves handlers by their patterns, and 404 for the rest.
func webSite(t *testing.T, routes map[string]http.HandlerFunc) string {
	mux := http.NewServeMux()
	for pattern, handler := range routes {
		mux.Handle(pattern, handler)
	}
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	return site.URL
}

func servingAs(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

func TestWebReader(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--allow-private-network")

	scenario(t, server, "an article comes without its surroundings", echo, func(t *testing.T, c *chat) {
		body := `<title>Deltas</title><nav><a href="/shop">Shop now</a></nav><script>track()</script><article>` + webProse +
			`<p>See <a href="../maps?x=1">the maps</a>.<img src="data:image/png;base64,AAAA"></p><pre><code class="language-go">a := b * c</code></pre>` +
			`<table><tr><th>River</th><th>Km</th></tr><tr><td>Nile</td><td>6650</td></tr></table></article><footer>All rights reserved</footer>`
		site := webSite(t, map[string]http.HandlerFunc{
			"GET /old":          http.RedirectHandler("/new/deltas/", http.StatusMovedPermanently).ServeHTTP,
			"GET /new/deltas/":  servingAs("text/html", body),
			"GET /short":        servingAs("text/html", "<title>Status</title><h1>All is well</h1>"),
			"GET /notes.md":     servingAs("text/markdown", "# Notes <b>"),
			"GET /data":         servingAs("application/ld+json", `{"a":1}`),
			"GET /report":       servingAs("application/pdf", "%PDF-1.7"),
			"GET /needs-script": servingAs("text/html", `<div id="app"></div>`),
		})
		page := c.readPage(site + "/old")
		wantSame(t, "the page", fmt.Sprint(page.URL, " ", page.FinalURL, " ", page.Title, " ", page.Source), site+"/old "+site+"/new/deltas/ Deltas static")
		wantMention(t, page.Markdown, "Rivers carry silt", "[the maps]("+site+"/new/maps?x=1)", "```go\na := b * c\n```", "| Nile | 6650 |")
		for _, clutter := range []string{"Shop now", "track()", "All rights", "base64"} {
			if strings.Contains(page.Markdown, clutter) {
				t.Errorf("%q is in %s", clutter, page.Markdown)
			}
		}
		raw := readAs[webPage](c, jsonOf(t, object{"address": site + "/old", "options": object{"raw": true}}))
		wantSame(t, "the raw page", raw.Source+" "+raw.ContentType+" "+raw.Markdown, "raw text/html "+body)

		wantSame(t, "a short page", c.readPage(strings.Replace(site, "http", "HTTP", 1)+"/short?q=a b").Markdown, "# All is well")
		wantSame(t, "markdown", c.readPage(site+"/notes.md").Markdown, "# Notes <b>")
		wantSame(t, "JSON", c.readPage(site+"/data").Markdown, `{"a":1}`)
		c.wantPageError(site+"/report", "application/pdf, not text")
		c.wantPageError(site+"/needs-script", "no text without JavaScript")
		c.wantPageError(site+"/absent", "HTTP 404")
		c.wantPageError("https://", "have a host")
	})

	scenario(t, server, "text arrives in any charset", echo, func(t *testing.T, c *chat) {
		const russian, greeting = "Реки несут ил к морю и за долгие годы строят из него свои дельты. ", "こんにちは"
		cyrillic, _ := charmap.Windows1251.NewEncoder().String(strings.Repeat(russian, 8))
		shiftJIS, _ := japanese.ShiftJIS.NewEncoder().String(greeting)
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("<p>" + greeting)
		for name, test := range map[string]struct{ contentType, body, want string }{
			"in the header":        {"text/html; charset=Shift_JIS", "<p>" + shiftJIS, greeting},
			"in a meta tag":        {"text/html", `<meta charset="shift_jis"><p>` + shiftJIS, greeting},
			"by a byte-order mark": {"text/html; charset=latin1", wide, greeting},
			"UTF-8 that is late":   {"text/html", "<!--" + strings.Repeat("-", 2000) + "--><p>" + greeting, greeting},
			"undeclared":           {"text/html", "<p>" + cyrillic, strings.TrimSpace(russian)},
			"broken":               {"text/plain; charset=utf-8", "a\xffb", "a\uFFFDb"},
		} {
			site := webSite(t, map[string]http.HandlerFunc{"GET /": servingAs(test.contentType, test.body)})
			if got := c.readPage(site).Markdown; !strings.HasPrefix(got, test.want) {
				t.Errorf("%s: got %q", name, got)
			}
		}
	})

	scenario(t, server, "size, redirects and decompression are capped", echo, func(t *testing.T, c *chat) {
		var member bytes.Buffer
		packer := gzip.NewWriter(&member)
		_, _ = packer.Write(bytes.Repeat([]byte("€"), 1<<20))
		check(t, packer.Close())
		site := webSite(t, map[string]http.HandlerFunc{
			"GET /bomb": func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/plain")
				w.Header().Set("Content-Encoding", "gzip")
				_, _ = w.Write(bytes.Repeat(member.Bytes(), 1000))
			},
			"GET /brotli": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Encoding", "br") },
			"GET /cut":    func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100") },
			"GET /loop":   http.RedirectHandler("/loop", http.StatusFound).ServeHTTP,
			"GET /file":   http.RedirectHandler("file:///absent", http.StatusFound).ServeHTTP,
			"GET /deep":   servingAs("text/html", strings.Repeat("<div>", 100_000)),
			"GET /table":  servingAs("text/html", `<table><tr><th>a</th></tr><tr><td colspan="100000" rowspan="100000">b</td></tr></table>`),
		})
		if page := c.readPage(site + "/bomb"); !page.Truncated || len(page.Markdown) != 200<<10/3*3 || !utf8.ValidString(page.Markdown) {
			t.Errorf("3 GB gave %d bytes, truncated: %v", len(page.Markdown), page.Truncated)
		}
		c.wantPageError(site+"/brotli", `encoding "br"`)
		c.wantPageError(site+"/cut", "broke off")
		c.wantPageError(site+"/loop", "redirected more than 10 times")
		c.wantPageError(site+"/file", "unsupported protocol")
		c.wantPageError(site+"/deep", "options.raw")
		c.wantPageError(site+"/table", "options.raw")
	})

	scenario(t, server, "a page that only sends a browser on is followed", echo, func(t *testing.T, c *chat) {
		moved := func(to, body string) http.HandlerFunc {
			return servingAs("text/html", `<meta http-equiv="Refresh" content="0; URL='`+to+`'">`+body)
		}
		site := webSite(t, map[string]http.HandlerFunc{
			"GET /docs/": moved("../v2/", "Redirecting"), "GET /v2/": moved("/elsewhere", webProse),
			"GET /ping": moved("/pong", "A loop"), "GET /pong": moved("/ping", "A loop"), "GET /file": moved("file:///notes", "Stays"),
		})
		page := c.readPage(site + "/docs/")
		wantSame(t, "its addresses", page.URL+" "+page.FinalURL, site+"/docs/ "+site+"/v2/")
		wantSame(t, "those that lead nowhere", c.readPage(site+"/ping").Markdown+", "+c.readPage(site+"/file").Markdown, "A loop, Stays")
	})

	scenario(t, server, "text without a type of its own is read", echo, func(t *testing.T, c *chat) {
		site := webSite(t, map[string]http.HandlerFunc{
			"GET /log": servingAs("binary/octet-stream", "a line"), "GET /program": servingAs("application/octet-stream", "\x7fELF\x00\x01"),
		})
		wantSame(t, "the text", c.readPage(site+"/log").Markdown, "a line")
		c.wantPageError(site+"/program", "not text")
	})

	scenario(t, server, "a wiki is read through its API", echo, func(t *testing.T, c *chat) {
		var probes atomic.Int32
		site := webSite(t, map[string]http.HandlerFunc{
			"GET /api.php": func(w http.ResponseWriter, r *http.Request) {
				probes.Add(1)
				wantSame(t, "the probe", r.URL.RawQuery, "action=query&meta=siteinfo&siprop=general&format=json")
				_, _ = io.WriteString(w, `{"query":{"general":{"scriptpath":"","articlepath":"/wiki/$1"}}}`)
			},
			"GET /rest.php/v1/page/Deltas/html": http.RedirectHandler("/rest.php/v1/page/River%2FDelta/html", http.StatusTemporaryRedirect).ServeHTTP,
			"GET /rest.php/v1/page/River%2FDelta/html": servingAs("text/html",
				`<head><base href="/wiki/"><title>River delta</title></head>`+webProse+`<a href="./Silt">silt</a><sup class="mw-ref">[1]</sup>`),
			"GET /wiki/{title}": servingAs("text/html", "<p>The skin's own page"),
		})
		page := c.readPage(site + "/wiki/Deltas")
		wantSame(t, "the page", fmt.Sprint(page.Source, " ", page.Title, " ", page.FinalURL), "mediawiki River delta "+site+"/wiki/River/Delta")
		if !strings.HasSuffix(page.Markdown, "[silt]("+site+"/wiki/Silt)") {
			t.Errorf("got %s", page.Markdown)
		}
		wantSame(t, "by its title", c.readPage(site+"/index.php?title=River/Delta").Source, "mediawiki")
		wantSame(t, "a page that the API lacks", c.readPage(site+"/wiki/Special:Search").Source, "static")
		wantSame(t, "an old revision", c.readPage(site+"/wiki/Deltas?oldid=1").Source, "static")
		wantSame(t, "the probes", probes.Load(), 1)
	})

	scenario(t, server, "search is not set up", echo, func(_ *testing.T, c *chat) {
		c.wantCallError("call", `{"tool":"web_search","input":{"query":"deltas"}}`, "--searxng-url")
	})
}

// fakeCrawler fails each first try, and counts the tries.
func fakeCrawler(t *testing.T) (url string, tries *atomic.Int32) {
	tries = new(atomic.Int32)
	return webSite(t, map[string]http.HandlerFunc{"POST /md": func(w http.ResponseWriter, r *http.Request) {
		var order map[string]string
		if json.NewDecoder(r.Body).Decode(&order) != nil || r.Header.Get("Authorization") != "Bearer sesame" {
			t.Errorf("the crawler got %v with %v", order, r.Header)
		}
		works := tries.Add(1)%2 == 0 && !strings.HasSuffix(order["url"], "/hopeless")
		_ = json.NewEncoder(w).Encode(object{"success": works, "markdown": fmt.Sprint(order)})
	}}), tries
}

func TestWebReaderFallsBackToTheCrawler(t *testing.T) {
	t.Parallel()
	crawler, tries := fakeCrawler(t)
	tr := newTree(t, startServer(t, "--allow-private-network", "--crawler-url", crawler, "--crawler-token", "sesame"))
	blocked := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }
	site := webSite(t, map[string]http.HandlerFunc{
		"GET /app": servingAs("text/html", `<title>App</title><div id="app">Loading</div>`), "GET /blocked": blocked, "GET /hopeless": blocked,
		"GET /article": servingAs("text/html", webProse),
	})
	health, err := tr.Health(patient(t))
	check(t, err)
	wantSame(t, "health", fmt.Sprint(health.WebTools), "{false true}")

	page := tr.readPage(site + "/app")
	wantSame(t, "the page", page.Source+" "+page.Title+" "+page.Markdown, "crawl4ai App map[f:fit url:"+site+"/app]")
	page = readAs[webPage](tr.chat, jsonOf(t, object{"address": site + "/blocked", "options": object{"query": "silt"}}))
	wantSame(t, "with a query", page.Markdown, "map[f:bm25 q:silt url:"+site+"/blocked]")
	tr.wantPageError(site+"/hopeless", "HTTP 403 Forbidden, and the crawler failed")
	wantSame(t, "the tries", tries.Load(), 6)

	wantSame(t, "an article's source", tr.readPage(site+"/article").Source, "static")
	tr.wantPageError(site+"/absent", "HTTP 404")
	for hosts, want := range map[string]string{"127.0.0.1": "Loading", "other.test": "keeps it from the host"} {
		_, answer := tr.perform(use("delegate", object{"brief": task(readOf(site + "/app")), "policy": object{"hosts": []string{hosts}}}))
		wantMention(t, answer, want)
	}
	wantSame(t, "the tries at the end", tries.Load(), 6)
}

func TestNeitherTheReaderNorTheCrawlerReachesAPrivateAddress(t *testing.T) {
	t.Parallel()
	crawler, tries := fakeCrawler(t)
	c := startChat(t, echo, "--crawler-url", crawler, "--crawler-token", "sesame")
	private := webSite(t, map[string]http.HandlerFunc{"/": func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was reached", r.URL) }})
	c.wantPageError(private+"/wiki/Secret", "outbound policy")
	c.wantPageError(strings.Replace(private, "127.0.0.1", "localhost", 1), "outbound policy")
	wantSame(t, "the crawler's tries", tries.Load(), 0)
}
