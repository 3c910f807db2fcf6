package triggerrule

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mr-tron/base58"
)

const hmScheme = "hm://"

// Resource returns the form in which resources are compared: hm://<account>/<path>, without
// query, fragment, view or trailing slash. It also takes a web URL with /hm/<account> in it.
func Resource(text string) (string, error) {
	rest, _, _ := strings.Cut(strings.Trim(text, " \t\r\n<>"), "#")
	rest, _, _ = strings.Cut(rest, "?")
	scheme, rest, hasScheme := strings.Cut(rest, "://")
	switch {
	case !hasScheme:
		rest = scheme
	case IsWebURL(scheme + "://"):
		_, path, found := strings.Cut(rest, "/hm/")
		if !found {
			return "", fmt.Errorf("is a web URL without /hm/<account> in it; use the document's hm:// address in place of %.200q", text)
		}
		if rest = path; strings.Contains(path, "%") {
			if decoded, err := url.PathUnescape(path); err == nil {
				rest = decoded
			}
		}
	case !strings.EqualFold(scheme, "hm"):
		rest = ""
	}
	segments := strings.FieldsFunc(rest, func(r rune) bool { return r == '/' })
	if view := slices.IndexFunc(segments, func(segment string) bool { return segment[0] == ':' }); view >= 0 {
		segments = segments[:view]
	}
	if len(segments) == 0 || !isAccount(segments[0]) {
		return "", fmt.Errorf("must name an account or a document, as hm://<account>[/path] with a whole account id, not %.200q", text)
	}
	if strings.ContainsAny(strings.Join(segments, ""), "\"\\\x00\t\r\n") {
		return "", fmt.Errorf("has a quote, backslash or control character, which no document's path has: %.200q", text)
	}
	return hmScheme + strings.Join(segments, "/"), nil
}

// IsWebURL reports whether text starts as an HTTP or HTTPS URL does.
func IsWebURL(text string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(text), "://")
	return found && (scheme == "http" || scheme == "https")
}

// Account returns the id of an account that is given by its id, address or profile.
func Account(text string) (string, error) {
	resource, err := Resource(strings.TrimPrefix(text, "@"))
	id := strings.TrimPrefix(resource, hmScheme)
	if err != nil || strings.Contains(id, "/") {
		return "", fmt.Errorf("must be an account's id, such as z6Mk…, not %.200q", text)
	}
	return id, nil
}

// isAccount takes the two kinds of key that sites have: Ed25519, and a browser's P-256.
func isAccount(id string) bool {
	if len(id) > 64 || !strings.HasPrefix(id, "z") {
		return false
	}
	key, err := base58.Decode(id[1:])
	return err == nil && (len(key) == 34 && string(key[:2]) == "\xed\x01" || len(key) == 35 && string(key[:2]) == "\x80\x24")
}
