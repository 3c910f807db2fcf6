package runs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// These stop a model that loops. They are counted on the run, so a restart
// refills nothing.
const (
	maxRounds         = 200
	maxIdenticalFails = 10
)

// checkBudget fails when the run may make no further request.
func checkBudget(run *store.Run) error {
	switch {
	case run.Rounds >= maxRounds:
		return &refusal{CodeBudget, fmt.Sprintf("Stopped after %d model rounds without an answer. Retry to let it go on.", run.Rounds)}
	case run.Repeats >= maxIdenticalFails:
		return &refusal{CodeBudget, fmt.Sprintf("Stopped after the same tool call failed %d times in a row. Retry to let it go on.", run.Repeats)}
	}
	return nil
}

// countRepeats tracks how often in a row the same call has failed.
func countRepeats(run *store.Run, call store.ToolCall) {
	if !call.Failed {
		run.FailingCall, run.Repeats = "", 0
		return
	}
	sum := sha256.Sum256([]byte(call.Name + "\x00" + call.Arguments))
	if digest := hex.EncodeToString(sum[:8]); digest != run.FailingCall {
		run.FailingCall, run.Repeats = digest, 0
	}
	run.Repeats++
}

func addUsage(run *store.Run, usage api.Usage) {
	run.Usage.Input += usage.Input
	run.Usage.Output += usage.Output
	run.Usage.CacheRead += usage.CacheRead
	run.Usage.CacheWrite += usage.CacheWrite
	run.Usage.Total += usage.Total
}

func usageOf(u llm.Usage) api.Usage {
	return api.Usage{
		Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite,
		Total: u.Input + u.Output + u.CacheRead + u.CacheWrite,
	}
}
