package crash

import (
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakes3"
)

func TestCrashesDuringMcpCalls(t *testing.T) {
	t.Parallel()
	during := []string{atMcpUnsafe, atMcpKeyed}
	report := run(t, Config{Store: fakes3.Start(t), Durability: "replica", Kills: 3, Wipes: 2, KillAt: during, WipeAt: during, Workloads: []string{mcpWorkload}})
	wantClean(t, report)
	for _, name := range []string{"MCP unsafe calls cut short", "unsafe calls ended unknown", "MCP keyed calls cut short", "keyed calls received again"} {
		if report.counted(name) == 0 {
			t.Errorf("there were no %s", name)
		}
	}
}
