package manage

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/seed-agents/seed-agents/app/internal/exit"
	"github.com/seed-agents/seed-agents/app/internal/remote"
	"github.com/seed-agents/seed-agents/wire/api"
)

const firstPoll, slowestPoll = 50 * time.Millisecond, time.Second

func sendMessage(c *call, args []string) error {
	text, err := c.textOrStdin(args[1], "the message")
	if err != nil {
		return err
	}
	sent, err := remote.Call(c.server, &api.MessageSession{
		SessionID: args[0], ClientMessageID: rand.Text(), Content: []api.MessagePart{{Type: api.PartText, Text: text}},
	})
	if err != nil {
		return turnFailure(err)
	}
	return c.printAnswer(cmp.Or(sent.ContinuedToSessionID, args[0]), sent.AssistantEventID)
}

func retrySession(c *call, args []string) error {
	retried, err := remote.Call(c.server, &api.RetrySession{SessionID: args[0]})
	if err != nil {
		return turnFailure(err)
	}
	return c.printAnswer(args[0], retried.AssistantEventID)
}

func turnFailure(err error) error {
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Status == http.StatusBadGateway && exit.Code(err) == exit.Failure {
		return exit.Errorf(exit.Failure, "the turn failed: %w", err)
	}
	return err
}

// printAnswer prints the event with an id. Without one the turn is queued or parked,
// so it waits for the session's newest run, and prints the last answer.
func (c *call) printAnswer(sessionID, eventID string) error {
	for waits := eventID == ""; waits; {
		latest, err := remote.Call(c.server, &api.ListRuns{SessionID: sessionID, Limit: new(int64(1))})
		if err != nil {
			return err
		}
		if len(latest.Runs) > 0 {
			if ended, err := c.awaitRun(latest.Runs[0].ID); err != nil || ended.Run.Status != api.RunSucceeded {
				return cmp.Or(err, runFailure(valueOf(ended).Run))
			}
		}
		got, err := remote.Call(c.server, &api.GetSession{SessionID: sessionID, Limit: new(int64(1))})
		if err != nil {
			return err
		}
		if waits = got.Session.ContinuedTo != nil; waits {
			sessionID = got.Session.ContinuedTo.SessionID
		}
	}
	got, err := remote.Call(c.server, &api.GetSession{SessionID: sessionID, Limit: new(remote.PageSize)})
	if err != nil {
		return err
	}
	answer := struct {
		SessionID string `json:"sessionId"`
		EventID   string `json:"eventId,omitempty"`
		Text      string `json:"text"`
	}{SessionID: sessionID}
	for i, event := range slices.Backward(got.Events) {
		if p, _ := event.Payload(); event.ID == eventID || eventID == "" && p.Type == api.PayloadMessage && p.Role == api.RoleAssistant {
			if err := c.uncut(got.Events[i : i+1]); err != nil {
				return err
			}
			p, err = got.Events[i].Payload()
			answer.EventID, answer.Text = event.ID, p.Content
			break
		}
	}
	return c.show(answer, err, func() { c.Printf("%s", answer.Text) })
}

// awaitRun polls a run until it ends, or its tree cannot go on without a person.
func (c *call) awaitRun(id string) (*api.GetRunResponse, error) {
	for pause := firstPoll; ; pause = min(2*pause, slowestPoll) {
		got, err := remote.Call(c.server, &api.GetRun{RunID: id})
		if err != nil || got.Run.FinishedAt != 0 {
			return got, err
		}
		if got.Run.Wait != nil {
			if err := c.needsPerson(got.Run); err != nil {
				return nil, err
			}
		}
		if err := c.server.Pause(pause); err != nil {
			return nil, err
		}
	}
}

func (c *call) needsPerson(run api.RunInfo) error {
	if run.Wait.Reason == api.WaitBudgetPause {
		return exit.Errorf(exit.NeedsPerson, "the run is paused: %s\nGo on with: seed-agents runs grant %s", run.Wait.Note, run.ID)
	}
	for question, err := range c.server.Questions(api.ListQuestions{RootRunID: run.RootRunID}) {
		if err != nil {
			return err
		}
		if question.Blocking && question.To == api.AskPerson {
			return exit.Errorf(exit.NeedsPerson, "the run asks: %s\nAnswer with: seed-agents runs answer %s ANSWER", describeQuestion(question), question.RunID)
		}
	}
	return nil
}

func runFailure(run api.RunInfo) error {
	if run.Error != nil {
		return exit.Errorf(exit.Failure, "the run ended as %s: %s", run.Status, run.Error.Message)
	}
	return exit.Errorf(exit.Failure, "the run ended as %s", run.Status)
}
