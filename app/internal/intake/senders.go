package intake

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/seed-agents/seed-agents/app/internal/throttle"
	"github.com/seed-agents/seed-agents/wire/api"
)

// One sender's share of the budget. The large one has to fit the largest body.
const (
	smallShare = smallBudget / 16
	largeShare = MaxBody
)

// Senders limits what each network address may send and hold open.
type Senders struct {
	proxies throttle.Proxies
	rate    *throttle.Rate[netip.Prefix]
	maxOpen int

	// An address is in these only while it has something open.
	mu          sync.Mutex
	active      map[netip.Prefix]*sender
	connections map[netip.Prefix]int
}

type sender struct {
	senders *Senders
	address netip.Prefix
	open    int
	// share is nil when what a sender holds open is not limited.
	share *Budget
}

type visitKey struct{}

// NewSenders allows an address perMinute requests and socket messages, and
// maxOpen requests and sockets at once. Zero is no limit.
func NewSenders(proxies throttle.Proxies, perMinute, maxOpen int) *Senders {
	return &Senders{
		proxies: proxies, rate: throttle.NewRate[netip.Prefix](perMinute), maxOpen: maxOpen,
		active: map[netip.Prefix]*sender{}, connections: map[netip.Prefix]int{},
	}
}

// Enter counts a request, which stays open until leave is called. Bodies that
// are read under the returned context come out of its sender's share.
func (s *Senders) Enter(r *http.Request) (ctx context.Context, leave func(), refusal *api.Error) {
	if s.rate == nil && s.maxOpen == 0 {
		return r.Context(), func() {}, nil
	}
	address := s.proxies.Sender(r)
	if refusal := s.take(address); refusal != nil {
		return nil, nil, refusal
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	from := s.active[address]
	if from == nil {
		from = &sender{senders: s, address: address}
		if s.maxOpen > 0 {
			from.share = &Budget{semaphore.NewWeighted(smallShare), semaphore.NewWeighted(largeShare)}
		}
		s.active[address] = from
	} else if from.open == s.maxOpen {
		return nil, nil, throttle.TooMany("and sockets are open from this address", "--max-connections-per-address", time.Second)
	}
	from.open++
	v := &visit{sender: from}
	return context.WithValue(r.Context(), visitKey{}, v), v.end, nil
}

// visit is one open request or socket.
type visit struct {
	*sender
	detached bool
}

func (v *visit) end() {
	if !v.detached {
		v.leave()
	}
}

// Detach passes a request's place among its sender's open ones to a socket that
// outlives the handler. Call it from the handler. The context that it returns
// keeps the sender's limits, and nothing else of the request.
func Detach(request context.Context) (ctx context.Context, leave func()) {
	v, limited := request.Value(visitKey{}).(*visit)
	if !limited {
		return context.Background(), func() {}
	}
	v.detached = true
	return context.WithValue(context.Background(), visitKey{}, v), v.leave
}

func (from *sender) leave() {
	from.senders.mu.Lock()
	defer from.senders.mu.Unlock()
	if from.open--; from.open == 0 {
		delete(from.senders.active, from.address)
	}
}

func (s *Senders) take(address netip.Prefix) *api.Error {
	if wait := s.rate.Take(address, time.Now()); wait > 0 {
		return throttle.TooMany("from this address", "--rate-limit-address", wait)
	}
	return nil
}

// CountMessage counts a message on a socket that was opened under ctx.
func CountMessage(ctx context.Context) error {
	if from, limited := ctx.Value(visitKey{}).(*visit); limited {
		if refusal := from.senders.take(from.address); refusal != nil {
			return refusal
		}
	}
	return nil
}

// TrackConnection is an http.Server's ConnState. It drops the connections that
// an address piles up without sending requests on them, which Enter never sees.
// Its limit is twice Enter's, so that a busy client gets a 429 first.
func (s *Senders) TrackConnection(conn net.Conn, state http.ConnState) {
	if s.maxOpen == 0 || state == http.StateActive || state == http.StateIdle {
		return
	}
	address, isProxy := s.proxies.Peer(conn.RemoteAddr().String())
	if isProxy {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if state == http.StateNew {
		if s.connections[address]++; s.connections[address] > 2*s.maxOpen {
			_ = conn.Close() // net/http then reports it closed
		}
	} else if s.connections[address]--; s.connections[address] == 0 {
		delete(s.connections, address)
	}
}
