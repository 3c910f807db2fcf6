package secrets

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// ReadKeyFile reads a master key from a file.
func ReadKeyFile(path string) (Key, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Key{}, fmt.Errorf("read the master key: %w", err)
	}
	key, err := ParseKey(string(text))
	if err != nil {
		return Key{}, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// CreateKeyFile writes a new master key to path, which must not exist. The file
// appears whole or not at all, and is on disk before anything is sealed with it.
func CreateKeyFile(path string) (Key, error) {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return Key{}, err
	}
	file, err := os.CreateTemp(folder, ".key-*")
	if err != nil {
		return Key{}, fmt.Errorf("create the master key: %w", err)
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(GenerateKey() + "\n")
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = errors.Join(os.Link(file.Name(), path), syncFolder(folder))
	}
	if err != nil {
		return Key{}, fmt.Errorf("create the master key: %w", err)
	}
	return ReadKeyFile(path)
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
