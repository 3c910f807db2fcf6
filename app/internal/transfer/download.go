package transfer

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/seed-agents/seed-agents/app/internal/exit"
	"github.com/seed-agents/seed-agents/app/internal/remote"
	"github.com/seed-agents/seed-agents/wire/api"
)

// A Download is files to put in a local folder. An agent chose their names, so none
// is written outside that folder, whatever links it holds.
type Download struct {
	Folder string
	// Files have a Local that is relative to Folder.
	Files []File
}

// PlanDownload is PlanUpload in the other direction. It refuses to replace a file without overwrite.
func (m Memory) PlanDownload(from, local string, overwrite bool) (d Download, _ error) {
	top, err := m.Stat(from)
	if err != nil {
		return d, err
	}
	if top.Type == api.EntryDir {
		d.Folder = cmp.Or(local, path.Base(cmp.Or(top.Path, "memory")))
		entries, err := m.List(top.Path, true)
		if err != nil {
			return d, err
		}
		for _, entry := range entries {
			if entry.Type == api.EntryFile {
				d.Files = append(d.Files, File{Path: entry.Path, Local: filepath.FromSlash(strings.TrimPrefix(entry.Path, top.Path+"/")), Size: entry.Size})
			}
		}
	} else {
		file := File{Path: top.Path, Local: path.Base(top.Path), Size: top.Size}
		d.Folder = cmp.Or(local, ".")
		if info, err := os.Stat(d.Folder); !strings.HasSuffix(local, "/") && (err != nil || !info.IsDir()) {
			d.Folder, file.Local = filepath.Dir(local), filepath.Base(local)
		}
		d.Files = []File{file}
	}
	for _, file := range d.Files {
		name := filepath.Join(d.Folder, file.Local)
		switch info, err := os.Lstat(name); {
		case err != nil:
		case !info.Mode().IsRegular():
			return d, exit.Errorf(exit.Conflict, "%s exists and is not a plain file; `memory cat` writes to a stream", name)
		case !overwrite:
			return d, exit.Errorf(exit.Conflict, "%s exists; give --force to replace it", name)
		}
	}
	return d, nil
}

// Download copies the files.
func (m Memory) Download(d Download, progress Progress) error {
	if err := os.MkdirAll(d.Folder, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(d.Folder)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, file := range d.Files {
		if err := m.save(root, file, progress); err != nil {
			return err
		}
	}
	return nil
}

func (m Memory) save(root *os.Root, file File, progress Progress) error {
	if err := root.MkdirAll(filepath.Dir(file.Local), 0o777); err != nil {
		return err
	}
	partial := filepath.Join(filepath.Dir(file.Local), ".partial-"+rand.Text())
	out, err := root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if replaced, statErr := root.Stat(file.Local); statErr == nil {
		err = out.Chmod(replaced.Mode().Perm())
	}
	if err == nil {
		err = m.Read(file.Path, out, progress)
	}
	if err = errors.Join(err, out.Close()); err == nil {
		err = root.Rename(partial, file.Local)
	}
	if err != nil {
		_ = root.Remove(partial)
	}
	return err
}

// Read writes a file's content to out. It fails rather than join parts of two versions.
func (m Memory) Read(name string, out io.Writer, progress Progress) error {
	var first api.AgentMemoryFile
	for offset := int64(0); ; {
		part, err := remote.Call(m.Server, &api.ReadAgentMemoryFile{AgentID: m.AgentID, Path: name, Offset: &offset, Length: new(int64(chunkBytes))})
		if err != nil {
			return err
		}
		file := part.File
		if offset == 0 {
			first.Size, first.UpdatedAt = file.Size, file.UpdatedAt
		}
		if file.Size != first.Size || file.UpdatedAt != first.UpdatedAt || len(file.Data) == 0 && offset < file.Size {
			return exit.Errorf(exit.Conflict, "%s changed while it was being read; try again", name)
		}
		if _, err := out.Write(file.Data); err != nil {
			return err
		}
		progress(name, int64(len(file.Data)))
		if offset += int64(len(file.Data)); offset >= file.Size {
			return nil
		}
	}
}
