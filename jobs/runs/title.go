package runs

import (
	"context"
	"errors"
	"time"

	"github.com/seed-agents/seed-agents/jobs/prompt"
	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/llm"
)

const (
	// maxTitleRequests bounds what a provider that cannot name a session costs.
	maxTitleRequests = 3
	titleTimeout     = 2 * time.Minute
)

// naming is the job that asks a session's model for its title.
type naming struct {
	SessionID string `json:"session"`
}

func (naming) Kind() string  { return "title" }
func (naming) Queue() string { return titleQueue }

// requestTitle names a session that has only a provisional title, beside its turn.
func (e *Engine) requestTitle(tx *database.Tx, session *store.Session) error {
	if !e.GenerateTitles || session.TitleSource != store.TitleBySystem {
		return nil
	}
	if allowed, err := store.CountTitleRequest(tx, session.ID, maxTitleRequests); err != nil || !allowed {
		return err
	}
	return e.Queue.Add(tx, naming{SessionID: session.ID})
}

func (e *Engine) workNaming(ctx context.Context, job *queue.Job[naming]) error {
	sessionID := job.Args.SessionID
	title, description, err := e.askTitle(ctx, sessionID)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil || title == "" {
		// The turn reports a broken provider; the next message asks again.
		e.Log.Debug("a session was not named", "session", sessionID, "failed", err != nil)
		return job.Finish(ctx, nothing)
	}
	return job.Finish(ctx, func(tx *database.Tx) error {
		session, err := store.GetSession(tx, sessionID)
		if errors.Is(err, store.ErrNoSession) || err == nil && session.TitleSource != store.TitleBySystem {
			return nil
		}
		if err != nil {
			return err
		}
		session.Title, session.TitleSource = title, store.TitleByAgent
		if session.Description == "" {
			session.Description = description
		}
		return store.SaveSession(tx, &session)
	})
}

// askTitle returns no title for a session that has been named meanwhile.
func (e *Engine) askTitle(ctx context.Context, sessionID string) (title, description string, err error) {
	var model llm.Model
	var request llm.Request
	err = e.DB.Read(ctx, func(q database.Reader) error {
		session, err := store.GetSession(q, sessionID)
		if err != nil || session.TitleSource != store.TitleBySystem {
			return err
		}
		agent, err := store.GetAgent(q, session.AgentID)
		if err != nil {
			return err
		}
		choice := ModelOf(agent, session)
		choice.ReasoningLevel = "" // not worth paying for here
		if model, _, err = e.openModel(q, agent.Account, choice); err != nil {
			return err
		}
		request, err = prompt.TitleRequest(q, model, session.ID)
		return err
	})
	if err != nil || model == nil {
		return "", "", err
	}
	ctx, cancel := context.WithTimeout(ctx, titleTimeout)
	defer cancel()
	reply, err := model.Stream(ctx, request, nil)
	title, description = prompt.ReadTitle(reply.Message.Text)
	return title, description, err
}

func abandonNaming(*database.Tx, naming, error) error { return nil }
