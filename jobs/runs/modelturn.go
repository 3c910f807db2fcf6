package runs

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/jobs/prompt"
	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// modelTurn is the job that makes one request to a provider.
type modelTurn struct {
	RunID string `json:"run"`
}

func (modelTurn) Kind() string  { return "model_turn" }
func (modelTurn) Queue() string { return modelQueue }

// request is a model turn, ready to send.
type request struct {
	run    *store.Run
	model  llm.Model
	meta   api.EventMeta
	system string
	tools  []llm.Tool
	draft  *prompt.Draft
}

func (e *Engine) workModelTurn(ctx context.Context, job *queue.Job[modelTurn]) error {
	runID := job.Args.RunID
	liveCtx, release := e.whileLive(ctx, runID)
	defer release()

	began := time.Now()
	r, err := database.Get(ctx, e.DB, func(q database.Reader) (*request, error) { return e.prepare(q, runID) })
	if refused, ok := errors.AsType[*refusal](err); ok {
		return job.Finish(ctx, e.ifLive(runID, func(s step) error { return s.fail(refused.code, refused.message) }))
	}
	if err != nil {
		return err
	}
	if r == nil {
		return job.Finish(ctx, nothing)
	}
	e.Observe("prompt.assemble", time.Since(began))

	reply, err := e.send(liveCtx, r)
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return job.Finish(ctx, e.ifLive(runID, func(s step) error { return s.retryOrFail(failure, usageOf(reply.Usage)) }))
	}
	if err != nil && liveCtx.Err() != nil && ctx.Err() == nil {
		return job.Finish(ctx, nothing) // the run was stopped
	}
	if err != nil {
		return err
	}
	round, err := r.draft.Answered(reply.Message)
	if err != nil {
		return err
	}
	return job.Finish(ctx, e.ifLive(runID, func(s step) error {
		s.run.Vision = r.model.Vision()
		return s.recordReply(round, reply.Message, r.meta)
	}))
}

func (e *Engine) abandonModelTurn(tx *database.Tx, args modelTurn, cause error) error {
	return e.abandonRun(tx, args.RunID, cause)
}

// abandonRun fails a run because of a fault of the server's own.
func (e *Engine) abandonRun(tx *database.Tx, runID string, cause error) error {
	return e.ifLive(runID, func(s step) error {
		if err := s.closeOpenCalls(cause); err != nil {
			return err
		}
		return s.fail(CodeExecutor, "The turn failed inside the server: "+cause.Error())
	})(tx)
}

// prepare returns nil if the run has finished.
func (e *Engine) prepare(q database.Reader, runID string) (*request, error) {
	run, err := liveRun(q, runID)
	if err != nil || run == nil {
		return nil, err
	}
	if err := checkBudget(run); err != nil {
		return nil, err
	}
	turn := prompt.Turn{Run: *run, Now: time.Now()}
	if turn.Session, err = store.GetSession(q, run.SessionID); err != nil {
		return nil, err
	}
	if turn.Agent, err = store.GetAgent(q, run.AgentID); err != nil {
		return nil, err
	}
	r := &request{run: run, system: prompt.System(turn.Agent)}
	if r.model, r.meta, err = e.openModel(q, run.Account, ModelOf(turn.Agent, turn.Session)); err != nil {
		return nil, err
	}
	policy, err := store.ToolPolicy(q, run.Account)
	if err != nil {
		return nil, err
	}
	for _, t := range e.Tools.Offered(policy) {
		r.tools = append(r.tools, llm.Tool{Name: t.Name, Description: t.Description, Parameters: t.Parameters})
	}
	r.draft, err = e.histories.Assemble(q, r.model, turn)
	return r, err
}

// send streams the reply to subscribers, and completes r.meta.
func (e *Engine) send(ctx context.Context, r *request) (llm.Reply, error) {
	text := e.streams.open(r.run, e.DB.OnNotice, func() bool { return ctx.Err() == nil })
	if r.run.Rounds == 0 && r.run.Failures == 0 {
		e.DB.OnNotice(progress(r.run, api.Patch{Activity: phase(api.PhaseStarting), Usage: &api.Usage{}}))
	}
	began := time.Now()
	reply, err := r.model.Stream(ctx, llm.Request{System: r.system, Tools: r.tools, History: r.draft.History}, text.write)
	if err != nil {
		return reply, err
	}
	elapsed := time.Since(began)
	e.Observe("provider.ttft", reply.FirstToken)
	e.Observe("provider.turn", elapsed)
	r.meta.Usage, r.meta.DurationMs = new(usageOf(reply.Usage)), elapsed.Milliseconds()
	r.meta.Turn = &api.TurnTiming{Index: r.run.Rounds + 1, TTFTMs: reply.FirstToken.Milliseconds(), TurnMs: elapsed.Milliseconds()}
	return reply, nil
}

// recordReply logs a reply, then starts its calls or ends the run.
func (s step) recordReply(round store.Round, reply llm.Message, meta api.EventMeta) error {
	if err := store.AddRound(s.tx, round); err != nil {
		return err
	}
	addUsage(s.run, *meta.Usage)
	s.show(api.Patch{Activity: phase(api.PhaseThinking), Usage: new(s.run.Usage)})
	s.show(api.Patch{Done: true})
	s.run.Rounds++
	s.run.Failures = 0

	// The round's first event carries its cost, so that sums count it once.
	unspent := &meta
	if strings.TrimSpace(reply.Text) != "" || len(reply.Calls) == 0 {
		event, err := s.log(api.Payload{Type: api.PayloadMessage, Role: api.RoleAssistant, Content: reply.Text, Meta: unspent})
		if err != nil {
			return err
		}
		s.run.AnswerID, unspent = event.ID, nil
	}
	if len(reply.Calls) == 0 {
		return s.finish(api.RunSucceeded)
	}
	return s.startCalls(round.Number, reply.Calls, unspent)
}
