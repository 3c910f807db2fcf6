package chat

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/seed-agents/seed-agents/wire/principal"
)

const maxKeyFileBytes = 1 << 10

// LoadKey reads the account key at path, a seed in hex, and makes one if there is
// no such file. An empty path means the usual place in the user's config folder.
func LoadKey(path string) (key principal.Key, madeAt string, err error) {
	if path == "" {
		folder, err := os.UserConfigDir()
		if err != nil {
			return key, "", fmt.Errorf("there is no folder for your key (%w); name a file with --key-file", err)
		}
		path = filepath.Join(folder, "seed-agents", "account.key")
	}
	if key, err = readKey(path); !errors.Is(err, fs.ErrNotExist) {
		return key, "", err
	}
	// If another chat has just made the file, its key is the one to use.
	if err := createKey(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return key, "", fmt.Errorf("make a key: %w", err)
	}
	key, err = readKey(path)
	return key, path, err
}

func readKey(path string) (principal.Key, error) {
	file, err := os.Open(path)
	if err != nil {
		return principal.Key{}, fmt.Errorf("read your key: %w", err)
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxKeyFileBytes))
	if err != nil {
		return principal.Key{}, fmt.Errorf("read your key: %w", err)
	}
	if seed, err := hex.DecodeString(strings.TrimSpace(string(text))); err == nil {
		if key, err := principal.KeyFromSeed(seed); err == nil {
			return key, nil
		}
	}
	return principal.Key{}, fmt.Errorf("%s is not an account key, which is 64 hex digits; put the key back, or name another file with --key-file", path)
}

// createKey makes the file appear whole, with mode 0600, and never replaces one.
func createKey(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".key-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = fmt.Fprintf(file, "%x\n", principal.GenerateKey().Seed())
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Link(file.Name(), path)
}
