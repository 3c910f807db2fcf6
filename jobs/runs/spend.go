package runs

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/seed-agents/seed-agents/schema/budget"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// lastWordTokens caps the one reply that a person can allow beyond a budget.
const lastWordTokens = 4096

// NoPrice says why a model cannot be used under a limit on money.
func NoPrice(providerType, model string) string {
	return fmt.Sprintf("maxUsd cannot be enforced, because the %s model %s has no price. "+
		"Limit maxTokens instead, or have the operator give it one with --models-file", providerType, model)
}

// mostOf is the most that a request of so many input tokens can use.
func (e *Engine) mostOf(model llm.Model, meta api.EventMeta, input int64) budget.Request {
	most := budget.Request{Input: input, Output: int64(model.MaxOutputTokens())}
	if price, known := e.Catalog.Price(meta.Provider, meta.Model); known {
		most.Cost = price.Cost
	}
	return most
}

// reserve returns the write that charges a request for the most that it can use,
// before it is sent. That is what keeps parallel requests from overshooting
// together. The write reports whether the request must not be sent.
func (e *Engine) reserve(r *request) func(*database.Tx) (bool, error) {
	return func(tx *database.Tx) (bool, error) {
		refused := true
		err := e.ifLive(r.run.ID, func(s step) error {
			if err := s.forfeitReservation(); err != nil {
				return err
			}
			book, err := s.book()
			if err != nil {
				return err
			}
			output, short := book.CheckRequest(r.most)
			switch r.lastWord = s.run.Tree.LastWord; {
			case r.lastWord:
				output = min(r.most.Output, lastWordTokens)
			case short != nil && short.Reserved:
				return s.yieldSlot(store.GateStarved)
			case short != nil:
				return s.runOut(book, short)
			}
			refused, r.MaxOutputTokens = false, int(output)
			return s.hold(r.most.AtMost(output))
		})(tx)
		return refused, err
	}
}

// squeezed reports whether a budget lowered the request's cap on output.
func (r *request) squeezed() bool {
	return r.MaxOutputTokens > 0 && int64(r.MaxOutputTokens) < r.most.Output
}

func (s step) hold(most store.Spent) error {
	s.run.Reservation = &store.Reservation{Spent: most, Scopes: budget.Scopes(s.run, s.tx.Now)}
	if err := store.SaveProgress(s.tx, s.run); err != nil {
		return err
	}
	return store.AddSpending(s.tx, s.run.AgentID, s.run.Reservation.Scopes, store.Spending{
		Tokens: most.Total, Money: most.Money, Rounds: 1, HeldTokens: most.Total, HeldMoney: most.Money, HeldRounds: 1,
	})
}

// charge counts what a request used against its budgets, in place of its reservation.
func (s step) charge(used store.Spent, rounds int64) error {
	amount := store.Spending{Tokens: used.Total, Money: used.Money, Unpriced: used.Unpriced, Rounds: rounds}
	held := s.run.Reservation
	if held == nil {
		return store.AddSpending(s.tx, s.run.AgentID, budget.Scopes(s.run, s.tx.Now), amount)
	}
	s.run.Reservation = nil
	amount.HeldTokens, amount.HeldMoney, amount.HeldRounds = -held.Spent.Total, -held.Spent.Money, -1
	amount.Tokens += amount.HeldTokens
	amount.Money += amount.HeldMoney
	amount.Rounds += amount.HeldRounds
	if err := store.AddSpending(s.tx, s.run.AgentID, held.Scopes, amount); err != nil {
		return err
	}
	starved, err := store.StarvedRuns(s.tx, s.run.Account, s.run.AgentID)
	if err != nil {
		return err
	}
	return s.each(starved, func(other step) error { return other.yieldSlot(store.GateReady) })
}

func (s step) chargeReply(r *request, a answer) error {
	s.run.Spent.Add(a.spent)
	if r.lastWord {
		s.run.Tree.LastWord = false
	}
	if a.spent.Total == 0 && s.run.Reservation != nil {
		// A provider that reports no usage must not make a limit endless.
		return s.charge(r.most.AtMost(min(int64(len(a.round.Body)), int64(r.MaxOutputTokens))), 1)
	}
	return s.charge(a.spent, 1)
}

func (s step) chargeFailure(r *request, failure *llm.Error, reply llm.Reply) error {
	var spent store.Spent
	if r.mayCost(failure.Status, reply) {
		spent = r.most.PriceAnswered(reply)
	}
	s.run.Spent.Add(spent)
	unknown := reply.BrokenOff || spent.Total == 0 && failure.Status == 0 && r.responded.Load()
	if unknown && s.run.Reservation != nil {
		return s.forfeitReservation()
	}
	return s.charge(spent, 0)
}

// forfeitReservation settles a request whose cost nobody will learn, as after a
// crash or a stop, at the most that it could have been.
func (s step) forfeitReservation() error {
	if s.run.Reservation == nil {
		return nil
	}
	return s.charge(s.run.Reservation.Spent, 0)
}

// mayCost is false of a request that the provider refused or never answered.
func (r *request) mayCost(status int, reply llm.Reply) bool {
	return reply.Usage != (llm.Usage{}) || reply.BrokenOff || status == 0 && r.responded.Load()
}

// reporting returns a write that adds a request to the usage report, then calls next
// if its run is live. A request counts even if its run has ended meanwhile.
func (e *Engine) reporting(r *request, reply llm.Reply, next func(step) error) func(*database.Tx) error {
	return func(tx *database.Tx) error {
		spent := r.most.PriceAnswered(reply)
		if err := store.RecordUsage(tx, r.run.AgentID, r.meta.Provider, r.meta.Model, spent); err != nil {
			return err
		}
		return e.within(tx, func(c *change) error {
			switch s, err := c.load(r.run.ID); {
			case errors.Is(err, store.ErrNoRun):
				return nil
			case err != nil:
				return err
			case s.run.Live():
				return next(s)
			default:
				return s.chargeLate(r, spent)
			}
		})
	}
}

// reportingFailure is reporting for a request without a reply.
func (e *Engine) reportingFailure(r *request, status int, reply llm.Reply, next func(step) error) func(*database.Tx) error {
	if !r.mayCost(status, reply) {
		return e.ifLive(r.run.ID, next)
	}
	return e.reporting(r, reply, next)
}

// chargeLate counts a request that outlasted its run. If it had a reservation, the budget has kept that.
func (s step) chargeLate(r *request, spent store.Spent) error {
	s.run.Spent.Add(spent)
	if err := cmp.Or(store.SaveProgress(s.tx, s.run), s.rollUp(spent, 0)); err != nil || r.guarded {
		return err
	}
	return s.charge(spent, 0)
}
