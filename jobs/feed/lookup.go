package feed

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/seed-agents/seed-agents/exec/feedmatch"
	"github.com/seed-agents/seed-agents/exec/hmread"
	"github.com/seed-agents/seed-agents/exec/triggerrule"
	"github.com/seed-agents/seed-agents/jobs/triggers"
	"github.com/seed-agents/seed-agents/schema/store"
)

// threadTime is how long a firing waits for its thread. The model can still read that itself.
const threadTime = 10 * time.Second

// LookUp returns the function that gives a firing's message its resolved prompt, and a reply its thread.
func LookUp(embeds *hmread.Embeds) func(context.Context, store.TriggerDocument, store.Firing) triggers.Additions {
	return func(ctx context.Context, rule store.TriggerDocument, f store.Firing) triggers.Additions {
		additions := triggers.Additions{Prompt: embeds.Prompt(ctx, cmp.Or(rule.Does().Message, rule.PromptText))}
		if !triggerrule.FromFeed(rule.Source) {
			return additions
		}
		if comment := feedmatch.Parse(f.Event).Comment; comment != nil && comment.ReplyParent != "" {
			ctx, cancel := context.WithTimeout(ctx, threadTime)
			defer cancel()
			var err error
			if additions.Thread, err = embeds.Thread(ctx, comment); err != nil {
				additions.Thread = fmt.Sprintf("The thread could not be fetched: %v. Read hm://%s for it before you answer.", err, comment.ID)
			}
		}
		return additions
	}
}
