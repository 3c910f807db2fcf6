package script

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// withCache boots the engine from the cache, and fills the cache first if it is empty or
// damaged. A cache that cannot be used costs time and a warning, and nothing else.
func withCache(s setup, boot func(cacheDir string) error) (warning, err error) {
	if s.CacheDir == "" {
		return nil, boot("")
	}
	c := cache(s.CacheDir)
	unlock, err := c.lock()
	if err == nil {
		defer unlock()
		if warning, err = c.discardIfDamaged(s.Recompile); err == nil {
			err = boot(c.engineDir())
		}
	}
	if err != nil {
		return fmt.Errorf("the cache in %s cannot be used: %w", c, err), boot("")
	}
	return errors.Join(warning, c.seal()), nil
}

// cache is a directory with wazero's machine code and a seal, which lists that code's files
// and their checksums. wazero's own checksum leaves out the addresses of the functions.
type cache string

func (c cache) engineDir() string { return filepath.Join(string(c), "engine") }
func (c cache) sealFile() string  { return filepath.Join(string(c), "engine.seal") }

func (c cache) lock() (unlock func(), err error) {
	if err := os.MkdirAll(string(c), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(string(c), "engine.lock"))
	return func() { _ = lock.Unlock() }, lock.Lock()
}

func (c cache) discardIfDamaged(always bool) (warning, err error) {
	sealed, sealErr := os.ReadFile(c.sealFile())
	if found, err := c.checksums(); err == nil && found == string(sealed) && !always {
		return nil, nil
	}
	if sealErr == nil {
		warning = fmt.Errorf("the cache in %s was damaged, and has been rebuilt", c)
	}
	return warning, errors.Join(os.RemoveAll(c.sealFile()), os.RemoveAll(c.engineDir()))
}

// seal accepts what was just compiled, in place of what an earlier build left.
func (c cache) seal() error {
	found, err := c.checksums()
	sealed, _ := os.ReadFile(c.sealFile()) // There is none at first.
	if err != nil || found == string(sealed) {
		return err
	}
	for line := range strings.Lines(string(sealed)) {
		_, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if os.Remove(filepath.Join(c.engineDir(), name)) == nil {
			found = strings.Replace(found, line, "", 1)
		}
	}
	return os.WriteFile(c.sealFile(), []byte(found), 0o600)
}

func (c cache) checksums() (string, error) {
	var list strings.Builder
	files := os.DirFS(c.engineDir())
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := files.Open(name)
		if err != nil {
			return err
		}
		sum := crc32.NewIEEE()
		_, err = io.Copy(sum, file)
		fmt.Fprintf(&list, "%08x %s\n", sum.Sum32(), name)
		return errors.Join(err, file.Close())
	})
	return list.String(), err
}
