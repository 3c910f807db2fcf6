package hypermedia

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ipfs/go-cid"
	"github.com/mr-tron/base58"

	"github.com/seed-agents/seed-agents/wire/principal"
)

const (
	tsidBytes = 10
	// tsidLength is that of every TSID from 1975 to 2248. Paths of other lengths are documents.
	tsidLength = 14
)

// A RecordID names a comment or a contact across its edits.
type RecordID struct {
	Author principal.Principal
	// TSID is the time and the start of the hash of the record's first blob.
	TSID string
}

// ParseRecordID reads <author uid>/<tsid>.
func ParseRecordID(text string) (RecordID, error) {
	uid, tsid, _ := strings.Cut(text, "/")
	author, err := principal.Parse(uid)
	if err != nil || !isTSID(tsid) {
		return RecordID{}, fmt.Errorf("%.200q is not a record id like <author>/<tsid>", text)
	}
	return RecordID{author, tsid}, nil
}

func isTSID(text string) bool {
	if len(text) < tsidLength || len(text) > tsidLength+1 || text[0] != 'z' {
		return false
	}
	data, err := base58.Decode(text[1:])
	return err == nil && len(data) == tsidBytes
}

func newTSID(at time.Time, blob []byte) string {
	hash := sha256.Sum256(blob)
	stamp := binary.BigEndian.AppendUint64(nil, uint64(at.UnixMilli())) //nolint:gosec // Only the low 48 bits count.
	return "z" + base58.Encode(append(stamp[2:], hash[:4]...))
}

// String returns <author uid>/<tsid>.
func (r RecordID) String() string { return r.Author.String() + "/" + r.TSID }

// ID returns the record's address.
func (r RecordID) ID() ID { return ID{UID: r.Author.String(), Path: "/" + r.TSID} }

// ParseVersion returns the Changes that a version names.
func ParseVersion(version string) ([]cid.Cid, error) {
	var heads []cid.Cid
	for text := range strings.SplitSeq(version, ".") {
		head, err := cid.Decode(text)
		if err != nil {
			return nil, fmt.Errorf("%.200q is not a version: %w", version, err)
		}
		heads = append(heads, head)
	}
	return heads, nil
}

// FormatVersion returns the version whose heads these are.
func FormatVersion(heads ...cid.Cid) string {
	texts := make([]string, len(heads))
	for i, head := range heads {
		texts[i] = head.String()
	}
	slices.Sort(texts)
	return strings.Join(texts, ".")
}

// CheckPath returns an error unless a blob may hold path.
func CheckPath(path string) error {
	switch {
	case path == "":
		return nil
	case path[0] != '/' || strings.HasSuffix(path, "/"):
		return fmt.Errorf("the path %.200q must start with a slash and not end with one", path)
	case strings.ContainsAny(path, "'\"\\\x00\t\r\n"):
		return fmt.Errorf("the path %.200q must not hold a quote, a backslash, a NUL, a tab or a line break", path)
	}
	return nil
}
