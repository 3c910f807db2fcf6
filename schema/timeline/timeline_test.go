package timeline

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// history is an agent's runs, and the entries that they should give, in no order.
type history struct {
	db      *database.DB
	agent   store.Agent
	entries []api.TimelineEntry
}

// newHistory makes runs that overlap and share milliseconds. Some last long or never end, and one in rarity
// fails and has a journal, whose first and last entries a wrong clock has put outside the run.
func newHistory(t *testing.T, runs, rarity int) *history {
	db, err := database.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	h, random := &history{db: db, agent: store.Agent{Account: "ann"}}, rand.New(rand.NewPCG(1, 2))
	check(t, db.Write(t.Context(), func(tx *database.Tx) error {
		err, now := store.CreateAgent(tx, &h.agent), int64(1000)
		for i := 0; i < runs && err == nil; i++ {
			now += random.Int64N(2)
			lasts := random.Int64N(4)
			if random.IntN(50) == 0 {
				lasts = random.Int64N(int64(runs))
			}
			err = h.addRun(tx, now, now+lasts, random.IntN(100) == 0, random.IntN(rarity) == 0)
		}
		return err
	}))
	return h
}

func (h *history) addRun(tx *database.Tx, start, end int64, live, fails bool) error {
	r := store.Run{Account: "ann", AgentID: h.agent.ID, Status: api.RunWaiting, Gate: store.GateParked}
	tx.Now = start
	err := store.CreateRun(tx, &r, "")
	h.entries = append(h.entries, api.TimelineEntry{Kind: api.TimelineRun, RunID: r.ID, At: start})
	if live {
		return err
	}
	status := api.RunSucceeded
	if fails {
		status = api.RunFailed
		for _, at := range []int64{start - 3, start - 2, (start + end) / 2, end + 2, end + 3} {
			r.Script.Entries++
			text := fmt.Sprint(r.Script.Entries)
			err = cmp.Or(err, tx.Exec(`INSERT INTO journal VALUES (?1, ?2, ?3, json_object('kind', 'log', 'callSeq', ?2, 'level', 'error', 'message', ?4))`,
				r.ID, r.Script.Entries, at, text))
			h.entries = append(h.entries, api.TimelineEntry{Kind: api.TimelineScript, RunID: r.ID, At: min(max(at, start), end), Failed: true, Text: text})
		}
	}
	tx.Now = end
	h.entries = append(h.entries, api.TimelineEntry{Kind: api.TimelineEnd, RunID: r.ID, At: end, Failed: fails})
	return cmp.Or(err, store.MoveRun(tx, &r, status, ""))
}

func describe(e api.TimelineEntry) string {
	return fmt.Sprintf("%06d %s %s %s", e.At, e.RunID, e.Kind, e.Text)
}

// read returns the entries of all pages, and counts the pages that ended before their limit.
func (h *history) read(t *testing.T, request api.GetTimeline) (lines []string, short int) {
	t.Helper()
	for range len(h.entries) + 1 {
		var page *api.GetTimelineResponse
		check(t, h.db.Read(t.Context(), func(q database.Reader) (err error) {
			page, err = Read(q, h.agent.ID, &request, func(text string) string { return text })
			return err
		}))
		for _, e := range page.Entries {
			lines = append(lines, describe(e))
		}
		if request.Cursor = page.NextCursor; page.NextCursor == "" {
			return lines, short
		}
		if int64(len(page.Entries)) < *request.Limit {
			short++
		}
	}
	t.Fatal("the timeline does not end")
	return nil, 0
}

// wantWhole checks that both directions give each entry of a request once, in opposite orders.
func (h *history) wantWhole(t *testing.T, request api.GetTimeline) (short int) {
	t.Helper()
	var want []string
	for _, e := range h.entries {
		if (e.Failed || !request.Failed) && e.At >= request.Since && e.At <= cmp.Or(request.Until, e.At) {
			want = append(want, describe(e))
		}
	}
	slices.Sort(want)
	forwards, shortForwards := h.read(t, request)
	request.NewestFirst = true
	backwards, shortBackwards := h.read(t, request)
	slices.Reverse(backwards)
	if len(want) == 0 || !slices.Equal(slices.Sorted(slices.Values(forwards)), want) || !slices.Equal(backwards, forwards) {
		t.Errorf("of %d entries, forwards has %d and backwards %d, or they differ, for %+v", len(want), len(forwards), len(backwards), request)
	}
	if !slices.IsSortedFunc(forwards, func(a, b string) int { return cmp.Compare(a[:6], b[:6]) }) {
		t.Errorf("the times are out of order for %+v", request)
	}
	return min(shortForwards, shortBackwards)
}

func TestSmallPagesJoinUp(t *testing.T) {
	t.Parallel()
	h := newHistory(t, 80, 4)
	for _, limit := range []int64{1, 2, 7} {
		h.wantWhole(t, api.GetTimeline{Limit: &limit})
		h.wantWhole(t, api.GetTimeline{Limit: &limit, Failed: true})
		h.wantWhole(t, api.GetTimeline{Limit: &limit, Since: 1010, Until: 1025})
	}
}

func TestPagesThatEndEarlyJoinUp(t *testing.T) {
	t.Parallel()
	h := newHistory(t, 2*maxOpened+500, 60)
	for _, request := range []api.GetTimeline{{}, {Since: 1200, Until: 3000}} {
		request.Failed, request.Limit = true, new(int64(1000))
		if h.wantWhole(t, request) == 0 {
			t.Errorf("no page ended early for %+v", request)
		}
	}
}

func TestATreeLeavesOutAnotherAgentsRuns(t *testing.T) {
	t.Parallel()
	h := newHistory(t, 1, 1)
	rootID, other := h.entries[0].RunID, store.Agent{Account: "ann"}
	check(t, h.db.Write(t.Context(), func(tx *database.Tx) error {
		err := store.CreateAgent(tx, &other)
		return cmp.Or(err, store.CreateRun(tx, &store.Run{Account: "ann", AgentID: other.ID, RootID: rootID, ParentID: rootID, Gate: store.GateParked}, ""))
	}))
	h.wantWhole(t, api.GetTimeline{RunID: rootID, Limit: new(int64(100))})
}
