package envelope

import (
	"crypto/ed25519"
	"errors"

	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/internal/item"
	"github.com/seed-agents/seed-agents/wire/principal"
)

const signatureSize = ed25519.SignatureSize

// fields holds the encoded values of the keys that this package reads from an
// envelope, an action or a capability. An absent one is nil.
type fields struct {
	typ, signer, sig, ts                                  []byte
	account, action, protocol, capability, capabilityBlob []byte
	name                                                  []byte
	delegate, role, path, label                           []byte
}

// readFields finds the known keys in canonical data. A value that is absent or
// not a map has none.
func readFields(data []byte) (f fields) {
	if data == nil || item.MajorOf(data) != item.Map {
		return f
	}
	for key, value := range item.Fields(data) {
		switch string(key) {
		case "type":
			f.typ = value
		case "signer":
			f.signer = value
		case "sig":
			f.sig = value
		case "ts":
			f.ts = value
		case "account":
			f.account = value
		case "action":
			f.action = value
		case "protocol":
			f.protocol = value
		case "capability":
			f.capability = value
		case "capabilityBlob":
			f.capabilityBlob = value
		case "_":
			f.name = value
		case "delegate":
			f.delegate = value
		case "role":
			f.role = value
		case "path":
			f.path = value
		case "label":
			f.label = value
		}
	}
	return f
}

// contentOf returns the content of a text or byte string, and nil if the value
// is absent or of another type.
func contentOf(value []byte, major item.Major) []byte {
	if value == nil || item.MajorOf(value) != major {
		return nil
	}
	content, _ := item.Content(value)
	return content
}

func numberOf(value []byte) (n float64, ok bool) {
	if value == nil {
		return 0, false
	}
	return item.Number(value)
}

func principalOf(value []byte) (principal.Principal, error) {
	return principal.FromBytes(contentOf(value, item.Bytes))
}

// verifyInPlace checks a signed map, of which slot is the signature's content.
// Blanking the slot for a moment spares a copy of a body that may be huge.
func verifyInPlace(signer principal.Principal, data, slot []byte) bool {
	if len(slot) != signatureSize {
		return false
	}
	signature := [signatureSize]byte(slot)
	clear(slot)
	defer copy(slot, signature[:])
	return signer.Verify(data, signature[:])
}

// signMap adds key's signer and sig to a map and returns its encoding.
func signMap(key principal.Key, entries map[string]any) ([]byte, error) {
	signer := key.Principal()
	if signer == (principal.Principal{}) {
		return nil, errors.New("sign: the key is empty")
	}
	entries["signer"] = signer[:]
	entries["sig"] = make([]byte, signatureSize)
	data, err := dagcbor.Marshal(entries)
	if err != nil {
		return nil, err
	}
	copy(contentOf(readFields(data).sig, item.Bytes), key.Sign(data))
	return data, nil
}
