package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// readTime bounds a whole read, whose tiers each have a limit of their own.
const readTime = 150 * time.Second

// maxRefreshes is how many pages in a row may only send the reader on by a meta tag.
const maxRefreshes = 3

// Where a page's text came from.
const (
	SourceWiki    = "mediawiki"
	SourceStatic  = "static"
	SourceCrawler = "crawl4ai"
	SourceRaw     = "raw"
)

// Reader turns web pages into markdown.
type Reader struct {
	crawler *Crawler
	wikis   *lru.Cache[string, wiki]
}

// NewReader makes a reader. crawler may be nil.
func NewReader(crawler *Crawler) *Reader {
	wikis, _ := lru.New[string, wiki](knownOrigins) // fails only for a size under 1
	return &Reader{crawler, wikis}
}

// Request is one read.
type Request struct {
	URL *url.URL
	// Client decides which addresses it may reach.
	Client *http.Client
	// Extract does what the function of that name does.
	Extract func(context.Context, Document) (Article, error)
	// Raw asks for the body as it is. Query has the crawler keep only what bears on it.
	Raw   bool
	Query string
	// NoCrawler keeps it from the crawler, which follows redirects that Client does not see.
	NoCrawler bool
}

// Page is what was read.
type Page struct {
	Article
	// URL is where redirects led.
	URL    string
	Source string
	// ContentType is set for a raw read.
	ContentType string
}

// Read takes the first tier that gives enough text: a wiki's API, the page's own
// HTML, then the crawler's browser. Failing that it returns what little there was.
func (r *Reader) Read(ctx context.Context, request Request) (Page, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, readTime, fmt.Errorf("it took longer than %v", readTime))
	defer cancel()
	return r.read(ctx, request, maxRefreshes)
}

func (r *Reader) read(ctx context.Context, request Request, refreshes int) (Page, error) {
	if !request.Raw {
		if page, ok := r.readWiki(ctx, request); ok {
			return page, nil
		}
	}
	// The crawler can reach any address, so it gets only one that has answered through Client.
	fetched, err := get(ctx, request.Client, request.URL.String(), "text/html, application/xhtml+xml, text/*;q=0.9, */*;q=0.5")
	if err != nil {
		return Page{}, err
	}
	page, err := readStatic(ctx, fetched, request)
	gone := fetched.status == http.StatusNotFound || fetched.status == http.StatusGone
	if request.Raw || gone || err == nil && page.isEnough() || fetched.refusal() == nil && !isHTML(fetched.mediaType()) {
		return page, err
	}
	if next, err := ParseURL(page.MovedTo); err == nil && refreshes > 0 && page.MovedTo != page.URL {
		request.URL = next
		return r.read(ctx, request, refreshes-1)
	}

	var crawlErr error
	if r.crawler != nil && !request.NoCrawler {
		crawled := Page{URL: page.URL, Source: SourceCrawler, Article: Article{Title: page.Title}}
		if crawled.Markdown, crawlErr = r.crawler.read(ctx, page.URL, request.Query); crawlErr == nil {
			crawled.Article = crawled.clipped()
			return crawled, nil
		}
	}
	if err == nil && strings.TrimSpace(page.Markdown) != "" {
		return page, nil
	}
	err = cmp.Or(err, errors.New("it has no text without JavaScript"))
	if crawlErr != nil {
		err = fmt.Errorf("%w, and the crawler failed: %w", err, crawlErr)
	}
	return Page{}, err
}

// readStatic returns the page's URL even with an error.
func readStatic(ctx context.Context, fetched *response, request Request) (page Page, err error) {
	page = Page{URL: fetched.url.String(), Source: SourceStatic}
	if err := fetched.refusal(); err != nil {
		return page, err
	}
	mediaType := fetched.mediaType()
	if !isText(mediaType) {
		return page, fmt.Errorf("it is %s, not text; save it with write ~/memory/<path> and options.fromUrl", mediaType)
	}
	text := decodeText(fetched.body, fetched.contentType)
	if request.Raw {
		page.Source, page.ContentType = SourceRaw, cmp.Or(fetched.contentType, mediaType)
	}
	if request.Raw || !isHTML(mediaType) {
		page.Article = Article{Markdown: text}.clipped()
	} else {
		page.Article, err = request.Extract(ctx, Document{HTML: text, URL: page.URL})
	}
	page.Truncated = page.Truncated || fetched.cut
	return page, err
}
