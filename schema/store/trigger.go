package store

import (
	"cmp"

	"github.com/seed-agents/seed-agents/wire/api"
)

// missesKept is how many stretches of misses a trigger remembers.
const missesKept = 20

// Trigger is a stored trigger, with its current version.
type Trigger struct {
	ID, Account, AgentID string
	Version              int64
	CID                  string
	TriggerDocument
	TriggerState
	CreatedAt, UpdatedAt int64
}

// TriggerDocument is one version of a trigger. Its CID covers exactly these fields.
type TriggerDocument struct {
	Name    string            `json:"name"`
	Enabled bool              `json:"enabled"`
	Source  api.TriggerSource `json:"source"`
	Prompt  []api.Block       `json:"prompt"`
	// PromptText is Prompt as the model reads it.
	PromptText string `json:"promptText"`
	// Continuation is nil for a plain new thread.
	Continuation *api.TriggerContinuation `json:"continuation,omitempty"`
	api.TriggerSettings
	// PersonsLimits says that a person set the cooldown or budget, so a run may only tighten them.
	PersonsLimits bool      `json:"personsLimits,omitempty"`
	Authority     Authority `json:"authority,omitzero"`
	MergedInto    string    `json:"mergedInto,omitempty"`
}

// Authority is what bound the run that wrote a trigger, and so binds its firings.
type Authority struct {
	Policy api.RunPolicy `json:"policy,omitzero"`
	Shares []Share       `json:"shares,omitempty"`
	Level  int           `json:"level,omitempty"`
}

// Does returns the document's continuation, or the default.
func (d *TriggerDocument) Does() api.TriggerContinuation {
	return *cmp.Or(d.Continuation, &api.TriggerContinuation{Kind: api.ContinueNewThread})
}

// TriggerState is the part of a trigger that edits keep and firings change.
type TriggerState struct {
	// Its PausedReason stays after PausedUntil has passed.
	api.TriggerStatus
	// PausedFor is api.MissCooldown or api.MissBudget.
	PausedFor string `json:"pausedFor,omitempty"`
	// ListeningSince is when it was last created, enabled or given another source, other than one rule on the feed for another.
	ListeningSince int64 `json:"listeningSince,omitempty"`
	// LastSlot is the latest time of its schedule that it has dealt with.
	LastSlot int64 `json:"lastSlot,omitempty"`
	// Waiting and Active count its firings in those phases. Starting says that a
	// job exists to start the waiting ones.
	Waiting  int  `json:"waiting,omitempty"`
	Active   int  `json:"active,omitempty"`
	Starting bool `json:"starting,omitempty"`
	// WithdrawnThrough is its latest firing when it was last disabled. Those that were waiting do not start.
	WithdrawnThrough int64 `json:"withdrawnThrough,omitempty"`
	// SecretSalt is what a webhook's secret is derived from, and SecretHash that secret's SHA-256.
	SecretSalt []byte `json:"secretSalt,omitempty"`
	SecretHash []byte `json:"secretHash,omitempty"`
	// SecretPad turns what is derived into a secret that another server made.
	SecretPad []byte `json:"secretPad,omitempty"`
}

// Paused reports whether a cooldown or a budget keeps the trigger from firing at a time.
func (s *TriggerState) Paused(at int64) bool {
	return s.PausedFor != "" && (s.PausedUntil == 0 || at < s.PausedUntil)
}

// Miss records matches that did not fire. They join the latest stretch, unless it
// has another reason or a firing has come since.
func (s *TriggerState) Miss(miss api.TriggerMiss) {
	s.MissedCount += miss.Count
	earlier := s.Missed
	if len(earlier) > 0 && earlier[0].Reason == miss.Reason && earlier[0].LastAt >= s.LastFiredAt {
		miss.Count, miss.FirstAt, earlier = miss.Count+earlier[0].Count, earlier[0].FirstAt, earlier[1:]
	}
	s.Missed = append([]api.TriggerMiss{miss}, earlier[:min(len(earlier), missesKept-1)]...)
}

// Status is the state as clients see it at a time.
func (s *TriggerState) Status(now int64) api.TriggerStatus {
	status := s.TriggerStatus
	if !s.Paused(now) {
		status.PausedReason, status.PausedUntil = "", 0
	} else if s.PausedFor == api.MissBudget {
		status.LastError = cmp.Or(status.LastError, status.PausedReason) // all that a released client shows
	}
	return status
}

// Lineage ties a run to the firings that led to it. Its descendants inherit it.
type Lineage struct {
	// FiringID is set on the run that does a firing's work, and on its successors.
	FiringID string `json:"firingId,omitempty"`
	// Chain lists the triggers whose firings led to the run, each by ending a run that the next heard of.
	Chain []string `json:"chain,omitempty"`
}

// Below is the lineage of a run's children.
func (l *Lineage) Below() *Lineage {
	if l == nil {
		return nil
	}
	return &Lineage{Chain: l.Chain}
}
