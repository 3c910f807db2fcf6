package hmread

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/markdown"
)

const (
	// promptWait is the longest that a turn or a message waits for the site.
	promptWait = 5 * time.Second
	// A prompt's expansion is fetched again when it is used after freshFor, or after retryAfter if the site failed.
	freshFor   = 5 * time.Minute
	retryAfter = 30 * time.Second
	// keptPrompts of about 200 KiB each, at the very most, are cached.
	keptPrompts = 128
)

// Embeds resolves the mentions, embeds and queries in prompts and messages, from the
// operator's site. None of its methods fails because of the site: what could not be
// fetched is noted in its place. Only Cached may be called inside a transaction.
type Embeds struct {
	site *site.Client

	ctx        context.Context
	cancel     context.CancelFunc
	refreshing sync.WaitGroup

	mu      sync.Mutex
	prompts *lru.Cache[[sha256.Size]byte, *cachedPrompt]
}

type cachedPrompt struct {
	Expansion // the last complete one, if there ever was one
	due       time.Time
	// failing says that the last refresh was incomplete, so that the next is not worth waiting for.
	failing bool
	// done is closed by the refresh that is under way, which began at began. It is nil between them.
	done  chan struct{}
	began time.Time
}

// NewEmbeds returns a resolver, which the caller closes.
func NewEmbeds(from *site.Client) *Embeds {
	e := &Embeds{site: from}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	e.prompts, _ = lru.New[[sha256.Size]byte, *cachedPrompt](keptPrompts) // fails only for a size under 1
	return e
}

// Close ends the refreshes that are under way.
func (e *Embeds) Close() {
	e.mu.Lock()
	e.cancel()
	e.mu.Unlock()
	e.refreshing.Wait()
}

// Messages resolves the Content of the parts of one message, as the site has it now.
func (e *Embeds) Messages(ctx context.Context, parts []api.Payload) {
	r := newResolver(e.site, maxExpansion)
	ctx, cancel := WithinPromptWait(ctx)
	defer cancel()
	for i, part := range parts {
		if len(part.Blocks) > 0 {
			// An app's markdown may have lost what its blocks refer to.
			if text, err := markdown.PromptText(part.Blocks); err == nil && Refers(text) && len(text)-len(part.Content) <= r.room {
				r.room -= max(0, len(text)-len(part.Content))
				part.Content = text
			}
		}
		if Refers(part.Content) {
			parts[i].Content = r.expand(ctx, part.Content).Text
		}
	}
}

// WithinPromptWait returns a context under which several prompts together wait no longer than one.
func WithinPromptWait(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, promptWait)
}

// Prompt returns a prompt, expanded within the last 5 minutes if the site allows, and otherwise as it last was.
func (e *Embeds) Prompt(ctx context.Context, text string) string {
	if !Refers(text) {
		return text
	}
	cached := e.lookUp(text)
	if cached.done == nil || cached.failing {
		return cached.Text
	}
	ctx, cancel := context.WithDeadline(ctx, cached.began.Add(promptWait))
	defer cancel()
	select {
	case <-cached.done:
	case <-ctx.Done():
	}
	return e.lookUp(text).Text
}

// Cached returns at once what is known of a prompt, and refreshes that in the background when it is due.
func (e *Embeds) Cached(text string) Expansion { return e.lookUp(text).Expansion }

func (e *Embeds) lookUp(text string) cachedPrompt {
	key := sha256.Sum256([]byte(text))
	e.mu.Lock()
	defer e.mu.Unlock()
	entry, found := e.prompts.Get(key)
	if !found {
		entry = &cachedPrompt{Expansion: Expansion{Text: text}}
		e.prompts.Add(key, entry)
	}
	if now := time.Now(); entry.done == nil && !now.Before(entry.due) && e.ctx.Err() == nil {
		entry.done, entry.began = make(chan struct{}), now
		e.refreshing.Go(func() { e.refresh(entry, text) })
	}
	return *entry
}

func (e *Embeds) refresh(entry *cachedPrompt, text string) {
	ctx, cancel := context.WithTimeout(e.ctx, site.DefaultTimeout)
	defer cancel()
	fresh := newResolver(e.site, maxExpansion).expand(ctx, text)

	e.mu.Lock()
	defer e.mu.Unlock()
	if fresh.Complete || !entry.Complete {
		entry.Expansion = fresh
	}
	entry.due, entry.failing = time.Now().Add(freshFor), !fresh.Complete
	if entry.failing {
		entry.due = time.Now().Add(retryAfter)
	}
	close(entry.done)
	entry.done = nil
}
