package server

import (
	"slices"

	"github.com/seed-agents/seed-agents/exec/runtools"
	"github.com/seed-agents/seed-agents/exec/status"
	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/exec/verbs"
)

// testTools is filled only in builds with a test tag.
var testTools tool.Set

// tools registers what agents can use.
func (s *server) tools(c *core) tool.Set {
	addresses := append(s.fileAddresses(c), verbs.Self(c.db), verbs.Thread(c.db), verbs.Run(c.db), verbs.Result(c.db), verbs.Ask())
	return slices.Concat(verbs.Tools(addresses...), tool.Set{runtools.Delegate, runtools.Plan, status.Tool, runtools.Continue}, testTools)
}
