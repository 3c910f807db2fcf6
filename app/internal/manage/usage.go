package manage

import (
	"github.com/spf13/cobra"

	"github.com/seed-agents/seed-agents/app/internal/display"
	"github.com/seed-agents/seed-agents/app/internal/remote"
	"github.com/seed-agents/seed-agents/wire/api"
)

func init() { commands = append(commands, usageCommand) }

func usageCommand() *cobra.Command {
	var request api.GetUsageReport
	command := verb("usage", "Show tokens and cost for each UTC day, agent and model", func(c *call, _ []string) error {
		days, _, err := remote.Take(c.server.Usage(request), 0)
		return c.show(append([]api.AgentDay{}, days...), err, func() { c.printUsage(days) })
	})
	nameFlag(command, &request.AgentID, "agent", "only that of an `AGENT`")
	command.Flags().StringVar(&request.From, "from", "", "the first `DAY`, such as 2026-01-31")
	command.Flags().StringVar(&request.To, "to", "", "the last `DAY`")
	return command
}

func (c *call) printUsage(days []api.AgentDay) {
	if len(days) == 0 {
		c.Note("No usage.")
		return
	}
	var rows [][]string
	add := func(day, agent, model string, u api.UsageTotal) {
		cost := display.USD(&u.KnownCostUSD)
		if u.UnpricedRequests > 0 {
			cost += "+"
		}
		rows = append(rows, []string{
			day, agent, model, display.Count(u.Requests), display.Count(u.Usage.Input + u.Usage.CacheWrite),
			display.Count(u.Usage.CacheRead), display.Count(u.Usage.Output), cost,
		})
	}
	var all api.UsageTotal
	for _, day := range days {
		for _, model := range day.Models {
			add(day.Day, c.server.AgentName(day.AgentID), model.Model, model.UsageTotal)
		}
		all.Requests += day.Requests
		all.UnpricedRequests += day.UnpricedRequests
		all.KnownCostUSD += day.KnownCostUSD
		all.Usage.Input += day.Usage.Input + day.Usage.CacheWrite
		all.Usage.CacheRead += day.Usage.CacheRead
		all.Usage.Output += day.Usage.Output
	}
	add("total", "", "", all)
	c.Table("DAY AGENT MODEL REQUESTS INPUT CACHED OUTPUT COST", rows)
	if all.UnpricedRequests > 0 {
		c.Note("+ leaves out the requests to models without a price: %s.", display.Count(all.UnpricedRequests))
	}
}
