package secrets

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ReadKeyFile reads a master key from a file.
func ReadKeyFile(path string) (Key, error) { return readFile(path, ParseKey) }

// ReadKeysFile reads any number of master keys from a file.
func ReadKeysFile(path string) ([]Key, error) { return readFile(path, ParseKeys) }

func readFile[T any](path string, parse func(string) (T, error)) (keys T, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return keys, fmt.Errorf("read the master key: %w", err)
	}
	if keys, err = parse(string(text)); err != nil {
		return keys, fmt.Errorf("%s: %w", path, err)
	}
	return keys, nil
}

// CreateKeyFile writes a new master key to path, which must not exist. The file
// appears whole or not at all, and is on disk before anything is sealed with it.
func CreateKeyFile(path string) (Key, error) {
	if err := writeWhole(path, GenerateKey()+"\n", os.Link); err != nil {
		return Key{}, fmt.Errorf("create the master key: %w", err)
	}
	return ReadKeyFile(path)
}

// ReplaceKeyFile puts a new master key at path. The old one is on disk in the
// list at previousPath first, so no moment exists at which it could be lost.
func ReplaceKeyFile(path, previousPath string) error {
	current, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	previous, err := os.ReadFile(previousPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := writeWhole(previousPath, strings.TrimSpace(string(current))+"\n"+string(previous), os.Rename); err != nil {
		return fmt.Errorf("keep the old master key: %w", err)
	}
	if err := writeWhole(path, GenerateKey()+"\n", os.Rename); err != nil {
		return fmt.Errorf("replace the master key: %w", err)
	}
	return nil
}

// writeWhole writes text to a private file, and has install give it its name.
func writeWhole(path, text string, install func(from, to string) error) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(folder, ".key-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return errors.Join(install(file.Name(), path), syncFolder(folder))
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
