package crash

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
)

func init() {
	workloads["memory"] = workload{
		actors:   1,
		begin:    func(a *actor) routine { return &memory{actor: a, changes: map[string][]change{}} },
		required: []string{"memory reads audited", "memory writes in chunks"},
	}
}

const chunkSize = 256 << 10

// memory replaces and deletes a few files. It reads each one first, since a
// later write would hide the loss of an earlier one.
type memory struct {
	*actor
	changes   map[string][]change
	sightings []sighting
}

// change is an acknowledged write. A digest of "" stands for no file.
type change struct {
	ack
	digest string
}

// sighting is what a file held after so many changes.
type sighting struct {
	path, digest string
	after        int
}

func digestOf(content []byte) string {
	return fmt.Sprintf("%d bytes (%.6x)", len(content), sha256.Sum256(content))
}

func (m *memory) step() {
	path := fmt.Sprintf("notes/%d/%d", m.rng.IntN(2), m.rng.IntN(3))
	m.look(path)
	var done change
	var err error
	if len(m.changes[path]) > 0 && m.oneIn(5) {
		_, done.ack, err = send(m.actor, &api.DeleteAgentMemoryFile{AgentID: m.agentID, Path: path}, true)
	} else {
		content := m.content()
		done.digest = digestOf(content)
		_, done.ack, err = send(m.actor, &api.WriteAgentMemoryFile{AgentID: m.agentID, Path: path, Content: content}, true)
	}
	if err == nil {
		m.changes[path] = append(m.changes[path], done)
	}
	m.think(100 * time.Millisecond)
}

// content is inline, or up to several staging transactions long. Most whole
// chunks are shared between files, so that a long run's database stays small.
func (m *memory) content() []byte {
	id := m.nextID()
	if m.serial%3 != 1 {
		return append(noise(m.rng.Uint64(), m.rng.IntN(2000)), id...)
	}
	m.count("memory writes in chunks", 1)
	shared := noise(m.rng.Uint64N(4), chunkSize*pick(m.rng, 0, 0, 1, 1, 5))
	return slices.Concat(shared, noise(m.rng.Uint64(), 17<<10), []byte(id))
}

func noise(seed uint64, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, seed))).Read(data)
	return data
}

func (m *memory) look(path string) {
	seen := sighting{path: path, after: len(m.changes[path])}
	if found := read(m.actor, &api.ReadAgentMemoryFile{AgentID: m.agentID, Path: path}); found != nil {
		seen.digest = digestOf(contentOf(found.File))
	}
	m.sightings = append(m.sightings, seen)
}

func (m *memory) audit() {
	for path := range m.changes {
		m.look(path)
	}
	for _, seen := range m.sightings {
		m.count("memory reads audited", 1)
		changes := m.changes[seen.path][:seen.after]
		// Every change after the one that was seen has been lost.
		for len(changes) > 0 && changes[len(changes)-1].digest != seen.digest {
			last := changes[len(changes)-1]
			m.missing(last.ack, "%s held %q and not %q", seen.path, seen.digest, last.digest)
			if changes = changes[:len(changes)-1]; m.binds(last.ack) {
				break
			}
		}
		if len(changes) == 0 && seen.digest != "" {
			m.violate(ruleFile, "%s held %s, which nobody wrote", seen.path, seen.digest)
		}
	}
}
