package timeline

import (
	"cmp"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// maxArtifacts spaces the rows of one call's artifacts.
const maxArtifacts = 1 << 20

func (r *run) addCalls() error {
	if r.Calls == 0 || !r.wants(api.TimelineTool, api.TimelineArtifact) {
		return nil
	}
	from, to := r.storedBounds()
	return r.each(func(row database.Row) error {
		var at, round, number int64
		var failed bool
		var artifacts string
		if err := row.Scan(&at, &round, &number, &failed, &artifacts); err != nil {
			return err
		}
		if r.isPast(r.place(at, 0, 0, 0).at) {
			return errEnough
		}
		step := cmp.Or(round, number)
		r.mark(api.TimelineTool, r.place(at, step, sourceCall, number), failed, func(e *api.TimelineEntry) error { return r.readCall(e, number) })
		for i, url := range strings.Fields(artifacts) {
			r.mark(api.TimelineArtifact, r.place(at, step, sourceArtifact, number*maxArtifacts+int64(i)), false, func(e *api.TimelineEntry) error {
				call, err := store.GetToolCall(r.q, r.ID, int(number))
				e.URL, e.CallID, e.EndedAt = url, call.ID(), call.FinishedAt
				return err
			})
		}
		return nil
	}, `SELECT created_at, round, number, failed, artifacts FROM tool_calls WHERE run_id = ?1 AND created_at BETWEEN ?2 AND ?3
		AND ?4 IN ('', name, callable) AND (failed OR NOT ?5) ORDER BY number`+r.direction(), r.ID, from, to, r.request.Tool, r.request.Failed)
}

// storedBounds are the stored times that can have a place on the page. They are open
// where the page reaches an end of the run, since place moves what lies beyond to there.
func (r *run) storedBounds() (from, to int64) {
	if from, to = r.from, r.to; from <= r.CreatedAt {
		from = math.MinInt64
	}
	if !r.Live() && to >= r.FinishedAt {
		to = math.MaxInt64
	}
	return from, to
}

func (r *run) readCall(e *api.TimelineEntry, number int64) error {
	call, err := store.GetToolCall(r.q, r.ID, int(number))
	e.CallID, e.Name, e.Class, e.Attempts = call.ID(), cmp.Or(call.Callable, call.Name), cmp.Or(call.RanAs, call.Class), call.Attempts
	e.StartedAt, e.EndedAt, e.Input = call.CreatedAt, call.FinishedAt, call.Arguments
	if err == nil && call.ContentID != 0 && r.request.Content == api.ContentFull {
		call.Result, err = r.startOf(call.ContentID)
	}
	switch {
	case !call.Closed:
		e.Status = api.RunRunning
	case call.Failed:
		e.Status, e.Error = api.RunFailed, strings.TrimPrefix(call.Result, store.ErrorPrefix)
	default:
		e.Status, e.Output = api.RunSucceeded, call.Result
	}
	e.Text = cmp.Or(gjson.Get(e.Output, "summary").Str, gjson.Get(call.Arguments, "address").Str)
	return err
}

func (r *run) startOf(contentID int64) (string, error) {
	content, err := files.Find(r.q, contentID)
	if err != nil {
		return "", err
	}
	start, err := content.ReadStart(r.q, fullBytes+secretSlack+utf8.UTFMax)
	return strings.ToValidUTF8(string(start), ""), err
}
