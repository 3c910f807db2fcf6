// Package fair shares something scarce between accounts.
//
// Not for import outside this module.
package fair

import (
	"context"
	"slices"
	"sync"
)

// Slots is a fixed number of places. A free one goes to the account that holds the
// fewest, then to the one served longest ago.
type Slots struct {
	perAccount int

	mu   sync.Mutex
	free int
	// accounts has only those that hold a slot or wait for one.
	accounts map[string]*claimant
	// clock orders arrivals and grants.
	clock uint64
}

type claimant struct {
	held int
	// since is when it was last served, or else when it came.
	since   uint64
	waiting []chan struct{}
}

// New makes count slots, of which one account holds at most perAccount.
func New(count, perAccount int) *Slots {
	return &Slots{perAccount: perAccount, free: count, accounts: map[string]*claimant{}}
}

// Acquire waits for a slot. Calling release again does nothing.
func (s *Slots) Acquire(ctx context.Context, account string) (release func(), err error) {
	granted := make(chan struct{})
	s.mu.Lock()
	c := s.accounts[account]
	if c == nil {
		s.clock++
		c = &claimant{since: s.clock}
		s.accounts[account] = c
	}
	c.waiting = append(c.waiting, granted)
	s.grantLocked()
	s.mu.Unlock()

	leave := sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if at := slices.Index(c.waiting, granted); at >= 0 {
			c.waiting = slices.Delete(c.waiting, at, at+1)
		} else {
			s.clock++
			c.held, c.since = c.held-1, s.clock
			s.free++
		}
		if c.held == 0 && len(c.waiting) == 0 {
			delete(s.accounts, account)
		}
		s.grantLocked()
	})
	select {
	case <-granted:
		return leave, nil
	case <-ctx.Done():
		leave()
		return nil, context.Cause(ctx)
	}
}

func (s *Slots) grantLocked() {
	for s.free > 0 {
		var next *claimant
		for _, c := range s.accounts {
			if len(c.waiting) > 0 && c.held < s.perAccount && (next == nil || c.held < next.held || c.held == next.held && c.since < next.since) {
				next = c
			}
		}
		if next == nil {
			return
		}
		close(next.waiting[0])
		s.clock++
		next.waiting, next.held, next.since = next.waiting[1:], next.held+1, s.clock
		s.free--
	}
}
