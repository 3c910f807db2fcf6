// Package transfer copies files and folders between this machine and an agent's
// memory, in chunks. A file appears at its destination whole or not at all.
package transfer

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/seed-agents/seed-agents/app/internal/exit"
	"github.com/seed-agents/seed-agents/app/internal/remote"
	"github.com/seed-agents/seed-agents/app/internal/suggest"
	"github.com/seed-agents/seed-agents/schema/memory"
	"github.com/seed-agents/seed-agents/wire/api"
)

// chunkBytes is small enough to show progress on a slow line.
const chunkBytes = 4 << 20

// Memory is one agent's memory.
type Memory struct {
	Server  *remote.Server
	AgentID string
}

// A File is one file to copy.
type File struct {
	Path  string `json:"path"`
	Local string `json:"local"`
	Size  int64  `json:"size"`
}

// Progress is told of each chunk that has been copied.
type Progress func(path string, bytes int64)

// CleanPath gives a path in memory the server's form. It also takes the agent's own, ~/memory/….
func CleanPath(given string) (string, error) {
	if rest, ok := strings.CutPrefix(given+"/", "~/memory/"); ok {
		given = rest
	}
	cleaned, err := memory.CleanPath(given)
	if err != nil {
		return "", exit.Errorf(exit.BadInput, "%q: %w", given, err)
	}
	return cleaned, nil
}

// Stat finds a file or folder. An empty path is the root.
func (m Memory) Stat(given string) (api.AgentMemoryEntry, error) {
	name, err := CleanPath(given)
	if err != nil || name == "" {
		return api.AgentMemoryEntry{Type: api.EntryDir}, err
	}
	folder, _ := path.Split(name)
	siblings, err := m.List(folder, false)
	if err != nil && exit.Code(err) != exit.NotFound {
		return api.AgentMemoryEntry{}, err
	}
	var names []string
	for _, entry := range siblings {
		names = append(names, entry.Path)
	}
	at := slices.Index(names, name)
	if at < 0 {
		at = slices.IndexFunc(names, func(other string) bool { return norm.NFC.String(other) == norm.NFC.String(name) })
	}
	if at < 0 {
		return api.AgentMemoryEntry{}, exit.Errorf(exit.NotFound, "the agent's memory has no %q%s", name, suggest.Hint(name, names))
	}
	return siblings[at], nil
}

// List lists a folder. It goes down one folder at a time, since the server cuts a listing of the whole.
func (m Memory) List(folder string, recursive bool) (entries []api.AgentMemoryEntry, _ error) {
	listed, err := remote.Call(m.Server, &api.ListAgentMemoryDir{AgentID: m.AgentID, Path: folder})
	if err != nil {
		return nil, err
	}
	if listed.Truncated {
		return nil, exit.Errorf(exit.Failure, "the folder %q has more than the %d entries that the server lists", folder, len(listed.Entries))
	}
	for _, entry := range listed.Entries {
		entries = append(entries, entry)
		if recursive && entry.Type == api.EntryDir {
			if len(entry.Path) <= len(folder) {
				return nil, exit.Errorf(exit.Failure, "the server lists %q inside %q", entry.Path, folder)
			}
			below, err := m.List(entry.Path, true)
			if err != nil {
				return nil, err
			}
			entries = append(entries, below...)
		}
	}
	return entries, nil
}
