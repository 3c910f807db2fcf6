package history

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/benbjohnson/litestream"
	"github.com/superfly/ltx"

	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

const (
	// maxMerge bounds the files open in one merge. That many start one early,
	// which keeps a restore's chain short under heavy writing.
	maxMerge = 256
	// minMerge keeps a quiet replica from copying single files up through the levels.
	minMerge = 4
)

// Policy decides upkeep from the files' own times, never from how long the
// process has run, so that a server that restarts often still gets it done.
type Policy struct {
	// Levels holds the interval of each merged level, starting with level 1.
	Levels           []time.Duration
	SnapshotInterval time.Duration
	Retention        time.Duration
	L0Retention      time.Duration
}

// Level returns the files of one level, in order.
func Level(files []store.File, level int) []store.File {
	var found []store.File
	for _, f := range files {
		if f.Level == level {
			found = append(found, f)
		}
	}
	slices.SortFunc(found, func(a, b store.File) int { return cmp.Or(cmp.Compare(a.Min, b.Min), cmp.Compare(a.Max, b.Max)) })
	return found
}

// DueMerge returns the files that should now become one file of the given level, if any.
func (p Policy) DueMerge(files []store.File, level int, now time.Time) []store.File {
	merged := End(Level(files, level))
	var run []store.File
	cut := false
	for _, f := range Level(files, level-1) {
		if f.Max <= max(merged, End(run)) {
			continue
		}
		if cut = len(run) == maxMerge || (len(run) > 0 && f.Min > End(run)+1); cut {
			break
		}
		run = append(run, f)
	}
	enough := len(run) >= minMerge || (level == 1 && len(run) > 0)
	if cut || (enough && now.Sub(run[0].Time) >= p.Levels[level-1]) {
		return run
	}
	return nil
}

// SnapshotDue reports whether there are changes and the newest full copy is old enough.
func (p Policy) SnapshotDue(files []store.File, now time.Time) bool {
	newest := Earliest(files)
	if snapshots := Level(files, litestream.SnapshotLevel); len(snapshots) > 0 {
		newest = snapshots[len(snapshots)-1]
	}
	return End(files) > newest.Max && now.Sub(newest.Time) >= p.SnapshotInterval
}

// Expired returns the files that no restore within the retention time needs:
// those before the newest snapshot that is older than that, and level 0 files
// that level 1 has held for a while.
func (p Policy) Expired(files []store.File, now time.Time) []store.File {
	var base store.File
	for _, f := range Level(files, litestream.SnapshotLevel) {
		if now.Sub(f.Time) >= p.Retention {
			base = f
		}
	}
	var merged ltx.TXID
	for _, f := range Level(files, 1) {
		if now.Sub(f.Time) >= p.L0Retention {
			merged = max(merged, f.Max)
		}
	}
	var expired []store.File
	for _, f := range files {
		if f != base && (f.Max <= base.Max || (f.Level == 0 && f.Max <= merged)) {
			expired = append(expired, f)
		}
	}
	return expired
}

// Merge writes one LTX file with the effect of all the sources, whose checksums it verifies.
func Merge(ctx context.Context, dst io.Writer, sources []io.Reader) error {
	buffered := make([]io.Reader, len(sources))
	for i, src := range sources {
		buffered[i] = bufio.NewReaderSize(src, 16<<10)
	}
	compactor, err := ltx.NewCompactor(dst, buffered)
	if err != nil {
		return err
	}
	compactor.HeaderFlags = ltx.HeaderFlagNoChecksum
	return recovered(func() error { return compactor.Compact(ctx) })
}
