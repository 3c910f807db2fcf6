// Package local owns the replicator's side of the data directory: the files
// that tie a database to a replica, the replicator's lock, and putting a
// restored database in place. It moves a database aside but never deletes one.
package local

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/benbjohnson/litestream"
	"github.com/superfly/ltx"

	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

// DB is the path of a database.
type DB string

// MetaDir is Litestream's folder beside the database.
func (d DB) MetaDir() string {
	dir, name := filepath.Split(string(d))
	return filepath.Join(dir, "."+name+litestream.MetaDirSuffix)
}

func (d DB) stagingDir() string { return filepath.Join(d.MetaDir(), "ltx", "0") }

func (d DB) statePath() string { return filepath.Join(d.MetaDir(), "state.json") }

// StagedPath is where a transaction waits for its upload, and then for its merge.
func (d DB) StagedPath(txid ltx.TXID) string {
	return filepath.Join(d.stagingDir(), ltx.FormatFilename(txid, txid))
}

// Staged lists the staged transactions in order.
func (d DB) Staged() ([]store.File, error) { return store.ListDir(d.stagingDir(), 0) }

// StagedHeader reads the header of a staged transaction.
func (d DB) StagedHeader(txid ltx.TXID) (ltx.Header, error) {
	file, err := os.Open(d.StagedPath(txid))
	if err != nil {
		return ltx.Header{}, err
	}
	defer func() { _ = file.Close() }()
	header, _, err := ltx.PeekHeader(file)
	return header, err
}

// State is what a data directory remembers of its replica.
type State struct {
	// Epochs holds the replica's epoch. It holds two so that a crash between
	// saving a new one here and in the replica leaves a match either way.
	Epochs []string `json:"epochs"`
	// Checkpoints is the highest value seen of a counter inside the database.
	// A lower one means an older copy of the file, or a WAL that has gone.
	Checkpoints int64 `json:"checkpoints"`
	// WAL is the log up to whose start the staged files are known to be right.
	WAL WAL `json:"wal"`
	// Restored is the transaction that the file was restored to, if it was.
	Restored ltx.TXID `json:"restored,omitempty"`
	// Stamp is the file's stamp just after that restore.
	Stamp string `json:"stamp,omitempty"`
}

// LoadState returns the zero State if none can be read, which matches no replica.
func (d DB) LoadState() (State, error) {
	var state State
	data, err := os.ReadFile(d.statePath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return state, err
	}
	if json.Unmarshal(data, &state) != nil {
		return State{}, nil
	}
	return state, nil
}

// SaveState replaces the state durably.
func (d DB) SaveState(state State) error {
	data, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return store.WriteFile(d.statePath(), data)
}

// MakeMetaDir creates the folders that SaveState and staging need.
func (d DB) MakeMetaDir() error { return os.MkdirAll(d.stagingDir(), 0o700) }

// Stamp changes whenever the database file itself, as opposed to its WAL, is written.
func (d DB) Stamp() (string, error) {
	info, err := os.Stat(string(d))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d/%d", info.Size(), info.ModTime().UnixNano()), nil
}

// Exists reports whether the database file is there.
func (d DB) Exists() (bool, error) {
	_, err := os.Lstat(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// MoveAside clears the database's name. The file and any journal, which SQLite
// would otherwise replay into a successor, go to a new folder beside it, whose
// path it returns. It returns "" if there was nothing to keep.
func (d DB) MoveAside() (aside string, err error) {
	dir, name := filepath.Split(string(d))
	for _, suffix := range []string{"", "-wal", "-journal"} {
		if _, err := os.Lstat(string(d) + suffix); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if aside == "" {
			if aside, err = os.MkdirTemp(filepath.Clean(dir), name+".aside-"+time.Now().UTC().Format("20060102T150405Z")+"-"); err != nil {
				return "", err
			}
		}
		if err := os.Rename(string(d)+suffix, filepath.Join(aside, name+suffix)); err != nil {
			return "", err
		}
	}
	if aside != "" {
		if err := store.SyncDir(aside); err != nil {
			return "", err
		}
	}
	return aside, errors.Join(os.RemoveAll(string(d)+"-shm"), os.RemoveAll(d.MetaDir()))
}

// Scratch returns the name under which d is restored, cleared of an earlier attempt.
func (d DB) Scratch() (DB, error) {
	scratch := d + ".restoring"
	return scratch, scratch.Discard()
}

// Discard removes a scratch database.
func (d DB) Discard() (err error) {
	for _, suffix := range []string{"", "-wal", "-shm"} {
		err = errors.Join(err, os.RemoveAll(string(d)+suffix))
	}
	return err
}

// Install renames a restored file to d, after MoveAside, whose result it
// returns. With a state, d can then continue the replica that it came from.
// A crash part-way leaves no database, so the next start restores again.
func (d DB) Install(scratch DB, state *State) (aside string, err error) {
	if aside, err = d.MoveAside(); err != nil {
		return "", err
	}
	if state != nil {
		// Dated back, so that even a write within the clock's resolution changes the stamp.
		past := time.Now().Add(-5 * time.Second)
		if err := errors.Join(os.Chtimes(string(scratch), past, past), d.MakeMetaDir()); err != nil {
			return aside, err
		}
		if state.Stamp, err = scratch.Stamp(); err != nil {
			return aside, err
		}
		if err := d.SaveState(*state); err != nil {
			return aside, err
		}
	}
	if err := os.Rename(string(scratch), string(d)); err != nil {
		return aside, err
	}
	return aside, store.SyncDir(filepath.Dir(string(d)))
}
