package runs

import (
	"cmp"
	"fmt"

	"github.com/seed-agents/seed-agents/jobs/prompt"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// shrinkOrFail answers a request that was too long with a shorter one, while there is one.
func (s step) shrinkOrFail(r *request, failure *llm.Error) error {
	if r.draft.Shrink >= prompt.MaxShrink {
		return s.fail(CodeProvider, fmt.Sprintf("The request does not fit the context window of %s, even without the conversation so far. "+
			"Shorten the agent's prompt, or choose a model with a larger window (%v)", r.meta.Model, failure))
	}
	s.run.Shrink = r.draft.Shrink + 1
	s.Count("provider.overflow")
	return cmp.Or(s.noteRetry(r, failure, 0), s.think())
}

// noteCompaction tells people that the model no longer reads all that they see.
func (s step) noteCompaction(draft *prompt.Draft) (err error) {
	if s.run.Shrink = 0; draft.Compacted() {
		_, err = s.log(notice("This conversation outgrew the model's context window, so the model now reads only part of it. The log is complete."))
	}
	return err
}
