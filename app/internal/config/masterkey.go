package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/seed-agents/seed-agents/schema/secrets"
)

const (
	masterKeyVariable    = "SEED_AGENTS_MASTER_KEY"
	previousKeysVariable = "SEED_AGENTS_PREVIOUS_MASTER_KEYS"
	keyCommandTimeout    = 30 * time.Second
)

// ErrNoMasterKey means that no key was given and none has been generated.
var ErrNoMasterKey = errors.New("there is no master key")

// MasterKey says where the master key comes from. At most one of Text, File and
// Command is set.
type MasterKey struct {
	Text    string
	File    string
	Command string
	// PreviousText and PreviousFile list the keys that it replaced.
	PreviousText string
	PreviousFile string
}

// Given reports whether the operator supplies the key, so that none is generated.
func (m MasterKey) Given() bool { return m.sources() > 0 }

func (m MasterKey) sources() (count int) {
	for _, source := range []string{m.Text, m.File, m.Command} {
		if source != "" {
			count++
		}
	}
	return count
}

// GeneratedKeyPath is where a server without a replica keeps the key it made.
func (c *Config) GeneratedKeyPath() string { return filepath.Join(c.DataDir, "master.key") }

// RetiredKeysPath is where rotation keeps the generated keys that it replaced.
func (c *Config) RetiredKeysPath() string { return c.GeneratedKeyPath() + ".previous" }

// LoadMasterKey returns the master key, together with the keys that it replaced.
func (c *Config) LoadMasterKey(ctx context.Context) (secrets.Key, error) {
	key, err := c.currentKey(ctx)
	if err != nil {
		return secrets.Key{}, err
	}
	listed, err := secrets.ParseKeys(c.MasterKey.PreviousText)
	if err != nil {
		return secrets.Key{}, fmt.Errorf("%s: %w", previousKeysVariable, err)
	}
	key = key.WithPrevious(listed...)
	if path := c.MasterKey.PreviousFile; path != "" {
		filed, err := secrets.ReadKeysFile(path)
		if err != nil {
			return secrets.Key{}, fmt.Errorf("--previous-master-keys-file: %w", err)
		}
		key = key.WithPrevious(filed...)
	}
	// Otherwise any mistyped key that is given would pass for their successor.
	if c.MasterKey.Given() {
		return key, nil
	}
	retired, err := secrets.ReadKeysFile(c.RetiredKeysPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return secrets.Key{}, err
	}
	return key.WithPrevious(retired...), nil
}

// currentKey returns the key that was given, or else the generated one. A
// server with a replica must be given its key: a generated one would be lost
// with the machine, and the restored secrets with it.
func (c *Config) currentKey(ctx context.Context) (secrets.Key, error) {
	if c.MasterKey.Given() {
		return c.MasterKey.load(ctx)
	}
	key, err := secrets.ReadKeyFile(c.GeneratedKeyPath())
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case c.Replica.URL != "" && missing:
		return secrets.Key{}, fmt.Errorf("a replica needs a master key that outlives this machine: set %s to the key "+
			"this replica was made with, or, for a new one, to the output of `seed-agents keygen`", masterKeyVariable)
	case c.Replica.URL != "":
		return secrets.Key{}, fmt.Errorf("a replica needs a master key that outlives this machine: keep a copy of %s "+
			"somewhere safe and set %s to its contents", c.GeneratedKeyPath(), masterKeyVariable)
	case missing:
		return secrets.Key{}, ErrNoMasterKey
	}
	return key, err
}

func (m MasterKey) load(ctx context.Context) (secrets.Key, error) {
	if m.File != "" {
		return secrets.ReadKeyFile(m.File)
	}
	source, text := masterKeyVariable, m.Text
	if m.Command != "" {
		ctx, cancel := context.WithTimeout(ctx, keyCommandTimeout)
		defer cancel()
		command := exec.CommandContext(ctx, "/bin/sh", "-c", m.Command)
		command.Stderr, command.WaitDelay = os.Stderr, time.Second
		output, err := command.Output()
		if err != nil {
			return secrets.Key{}, fmt.Errorf("the master key command failed: %w", errors.Join(err, ctx.Err()))
		}
		source, text = "the output of the master key command", string(output)
	}
	key, err := secrets.ParseKey(text)
	if err != nil {
		return secrets.Key{}, fmt.Errorf("%s: %w", source, err)
	}
	return key, nil
}
