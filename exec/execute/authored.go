package execute

import (
	_ "embed" // for the starters
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/exec/sandbox"
	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/exec/workspace"
)

// A starter loads the tool and its input from files, and writes the value to a
// descriptor of its own. So no input becomes code, and no printing harms the value.
var (
	//go:embed starters/start.ts
	typeScriptStarter string
	//go:embed starters/start.py
	pythonStarter string
)

type language struct {
	runtime             sandbox.Runtime
	starter, sourceFile string
}

var languages = map[string]language{
	"typescript": {sandbox.TypeScript, typeScriptStarter, "tool.ts"},
	"python":     {sandbox.Python, pythonStarter, "authored_tool.py"},
}

// A failure quotes the end of standard error.
const (
	quotedLines      = 8
	quotedCharacters = 4000
)

type authoredOutput struct {
	Summary    string `json:"summary"`
	DurationMs int64  `json:"durationMs"`
	remarks
	ChangedFilesTotal int                    `json:"changedFilesTotal,omitempty"`
	Result            json.RawMessage        `json:"result"`
	Logs              string                 `json:"logs,omitempty"`
	ChangedFiles      []workspace.FileChange `json:"changedFiles,omitempty"`
}

// PlanAuthored is the operation of a call to an authored tool, whose runtime is
// "typescript" or "python". checkOutput judges the value that it returns. A call
// that fails leaves memory as it was.
func (r *Runner) PlanAuthored(call tool.Call, runtime, source string, checkOutput func(json.RawMessage) error) (tool.Operation, error) {
	in, runtimes := languages[runtime], r.sandbox.Runtimes()
	if len(runtimes) == 0 {
		return tool.Operation{}, tool.Refusef(tool.CodeToolError, "this server has no sandbox, so %s cannot run. %s", call.Name, r.sandbox.Status().Reason)
	}
	if !slices.Contains(runtimes, in.runtime) {
		return tool.Operation{}, tool.Refusef(tool.CodeToolError, "%s is written in %s, which this server cannot run; its runtimes are %q", call.Name, runtime, runtimes)
	}
	a := r.attempt(call, call.Name, sandbox.Command{
		Runtime: in.runtime, Code: in.starter, Files: map[string][]byte{in.sourceFile: []byte(source), "input.json": call.Input},
		// A tool can be granted to an agent that may write to memory and may not run other code.
		Guarded: true,
	})
	judge := func() error {
		err := a.checkValue()
		if err == nil {
			err = checkOutput(a.result.Value)
		}
		if err != nil {
			return fmt.Errorf("%w\nNothing that it wrote to memory was saved", err)
		}
		return nil
	}
	return a.operation(judge, func(report workspace.Report) any {
		output := authoredOutput{
			Summary: summarize("Ran "+call.Name, 0, report), DurationMs: a.took.Milliseconds(),
			Result: a.result.Value, Logs: strings.TrimSpace(a.result.Stdout), ChangedFiles: report.Changed, remarks: remarksOn(report),
		}
		if report.ChangedTotal > len(report.Changed) {
			output.ChangedFilesTotal = report.ChangedTotal
		}
		return output
	}), nil
}

func (a *attempt) checkValue() error {
	switch r, name := a.result, a.call.Name; {
	case r.ExitCode != 0:
		lines := strings.Split(strings.TrimSpace(lastCharacters(r.Stderr, quotedCharacters)), "\n")
		return fmt.Errorf("%s failed with exit code %d:\n%s", name, r.ExitCode, strings.Join(lines[max(0, len(lines)-quotedLines):], "\n"))
	case r.ValueTruncated:
		return fmt.Errorf("%s returned more than %d MiB of JSON; have it write a file and return the path", name, sandbox.MaxValueBytes>>20)
	case len(r.Value) == 0:
		return fmt.Errorf("%s ended without returning a value", name)
	case !json.Valid(r.Value) || !utf8.Valid(r.Value):
		return fmt.Errorf("%s wrote to descriptor 3, which is for its value", name)
	}
	return nil
}
