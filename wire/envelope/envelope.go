// Package envelope signs and verifies the envelopes that carry actions, and the
// capabilities that let one key act for another's account.
//
// A signature covers the canonical encoding of the whole envelope, unknown keys
// included, with the signature itself set to zeros. Every refusal is an
// *api.Error with the status and text that released clients expect.
package envelope

import (
	"bytes"
	"math"
	"net/http"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/internal/item"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// MaxClockSkew is how far an action's timestamp may be from the server's clock.
const MaxClockSkew = 5 * time.Minute

const (
	envelopeType = "AgentsAction"
	// maxTextBytes bounds an action's name and a capability's CID, which are
	// copied out of the body and end up in logs and messages.
	maxTextBytes = 256
)

// An Envelope is an action whose signature and timestamp have been verified.
// If Signer and Account differ, nothing shows yet that one may act for the
// other: see VerifyDelegation.
type Envelope struct {
	Signer    principal.Principal
	Account   principal.Principal
	Signature []byte
	// Protocol is the client's version: 1 unless it states a higher one.
	Protocol int

	// Name and Timestamp (Unix milliseconds) are the action's "_" and "ts".
	Name      string
	Timestamp int64
	// Action is the whole action, in canonical form.
	Action dagcbor.Raw

	// Capability is the CID of the signer's capability, and CapabilityBlob its
	// bytes. Each is empty unless the client sent it, with the right type.
	Capability     string
	CapabilityBlob []byte
}

// Open decodes an envelope and checks its protocol, shape, timestamp and
// signature, in that order.
//
// A canonical body is never copied. Action and CapabilityBlob alias it, and
// Open blanks the signature in it while verifying, so nothing else may read
// body during the call. It is unchanged afterwards.
func Open(body []byte, now time.Time) (*Envelope, error) {
	data, err := dagcbor.Normalize(body)
	if err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "Invalid CBOR request")
	}
	if item.MajorOf(data) != item.Map {
		return nil, unauthorized("Invalid envelope")
	}
	f := readFields(data)
	e := &Envelope{
		Protocol:       protocolOf(f.protocol),
		Action:         f.action,
		CapabilityBlob: contentOf(f.capabilityBlob, item.Bytes),
	}
	if e.Protocol < api.MinClientProtocol {
		return nil, &api.Error{
			Status:  http.StatusUpgradeRequired,
			Code:    api.CodeProtocolTooOld,
			Message: "This app is too old for the server. Update it to continue.",
		}
	}
	if err := e.readIdentity(&f); err != nil {
		return nil, err
	}
	if err := e.readAction(now); err != nil {
		return nil, err
	}
	if !verifyInPlace(e.Signer, data, contentOf(f.sig, item.Bytes)) {
		return nil, unauthorized("Invalid signature")
	}
	return e, nil
}

func (e *Envelope) readIdentity(f *fields) (err error) {
	if string(contentOf(f.typ, item.Text)) != envelopeType {
		return unauthorized("Invalid envelope type")
	}
	if e.Signer, err = principalOf(f.signer); err != nil {
		return unauthorized("Invalid signer")
	}
	if e.Account, err = principalOf(f.account); err != nil {
		return unauthorized("Invalid account")
	}
	signature := contentOf(f.sig, item.Bytes)
	if len(signature) != signatureSize {
		return unauthorized("Invalid signature bytes")
	}
	capability := contentOf(f.capability, item.Text)
	if len(capability) > maxTextBytes {
		return unauthorized("Invalid capability CID")
	}
	e.Signature, e.Capability = bytes.Clone(signature), string(capability)
	return nil
}

func (e *Envelope) readAction(now time.Time) error {
	f := readFields(e.Action)
	name := contentOf(f.name, item.Text)
	if name == nil || len(name) > maxTextBytes {
		return unauthorized("Invalid action")
	}
	ts, ok := numberOf(f.ts)
	if !ok {
		return unauthorized("Invalid action timestamp")
	}
	if math.Abs(ts-float64(now.UnixMilli())) > float64(MaxClockSkew.Milliseconds()) {
		return unauthorized("Action timestamp is outside allowed window")
	}
	e.Name, e.Timestamp = string(name), int64(ts)
	return nil
}

func protocolOf(value []byte) int {
	if value == nil || item.MajorOf(value) != item.Uint {
		return 1
	}
	_, version, _ := item.Head(value)
	return int(min(max(version, 1), math.MaxInt32))
}

func unauthorized(message string) error {
	return &api.Error{Status: http.StatusUnauthorized, Message: message}
}
