package replay

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/seed-agents/seed-agents/exec/script"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == script.ChildCommand {
		os.Exit(script.RunChild())
	}
	os.Exit(m.Run())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Its output is the order in which its calls ended. Many of them have the same key,
// and what each branch asks for next depends on the others.
const racing = `export default async (input, ctx) => {
	const order = []
	await Promise.all([0, 1, 2, 3].map(async branch => {
		for (let i = 0; i < 4; i++) {
			ctx.log("info", "again")
			const input = {long: "é".repeat(200), parity: order.length % 2}
			order.push(branch + ":" + await ctx.call("tool", input).catch(e => "failed " + e.callSeq))
		}
	}))
	return order
}`

type journal []store.JournalRow

func (j *journal) add(t *testing.T, entry store.Entry) {
	text, err := store.JSON(entry)
	check(t, err)
	*j = append(*j, store.JournalRow{Seq: int64(len(*j) + 1), JSON: text})
}

func TestAReplayFromAnyPointAsksForNothingAgainAndEndsTheSame(t *testing.T) {
	cache, err := os.UserCacheDir()
	check(t, err)
	host := script.NewHost(script.Options{CacheDir: filepath.Join(cache, "seed-agents-test", "script")})
	defer host.Close()
	replayed := func(rows journal) *Execution {
		x, err := Start(t.Context(), host, script.Program{Source: racing})
		check(t, err)
		check(t, x.Feed(t.Context(), rows))
		return x
	}

	outputs := map[string]bool{}
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		var rows journal
		var open []int
		live, effects := replayed(nil), 0
		for live.End == nil {
			for _, effect := range live.New {
				effects++
				rows.add(t, store.Entry{Kind: string(effect.Kind), CallSeq: effects, Key: Key(effect)})
				if effect.Kind.Awaited() {
					open = append(open, effects)
				}
			}
			cold := replayed(rows)
			if cold.Close(); len(cold.New) > 0 {
				t.Fatalf("seed %d: after %d entries, a replay asks again for %+v", seed, len(rows), cold.New)
			}
			for range 1 + random.IntN(len(open)) {
				i := random.IntN(len(open))
				outcome := store.Entry{Kind: api.EntryResult, CallSeq: open[i], Output: fmt.Append(nil, open[i])}
				if random.IntN(4) == 0 {
					outcome.Error = &store.EntryError{Code: "tool-error"}
				}
				rows.add(t, outcome)
				open = slices.Delete(open, i, i+1)
			}
			check(t, live.Feed(t.Context(), rows[live.Position:]))
		}
		cold := replayed(rows)
		if effects != 32 || cold.End == nil || string(cold.End.Output) != string(live.End.Output) {
			t.Fatalf("seed %d: %d effects gave %s, and a replay %+v", seed, effects, live.End.Output, cold.End)
		}
		outputs[string(live.End.Output)] = true
		live.Close()
		cold.Close()
	}
	if len(outputs) < 2 {
		t.Error("the order of outcomes made no difference, so this showed nothing")
	}
}
