package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

const stepsPerTurn = 20

// measureToolStep times the way from one model request, through a memory write,
// to the next request, with nothing else going on.
func (r *rig) measureToolStep(ctx context.Context) error {
	arrivals := make(chan time.Time, stepsPerTurn+1)
	model := fakemodel.Start(func(request *fakemodel.Request) fakemodel.Response {
		select {
		case arrivals <- time.Now():
		default:
			return fakemodel.Failure(400, "the turn made too many requests")
		}
		if done := len(request.ToolResults()); done < stepsPerTurn {
			return fakemodel.ToolCall("write", map[string]string{"address": "~/memory/step", "content": strconv.Itoa(done)})
		}
		return fakemodel.Text("Done")
	}, fakemodel.WithoutRecording())
	defer model.Close()
	o, err := r.newOwner(ctx, model.URL)
	if err != nil {
		return err
	}

	var steps []time.Duration
	for len(steps) < r.steps {
		if err := takeLongTurn(ctx, o); err != nil {
			return err
		}
		if len(arrivals) != cap(arrivals) {
			return fmt.Errorf("a turn of %d steps made %d model requests", stepsPerTurn, len(arrivals))
		}
		for previous := <-arrivals; len(arrivals) > 0; {
			next := <-arrivals
			steps, previous = append(steps, next.Sub(previous)), next
		}
	}
	r.report("tool step", "p50 %s, p99 %s (%d steps in lone sessions of %d)", ms(percentile(steps, 50)), ms(percentile(steps, 99)), len(steps), stepsPerTurn)
	return nil
}

func takeLongTurn(ctx context.Context, o owner) error {
	ctx, cancel := context.WithTimeout(ctx, harness.Patience)
	defer cancel()
	created, err := client.Call(ctx, o.client, &api.CreateSession{AgentID: o.agentID})
	if err != nil {
		return err
	}
	answer, err := client.Call(ctx, o.client, harness.Message(created.SessionID, "go"))
	if err != nil {
		return err
	}
	want := slices.Concat([]string{"user: go"},
		slices.Repeat([]string{"tool_call write", "tool_result write"}, stepsPerTurn),
		[]string{answer.AssistantEventID + ": Done"})
	got, err := readLog(ctx, o.client, created.SessionID)
	if err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("a turn of %d steps left the log %q", stepsPerTurn, got)
	}
	return err
}
