package llm

import (
	"crypto/sha256"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"
)

const memoryEntries = 16384

// Memory holds what spares a request some work: cloud tokens, what a provider
// refuses, and the last stored response of each conversation. It is bounded, can
// lose anything, and is safe for concurrent use. A nil Memory holds nothing.
type Memory struct {
	entries *lru.Cache[memoryKey, any]
}

type memoryKey [sha256.Size]byte

// NewMemory returns an empty Memory.
func NewMemory() *Memory {
	entries, _ := lru.New[memoryKey, any](memoryEntries) // the only error is for a size below one
	return &Memory{entries}
}

// keyFor covers the address and the credentials, so that nothing passes between accounts that do not share both.
func (e *endpoint) keyFor(subject ...string) memoryKey {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", e.Type, e.BaseURL, e.APIKey, subject))
}

func recall[T any](m *Memory, key memoryKey) (value T) {
	if m != nil {
		held, _ := m.entries.Get(key)
		value, _ = held.(T)
	}
	return value
}

func (m *Memory) keep(key memoryKey, value any) {
	if m != nil {
		m.entries.Add(key, value)
	}
}
