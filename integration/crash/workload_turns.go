package crash

const turnsWorkload = "turns"

func init() {
	workloads[turnsWorkload] = workload{
		actors: 4,
		begin:  func(a *actor) routine { return &turns{actor: a} },
		required: []string{
			"turns answered", "atomic calls succeeded", "keyed calls cut short", "unsafe calls cut short",
		},
	}
}

// turns chats, and sometimes writes again before it has an answer.
type turns struct {
	actor *actor
	conversations
	current *conversation
}

func (t *turns) step() {
	if t.current == nil || len(t.current.messages) >= 8 {
		t.current = t.add(t.actor)
	}
	if c := t.current; c != nil {
		c.burst(pick(c.rng, 1, 1, 1, 2, 3), func() {})
	}
}
