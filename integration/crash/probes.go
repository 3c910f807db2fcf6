package crash

import (
	"fmt"
	"sync"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
)

// probesPerFolder keeps a folder within what one listing shows.
const probesPerFolder = 1000

// probes is a steady stream of writes that nothing replaces. Which of them
// survive shows where each wipe cut the history. Every run has it.
type probes struct {
	*actor
	mu   sync.Mutex
	acks []ack
}

func probeFolder(n int) string { return fmt.Sprint("probes/", n/probesPerFolder) }
func probePath(n int) string   { return fmt.Sprint(probeFolder(n), "/", n) }

func (p *probes) step() {
	p.write()
	pause(p.ctx, 20*time.Millisecond)
}

// write makes one try. It is safe for concurrent use.
func (p *probes) write() {
	p.mu.Lock()
	n := len(p.acks)
	p.acks = append(p.acks, ack{})
	p.mu.Unlock()
	_, word, err := try(p.actor, &api.WriteAgentMemoryFile{AgentID: p.agentID, Path: probePath(n), Content: api.Content("probe")})
	if err != nil {
		return
	}
	p.acknowledged()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.acks[n] = word
}

func (p *probes) audit() {
	kept := map[string]bool{}
	for n := 0; n < len(p.acks); n += probesPerFolder {
		if listing := read(p.actor, &api.ListAgentMemoryDir{AgentID: p.agentID, Path: probeFolder(n)}); listing != nil {
			for _, entry := range listing.Entries {
				kept[entry.Path] = true
			}
		}
	}
	for n, a := range p.acks {
		if a.by != nil && kept[probePath(n)] {
			p.count("probes kept", 1)
			a.by.keptUntil = a.sent
		}
	}
	window := map[*machine]time.Duration{}
	for n, a := range p.acks {
		if a.by != nil && !kept[probePath(n)] {
			p.missing(a, "the file %s", probePath(n))
			window[a.by] = max(window[a.by], a.by.wipedAt.Sub(a.at))
		}
	}
	for _, m := range p.machines {
		if m.measured {
			p.lossWindows = append(p.lossWindows, window[m])
		}
	}
	p.require("probes kept")
}
