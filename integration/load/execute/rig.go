package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/principal"
)

type rig struct {
	options
	ctx      context.Context
	server   *harness.Server
	modelURL string
	out      io.Writer
}

func (r *rig) report(subject, format string, args ...any) {
	_, _ = fmt.Fprintf(r.out, "%-28s%s\n", subject, fmt.Sprintf(format, args...))
}

func (r *rig) reportTimes(subject string, times []time.Duration) {
	r.report(subject, "median %.1f ms, p99 %.1f ms, slowest %.1f ms, of %d", percentile(times, 50), percentile(times, 99), percentile(times, 100), len(times))
}

// percentile is in milliseconds.
func percentile(times []time.Duration, percent int) float64 {
	return slices.Sorted(slices.Values(times))[(len(times)-1)*percent/100].Seconds() * 1000
}

// account has an agent and a session.
type account struct {
	*rig
	client             *client.Client
	agentID, sessionID string
}

func (r *rig) newAccount() (a *account, err error) {
	a = &account{rig: r}
	if a.client, err = r.server.Client(principal.GenerateKey()); err != nil {
		return nil, err
	}
	if a.agentID, err = harness.CreateAgent(r.ctx, a.client, r.modelURL); err != nil {
		return nil, err
	}
	return a, a.newSession()
}

func (a *account) newSession() error {
	created, err := client.Call(a.ctx, a.client, &api.CreateSession{AgentID: a.agentID})
	if err == nil {
		a.sessionID = created.SessionID
	}
	return err
}

type output struct {
	Success           bool  `json:"success"`
	DurationMs        int64 `json:"durationMs"`
	ChangedFilesTotal int   `json:"changedFilesTotal"`
	// request is the time from signing the request to having its answer.
	request time.Duration
}

func (a *account) invoke(verb string, input map[string]any) (out output, text string, err error) {
	encoded, err := dagcbor.Marshal(input)
	if err != nil {
		return out, "", err
	}
	began := time.Now()
	response, err := client.Call(a.ctx, a.client, &api.InvokeSessionTool{SessionID: a.sessionID, Verb: verb, Input: encoded, ContinueAgent: new(false)})
	if out.request = time.Since(began); err != nil {
		return out, "", err
	}
	if response.Error != "" {
		return out, "", fmt.Errorf("the call failed: %s", response.Error)
	}
	whole, _ := response.Output.MarshalJSON() // only for a message
	return out, string(whole), dagcbor.Unmarshal(response.Output, &out)
}

// execute fails unless the code succeeds and changes so many files.
func (a *account) execute(runtime, code string, changes int) (output, error) {
	out, text, err := a.invoke("call", map[string]any{"tool": "execute", "input": map[string]any{
		"description": "Measure", "runtime": runtime, "code": code, "timeout_secs": 300,
	}})
	if err == nil && (!out.Success || out.ChangedFilesTotal != changes) {
		err = fmt.Errorf("the code should change %d files, and gave %.1000s", changes, text)
	}
	return out, err
}

// fillScript writes incompressible files, 100 to a directory.
const fillScript = `
import os
for i in range(%d):
    os.makedirs(f"data/{i // 100}", exist_ok=True)
    with open(f"data/{i // 100}/{i}", "wb") as file:
        for left in range(%d, 0, -1 << 20):
            file.write(os.urandom(min(left, 1 << 20)))
print("written", flush=True)
`

func (a *account) fill() (output, error) {
	return a.execute("python", fmt.Sprintf(fillScript, a.files, max(100, a.mib<<20/max(a.files, 1))), a.files)
}
