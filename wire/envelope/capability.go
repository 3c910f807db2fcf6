package envelope

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/ipfs/go-cid"
	"github.com/multiformats/go-multihash"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/internal/item"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// The roles of a capability that permit agent actions.
const (
	RoleAgent  = "AGENT"
	RoleWriter = "WRITER"
)

// MaxCapabilityBytes is the size of the largest capability blob accepted.
const MaxCapabilityBytes = 64 << 10

const capabilityType = "Capability"

// cidPattern also keeps a CID safe to put in a gateway's URL.
var cidPattern = regexp.MustCompile(`^[a-z0-9]{10,}$`)

// A Grant is what a capability allows, and to whom.
type Grant struct {
	Delegate principal.Principal
	Role     string
	// Path limits the grant to part of the account's documents. This package
	// reports it and leaves its meaning to the caller.
	Path  string
	Label string
	// Timestamp is when the grant was made, in Unix milliseconds.
	Timestamp int64
}

// A Capability is a Grant that an account has signed.
type Capability struct {
	Grant
	Issuer principal.Principal
	// Blob is the canonical signed encoding, and CID its content id.
	Blob []byte
	CID  string
}

// IssueCapability signs a grant. A zero Timestamp means now.
func IssueCapability(issuer principal.Key, grant Grant) (*Capability, error) {
	if _, err := principal.FromBytes(grant.Delegate[:]); err != nil {
		return nil, fmt.Errorf("issue a capability: delegate: %w", err)
	}
	if grant.Timestamp == 0 {
		grant.Timestamp = time.Now().UnixMilli()
	}
	entries := map[string]any{
		"type": capabilityType, "delegate": grant.Delegate[:], "role": grant.Role, "ts": grant.Timestamp,
	}
	if grant.Path != "" {
		entries["path"] = grant.Path
	}
	if grant.Label != "" {
		entries["label"] = grant.Label
	}
	blob, err := signMap(issuer, entries)
	if err != nil {
		return nil, err
	}
	id, err := cidOf(blob)
	if err != nil {
		return nil, err
	}
	return &Capability{Grant: grant, Issuer: issuer.Principal(), Blob: blob, CID: id}, nil
}

// ParseCapability verifies a blob that signer presents, as in RegisterSigner.
// It must be signed by its issuer, delegate to signer and not to the issuer, and
// have a role that permits agent actions. A refusal has status 400.
func ParseCapability(blob []byte, signer principal.Principal) (*Capability, error) {
	c, err := decodeCapability(blob)
	if err == nil {
		err = c.verify(signer)
	}
	if err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "%v", err)
	}
	return c, nil
}

// VerifyDelegation checks that the envelope's capability lets Signer act for
// Account. It is for an envelope in which the two differ. When the envelope
// names a capability without carrying it, fetch, unless nil, is asked for the
// bytes; they need not be trusted. A refusal has status 401.
func (e *Envelope) VerifyDelegation(ctx context.Context, fetch func(ctx context.Context, cid string) ([]byte, error)) (*Capability, error) {
	if e.Capability == "" {
		// Protocol 1 web clients match this text and then send RegisterSigner.
		return nil, unauthorized("Signer is not authorized for account")
	}
	if !cidPattern.MatchString(e.Capability) {
		return nil, unauthorized("Invalid capability CID")
	}
	blob := e.CapabilityBlob
	if blob == nil && fetch != nil {
		var err error
		if blob, err = fetch(ctx, e.Capability); err != nil {
			// The cause may name hosts that the caller should not learn of.
			return nil, unauthorized("Capability could not be fetched")
		}
	}
	c, err := decodeCapability(blob)
	if err != nil {
		return nil, err
	}
	if c.CID != e.Capability {
		return nil, unauthorized("Capability bytes do not match the envelope capability CID")
	}
	if err := c.verify(e.Signer); err != nil {
		return nil, err
	}
	if c.Issuer != e.Account {
		return nil, unauthorized("Capability was not issued by the envelope account")
	}
	return c, nil
}

// decodeCapability checks the shape of a blob. The result does not alias it.
func decodeCapability(blob []byte) (*Capability, error) {
	if len(blob) == 0 {
		return nil, unauthorized("Capability bytes are missing")
	}
	if len(blob) > MaxCapabilityBytes {
		return nil, unauthorized(fmt.Sprintf("Capability is larger than %d bytes", MaxCapabilityBytes))
	}
	data, err := dagcbor.Normalize(bytes.Clone(blob))
	if err != nil {
		return nil, unauthorized("Capability is not valid CBOR")
	}
	f := readFields(data)
	if string(contentOf(f.typ, item.Text)) != capabilityType {
		return nil, unauthorized("Blob is not a Capability")
	}
	c := &Capability{Blob: data}
	if c.Issuer, err = principalOf(f.signer); err != nil {
		return nil, unauthorized("Invalid capability signer")
	}
	if c.Grant, err = readGrant(&f); err != nil {
		return nil, err
	}
	c.CID, err = cidOf(data)
	return c, err
}

func readGrant(f *fields) (Grant, error) {
	delegate, err := principalOf(f.delegate)
	if err != nil {
		return Grant{}, unauthorized("Invalid capability delegate")
	}
	// A path that cannot be read must not pass for no limit at all.
	if f.path != nil && f.path[0] != item.Null && item.MajorOf(f.path) != item.Text {
		return Grant{}, unauthorized("Invalid capability path")
	}
	grant := Grant{
		Delegate: delegate,
		Role:     string(contentOf(f.role, item.Text)),
		Path:     string(contentOf(f.path, item.Text)),
		Label:    string(contentOf(f.label, item.Text)),
	}
	if f.ts != nil {
		grant.Timestamp, _ = item.Int(f.ts)
	}
	return grant, nil
}

// verify checks that c is genuine and gives signer a usable role.
func (c *Capability) verify(signer principal.Principal) error {
	switch {
	case !verifyInPlace(c.Issuer, c.Blob, contentOf(readFields(c.Blob).sig, item.Bytes)):
		return unauthorized("Invalid capability signature")
	case c.Delegate != signer:
		return unauthorized("Capability delegate does not match envelope signer")
	case c.Role != RoleAgent && c.Role != RoleWriter:
		return unauthorized("Capability role does not permit agent actions")
	case c.Issuer == c.Delegate:
		return unauthorized("Capability delegates to its own issuer")
	}
	return nil
}

func cidOf(blob []byte) (string, error) {
	id, err := cid.V1Builder{Codec: cid.DagCBOR, MhType: multihash.SHA2_256}.Sum(blob)
	if err != nil {
		return "", fmt.Errorf("hash a capability: %w", err)
	}
	return id.String(), nil
}
