package timeline

import (
	"cmp"
	"fmt"
	"math"
	"net/http"

	"github.com/seed-agents/seed-agents/wire/api"
)

// Entries of one millisecond come in these phases, so that causes precede effects.
const (
	phaseFiring = iota
	phaseWork
	phaseEnd
)

// The tables whose rows can share a step of a run, in the order in which they are written.
const (
	sourceRun = iota
	sourceMessage
	sourceRound
	sourceCall
	sourceArtifact
	sourceQuestion
	sourceJournal
	sourceIncident
)

// place is an entry's position in every timeline that has it.
type place struct {
	at, phase int64
	// run is the run's number, negated for its end, since children end before their parents.
	run int64
	// step is the round of a model's run, or the effect of a script.
	step, source, row int64
}

func (a place) compare(b place) int {
	return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.phase, b.phase), cmp.Compare(a.run, b.run),
		cmp.Compare(a.step, b.step), cmp.Compare(a.source, b.source), cmp.Compare(a.row, b.row))
}

// justBefore is the place ahead of all entries at a time, in a timeline's direction.
func justBefore(at int64, newestFirst bool) place {
	if newestFirst {
		return place{at: at, phase: math.MaxInt64}
	}
	return place{at: at, phase: math.MinInt64}
}

// cursor is where a page ended.
type cursor struct {
	place
	set bool
	// floor is the number below which no run lasts until then.
	floor int64
}

const cursorFormat = "%d.%d.%d.%d.%d.%d.%d"

func (c cursor) String() string {
	return fmt.Sprintf(cursorFormat, c.at, c.phase, c.run, c.step, c.source, c.row, c.floor)
}

func parseCursor(text string) (c cursor, _ error) {
	if c.set = text != ""; !c.set {
		return c, nil
	}
	if _, err := fmt.Sscanf(text, cursorFormat, &c.at, &c.phase, &c.run, &c.step, &c.source, &c.row, &c.floor); err != nil || c.String() != text {
		return c, api.Errorf(http.StatusBadRequest, "cursor is not the nextCursor of a timeline")
	}
	return c, nil
}
