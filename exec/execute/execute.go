package execute

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/exec/sandbox"
	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/exec/workspace"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
)

// Name is the callable's, and its grant's.
const Name = tool.GrantExecute

// List implements tool.Source. The callable is a source's because only the probe
// can say whether there is one, and start-up does not wait for that.
func (r *Runner) List(database.Reader, store.Agent) ([]tool.Callable, error) {
	return r.callables(), nil
}

// Find implements tool.Source.
func (r *Runner) Find(_ database.Reader, _ store.Agent, name string) (*tool.Callable, error) {
	if name != Name || len(r.callables()) == 0 {
		return nil, nil
	}
	return new(r.callables()[0]), nil
}

const inputSchema = `{"type":"object","properties":{` +
	`"description":{"type":"string","minLength":3,"maxLength":120,"description":"What the code does, in a few words for the user."},` +
	`"runtime":{"type":"string","enum":%s},"code":{"type":"string"},` +
	`"timeout_secs":{"type":"number","description":"Default %d, at most %d."}},` +
	`"required":["description","runtime","code"],"additionalProperties":false}`

const outputSchema = `{"type":"object","properties":{"summary":{"type":"string"},"exitCode":{"type":"integer"},"success":{"type":"boolean"},` +
	`"stdout":{"type":"string"},"stderr":{"type":"string"},"truncated":{"type":"boolean"},"durationMs":{"type":"integer"},"bootMs":{"type":"integer"},` +
	`"changedFilesTotal":{"type":"integer"},"changedFiles":{"type":"array","items":{"type":"object","properties":` +
	`{"path":{"type":"string"},"change":{"type":"string","enum":["added","modified","removed"]}}}},` +
	`"notSaved":{"type":"string"},"notKept":{"type":"array","items":{"type":"object"}},` +
	`"conflicts":{"type":"array","items":{"type":"object"}},"conflictsTotal":{"type":"integer"}}}`

var runtimeNames = map[sandbox.Runtime]string{sandbox.TypeScript: "TypeScript", sandbox.Python: "Python", sandbox.Shell: "shell"}

func (r *Runner) describe() []tool.Callable {
	runtimes, config := r.sandbox.Runtimes(), r.sandbox.Config()
	if len(runtimes) == 0 {
		return nil
	}
	var names []string
	for _, runtime := range runtimes {
		names = append(names, runtimeNames[runtime])
	}
	network := "There is no network."
	if r.sandbox.Networked() {
		network = "The network is HTTP and HTTPS through the proxy in $https_proxy."
	}
	enum, _ := json.Marshal(runtimes) // strings always encode
	return []tool.Callable{{
		Class: r.Class(), Plan: r.planExecute,
		Document: tool.Document{
			Name: Name, Kind: tool.KindBuiltin, Binding: Name,
			Summary: "Run code (" + strings.Join(names, ", ") + ") in a sandbox, with ~/memory as /workspace",
			Description: fmt.Sprintf("Run code in a new sandbox: ts is Bun, and shell is /bin/sh. The working directory, /workspace, is ~/memory. "+
				"What changes there is saved when the code ends, whatever its exit code, so install packages there (bun add, or pip install --target .). "+
				"Processes and /tmp (%d MiB) do not outlast the call, and the rest is read-only. %s "+
				"It has %d MiB of RAM, and %d KiB each of stdout and stderr come back. "+
				"If someone else changes a file meanwhile, theirs stays and conflicts says where yours went.",
				config.TmpMiB, network, config.MemoryMiB, sandbox.MaxOutputBytes>>10),
			Input:  fmt.Appendf(nil, inputSchema, enum, config.Timeout/time.Second, sandbox.MaxTimeout/time.Second),
			Output: json.RawMessage(outputSchema),
		},
	}}
}

// executeOutput has the long fields last, so that an excerpt keeps the others.
type executeOutput struct {
	Summary    string `json:"summary"`
	ExitCode   int    `json:"exitCode"`
	Success    bool   `json:"success"`
	Truncated  bool   `json:"truncated"`
	DurationMs int64  `json:"durationMs"`
	BootMs     int64  `json:"bootMs"`
	remarks
	ChangedFilesTotal int                    `json:"changedFilesTotal"`
	Stderr            string                 `json:"stderr"`
	Stdout            string                 `json:"stdout"`
	ChangedFiles      []workspace.FileChange `json:"changedFiles"`
}

func (r *Runner) planExecute(call tool.Call) (tool.Operation, error) {
	var in struct {
		Description string          `json:"description"`
		Runtime     sandbox.Runtime `json:"runtime"`
		Code        string          `json:"code"`
		TimeoutSecs *float64        `json:"timeout_secs"`
	}
	if err := tool.Decode("input", call.Input, &in); err != nil {
		return tool.Operation{}, err
	}
	command := sandbox.Command{Runtime: in.Runtime, Code: in.Code}
	if in.TimeoutSecs != nil {
		command.Timeout = time.Duration(min(max(*in.TimeoutSecs, 1), sandbox.MaxTimeout.Seconds()) * float64(time.Second))
	}
	a := r.attempt(call, in.Description, command)
	return a.operation(func() error { return nil }, func(report workspace.Report) any {
		return executeOutput{
			Summary:  summarize(in.Description, a.result.ExitCode, report),
			ExitCode: a.result.ExitCode, Success: a.result.ExitCode == 0 && report.Unsaved == nil,
			Stdout: a.result.Stdout, Stderr: a.result.Stderr, Truncated: a.result.Truncated,
			DurationMs: a.took.Milliseconds(), BootMs: (a.readying + a.result.Boot).Milliseconds(),
			ChangedFiles: append([]workspace.FileChange{}, report.Changed...), ChangedFilesTotal: report.ChangedTotal, remarks: remarksOn(report),
		}
	}), nil
}
