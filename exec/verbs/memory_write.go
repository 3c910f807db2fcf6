package verbs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/memory"
	"github.com/seed-agents/seed-agents/wire/api"
)

type writtenOutput struct {
	Summary string `json:"summary"`
	api.AgentMemoryEntry
}

type deletedOutput struct {
	Summary string `json:"summary"`
	Path    string `json:"path"`
	Deleted bool   `json:"deleted"`
}

func (m memoryAddress) planWrite(r Request) (tool.Operation, error) {
	var options struct {
		Delete bool `json:"delete"`
	}
	if err := tool.Decode("options", r.Options, &options); err != nil {
		return tool.Operation{}, err
	}
	path, err := memory.CleanFilePath(r.Rest)
	switch {
	case err != nil:
		return tool.Operation{}, err
	case options.Delete && r.Content != nil && *r.Content != "":
		return tool.Operation{}, errors.New("give content or options.delete, not both")
	case options.Delete:
		return deletion(memoryOf(r.Call), path), nil
	case r.Content == nil:
		return tool.Operation{}, errors.New("content is required; to remove the file, set options.delete")
	}
	return m.replacement(memoryOf(r.Call), path, *r.Content), nil
}

func (m memoryAddress) replacement(of memory.Of, path, content string) tool.Operation {
	var staged files.Staged
	return tool.Operation{
		Perform: func(ctx context.Context, _ []byte) (_ any, err error) {
			staged, err = files.Stage(ctx, m.db, strings.NewReader(content))
			return nil, err
		},
		Commit: func(tx *database.Tx) (any, error) {
			entry, err := of.Write(tx, path, staged)
			return writtenOutput{fmt.Sprintf("Wrote %s/%s (%d bytes)", memoryPrefix, path, entry.Size), entry}, err
		},
	}
}

func deletion(of memory.Of, path string) tool.Operation {
	return tool.Operation{Commit: func(tx *database.Tx) (any, error) {
		deleted, err := of.Delete(tx, path)
		summary := "Deleted "
		if !deleted {
			summary = "Nothing to delete at "
		}
		return deletedOutput{summary + memoryPrefix + "/" + path, path, deleted}, err
	}}
}
