package budget

import (
	"cmp"
	"slices"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// least returns the least that any account leaves of m, or nil if none limits it.
// What is only reserved still counts as left.
func (b *Book) least(m measure) (left *int64) {
	for _, a := range b.accounts {
		if here := max(0, a.left(m)+a.held[m]); a.limit(m) > 0 && (left == nil || here < *left) {
			left = &here
		}
	}
	return left
}

// Remaining is what the run may still spend.
func (b *Book) Remaining() api.BudgetLeft {
	left := api.BudgetLeft{
		Tokens: b.least(tokens), Rounds: b.least(rounds), WallMs: b.least(wall), Children: b.least(children), Depth: b.least(depth),
	}
	if amount := b.least(money); amount != nil {
		left.USD = new(dollars(*amount))
	}
	if b.root.Tree.Alone {
		left.Children = new(int64(0))
	}
	return left
}

// Status is where the run stands, as clients, scripts and models are told.
func (b *Book) Status(q database.Reader) (api.BudgetStatus, error) {
	spent, err := store.GetSpending(q, b.run.AgentID, b.root.ID)
	var limits amounts
	for m := range measures {
		limits[m] = b.tree().limit(m)
	}
	status := api.BudgetStatus{Limits: limits.budget(), Remaining: b.Remaining(), Used: api.BudgetUse{
		Tokens: spent.Tokens - spent.HeldTokens, Rounds: spent.Rounds - spent.HeldRounds,
		USD:    store.Spent{Money: spent.Money - spent.HeldMoney, Unpriced: spent.Unpriced}.USD(),
		WallMs: b.WallMs, Children: spent.Children, Deepest: spent.Deepest,
	}}
	return status, err
}

// StatusOf is Status for a caller that has only the run. A finished run's clock has stopped.
func StatusOf(q database.Reader, run *store.Run, now int64) (api.BudgetStatus, error) {
	book, err := OpenFor(q, run, cmp.Or(run.FinishedAt, now))
	if err != nil {
		return api.BudgetStatus{}, err
	}
	return book.Status(q)
}

// MaxDepth is the level at which the run's descendants are leaves.
func (b *Book) MaxDepth() int64 {
	deepest := b.tree().limit(depth)
	for _, a := range b.accounts {
		if a.limit(depth) > 0 {
			deepest = min(deepest, a.limit(depth))
		}
	}
	return deepest
}

// IsLeaf reports whether the run is too deep to delegate.
func (b *Book) IsLeaf() bool { return int64(b.run.Spec.Level) >= b.MaxDepth() }

// limits reports whether someone has set a limit on any of those measures.
func (b *Book) limits(wanted ...measure) bool {
	return slices.ContainsFunc(b.accounts, func(a account) bool {
		return a.owner != ofRun && slices.ContainsFunc(wanted, func(m measure) bool { return a.limit(m) > 0 })
	})
}

// Reserves reports whether each request has to reserve what it may use.
func (b *Book) Reserves() bool { return b.limits(tokens, money, rounds) }

// Limited reports whether the run has limits that its model should plan for.
func (b *Book) Limited() bool { return b.limits(tokens, money, rounds, wall) }

// NeedsPrice reports whether the run can only use a model with a price.
func (b *Book) NeedsPrice() bool { return b.limits(money) }

// Share returns a fraction of what remains of each limit that someone has set on
// spending. It is empty if there is none.
func (b *Book) Share(fraction float64) api.Budget {
	var share amounts
	for _, m := range []measure{tokens, money, rounds, wall} {
		if b.limits(m) {
			share[m] = max(1, int64(float64(*b.least(m))*fraction))
		}
	}
	return share.budget()
}

// Tighter returns the lower of each of two budgets' limits.
func Tighter(a, b api.Budget) api.Budget {
	tight, other := amountsOf(a), amountsOf(b)
	for m := range measures {
		if other[m] > 0 && (tight[m] == 0 || other[m] < tight[m]) {
			tight[m] = other[m]
		}
	}
	return tight.budget()
}

// Override returns base with the limits that over sets.
func Override(base, over api.Budget) api.Budget {
	merged, other := amountsOf(base), amountsOf(over)
	for m := range measures {
		merged[m] = cmp.Or(other[m], merged[m])
	}
	return merged.budget()
}
