// Package runs is the run state machine, and the jobs that move it.
//
//	queued ──admit──▶ running ──▶ succeeded | failed | canceled
//	   ▲                 │
//	   └──── wake ───────┘ after a transient provider failure
//
// A running run always has a model-turn job, or one tool-call job per open call.
// Each job commits its events, the run's new state, its successors and its own
// completion together, so a crash can only repeat work that left no trace. A job
// that finds its run finished does nothing.
//
// Not for import outside this module.
package runs

import (
	"context"
	"log/slog"
	"time"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/jobs/prompt"
	"github.com/seed-agents/seed-agents/jobs/providers"
	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// Queue names are stored with jobs.
const (
	modelQueue = "model"
	toolQueue  = "tool"
	wakeQueue  = "wake"
	titleQueue = "title"
)

// Workers returns the queues that runs use, and how many workers each needs for
// so many slots.
func Workers(slots int) map[string]int {
	return map[string]int{modelQueue: slots, toolQueue: max(64, 4*slots), wakeQueue: 16, titleQueue: min(slots, 64)}
}

// Config is what an Engine needs.
type Config struct {
	DB    *database.DB
	Queue *queue.Queue
	Vault *secrets.Vault
	Tools tool.Set
	Log   *slog.Logger
	// Slots is how many runs may execute at once. With none, runs only queue.
	Slots int
	// SlotsPerAccount limits each account's share of them, unless it is zero.
	SlotsPerAccount int
	GenerateTitles  bool
	// Catalog prices and describes models.
	Catalog *llm.Catalog
	// Providers opens accounts' models.
	Providers *providers.Directory
	// BeforeEffect returns once an outside effect may start: everything committed
	// so far would survive the loss of this machine, and no other server has
	// taken over.
	BeforeEffect func(context.Context) error
	// Observe receives timings.
	Observe func(name string, elapsed time.Duration)
	// Count receives occurrences.
	Count func(name string)
}

// Engine starts, advances and stops runs.
type Engine struct {
	Config
	histories *prompt.Histories
	fairness  fairness
	streams   streams

	watchers watchers
}

// New makes an engine and registers its jobs.
func New(config Config) *Engine {
	e := &Engine{Config: config, histories: prompt.NewHistories()}
	queue.Register(e.Queue, queue.Kind[modelTurn]{Work: e.workModelTurn, Abandon: e.abandonModelTurn})
	queue.Register(e.Queue, queue.Kind[toolCall]{Work: e.workToolCall, Abandon: e.abandonToolCall})
	queue.Register(e.Queue, queue.Kind[wake]{Work: e.workWake, Abandon: e.abandonWake})
	queue.Register(e.Queue, queue.Kind[naming]{Work: e.workNaming, Abandon: abandonNaming})
	return e
}

// Resume admits the runs that were waiting for a slot when the server stopped.
func (e *Engine) Resume(ctx context.Context) error {
	return e.DB.Write(ctx, e.admit)
}
