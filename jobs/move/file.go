package move

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"filippo.io/age"

	"github.com/seed-agents/seed-agents/wire/principal"
)

// An export is an age file, which authenticates every byte and its own end. Inside are a line of JSON,
// then a database with one account. That database has a format number of its own, and is migrated.
const format = "seed-agents-account/1"

const (
	ageMagic    = "age-encryption.org/"
	sqliteMagic = "SQLite format 3\x00"
	// scryptWork takes 64 MiB, which a small machine can spare beside a server.
	scryptWork    = 16
	maxScryptWork = 18
)

type header struct {
	Format  string `json:"format"`
	Account string `json:"account"`
	// Key seals the secrets in the database, so that a scratch copy gives none away.
	Key string `json:"key"`
	At  int64  `json:"exportedAt"`
}

// IsExport tells an export from a SQLite database, and fails for any other file.
func IsExport(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	start, err := io.ReadAll(io.LimitReader(file, int64(len(ageMagic))))
	if err == nil && string(start) != ageMagic && !strings.HasPrefix(string(start), sqliteMagic) {
		err = fmt.Errorf("%s is neither a file from `seed-agents export` nor a SQLite database", path)
	}
	return string(start) == ageMagic, err
}

func seal(ctx context.Context, out io.Writer, passphrase string, h header, path string) error {
	recipient, err := age.NewScryptRecipient(passphrase)
	if err != nil {
		return err
	}
	recipient.SetWorkFactor(scryptWork)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	sealed, err := age.Encrypt(out, recipient)
	if err != nil {
		return err
	}
	if err := json.NewEncoder(sealed).Encode(h); err != nil {
		return err
	}
	if _, err := io.Copy(sealed, interruptible{ctx, file}); err != nil {
		return err
	}
	return sealed.Close()
}

// StageExport opens an export into a scratch database in folder.
func StageExport(ctx context.Context, path, passphrase, folder string) (*Staged, error) {
	h, err := unseal(ctx, path, passphrase, scratchPath(folder))
	if err != nil {
		return nil, err
	}
	s, err := openStaged(ctx, folder, h.Key)
	if err != nil {
		return nil, fmt.Errorf("the database in %s cannot be used: %w", path, err)
	}
	s.Accounts = []string{h.Account}
	if err := s.db.Read(ctx, s.survey); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func unseal(ctx context.Context, path, passphrase, to string) (h header, err error) {
	identity, err := age.NewScryptIdentity(passphrase)
	if err != nil {
		return h, err
	}
	identity.SetMaxWorkFactor(maxScryptWork)
	file, err := os.Open(path)
	if err != nil {
		return h, err
	}
	defer func() { _ = file.Close() }()
	opened, err := age.Decrypt(file, identity)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return h, fmt.Errorf("the passphrase does not open %s: it is wrong, or the start of the file was changed", path)
	} else if err != nil {
		return h, damaged(path, err)
	}
	body := bufio.NewReader(interruptible{ctx, undamaged{path, opened}})
	line, err := body.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return h, err
	}
	if json.Unmarshal(line, &h) != nil || h.Format != format {
		return h, fmt.Errorf("%s is not an export, or a newer seed-agents wrote it", path)
	}
	if _, err := principal.Parse(h.Account); err != nil {
		return h, fmt.Errorf("%s names no account: %w", path, err)
	}
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return h, err
	}
	_, err = io.Copy(target, body)
	return h, errors.Join(err, target.Close())
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%s was cut short or changed (%w); copy it again", path, cause)
}

// undamaged tells the file's faults from those of the disk that it is copied to.
type undamaged struct {
	path string
	io.Reader
}

func (u undamaged) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // only a bare EOF is the file's true end
		err = damaged(u.path, err)
	}
	return n, err
}

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.Reader.Read(p)
}
