package hypermedia

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An ID is the address of a document, a comment or a view:
//
//	hm://<uid>[/<segment>…][?v=<version>[&l]][#<block>[+|[<start>:<end>]]]
//
// It is comparable. In JSON it has the unpacked form of the site API.
type ID struct {
	// UID is the text form of the principal that owns the space.
	UID string
	// Path is empty for the home document, and otherwise like /a/b.
	Path string
	// Version is empty for the latest one.
	Version string
	// Latest asks for the latest version although Version is set.
	Latest bool
	Fragment
}

// A Fragment names a part of a document. The zero value is all of it.
type Fragment struct {
	Block string
	// Expanded includes the block's children.
	Expanded bool
	// Start and End are a half-open range of code points in the block's text, if End is above zero.
	Start, End int
}

// pages are the parts of a site under /hm/ that are not spaces.
var pages = []string{"download", "connect", "register", "profile", "contact"}

var rangePattern = regexp.MustCompile(`^(.+)\[(\d{1,9}):(\d{1,9})\]$`)

// ParseID reads an hm:// URL, or a web URL whose path is /hm/<uid>/…. Like Seed's
// own parser it does not check the uid or percent-decode the path.
func ParseID(text string) (ID, error) {
	rest, fragment, _ := strings.Cut(text, "#")
	rest, query, _ := strings.Cut(rest, "?")
	scheme, rest, _ := strings.Cut(rest, "://")
	ok := scheme == "hm"
	if scheme == "http" || scheme == "https" {
		_, rest, _ = strings.Cut(rest, "/")
		rest, ok = strings.CutPrefix(rest, "hm/")
	}
	uid, path, _ := strings.Cut(rest, "/")
	if !ok || uid == "" || scheme != "hm" && slices.Contains(pages, uid) {
		return ID{}, fmt.Errorf("%.200q is not a Hypermedia address like hm://<account>/<path>", text)
	}
	values, _ := url.ParseQuery(query) // It keeps the pairs that it can read.
	id := ID{UID: uid, Path: joinPath(strings.Split(path, "/")), Version: values.Get("v"), Fragment: parseFragment(fragment)}
	id.Latest = id.Version != "" && values.Has("l") && values.Get("l") == ""
	return id, nil
}

func parseFragment(text string) Fragment {
	if m := rangePattern.FindStringSubmatch(text); m != nil {
		start, _ := strconv.Atoi(m[2]) // The pattern admits only numbers that fit.
		end, _ := strconv.Atoi(m[3])
		return Fragment{Block: m[1], Start: start, End: end}
	}
	block, expanded := strings.CutSuffix(text, "+")
	return Fragment{Block: block, Expanded: expanded && block != ""}
}

func joinPath(segments []string) string {
	var path strings.Builder
	for _, segment := range segments {
		if segment != "" {
			path.WriteString("/" + segment)
		}
	}
	return path.String()
}

// String returns the hm:// URL, or nothing for the zero ID.
func (id ID) String() string {
	if id.UID == "" {
		return ""
	}
	text := "hm://" + id.UID + id.Path
	if id.Version != "" {
		text += "?v=" + id.Version
		if id.Latest {
			text += "&l"
		}
	}
	switch {
	case id.Block == "":
		return text
	case id.End > 0:
		return fmt.Sprintf("%s#%s[%d:%d]", text, id.Block, id.Start, id.End)
	case id.Expanded:
		return text + "#" + id.Block + "+"
	}
	return text + "#" + id.Block
}

// Base returns id without its version and fragment.
func (id ID) Base() ID { return ID{UID: id.UID, Path: id.Path} }

// Segments returns the parts of the path. The home document has none.
func (id ID) Segments() []string {
	return strings.FieldsFunc(id.Path, func(r rune) bool { return r == '/' })
}

// CutView splits id at its first segment that starts with a colon. For
// hm://a/b/:profile/c it returns hm://a/b, "profile" and "c". Without such a
// segment it returns id and empty strings.
func (id ID) CutView() (document ID, view, argument string) {
	id.Path, view, _ = strings.Cut(id.Path, "/:")
	view, argument, _ = strings.Cut(view, "/")
	return id, view, argument
}

// Record returns the comment or contact that id names, either as
// hm://<record id> or as <document>/:comments/<record id>.
func (id ID) Record() (RecordID, bool) {
	text := id.UID + id.Path
	if _, view, argument := id.CutView(); view == "comments" || view == "comment" || view == "discussions" {
		text = argument
	}
	record, err := ParseRecordID(text)
	return record, err == nil
}

type unpackedID struct {
	ID         string      `json:"id"`
	UID        string      `json:"uid"`
	Path       []string    `json:"path"`
	Version    *string     `json:"version"`
	BlockRef   *string     `json:"blockRef"`
	BlockRange *blockRange `json:"blockRange"`
	Hostname   *string     `json:"hostname"`
	Scheme     string      `json:"scheme"`
	Latest     bool        `json:"latest"`
}

type blockRange struct {
	Expanded *bool `json:"expanded,omitempty"`
	Start    *int  `json:"start,omitempty"`
	End      *int  `json:"end,omitempty"`
}

// MarshalJSON writes the unpacked form, or null for the zero ID.
func (id ID) MarshalJSON() ([]byte, error) {
	if id.UID == "" {
		return []byte("null"), nil
	}
	out := unpackedID{ID: id.Base().String(), UID: id.UID, Path: id.Segments(), Scheme: "hm", Latest: id.Latest || id.Version == ""}
	if id.Version != "" {
		out.Version = &id.Version
	}
	if id.Block != "" {
		out.BlockRef, out.BlockRange = &id.Block, &blockRange{Expanded: &id.Expanded}
		if id.End > 0 {
			out.BlockRange = &blockRange{Start: &id.Start, End: &id.End}
		}
	}
	return json.Marshal(out)
}

// UnmarshalJSON reads the unpacked form or a URL. Null and "" are the zero ID.
func (id *ID) UnmarshalJSON(data []byte) (err error) {
	*id = ID{}
	var text string
	if json.Unmarshal(data, &text) == nil {
		if text != "" {
			*id, err = ParseID(text)
		}
		return err
	}
	var in unpackedID
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	*id = ID{UID: in.UID, Path: joinPath(in.Path), Version: orZero(in.Version)}
	id.Latest, id.Block = in.Latest && id.Version != "", orZero(in.BlockRef)
	if r := in.BlockRange; r != nil && id.Block != "" {
		id.Expanded, id.Start, id.End = orZero(r.Expanded), orZero(r.Start), orZero(r.End)
	}
	return nil
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
