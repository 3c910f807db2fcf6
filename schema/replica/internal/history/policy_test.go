package history

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/benbjohnson/litestream"
	"github.com/superfly/ltx"

	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

// upkeep does to a listing what the replicator does to a replica.
func upkeep(p Policy, files []store.File, now time.Time) []store.File {
	for level := 1; level <= len(p.Levels); level++ {
		for run := p.DueMerge(files, level, now); run != nil; run = p.DueMerge(files, level, now) {
			files = append(files, store.File{Level: level, Min: run[0].Min, Max: End(run), Size: 1000, Time: run[len(run)-1].Time})
		}
	}
	if p.SnapshotDue(files, now) {
		files = append(files, store.File{Level: litestream.SnapshotLevel, Min: 1, Max: End(files), Size: 1000, Time: now})
	}
	expired := p.Expired(files, now)
	return slices.DeleteFunc(files, func(f store.File) bool { return slices.Contains(expired, f) })
}

// Over bursts and silences, every moment within the retention time stays
// restorable to within one level 1 interval, and the replica stays bounded.
func TestPolicyKeepsHistoryRestorableAndBounded(t *testing.T) {
	const step = 10 * time.Second
	p := Policy{Levels: []time.Duration{30 * time.Second, 5 * time.Minute}, SnapshotInterval: 30 * time.Minute, Retention: 30 * time.Minute, L0Retention: time.Minute}
	for seed := range uint64(3) {
		random, now := rand.New(rand.NewPCG(seed, 0)), time.Unix(1e9, 0)
		var files []store.File
		var written []time.Time // By transaction.
		rate := 1
		for range 1500 {
			if now = now.Add(step); random.IntN(60) == 0 {
				rate = []int{0, 0, 1, 3, 30}[random.IntN(5)]
			}
			for range rate {
				written = append(written, now)
				txid := ltx.TXID(len(written))
				files = append(files, store.File{Min: txid, Max: txid, Size: 1000, Time: now})
			}
			files = upkeep(p, files, now)
			if chain, err := Latest(files, ltx.TXID(len(written))); err != nil || len(chain) > 150 || len(files) > 600 {
				t.Fatalf("seed %d: a chain of %d in %d files: %v", seed, len(chain), len(files), err)
			}
			at := now.Add(-time.Duration(random.Int64N(int64(p.Retention))))
			chain, _ := walk(files, func(f store.File) (bool, error) { return !f.Time.After(at), nil })
			if next := int(End(chain)); next < len(written) && at.Sub(written[next]) > p.Levels[0]+step {
				t.Fatalf("seed %d: a restore to %s ago misses a write made %s before that", seed, now.Sub(at), at.Sub(written[next]))
			}
		}
	}
}

func TestLongRunsAreMergedEarlyAndInBoundedBatches(t *testing.T) {
	now := time.Now()
	var files []store.File
	for txid := ltx.TXID(1); txid <= 3*maxMerge; txid++ {
		files = append(files, store.File{Min: txid, Max: txid, Time: now})
	}
	if run := (Policy{Levels: []time.Duration{time.Hour}}).DueMerge(files, 1, now); len(run) != maxMerge {
		t.Fatalf("a merge of %d files, want %d", len(run), maxMerge)
	}
}
