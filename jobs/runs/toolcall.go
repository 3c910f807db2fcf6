package runs

import (
	"context"
	"errors"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// toolCall is the job that runs one call.
type toolCall struct {
	RunID  string `json:"run"`
	Number int    `json:"call"`
}

func (toolCall) Kind() string  { return "tool_call" }
func (toolCall) Queue() string { return toolQueue }

// openCall is what a call's job starts from.
type openCall struct {
	call   store.ToolCall
	run    store.Run
	policy api.ToolPolicy
}

func (args toolCall) load(q database.Reader) (open openCall, err error) {
	if open.call, err = store.OpenToolCall(q, args.RunID, args.Number); err != nil {
		return open, err
	}
	if open.run, err = store.GetRun(q, args.RunID); err != nil {
		return open, err
	}
	open.policy, err = store.ToolPolicy(q, open.run.Account)
	return open, err
}

func (e *Engine) workToolCall(ctx context.Context, job *queue.Job[toolCall]) error {
	// Only a stop of the run ends liveCtx; perform decides what a shutdown ends.
	liveCtx, release := e.whileLive(context.WithoutCancel(ctx), job.Args.RunID)
	defer release()

	open, err := database.Get(ctx, e.DB, job.Args.load)
	if errors.Is(err, store.ErrNoOpenCall) {
		return job.Finish(ctx, nothing)
	}
	if err != nil {
		return err
	}

	call, run := open.call, open.run
	var output any
	operation, err := e.Tools.Plan(tool.Call{
		ID: call.ID(), Account: run.Account, AgentID: run.AgentID, SessionID: run.SessionID,
		Name: call.Name, Input: []byte(call.Arguments), Vision: run.Vision,
	}, open.policy)
	if operation.Discard != nil {
		defer operation.Discard()
	}
	if err == nil {
		output, err = (&attempt{e, job, call, operation}).perform(ctx, liveCtx)
	} else if call.Class != "" {
		err = interrupted(call, err) // an earlier attempt was allowed, and may have acted
	}
	if err != nil && ctx.Err() != nil {
		return err
	}
	performed, commit := resultOf(output, err), operation.Commit
	if err != nil {
		commit = nil
	}
	return job.Finish(ctx, e.ifLive(run.ID, func(s step) error { return s.recordResult(call, performed, commit) }))
}

func (e *Engine) abandonToolCall(tx *database.Tx, args toolCall, cause error) error {
	return e.abandonRun(tx, args.RunID, cause)
}

// recordResult runs the part of a call that commits with its result.
func (s step) recordResult(call store.ToolCall, r result, commit func(*database.Tx) (any, error)) error {
	if commit != nil {
		var output any
		undone, err := s.tx.Attempt(func() (err error) {
			output, err = commit(s.tx)
			return err
		})
		if err != nil {
			return err
		}
		r = resultOf(output, undone)
		// The call may have changed the session, as status does.
		if *s.session, err = store.GetSession(s.tx, s.session.ID); err != nil {
			return err
		}
	}
	if err := s.closeCall(call, r); err != nil {
		return err
	}
	if s.run.UserCall != nil {
		return s.finishUserCall()
	}
	return s.proceed()
}
