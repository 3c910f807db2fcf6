package principal

import (
	"crypto/ed25519"
	"crypto/rand"
	"fmt"
)

// A Key signs for a principal. The zero value has the zero Principal and cannot
// sign. Printing a Key never shows its secret.
type Key struct {
	principal Principal
	// A pointer, so that fmt prints an address even where it cannot call String.
	private *ed25519.PrivateKey
}

// GenerateKey returns a new random key.
func GenerateKey() Key {
	var seed [ed25519.SeedSize]byte
	_, _ = rand.Read(seed[:]) // It never fails.
	return newKey(seed[:])
}

// KeyFromSeed returns the key that a 32-byte seed stands for.
func KeyFromSeed(seed []byte) (Key, error) {
	if len(seed) != ed25519.SeedSize {
		return Key{}, fmt.Errorf("a key seed has %d bytes, not %d", ed25519.SeedSize, len(seed))
	}
	return newKey(seed), nil
}

func newKey(seed []byte) Key {
	private := ed25519.NewKeyFromSeed(seed)
	public := private.Public().(ed25519.PublicKey)
	return Key{principal: Principal(append([]byte(ed25519Prefix), public...)), private: &private}
}

// Seed returns the secret from which KeyFromSeed rebuilds k.
func (k Key) Seed() []byte { return k.private.Seed() }

// Principal returns the public half of k.
func (k Key) Principal() Principal { return k.principal }

// Sign returns the plain Ed25519 signature of message.
func (k Key) Sign(message []byte) []byte { return ed25519.Sign(*k.private, message) }

// String returns the text form of k's principal.
func (k Key) String() string { return k.principal.String() }
