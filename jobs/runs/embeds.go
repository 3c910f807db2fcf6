package runs

import (
	"context"

	"github.com/seed-agents/seed-agents/exec/hmread"
	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
)

// unpinned is prepare's answer when parts of the system prompt have to be resolved first, outside its snapshot.
type unpinned []store.PromptPart

func (unpinned) Error() string { return "the system prompt's embeds are not resolved" }

// preparePinned is prepare, after fixing for the session what the embeds in its system prompt show.
func (e *Engine) preparePinned(ctx context.Context, job *queue.Job[modelTurn]) (*request, error) {
	for {
		r, err := database.Get(ctx, e.DB, func(q database.Reader) (*request, error) { return e.prepare(q, job.Args.RunID) })
		parts, again := err.(unpinned) //nolint:errorlint // It is never wrapped.
		if !again {
			return r, err
		}
		waiting, cancel := hmread.WithinPromptWait(ctx)
		texts := make([]string, len(parts))
		for i, part := range parts {
			texts[i] = e.Embeds.Prompt(waiting, part.Source)
		}
		cancel()
		for i, part := range parts {
			if err := job.Write(ctx, e.ifLive(job.Args.RunID, func(s step) error { return store.PinPrompt(s.tx, part, texts[i]) })); err != nil {
				return nil, err
			}
		}
	}
}
