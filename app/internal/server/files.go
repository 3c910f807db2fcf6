package server

import "github.com/seed-agents/seed-agents/exec/verbs"

func (s *server) fileAddresses(c *core) []verbs.Address {
	return []verbs.Address{verbs.Memory(c.db)}
}
