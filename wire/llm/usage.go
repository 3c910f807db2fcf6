package llm

import "github.com/tidwall/gjson"

const (
	// implausible bounds a count, which keeps the caller's sums from overflowing.
	implausible = 1 << 32
	// ticksPerUSD is xAI's unit of cost.
	ticksPerUSD = 1e10
)

// tokens returns the largest count at any of the paths.
func tokens(report gjson.Result, paths ...string) (count int64) {
	for _, path := range paths {
		count = max(count, report.Get(path).Int())
	}
	return min(count, implausible)
}

// totals is usage as the providers report it whose prompt count includes the cached tokens.
type totals struct{ prompt, read, written, output, reasoning, total int64 }

// setUsage keeps the last report, since servers that send several send running totals.
func (a *answer) setUsage(t totals, report gjson.Result) {
	if t.prompt+t.output == 0 {
		return
	}
	read := min(t.prompt, t.read)
	written := min(t.prompt-read, t.written)
	// Some count reasoning in the total but not in the output.
	output := max(t.output, t.total-t.prompt)
	a.usage = Usage{Input: t.prompt - read - written, Output: output, CacheRead: read, CacheWrite: written, Reasoning: min(t.reasoning, output)}
	a.usage.Cost, a.usage.HasCost = reportedCost(report)
}

// reportedCost reads xAI's and OpenRouter's figures.
func reportedCost(report gjson.Result) (usd float64, known bool) {
	amount := func(path string, perUSD float64) (float64, bool) {
		value := report.Get(path)
		if usd := value.Num / perUSD; value.Type == gjson.Number && usd >= 0 && usd < implausible {
			return usd, true
		}
		return 0, false
	}
	if usd, known = amount("cost_in_usd_ticks", ticksPerUSD); known {
		return usd, true
	}
	if usd, known = amount("cost", 1); !known || !report.Get("is_byok").Bool() {
		return usd, known
	}
	// With the owner's own key behind OpenRouter, cost is only OpenRouter's fee.
	if upstream, known := amount("cost_details.upstream_inference_cost", 1); known {
		return usd + upstream, true
	}
	return 0, false
}
