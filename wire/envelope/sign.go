package envelope

import (
	"crypto/rand"
	"fmt"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/internal/item"
	"github.com/seed-agents/seed-agents/wire/principal"
)

const nonceSize = 12

// An Option changes how an envelope is made.
type Option func(*options)

type options struct {
	account    principal.Principal
	protocol   int
	capability *Capability
	time       time.Time
}

// WithAccount acts for an account other than the signer's own.
func WithAccount(account principal.Principal) Option {
	return func(o *options) { o.account = account }
}

// WithCapability presents a capability: its CID and, unless empty, its Blob.
// It goes with WithAccount. Nil presents none.
func WithCapability(capability *Capability) Option {
	return func(o *options) { o.capability = capability }
}

// WithProtocol states a version other than api.Protocol. Version 1 is stated as
// its clients do, by leaving the field out.
func WithProtocol(version int) Option {
	return func(o *options) { o.protocol = version }
}

// WithTime dates the action at t instead of now.
func WithTime(t time.Time) Option {
	return func(o *options) { o.time = t }
}

// Seal returns a signed envelope for a request of package api.
func Seal(key principal.Key, request any, opts ...Option) ([]byte, error) {
	return Sign(key, api.Name(request), request, opts...)
}

// Sign returns a signed envelope for the named action. Its fields are a struct,
// a map or nil; "_" and "ts" among them are replaced.
//
// Every envelope gets a random nonce. Servers recognise a replay by its
// signature, so two equal writes in one millisecond would otherwise be one.
func Sign(key principal.Key, name string, fields any, opts ...Option) ([]byte, error) {
	o := options{account: key.Principal(), protocol: api.Protocol, time: time.Now()}
	for _, opt := range opts {
		opt(&o)
	}
	action, err := entriesOf(fields)
	if err != nil {
		return nil, fmt.Errorf("sign %s: %w", name, err)
	}
	action["_"], action["ts"] = name, o.time.UnixMilli()

	nonce := make([]byte, nonceSize)
	_, _ = rand.Read(nonce) // It never fails.
	entries := map[string]any{"type": envelopeType, "account": o.account[:], "action": action, "nonce": nonce}
	if o.protocol > 1 {
		entries["protocol"] = o.protocol
	}
	if c := o.capability; c != nil {
		entries["capability"] = c.CID
		if len(c.Blob) > 0 {
			entries["capabilityBlob"] = c.Blob
		}
	}
	return signMap(key, entries)
}

// entriesOf returns the encoded fields of a struct or map, by key.
func entriesOf(fields any) (map[string]any, error) {
	entries := map[string]any{}
	if fields == nil {
		return entries, nil
	}
	data, err := dagcbor.Marshal(fields)
	if err != nil {
		return nil, err
	}
	if item.MajorOf(data) != item.Map {
		return nil, fmt.Errorf("the fields must be a struct or a map, not %T", fields)
	}
	for key, value := range item.Fields(data) {
		entries[string(key)] = dagcbor.Raw(value)
	}
	return entries, nil
}
