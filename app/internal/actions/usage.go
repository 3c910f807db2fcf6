package actions

import (
	"time"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

func getUsageReport(c *call, q database.Reader, r *api.GetUsageReport) (*api.GetUsageReportResponse, error) {
	for _, day := range []string{r.From, r.To} {
		if _, err := time.Parse(time.DateOnly, day); err != nil && day != "" {
			return nil, invalid("from and to must be dates such as 2026-01-31, not %q", day)
		}
	}
	if r.To != "" && r.From > r.To {
		return nil, invalid("from must not be after to")
	}
	limit := pageSize(r.Limit)
	days, err := store.UsageReport(q, store.UsageFilter{
		AgentID: r.AgentID, Account: c.AccountID, From: r.From, To: r.To, Before: r.Cursor, Limit: limit + 1,
	})
	response := &api.GetUsageReportResponse{Days: days}
	if len(days) > limit {
		response.Days, response.NextCursor = days[:limit], &api.UsageCursor{Day: days[limit-1].Day, AgentID: days[limit-1].AgentID}
	}
	return response, err
}
