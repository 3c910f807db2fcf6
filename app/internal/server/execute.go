package server

import (
	"os"
	"path/filepath"

	"github.com/seed-agents/seed-agents/exec/execute"
	"github.com/seed-agents/seed-agents/exec/workspace"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// openWorkspaces must come before the first write, since it listens for deleted agents.
func (s *server) openWorkspaces(c *core) error {
	dir, err := filepath.Abs(filepath.Join(s.config.DataDir, "workspaces"))
	if err != nil {
		return err
	}
	config := workspace.Config{DB: c.db, Dir: dir, QuotaMiB: s.config.Quotas.StorageMiB, MinFreeMiB: s.config.MinFreeDiskMiB, Log: s.log}
	if uid, gid := s.sandbox.Owner(); uid != os.Geteuid() {
		config.Owner = &workspace.Owner{UID: uid, GID: gid}
	}
	c.workspaces = workspace.NewPool(config)
	c.code = execute.New(s.sandbox, c.workspaces)

	next := c.db.OnNotice
	c.db.OnNotice = func(notice any) {
		if hint, ok := notice.(store.AgentHint); ok && hint.Hint.Reason == api.HintAgentDeleted {
			c.workspaces.Forget(hint.Hint.AgentID)
		}
		next(notice)
	}
	return nil
}
