package store

import (
	"cmp"
	"time"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// RecordUsage adds one request to today's report, unless its agent is gone.
func RecordUsage(tx *database.Tx, agentID, provider, model string, s Spent) error {
	return tx.Exec(`
		INSERT INTO usage SELECT id, ?2, ?3, ?4, account, 1, ?5, ?6, ?7, ?8, ?9, ?10, ?11 FROM agents WHERE id = ?1
		ON CONFLICT DO UPDATE SET requests = requests + 1, unpriced = unpriced + ?5, money = money + ?6, input = input + ?7,
			output = output + ?8, cache_read = cache_read + ?9, cache_write = cache_write + ?10, reasoning = reasoning + ?11`,
		agentID, time.UnixMilli(tx.Now).UTC().Format(time.DateOnly), provider, model,
		s.Unpriced > 0, s.Money, s.Input, s.Output, s.CacheRead, s.CacheWrite, s.Reasoning)
}

// UsageFilter selects a page of a report: an agent's days if AgentID is set, and
// otherwise those of Account's agents.
type UsageFilter struct {
	AgentID, Account string
	From, To         string
	Before           *api.UsageCursor
	Limit            int
}

// UsageReport lists agents' days, the latest first.
func UsageReport(q database.Reader, f UsageFilter) ([]api.AgentDay, error) {
	const lastDay = "9999-12-31"
	column, value := "account", f.Account
	if f.AgentID != "" {
		column, value = "agent_id", f.AgentID
	}
	before := cmp.Or(f.Before, &api.UsageCursor{Day: lastDay})
	days, err := database.All(q, func(row database.Row) (d api.AgentDay, err error) {
		err = row.Scan(&d.Day, &d.AgentID)
		return d, err
	}, `SELECT DISTINCT day, agent_id FROM usage WHERE `+column+` = ? AND day BETWEEN ? AND ? AND (day, agent_id) < (?, ?)
		ORDER BY day DESC, agent_id DESC LIMIT ?`,
		value, f.From, min(cmp.Or(f.To, lastDay), before.Day), before.Day, before.AgentID, f.Limit)
	for i := 0; i < len(days) && err == nil; i++ {
		err = fillDay(q, &days[i])
	}
	return days, err
}

func fillDay(q database.Reader, day *api.AgentDay) (err error) {
	var all Spent
	day.Models, err = database.All(q, func(row database.Row) (m api.ModelUsage, err error) {
		var s Spent
		err = row.Scan(&m.Provider, &m.Model, &m.Requests, &s.Unpriced, &s.Money, &s.Input, &s.Output, &s.CacheRead, &s.CacheWrite, &s.Reasoning)
		s.Total = s.Input + s.Output + s.CacheRead + s.CacheWrite
		all.Add(s)
		day.Requests += m.Requests
		m.UsageTotal = totalOf(m.Requests, s)
		return m, err
	}, `SELECT provider, model, requests, unpriced, money, input, output, cache_read, cache_write, reasoning
		FROM usage WHERE agent_id = ? AND day = ? ORDER BY provider, model`, day.AgentID, day.Day)
	day.UsageTotal = totalOf(day.Requests, all)
	return err
}

// totalOf takes s.Unpriced in requests, as the usage table counts it.
func totalOf(requests int64, s Spent) api.UsageTotal {
	return api.UsageTotal{
		Requests: requests, Usage: s.Usage, CostUSD: s.USD(), KnownCostUSD: float64(s.Money) / MoneyPerUSD, UnpricedRequests: s.Unpriced,
	}
}
