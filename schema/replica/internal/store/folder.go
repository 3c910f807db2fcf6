package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/benbjohnson/litestream"
	"github.com/superfly/ltx"
)

// folder is a file:// replica. Its writer holds a file lock, so Swap needs no
// atomic compare, and a temporary name needs to be unique only per level.
type folder struct {
	dir   string
	guard func() error
}

func (s *folder) levelDir(level int) string {
	return filepath.Join(s.dir, "ltx", strconv.Itoa(level))
}

func (s *folder) List(context.Context) ([]File, error) {
	var files []File
	for level := range litestream.SnapshotLevel + 1 {
		found, err := ListDir(s.levelDir(level), level)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// ListDir returns the LTX files in one folder, in order. A missing folder has none.
func ListDir(dir string, level int) ([]File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var files []File
	for _, entry := range entries {
		first, last, err := ltx.ParseFilename(entry.Name())
		if err != nil {
			continue
		}
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		files = append(files, File{Level: level, Min: first, Max: last, Size: info.Size(), Time: info.ModTime()})
	}
	return files, nil
}

func (s *folder) Open(_ context.Context, f File, limit int64) (io.ReadCloser, error) {
	file, err := os.Open(filepath.Join(s.levelDir(f.Level), f.Name()))
	if err != nil {
		return nil, err
	}
	if limit <= 0 {
		return file, nil
	}
	return struct {
		io.Reader
		io.Closer
	}{io.LimitReader(file, limit), file}, nil
}

func (s *folder) Put(_ context.Context, f File, src *os.File) error {
	if err := s.guard(); err != nil {
		return err
	}
	// Mkdir, not MkdirAll: a replica folder that has gone must not quietly come back empty.
	dir := s.levelDir(f.Level)
	for _, d := range []string{filepath.Dir(dir), dir} {
		if err := os.Mkdir(d, 0o700); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := SyncDir(filepath.Dir(d)); err != nil {
			return err
		}
	}
	// Litestream takes a file's modification time for the time of its last transaction.
	return writeFile(filepath.Join(dir, f.Name()), filepath.Join(dir, "upload.tmp"), io.NewSectionReader(src, 0, f.Size), f.Time)
}

func (s *folder) Delete(_ context.Context, files []File) error {
	for _, f := range files {
		if err := s.guard(); err != nil {
			return err
		}
		if err := os.Remove(filepath.Join(s.levelDir(f.Level), f.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (s *folder) Get(_ context.Context, name string) (Document, error) {
	file, err := os.Open(filepath.Join(s.dir, name))
	if err != nil {
		return Document{}, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return Document{}, err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxDocument))
	return Document{Data: data, Version: contentVersion(data), Age: time.Since(info.ModTime())}, err
}

func (s *folder) Swap(ctx context.Context, name string, data []byte, version string) (string, error) {
	current, err := s.Get(ctx, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if current.Version != version {
		return "", ErrConflict
	}
	return contentVersion(data), WriteFile(filepath.Join(s.dir, name), data)
}

func (s *folder) Remove(_ context.Context, name string) error {
	return os.Remove(filepath.Join(s.dir, name))
}

func contentVersion(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// WriteFile replaces path with data, atomically and durably, with mode 0600.
func WriteFile(path string, data []byte) error {
	return writeFile(path, path+".tmp", bytes.NewReader(data), time.Now())
}

func writeFile(path, temp string, src io.Reader, modified time.Time) error {
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, src)
	if err = errors.Join(err, os.Chtimes(temp, modified, modified), file.Sync(), file.Close()); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// SyncDir makes the names in a folder survive a power loss.
func SyncDir(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
