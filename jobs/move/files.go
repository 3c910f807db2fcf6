package move

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/schema/attachments"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/memory"
	"github.com/seed-agents/seed-agents/wire/api"
)

// memoryBatch is how many small files share a commit.
const memoryBatch = 256

// folderOf is below the data directory that was given, not the one in the database, since a copy is usually elsewhere.
func (c *converter) folderOf(agentID string, below ...string) string {
	return filepath.Join(c.dataDir, "agents", filepath.Join(append([]string{"/", agentID}, below...)...))
}

type found struct {
	memory.Entry
	content files.Staged
}

// memory stores a link as a link, and never follows one.
func (c *converter) memory(account, agentID string) error {
	root := c.folderOf(agentID, "memory")
	if _, err := os.Stat(c.folderOf(agentID)); errors.Is(err, fs.ErrNotExist) {
		c.lose("the files of agent "+agentID, "there is no folder %s", c.folderOf(agentID))
	}
	if _, err := os.Stat(root); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var batch []found
	flush := func() error {
		defer func() { batch = nil }()
		return c.db.Write(c.ctx, func(tx *database.Tx) error { return putEntries(tx, memory.Of{Owner: account, AgentID: agentID}, batch) })
	}
	root += string(filepath.Separator) // so that the folder itself may be a link
	err := filepath.WalkDir(root, func(full string, entry fs.DirEntry, err error) error {
		path := filepath.ToSlash(strings.TrimPrefix(full, root))
		if err != nil || path == "" {
			return err
		}
		if refusal := refuseEntry(path, entry); refusal != nil {
			if c.lose(fmt.Sprintf("%q in the memory of agent %s", path, agentID), "%v", refusal); entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		one, err := c.readEntry(account, full, entry)
		one.Path = path
		if batch = append(batch, one); err == nil && (len(batch) == memoryBatch || one.content.ID != 0) {
			return flush()
		}
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}

func refuseEntry(path string, entry fs.DirEntry) error {
	cleaned, err := memory.CleanPath(path)
	switch {
	case err != nil:
		return err
	case cleaned != path || !utf8.ValidString(path):
		return errors.New("a path must be UTF-8, without a backslash")
	case entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
		return errors.New("it is not a file, a directory or a link")
	}
	return nil
}

func (c *converter) readEntry(account, full string, entry fs.DirEntry) (one found, err error) {
	info, err := entry.Info()
	if err != nil {
		return one, err
	}
	one.Mode, one.ModTime, one.Version = info.Mode(), info.ModTime().UnixNano(), memory.Directory
	if entry.Type() == fs.ModeSymlink {
		var target string
		if target, err = os.Readlink(full); err == nil {
			one.content, err = files.Stage(c.ctx, c.db, files.Quota{Account: account}, strings.NewReader(target))
		}
	} else if !entry.IsDir() {
		one.content, err = c.stageFile(account, full, io.Discard)
	}
	one.Size = one.content.Size
	return one, err
}

// stageFile also writes the file's bytes to seen.
func (c *converter) stageFile(account, path string, seen io.Writer) (files.Staged, error) {
	file, err := os.Open(path)
	if err != nil {
		return files.Staged{}, err
	}
	defer func() { _ = file.Close() }()
	return files.Stage(c.ctx, c.db, files.Quota{Account: account}, io.TeeReader(file, seen))
}

func putEntries(tx *database.Tx, m memory.Of, batch []found) error {
	now := tx.Now
	for _, one := range batch {
		if tx.Now = now; !one.Mode.IsDir() {
			id, err := one.content.Keep(tx, files.Quota{Account: m.Owner})
			if err != nil {
				return err
			}
			one.Version = memory.Version(id)
		}
		tx.Now = one.ModTime / 1e6
		if err := m.Put(tx, one.Entry); err != nil {
			return err
		}
	}
	return nil
}

// attachments reads a session's folder, where each file is HASH.bin beside its record, HASH.json.
func (c *converter) attachments(account, agentID, sessionID string) error {
	folder := c.folderOf(agentID, "session-attachments", sessionID)
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		if id, isRecord := strings.CutSuffix(entries[i].Name(), ".json"); isRecord {
			err = c.attachment(attachments.Of{Owner: account, SessionID: sessionID}, filepath.Join(folder, id), id)
		}
	}
	return err
}

func (c *converter) attachment(of attachments.Of, stem, id string) error {
	what := "attachment " + id + " of session " + of.SessionID
	record, err := os.ReadFile(stem + ".json")
	if err != nil {
		return err
	}
	var info api.SessionAttachmentInfo
	hash := sha256.New()
	content, err := c.stageFile(of.Owner, stem+".bin", hash)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err = cmp.Or(err, json.Unmarshal(record, &info)); err == nil && hex.EncodeToString(hash.Sum(nil)) != id {
		err = errors.New("its bytes are not those that were attached")
	}
	if err != nil {
		c.lose(what, "%v", err)
		return nil
	}
	return c.loseIfRefused(what, c.db.Write(c.ctx, func(tx *database.Tx) error {
		tx.Now = min(tx.Now, info.CreatedAt)
		_, err := of.Add(tx, id, info.Name, info.MimeType, content)
		return err
	}))
}
