package crash

import "time"

func init() {
	workloads["stops"] = workload{
		actors:   1,
		begin:    func(a *actor) routine { return &stops{actor: a} },
		required: []string{"stops and deletions of a session"},
	}
}

// stops interrupts its turns, then either goes on chatting or deletes the session.
type stops struct {
	actor *actor
	conversations
}

func (s *stops) step() {
	c := s.add(s.actor)
	if c == nil {
		return
	}
	interrupt := pick(c.rng, c.stop, c.stop, c.remove)
	c.burst(1+c.rng.IntN(2), func() {
		c.think(60 * time.Millisecond)
		interrupt()
		c.count("stops and deletions of a session", 1)
	})
	if !c.mayBeGone {
		c.post(c.compose()) // the provider must accept what the stop left
	}
}
