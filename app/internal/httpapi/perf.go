package httpapi

import (
	"net/http"

	"github.com/seed-agents/seed-agents/app/internal/timings"
)

func (a *API) servePerf(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, map[string]any{
		"since": a.Timings.Since.UnixMilli(), "metrics": a.Timings.Summaries(), "counters": a.Timings.Counters(),
	})
}

// serveSessionPerf reads the database without a signature, so it is admitted as
// an action is.
func (a *API) serveSessionPerf(w http.ResponseWriter, r *http.Request) {
	backend, refusal := a.admit(r)
	if refusal != nil {
		refuseJSON(w, refusal)
		return
	}
	report, err := timings.OfSession(r.Context(), backend.Actions.DB, r.PathValue("id"))
	if err == nil {
		writeJSON(w, http.StatusOK, report)
	} else if r.Context().Err() == nil {
		refuseJSON(w, a.explain("session perf", err))
	}
}
