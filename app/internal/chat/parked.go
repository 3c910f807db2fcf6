package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
)

// parkedPoll is how often a parked turn is checked for a question, which a child
// can ask without a trace in this session.
const parkedPoll = 500 * time.Millisecond

var (
	errUnanswered = errors.New("the agent is still waiting for an answer; give it with --continue")

	decisions = map[string]string{"more": api.DecisionGrant, "finish": api.DecisionFinish, "stop": api.DecisionStop}
)

// request is what a parked turn needs from the person. The next line answers it.
type request struct {
	text string
	// runID is set for a budget pause, and questionID otherwise.
	runID, questionID string
}

// lookAtRun reports whether the session's latest run is live, and what it asks for.
func (c *Conversation) lookAtRun(ctx context.Context) (live bool, _ *request, _ error) {
	listed, err := call(ctx, c.Client, &api.ListRuns{SessionID: c.SessionID, Limit: new(int64(1))})
	if err != nil || len(listed.Runs) == 0 || listed.Runs[0].FinishedAt != 0 {
		return false, nil, err
	}
	run := listed.Runs[0]
	if run.Wait == nil {
		return true, nil, nil
	}
	if run.Wait.Reason == api.WaitBudgetPause {
		return true, &request{runID: run.ID, text: run.Wait.Note + "\nAnswer more, finish or stop."}, nil
	}
	open, err := call(ctx, c.Client, &api.ListQuestions{RootRunID: run.ID})
	if err != nil {
		return true, nil, err
	}
	for _, question := range open.Questions {
		if question.Blocking && question.To == api.AskPerson {
			return true, &request{questionID: question.ID, text: describe(question)}, nil
		}
	}
	return true, nil, nil
}

func describe(q api.Question) string {
	lines := []string{q.Question}
	if q.Tool != "" {
		input, _ := q.Input.MarshalJSON() // the server has decoded it
		lines = append(lines, fmt.Sprintf("%s %s", q.Tool, input))
	}
	if len(q.Options) > 0 {
		lines = append(lines, "Options: "+strings.Join(q.Options, " | "))
	}
	if q.Recommendation != "" {
		lines = append(lines, "Recommended: "+q.Recommendation)
	}
	if q.TimeoutAt != 0 {
		lines = append(lines, fmt.Sprintf("Without an answer by %s: %s", time.UnixMilli(q.TimeoutAt).Format(time.DateTime), q.Default))
	}
	return strings.Join(lines, "\n")
}

// reply answers what the turn asked, and shows the rest of it.
func (c *Conversation) reply(ctx context.Context, text string) error {
	if c.asked.questionID != "" {
		answered, err := call(ctx, c.Client, &api.AnswerQuestion{QuestionID: c.asked.questionID, Answer: text})
		if err != nil {
			return err
		}
		if q := answered.Question; q.Answer != text {
			c.Screen.Note("(too late: the question is already %s)", q.Status)
		}
	} else {
		decision, known := decisions[strings.ToLower(text)]
		if !known {
			return errors.New("the budget is paused; answer more, finish or stop")
		}
		if _, err := call(ctx, c.Client, &api.ResolveBudgetPause{RunID: c.asked.runID, Decision: decision}); err != nil {
			return err
		}
	}
	c.asked = nil
	return c.watch(ctx, nil)
}
