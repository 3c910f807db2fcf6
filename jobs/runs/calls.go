package runs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/jobs/prompt"
	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// result is how a call ended, in the forms that the log and the model need.
type result struct {
	output  dagcbor.Raw
	failure string
	excerpt string
	images  []llm.Image
}

func resultOf(output any, err error) result {
	var text bytes.Buffer
	if err == nil {
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(output)
	}
	var raw dagcbor.Raw
	if err == nil {
		raw, err = dagcbor.FromJSON(text.Bytes())
	}
	if err != nil {
		return result{failure: err.Error(), excerpt: prompt.Excerpt("Error: " + err.Error())}
	}
	r := result{output: raw, excerpt: prompt.Excerpt(string(bytes.TrimSpace(text.Bytes())))}
	if illustrated, ok := output.(tool.Illustrated); ok {
		r.images = illustrated.Images()
	}
	return r
}

// startCalls logs a reply's calls and gives each a job. One that arrived broken
// gets its error at once.
func (s step) startCalls(round int64, calls []llm.Call, meta *api.EventMeta) error {
	var jobs []queue.Args
	for _, asked := range calls {
		input, err := dagcbor.FromJSON([]byte(asked.Arguments))
		if err != nil {
			asked.Problem = "the arguments cannot be used: " + err.Error()
		}
		s.run.Calls++
		s.run.OpenCalls++
		call := store.ToolCall{
			RunID: s.run.ID, Number: s.run.Calls, SessionID: s.session.ID, Round: round,
			ProviderID: asked.ID, Name: asked.Name, Arguments: asked.Arguments,
		}
		if err := store.AddToolCall(s.tx, &call); err != nil {
			return err
		}
		s.show(api.Patch{Activity: &api.Activity{Phase: api.PhaseTool, ToolName: call.Name, ToolCallID: call.ID()}})
		if _, err := s.log(api.Payload{Type: api.PayloadToolCall, ID: call.ID(), Name: call.Name, Input: input, Meta: meta}); err != nil {
			return err
		}
		meta = nil
		if asked.Problem == "" {
			jobs = append(jobs, toolCall{RunID: call.RunID, Number: call.Number})
		} else if err := s.closeCall(call, resultOf(nil, errors.New(asked.Problem))); err != nil {
			return err
		}
	}
	return s.proceed(jobs...)
}

// proceed saves the run and adds its jobs. With no call open, the next job is a
// model turn.
func (s step) proceed(jobs ...queue.Args) error {
	if s.run.OpenCalls == 0 {
		jobs = append(jobs, modelTurn{RunID: s.run.ID})
	}
	if err := store.SaveProgress(s.tx, s.run); err != nil || len(jobs) == 0 {
		return err
	}
	return s.Queue.Add(s.tx, jobs...)
}

// closeCall stores and logs a call's one result.
func (s step) closeCall(call store.ToolCall, r result) error {
	call.Result, call.Images, call.Failed = r.excerpt, r.images, r.output == nil
	s.run.OpenCalls--
	countRepeats(s.run, call)
	if err := store.SaveResult(s.tx, call); err != nil {
		return err
	}
	if s.run.UserCall == nil {
		s.show(api.Patch{Activity: phase(api.PhaseThinking)})
	}
	event, err := s.log(api.Payload{
		Type: api.PayloadToolResult, ToolCallID: call.ID(), Name: call.Name, Output: r.output, Error: r.failure,
		Meta: &api.EventMeta{DurationMs: s.tx.Now - call.CreatedAt},
	})
	if s.run.UserCall != nil {
		s.run.UserCall.ResultSeq = event.Seq
	}
	return err
}

// closeOpenCalls gives every open call a result that says only what is known.
func (s step) closeOpenCalls(cause error) error {
	open, err := store.OpenToolCalls(s.tx, s.run.ID)
	for i := 0; i < len(open) && err == nil; i++ {
		err = s.closeCall(open[i], resultOf(nil, interrupted(open[i], cause)))
	}
	return err
}

func interrupted(call store.ToolCall, cause error) error {
	if call.Class != "" {
		return fmt.Errorf("interrupted: %w. The outcome is unknown: it may or may not have taken effect, so check before doing it again", cause)
	}
	return fmt.Errorf("interrupted: %w. It had no effect", cause)
}
