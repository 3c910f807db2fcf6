package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/sys/unix"

	"github.com/seed-agents/seed-agents/app/internal/config"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
)

// workingRoom is what the write-ahead log needs between checkpoints.
const workingRoom = 64 << 20

// folder reports whether the database's folder is there to be looked into.
func (e *exam) folder() bool {
	const subject = "data folder"
	folder := filepath.Dir(e.DBPath)
	nearest := folder
	info, err := os.Stat(nearest)
	for errors.Is(err, fs.ErrNotExist) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
		info, err = os.Stat(nearest)
	}
	if err == nil && !info.IsDir() {
		err = errors.New(nearest + " is not a folder")
	}
	if err != nil {
		e.fail(subject, err.Error(), "give --data-dir a folder that the server's user can write to")
		return false
	}
	switch err := unix.Access(nearest, unix.R_OK|unix.W_OK|unix.X_OK); {
	case err != nil:
		e.fail(subject, fmt.Sprintf("cannot write to %s: %v", nearest, err), "run this as the server's user, or give that user the folder with chown")
	case nearest != folder:
		e.note(subject, folder+" will be created at the first start", "if this server has run before, check --data-dir and that its disk is mounted")
	default:
		e.ok(subject, "%s can be written to", folder)
	}
	e.diskSpace(nearest)
	return nearest == folder
}

func (e *exam) diskSpace(folder string) {
	const subject = "disk space"
	var disk unix.Statfs_t
	if err := unix.Statfs(folder, &disk); err != nil {
		e.fail(subject, "cannot measure it: "+err.Error(), "check that the disk is mounted")
		return
	}
	free, needed := disk.Bavail*uint64(disk.Bsize), uint64(workingRoom)
	if info, err := os.Stat(e.DBPath); err == nil && e.Replica.URL != "" {
		needed += uint64(info.Size()) // a full copy is written to this disk before its upload
	}
	if free < needed {
		e.fail(subject, fmt.Sprintf("%s free, and the server needs %s", humanize.Bytes(free), humanize.Bytes(needed)),
			"make room or enlarge the disk; a running server recovers by itself")
	} else {
		e.ok(subject, "%s free", humanize.Bytes(free))
	}
	if aside, _ := filepath.Glob(e.DBPath + ".aside-*"); len(aside) > 0 {
		e.note(subject, fmt.Sprintf("earlier databases are kept in %q", aside), "delete them once you are sure that you need nothing in them")
	}
}

func (e *exam) fileModes() {
	const subject = "file modes"
	folder, err := os.Stat(filepath.Dir(e.DBPath))
	if err != nil {
		return // reported by folder
	}
	sound := true
	for _, path := range []string{e.DBPath, e.DBPath + "-wal", e.DBPath + "-shm", e.DBPath + ".lock", e.GeneratedKeyPath(), e.RetiredKeysPath()} {
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case info.Mode().IsRegular() && info.Mode().Perm()&0o077 != 0:
			sound = false
			e.fail(subject, fmt.Sprintf("%s is open to other users (mode %o)", path, info.Mode().Perm()), "chmod 600 "+path)
		case owner(info) == 0 && owner(folder) != 0:
			sound = false
			e.fail(subject, path+" belongs to root, and its folder to another user", fmt.Sprintf("chown -R %d %s", owner(folder), filepath.Dir(path)))
		}
	}
	if sound {
		e.ok(subject, "no other user can read the database or a generated key")
	}
}

func owner(info fs.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Uid }

func (e *exam) database(ctx context.Context) {
	const subject = "database"
	// Not the full integrity check: its long read would hold up a running server's checkpoints.
	err := database.Check(ctx, e.DBPath)
	info, missing := os.Stat(e.DBPath)
	if refused, ok := errors.AsType[*database.RefusedError](err); ok {
		e.fail(subject, refused.Error(), "do as that says; `seed-agents restore --force` moves the file aside and restores the replica")
	} else if err != nil {
		e.fail(subject, err.Error(), "run this as the server's user, and check the disk")
	} else if missing != nil || info.Size() == 0 {
		e.ok(subject, "%s will be created or restored at the next start", e.DBPath)
	} else {
		e.ok(subject, "%s (%s) can be opened by this build", e.DBPath, humanize.Bytes(uint64(info.Size())))
		e.db = database.OpenReadOnly(e.DBPath)
	}
}

func (e *exam) masterKey(ctx context.Context) {
	const subject = "master key"
	const supply = "set SEED_AGENTS_MASTER_KEY or --master-key-file to the key that this database was made with"
	key, err := e.LoadMasterKey(ctx)
	switch {
	case errors.Is(err, config.ErrNoMasterKey) && e.db == nil:
		e.ok(subject, "one will be generated in %s", e.GeneratedKeyPath())
		return
	case err != nil:
		e.fail(subject, err.Error(), supply+"; for a new server, `seed-agents keygen` makes one")
		return
	case e.db == nil:
		e.note(subject, "key "+key.ID+" is well formed, and there is no database here to try it on", "`seed-agents backup verify` tries it on the replica")
	default:
		verdict, err := TryKey(e.db, key)
		if err != nil {
			e.fail(subject, err.Error(), supply+"; a secret that the right key cannot open must be set again")
			return
		}
		e.ok(subject, "%s", verdict)
	}
	if _, err := os.Stat(e.GeneratedKeyPath()); err == nil && e.Replica.URL != "" {
		e.note(subject, "a generated key lies beside the database, and would be lost with it",
			"keep a copy away from this machine, give it to the server from there, and delete "+e.GeneratedKeyPath())
	}
}

// TryKey opens every secret in a database with key, and says so in words.
func TryKey(q database.Reader, key secrets.Key) (string, error) {
	opened, err := secrets.Verify(q, key)
	return fmt.Sprintf("key %s fits the database, and opens %s", key.ID, english.Plural(opened, "secret", "")), err
}
