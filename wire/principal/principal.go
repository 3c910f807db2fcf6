// Package principal holds the identities of the Seed Agents protocol: Ed25519
// keys, and the principals that name their public halves. No other type of key
// is accepted.
package principal

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"

	"github.com/mr-tron/base58"
)

const (
	// ed25519Prefix is the multicodec of an Ed25519 public key.
	ed25519Prefix = "\xed\x01"
	textPrefix    = "z"
	textLength    = 48
)

// A Principal is a public key in its binary form: ed 01 and 32 bytes. It is
// comparable, and the zero value names nobody.
type Principal [len(ed25519Prefix) + ed25519.PublicKeySize]byte

// FromBytes reads the binary form of a principal.
func FromBytes(data []byte) (Principal, error) {
	if len(data) != len(Principal{}) {
		return Principal{}, fmt.Errorf("a principal has %d bytes, not %d", len(Principal{}), len(data))
	}
	if !bytes.HasPrefix(data, []byte(ed25519Prefix)) {
		return Principal{}, errors.New("a principal must be an Ed25519 key")
	}
	return Principal(data), nil
}

// Parse reads the text form of a principal, which is also an account id.
func Parse(text string) (Principal, error) {
	// The length comes first because decoding base58 takes quadratic time.
	if len(text) != textLength || !strings.HasPrefix(text, textPrefix) {
		return Principal{}, fmt.Errorf("a principal has %d characters and starts with z6Mk", textLength)
	}
	data, err := base58.Decode(text[len(textPrefix):])
	if err != nil {
		return Principal{}, fmt.Errorf("a principal must be base58: %w", err)
	}
	return FromBytes(data)
}

// String returns the text form: z, then the binary form in base58btc.
func (p Principal) String() string { return textPrefix + base58.Encode(p[:]) }

// Verify reports whether signature is p's signature of message.
func (p Principal) Verify(message, signature []byte) bool {
	key, ok := bytes.CutPrefix(p[:], []byte(ed25519Prefix))
	return ok && ed25519.Verify(key, message, signature)
}
