package dagcbor

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/fxamacker/cbor/v2"
	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/wire/internal/item"
)

const linkTag = 42

// A Link refers to other content by its CID. In CBOR it is tag 42, and in JSON
// {"/": "<cid>"}.
type Link struct{ cid.Cid }

// MarshalCBOR writes the link as tag 42 over a zero byte and the binary CID.
func (l Link) MarshalCBOR() ([]byte, error) {
	if !l.Defined() {
		return nil, errors.New("a link has no CID")
	}
	data := item.AppendHead(nil, item.Tag, linkTag)
	data = item.AppendHead(data, item.Bytes, uint64(1+l.ByteLen()))
	return append(append(data, 0), l.KeyString()...), nil
}

// UnmarshalCBOR reads what MarshalCBOR writes.
func (l *Link) UnmarshalCBOR(data []byte) (err error) {
	l.Cid, _, err = readLink(data)
	return err
}

// readLink reads the link that untrusted data starts with.
func readLink(data []byte) (id cid.Cid, rest []byte, err error) {
	major, tag, rest, err := checkedHead(data)
	switch {
	case err != nil:
		return cid.Undef, nil, err
	case major != item.Tag:
		return cid.Undef, nil, errors.New("the value is not a link")
	case tag != linkTag:
		return cid.Undef, nil, fmt.Errorf("tag %d is not allowed", tag)
	}
	major, size, rest, err := checkedHead(rest)
	switch {
	case err != nil:
		return cid.Undef, nil, err
	case major != item.Bytes || size == 0 || size > uint64(len(rest)) || rest[0] != 0:
		return cid.Undef, nil, errors.New("a link must hold a zero byte and a CID")
	}
	if id, err = cid.Cast(rest[1:size]); err != nil {
		return cid.Undef, nil, fmt.Errorf("read a link: %w", err)
	}
	return id, rest[size:], nil
}

// linkTagSet makes tag 42 decode into an interface as a Link.
func linkTagSet() (cbor.TagSet, error) {
	tags := cbor.NewTagSet()
	options := cbor.TagOptions{EncTag: cbor.EncTagRequired, DecTag: cbor.DecTagRequired}
	return tags, tags.Add(options, reflect.TypeFor[Link](), linkTag)
}
