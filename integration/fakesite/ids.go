package fakesite

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// address is a place in a space.
type address struct {
	space UID
	path  string
}

func (r *Ref) address() address { return address{cmp.Or(r.Space, r.Signer), r.Path} }

func (c *Comment) address() address { return address{c.Space, c.Path} }

func (a address) String() string { return "hm://" + string(a.space) + a.path }

func (a address) segments() []string { return strings.Split(a.path, "/")[1:] }

// within reports whether a is parent or lies below it.
func (a address) within(parent address) bool {
	return a.space == parent.space && strings.HasPrefix(a.path+"/", parent.path+"/")
}

// location is a parsed hm URL.
type location struct {
	address
	version, fragment string
	latest            bool
}

func parseURL(text string) (location, error) {
	rest, ok := strings.CutPrefix(text, "hm://")
	if !ok {
		return location{}, fmt.Errorf("Invalid id query param: %s", text) //nolint:staticcheck // a real site's words
	}
	rest, fragment, _ := strings.Cut(rest, "#")
	rest, rawQuery, _ := strings.Cut(rest, "?")
	space, path, _ := strings.Cut(rest, "/")
	query, _ := url.ParseQuery(rawQuery) // what does parse is enough
	return location{
		address: address{UID(space), strings.TrimSuffix("/"+path, "/")}, version: query.Get("v"), fragment: fragment,
		latest: query.Get("v") == "" || query.Has("l"),
	}, nil
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// builtID is an unpacked id that a site made from its parts.
func (a address) builtID(version string) object {
	return object{"id": a.String(), "uid": a.space, "path": a.segments(), "version": orNull(version),
		"blockRef": nil, "blockRange": nil, "hostname": nil, "scheme": nil}
}

// parsedID is an unpacked id that a site read from a URL.
func (a address) parsedID(version string, latest bool) object {
	id := a.builtID(version)
	id["scheme"], id["latest"] = "hm", latest
	return id
}

// recordAddress is the address of a comment or contact.
func recordAddress(record string) address { return must(parseURL("hm://" + record)).address }

func versionOf(heads []Link) string {
	texts := make([]string, len(heads))
	for i, head := range heads {
		texts[i] = string(head)
	}
	slices.Sort(texts)
	return strings.Join(texts, ".")
}

func headsOf(version string) []Link {
	var heads []Link
	for head := range strings.SplitSeq(version, ".") {
		heads = append(heads, Link(head))
	}
	return heads
}

// rfc3339 and secondsAndNanos are the two ways in which a site writes a time.
func rfc3339(ms int64) any {
	return strings.Replace(time.UnixMilli(ms).UTC().Format("2006-01-02T15:04:05.000Z"), ".000", "", 1)
}

func secondsAndNanos(ms int64) any {
	return object{"seconds": strconv.FormatInt(ms/1000, 10), "nanos": ms % 1000 * 1e6}
}

func visibilityName(visibility string) string {
	if visibility == "" {
		return "PUBLIC"
	}
	return "PRIVATE"
}
