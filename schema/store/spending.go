package store

import (
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// MoneyPerUSD is the unit in which money is stored, so that sums are exact.
const MoneyPerUSD = 1e9

// Spent is what model requests have used.
type Spent struct {
	api.Usage
	Money int64 `json:"money,omitempty"`
	// Unpriced counts the tokens that Money leaves out, and one for a reply that was not metered.
	Unpriced int64 `json:"unpriced,omitempty"`
}

// Add adds more to s.
func (s *Spent) Add(more Spent) {
	s.Input += more.Input
	s.Output += more.Output
	s.CacheRead += more.CacheRead
	s.CacheWrite += more.CacheWrite
	s.Total += more.Total
	s.Reasoning += more.Reasoning
	s.Money += more.Money
	s.Unpriced += more.Unpriced
}

// USD is the cost, or nil if some of it is unknown.
func (s Spent) USD() *float64 {
	if s.Unpriced > 0 {
		return nil
	}
	return new(float64(s.Money) / MoneyPerUSD)
}

// Reservation is the most that a request in flight can use.
type Reservation struct {
	Spent Spent `json:"spent"`
	// Scopes are where it was charged.
	Scopes []string `json:"scopes"`
}

// Tree is what a root keeps for all its descendants.
type Tree struct {
	Pause *Pause `json:"pause,omitempty"`
	// PausedMs is how long earlier pauses lasted. It does not count as wall time.
	PausedMs int64 `json:"pausedMs,omitempty"`
	// A person can tell it to finish. It is then Alone, and delegates no more. If
	// it could make no request, it is also Finishing: runs fail instead of pausing,
	// but for a LastWord, one request that the root makes beyond the limits.
	Alone     bool `json:"alone,omitempty"`
	Finishing bool `json:"finishing,omitempty"`
	LastWord  bool `json:"lastWord,omitempty"`
}

// Pause says why a tree waits for a person.
type Pause struct {
	Exhausted string `json:"exhausted"`
	Note      string `json:"note"`
	// Scope is whose limit ran out, and Grant what is added to it by default.
	Scope string     `json:"scope"`
	Grant api.Budget `json:"grant"`
	Since int64      `json:"since"`
}

// Spending is what a scope has used, or an amount to add to that.
type Spending struct {
	Tokens, Money, Rounds, Children, Deepest, Unpriced int64
	// The held amounts are the part of the totals that is only reserved.
	HeldTokens, HeldMoney, HeldRounds int64
	Granted                           api.Budget
}

// GetSpending reads a scope, which is empty until something is added to it.
func GetSpending(q database.Reader, agentID, scope string) (Spending, error) {
	return database.One(q, func(row database.Row) (s Spending, err error) {
		err = row.Scan(&s.Tokens, &s.Money, &s.Rounds, &s.Children, &s.Deepest, &s.Unpriced,
			&s.HeldTokens, &s.HeldMoney, &s.HeldRounds, encoded{&s.Granted})
		return s, err
	}, nil, `
		SELECT tokens, money, rounds, children, deepest, unpriced, held_tokens, held_money, held_rounds, granted
		FROM spending WHERE agent_id = ? AND scope = ?`, agentID, scope)
}

// AddSpending adds s, which may be negative, to each of scopes.
func AddSpending(tx *database.Tx, agentID string, scopes []string, s Spending) error {
	for _, scope := range scopes {
		err := tx.Exec(`
			INSERT INTO spending VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, NULL)
			ON CONFLICT DO UPDATE SET tokens = tokens + ?3, money = money + ?4, rounds = rounds + ?5, children = children + ?6,
				deepest = max(deepest, ?7), unpriced = unpriced + ?8,
				held_tokens = held_tokens + ?9, held_money = held_money + ?10, held_rounds = held_rounds + ?11`,
			agentID, scope, s.Tokens, s.Money, s.Rounds, s.Children, s.Deepest, s.Unpriced, s.HeldTokens, s.HeldMoney, s.HeldRounds)
		if err != nil {
			return err
		}
	}
	return nil
}

// AddGrant raises a scope's limits.
func AddGrant(tx *database.Tx, agentID, scope string, more api.Budget) error {
	spending, err := GetSpending(tx, agentID, scope)
	if err != nil {
		return err
	}
	g := &spending.Granted
	g.MaxTokens += more.MaxTokens
	g.MaxUSD += more.MaxUSD
	g.MaxRounds += more.MaxRounds
	g.MaxWallMs += more.MaxWallMs
	g.MaxChildren += more.MaxChildren
	g.MaxDepth += more.MaxDepth
	return tx.Exec(`INSERT INTO spending VALUES (?1, ?2, 0, 0, 0, 0, 0, 0, 0, 0, 0, ?3) ON CONFLICT DO UPDATE SET granted = ?3`,
		agentID, scope, encoded{g})
}
