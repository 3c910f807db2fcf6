package server

import (
	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/exec/verbs"
)

// testTools is filled only in builds with a test tag.
var testTools tool.Set

// tools registers what agents can use.
func (s *server) tools(c *core) tool.Set {
	return append(verbs.Tools(s.fileAddresses(c)...), testTools...)
}
