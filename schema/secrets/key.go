package secrets

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const keySize = 32

// Key is a master key.
type Key struct {
	// ID names the key in the database and in messages. It reveals nothing of it.
	ID   string
	aead cipher.AEAD
	// previous are the keys that this one replaced. They open and never seal.
	previous []Key
}

// WithPrevious returns k, also able to open what the keys it replaced have sealed.
func (k Key) WithPrevious(previous ...Key) Key {
	k.previous = slices.Concat(k.previous, previous)
	return k
}

// withID finds a key among k and those it replaced.
func (k Key) withID(id string) (Key, bool) {
	for _, key := range append([]Key{k}, k.previous...) {
		if key.ID == id {
			return key, true
		}
	}
	return Key{}, false
}

// GenerateKey returns a new master key in the text form that ParseKey reads.
func GenerateKey() string {
	raw := make([]byte, keySize)
	_, _ = rand.Read(raw) // never fails
	return base64.StdEncoding.EncodeToString(raw)
}

// ParseKey reads 32 bytes written as hex or as any kind of base64. Its error
// never repeats the text.
func ParseKey(text string) (Key, error) {
	text = strings.TrimRight(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")), "=")
	for _, decode := range []func(string) ([]byte, error){
		hex.DecodeString, base64.RawStdEncoding.DecodeString, base64.RawURLEncoding.DecodeString,
	} {
		if raw, err := decode(text); err == nil && len(raw) == keySize {
			return newKey(raw)
		}
	}
	return Key{}, errors.New("a master key is 32 bytes, written as base64 or hex; `seed-agents keygen` makes one")
}

// ParseKeys reads keys that are separated by commas or white space.
func ParseKeys(text string) (keys []Key, err error) {
	for i, field := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
		key, err := ParseKey(field)
		if err != nil {
			return nil, fmt.Errorf("key %d: %w", i+1, err)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func newKey(raw []byte) (Key, error) {
	block, err := aes.NewCipher(raw)
	if err != nil {
		return Key{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return Key{}, err
	}
	mac := hmac.New(sha256.New, raw)
	mac.Write([]byte("seed-agents master key id"))
	return Key{ID: hex.EncodeToString(mac.Sum(nil)[:8]), aead: aead}, nil
}

func (k Key) seal(account, name string, value []byte) []byte {
	return k.aead.Seal(nil, nil, value, label(account, name))
}

func (k Key) open(account, name string, sealed []byte) ([]byte, error) {
	return k.aead.Open(nil, nil, sealed, label(account, name))
}

// label binds a sealed value to its row, so that it opens nowhere else.
func label(account, name string) []byte { return []byte(account + "/" + name) }
