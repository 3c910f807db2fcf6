package transfer

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/app/internal/exit"
	"github.com/seed-agents/seed-agents/app/internal/remote"
	"github.com/seed-agents/seed-agents/wire/api"
)

// PlanUpload lists the files to copy, and checks every name before any is sent. A folder's
// contents go into to. A file goes into to if that is a folder, and otherwise takes its name.
// Inside a folder, links and special files are skipped, so that nothing outside it is sent.
func (m Memory) PlanUpload(local, to string) (files []File, skipped []string, _ error) {
	info, err := os.Stat(local)
	if err != nil {
		return nil, nil, exit.Errorf(exit.BadInput, "%w", err)
	}
	absolute, err := filepath.Abs(local)
	if err != nil {
		return nil, nil, err
	}
	target, err := CleanPath(to)
	if err != nil {
		return nil, nil, err
	}
	intoFolder := to == ""
	if !info.IsDir() && !intoFolder {
		existing, _ := m.Stat(to) // what is not there is not a folder
		intoFolder = strings.HasSuffix(to, "/") || existing.Type == api.EntryDir
	}
	if intoFolder {
		target = path.Join(target, filepath.Base(absolute))
	}
	add := func(local, name string, size int64) error {
		cleaned, err := CleanPath(name)
		if err == nil && (cleaned != name || !utf8.ValidString(name)) {
			err = exit.Errorf(exit.BadInput, "%q cannot keep its name in memory, which is UTF-8 without backslashes", local)
		}
		files = append(files, File{Path: name, Local: local, Size: size})
		return err
	}
	if !info.IsDir() {
		if !info.Mode().IsRegular() {
			return nil, nil, exit.Errorf(exit.BadInput, "%s is not a file or folder; to upload a stream, give - and pipe it in", local)
		}
		err = add(local, target, info.Size())
		return files, nil, err
	}
	// The separator makes the walk enter a folder that was named through a link.
	err = filepath.WalkDir(local+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			skipped = append(skipped, name)
			return err
		}
		relative, err := filepath.Rel(local, name)
		return errors.Join(err, add(name, path.Join(target, filepath.ToSlash(relative)), info.Size()))
	})
	return files, skipped, err
}

// Upload copies one file to memory.
func (m Memory) Upload(file File, progress Progress) error {
	source, err := os.Open(file.Local)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	return m.UploadFrom(source, file, progress)
}

// UploadFrom copies file.Size bytes to memory, which must be all that source has.
func (m Memory) UploadFrom(source io.Reader, file File, progress Progress) (err error) {
	buffer := make([]byte, min(file.Size, chunkBytes))
	read := func(offset, most int64) ([]byte, error) {
		chunk := buffer[:min(most, chunkBytes, file.Size-offset)]
		_, err := io.ReadFull(source, chunk)
		grew := 0
		if offset+int64(len(chunk)) == file.Size {
			grew, _ = source.Read(make([]byte, 1)) // the end is what is hoped for
		}
		if grew > 0 || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, fmt.Errorf("%s changed size while it was being read, so it was not stored", file.Local)
		}
		return chunk, err
	}
	if file.Size <= chunkBytes {
		content, err := read(0, file.Size)
		if err != nil {
			return err
		}
		if _, err = remote.Call(m.Server, &api.WriteAgentMemoryFile{AgentID: m.AgentID, Path: file.Path, Content: content}); err == nil {
			progress(file.Path, file.Size)
		}
		return err
	}

	upload, err := remote.Call(m.Server, &api.BeginFileUpload{Target: api.UploadTarget{Kind: api.TargetMemory, AgentID: m.AgentID, Path: file.Path}, Size: file.Size})
	if err != nil {
		return err
	}
	defer func() {
		// An account has few open uploads. If this fails too, the upload expires.
		if err != nil {
			_ = remote.CleanUp(m.Server, &api.AbortFileUpload{UploadID: upload.UploadID})
		}
	}()
	for offset := int64(0); offset < file.Size; {
		chunk, err := read(offset, max(upload.MaxChunkBytes, 1))
		if err != nil {
			return err
		}
		if _, err := remote.Call(m.Server, &api.AppendFileUploadChunk{UploadID: upload.UploadID, Offset: offset, Content: chunk}); err != nil {
			return err
		}
		offset += int64(len(chunk))
		progress(file.Path, int64(len(chunk)))
	}
	_, err = remote.Call(m.Server, &api.CommitFileUpload{UploadID: upload.UploadID})
	return err
}
