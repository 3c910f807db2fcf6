package web

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/seed-agents/seed-agents/wire/cliptext"
)

const (
	// MaxMarkdownBytes is how much of a page is returned.
	MaxMarkdownBytes = 200 << 10
	maxTitleChars    = 300
	// enoughChars is the length from which a tier's text counts as the page.
	enoughChars = 200

	// Inline images are bulk that no model can see, and the rest is a wiki's furniture.
	clutter     = `img[src^="data:"], template`
	wikiClutter = `.mw-ref, .mw-editsection, .navbox, .noprint, .mw-empty-elt`
)

// Document is HTML to convert.
type Document struct {
	HTML string
	URL  string
	// IsWiki says that it is all article, as MediaWiki's API gives it.
	IsWiki bool
}

// Article is the readable part of a document.
type Article struct {
	Title, Markdown string
	Truncated       bool
	// MovedTo is where a meta tag sends a browser on to.
	MovedTo string
}

func (a Article) isEnough() bool { return utf8.RuneCountInString(a.Markdown) >= enoughChars }

// Extract converts a document's article to markdown, or all of a page that has
// none. Its time and memory can grow faster than its input, so a server runs it
// where it can be killed.
func Extract(d Document) (article Article, err error) {
	root, err := html.Parse(strings.NewReader(d.HTML))
	if err != nil {
		return article, fmt.Errorf("its HTML cannot be parsed: %w", err)
	}
	address, err := baseOf(root, d.URL)
	if err != nil {
		return article, err
	}
	if title := cascadia.Query(root, cascadia.MustCompile("head > title")); title != nil && title.FirstChild != nil {
		article.Title = title.FirstChild.Data
	}
	article.MovedTo = refreshTarget(root, address)
	remove(root, clutter)
	if d.IsWiki {
		remove(root, wikiClutter)
	} else {
		parser := readability.NewParser()
		parser.KeepClasses = true // they name the language of a code block
		if found, err := parser.ParseDocument(root, address); err == nil && found.Node != nil {
			article.Title = found.Title()
			article.Markdown, _ = markdownOf(found.Node, address) // on a failure the whole page is tried
		}
	}
	if !article.isEnough() {
		article.Markdown, err = markdownOf(root, address)
	}
	article.Title = oneLine(article.Title, maxTitleChars)
	return article.clipped(), err
}

func (a Article) clipped() Article {
	a.Truncated = a.Truncated || len(a.Markdown) > MaxMarkdownBytes
	a.Markdown = cliptext.Bytes(a.Markdown, MaxMarkdownBytes)
	return a
}

// baseOf returns the address against which a page's links resolve.
func baseOf(root *html.Node, address string) (*url.URL, error) {
	own, err := url.Parse(address)
	if tag := cascadia.Query(root, cascadia.MustCompile("base[href]")); tag != nil && err == nil {
		for _, attribute := range tag.Attr {
			if declared, err := own.Parse(attribute.Val); attribute.Key == "href" && err == nil {
				return declared, nil
			}
		}
	}
	return own, err
}

// refresh takes a delay of under 10 seconds. A longer one is a timeout, which may sign someone out.
var refresh = regexp.MustCompile(`(?i)^\s*\d(?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"\s]+)`)

func refreshTarget(root *html.Node, base *url.URL) string {
	if tag := cascadia.Query(root, cascadia.MustCompile(`meta[http-equiv="refresh" i]`)); tag != nil {
		for _, attribute := range tag.Attr {
			if found := refresh.FindStringSubmatch(attribute.Val); attribute.Key == "content" && found != nil {
				if target, err := base.Parse(found[1]); err == nil {
					return target.String()
				}
			}
		}
	}
	return ""
}

func remove(root *html.Node, selector string) {
	for _, node := range cascadia.QueryAll(root, cascadia.MustCompile(selector)) {
		node.Parent.RemoveChild(node)
	}
}

func markdownOf(node *html.Node, address *url.URL) (string, error) {
	tables := table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
		table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithHeaderPromotion(true), table.WithSkipEmptyRows(true))
	markdown, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(), tables,
	)).ConvertNode(node, converter.WithDomain(address.String()))
	return string(markdown), err
}
