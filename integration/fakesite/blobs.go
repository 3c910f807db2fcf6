package fakesite

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/fxamacker/cbor/v2"
	"github.com/ipfs/go-cid"
	"github.com/mr-tron/base58"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic("fakesite: " + err.Error())
	}
	return value
}

var (
	encoding = must(cbor.EncOptions{Sort: cbor.SortLengthFirst, NilContainers: cbor.NilContainerAsEmpty}.EncMode())
	lenient  = cbor.DecOptions{DefaultMapType: reflect.TypeFor[object](), MaxNestedLevels: 1024, DupMapKey: cbor.DupMapKeyEnforcedAPF,
		IndefLength: cbor.IndefLengthForbidden, FieldNameMatching: cbor.FieldNameMatchingCaseSensitive}
	decoding = must(lenient.DecMode())
	strict   = func() cbor.DecMode {
		options := lenient
		options.ExtraReturnErrors = cbor.ExtraDecErrorUnknownField
		return must(options.DecMode())
	}()
)

// Link is a CID as text. In a blob it is tag 42.
type Link string

// MarshalCBOR implements [cbor.Marshaler].
func (l Link) MarshalCBOR() ([]byte, error) {
	id, err := cid.Decode(string(l))
	if err != nil {
		return nil, fmt.Errorf("link %q: %w", string(l), err)
	}
	return encoding.Marshal(cbor.Tag{Number: 42, Content: append([]byte{0}, id.Bytes()...)})
}

// UnmarshalCBOR implements [cbor.Unmarshaler].
func (l *Link) UnmarshalCBOR(data []byte) error {
	var tag cbor.Tag
	if err := decoding.Unmarshal(data, &tag); err != nil {
		return err
	}
	content, _ := tag.Content.([]byte)
	if tag.Number != 42 || len(content) == 0 || content[0] != 0 {
		return errors.New("not a link")
	}
	id, err := cid.Cast(content[1:])
	*l = Link(id.String())
	return err
}

// UID is an account as text. In a blob it is the principal's bytes.
type UID string

func (u UID) publicKey() (ed25519.PublicKey, error) {
	raw, err := base58.Decode(strings.TrimPrefix(string(u), "z"))
	if err != nil || u[0] != 'z' || len(raw) != 34 || raw[0] != 0xed || raw[1] != 1 {
		return nil, fmt.Errorf("[invalid_argument] failed to parse account '%s': selected encoding not supported", string(u))
	}
	return raw[2:], nil
}

// MarshalCBOR implements [cbor.Marshaler].
func (u UID) MarshalCBOR() ([]byte, error) {
	key, err := u.publicKey()
	if err != nil {
		return nil, err
	}
	return encoding.Marshal(append([]byte{0xed, 1}, key...))
}

// UnmarshalCBOR implements [cbor.Unmarshaler].
func (u *UID) UnmarshalCBOR(data []byte) error {
	var raw []byte
	if err := decoding.Unmarshal(data, &raw); err != nil {
		return err
	}
	*u = UID("z" + base58.Encode(raw))
	_, err := u.publicKey()
	return err
}

// Header is what every signed blob has.
type Header struct {
	Type   string `cbor:"type"`
	Signer UID    `cbor:"signer"`
	TS     int64  `cbor:"ts"`
	Sig    []byte `cbor:"sig"`
	// CID is set once the site has the blob.
	CID string `cbor:"-"`
}

func (h *Header) header() *Header { return h }

// Blob is a pointer to a [Change], [Ref], [Comment], [Capability], [Contact] or [Profile].
type Blob interface {
	header() *Header
	// check applies the rules that a signature does not.
	check() error
}

// Change is one edit of a document.
type Change struct {
	Header
	Genesis Link        `cbor:"genesis,omitzero"`
	Deps    []Link      `cbor:"deps,omitempty"`
	Depth   int         `cbor:"depth,omitempty"`
	Body    *ChangeBody `cbor:"body,omitempty"`
}

// ChangeBody holds a change's operations.
type ChangeBody struct {
	Ops     []map[string]any `cbor:"ops,omitempty"`
	OpCount int              `cbor:"opCount,omitempty"`
}

// Ref places a version, a tombstone or a redirect at an address.
type Ref struct {
	Header
	Space      UID       `cbor:"space,omitzero"`
	Path       string    `cbor:"path,omitempty"`
	Genesis    Link      `cbor:"genesisBlob"`
	Heads      []Link    `cbor:"heads"`
	Generation int64     `cbor:"generation,omitempty"`
	Capability Link      `cbor:"capability,omitzero"`
	Visibility string    `cbor:"visibility,omitempty"`
	Redirect   *Redirect `cbor:"redirect,omitempty"`
}

// Redirect is where a Ref sends readers.
type Redirect struct {
	Space     UID    `cbor:"space,omitzero"`
	Path      string `cbor:"path,omitempty"`
	Republish bool   `cbor:"republish,omitempty"`
}

// Comment is one version of a comment.
type Comment struct {
	Header
	ID          string           `cbor:"id,omitempty"`
	Space       UID              `cbor:"space"`
	Path        string           `cbor:"path"`
	Version     []Link           `cbor:"version"`
	Body        []map[string]any `cbor:"body"`
	ReplyParent Link             `cbor:"replyParent,omitzero"`
	ThreadRoot  Link             `cbor:"threadRoot,omitzero"`
	Visibility  string           `cbor:"visibility,omitempty"`
	// Record is the record id, set once the site has the blob.
	Record string `cbor:"-"`
}

// Capability lets another key write in the signer's space.
type Capability struct {
	Header
	Delegate UID    `cbor:"delegate"`
	Role     string `cbor:"role"`
	Path     string `cbor:"path,omitempty"`
	Label    string `cbor:"label,omitempty"`
}

// Contact is one version of an account's name for another.
type Contact struct {
	Header
	ID        string         `cbor:"id,omitempty"`
	Account   UID            `cbor:"account,omitzero"`
	Subject   UID            `cbor:"subject,omitzero"`
	Name      string         `cbor:"name,omitempty"`
	Subscribe map[string]any `cbor:"subscribe,omitempty"`
	// Record is the record id, set once the site has the blob.
	Record string `cbor:"-"`
}

// Profile names an account, or makes it an alias of another.
type Profile struct {
	Header
	Account     UID    `cbor:"account,omitzero"`
	Alias       UID    `cbor:"alias,omitzero"`
	Name        string `cbor:"name,omitempty"`
	Avatar      string `cbor:"avatar,omitempty"`
	Description string `cbor:"description,omitempty"`
}
