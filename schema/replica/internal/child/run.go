package child

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/superfly/ltx"

	"github.com/seed-agents/seed-agents/schema/replica/internal/history"
	"github.com/seed-agents/seed-agents/schema/replica/internal/lease"
	"github.com/seed-agents/seed-agents/schema/replica/internal/local"
	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

// Sentinels are the errors that keep their identity across the pipe.
var Sentinels = []error{lease.ErrLost, history.ErrDamaged, ErrUnrelated, ErrRewound}

const (
	// partingTime bounds the last upload and the release once the server has gone.
	partingTime = 5 * time.Second
	firstRetry  = 50 * time.Millisecond
	maxRetry    = time.Second
)

type process struct {
	Setup
	log     *slog.Logger
	db      local.DB
	lock    *local.Lock
	store   store.Store
	lease   lease.Lease
	counter store.Counter
	// held keeps connections reachable. They are left to the process's exit,
	// since closing the last one deletes the WAL that the next start continues.
	held []io.Closer

	uploaded atomic.Uint64 // The replica's last transaction.
	index    index

	order                    atomic.Pointer[Order]
	ordered, alive, reporter chan struct{}

	mu     sync.Mutex
	report Report
}

// Run is the child's main function. It returns when standard input closes.
func Run() int {
	// A terminal or service manager signals the server too, which then ends us in good order.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	syscall.Umask(0o077)
	p := &process{ordered: make(chan struct{}, 1), alive: make(chan struct{}, 1), reporter: make(chan struct{}, 1)}
	input := json.NewDecoder(os.Stdin)
	if err := input.Decode(&p.Setup); err != nil || p.DBPath == "" {
		fmt.Fprintln(os.Stderr, "the replicator is started by the server, not by hand")
		return 2
	}
	p.log = slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: p.LogLevel}))
	p.db = local.DB(p.DBPath)
	p.order.Store(&Order{})

	ctx, serverGone := context.WithCancel(context.Background())
	go func() {
		p.readOrders(input)
		serverGone()
		time.Sleep(partingTime)
		os.Exit(1)
	}()
	go p.writeReports()
	if err := p.work(ctx); err != nil && ctx.Err() == nil {
		p.fail(err)
	}
	// The server may be acting on the lease for as long as it keeps the pipe open.
	<-ctx.Done()
	if err := p.lease.Release(context.Background(), p.recordEnd); err != nil {
		p.log.Warn("could not release the replica's lease", "error", err)
	}
	return 0
}

func (p *process) readOrders(input *json.Decoder) {
	for {
		var order Order
		if input.Decode(&order) != nil {
			return
		}
		p.order.Store(&order)
		wake(p.ordered)
		wake(p.alive)
		wake(p.reporter)
	}
}

func (p *process) writeReports() {
	output := json.NewEncoder(os.Stdout)
	for range p.reporter {
		p.mu.Lock()
		report := p.report
		p.mu.Unlock()
		report.Deadline, report.Requests = p.lease.Deadline(), p.counter.Counts()
		if output.Encode(report) != nil {
			return
		}
	}
}

func (p *process) update(change func(*Report)) {
	p.mu.Lock()
	change(&p.report)
	p.mu.Unlock()
	wake(p.reporter)
}

func (p *process) fail(err error) {
	p.update(func(r *Report) {
		if r.Kind == lease.ErrLost.Error() {
			return
		}
		r.Fatal = err.Error()
		for _, sentinel := range Sentinels {
			if errors.Is(err, sentinel) {
				r.Kind = sentinel.Error()
			}
		}
	})
}

func (p *process) work(ctx context.Context) error {
	if err := p.acquire(ctx); err != nil {
		return err
	}
	go p.renew(ctx)
	if err := p.survey(ctx); err != nil {
		return err
	}
	p.update(func(r *Report) { r.Phase = Acquired })
	for !p.order.Load().Begin {
		select {
		case <-ctx.Done():
			return nil
		case <-p.ordered:
		}
	}
	capture, err := p.begin(ctx)
	if err != nil {
		return fmt.Errorf("start replication: %w", err)
	}
	p.update(func(r *Report) { r.Phase = Replicating })
	go p.upkeep(ctx, capture)
	go capture.boundWAL(ctx)
	return p.replicate(ctx, capture)
}

func (p *process) acquire(ctx context.Context) error {
	lock, err := p.db.Lock(ctx, p.log)
	if err != nil {
		return err
	}
	p.lock = lock
	if p.store, err = store.Open(ctx, p.Location, store.Options{Guard: p.lease.Check, Counter: &p.counter}); err != nil {
		return err
	}
	p.lease.Store, p.lease.TTL = p.store, p.LeaseTTL
	p.lease.Owner = lease.NewOwner(p.Session, p.DBPath, lock.ID, p.ServerPID)
	if p.Location.Dir != "" {
		p.lease.Lock = os.NewFile(FolderLockFD, "replica lock")
	}
	if p.Resume {
		err = p.resumeLease(ctx)
	} else {
		err = p.lease.Acquire(ctx, func(holder lease.Record, err error) {
			p.update(func(r *Report) {
				r.Holder, r.Expiry, r.LeaseErr = holder.Holder, holder.RenewedAt.Add(holder.TTL()), errText(err)
			})
		})
	}
	if err == nil {
		p.update(func(r *Report) { r.Phase, r.Holder, r.LeaseErr = Restoring, p.lease.Owner.Holder, "" })
	}
	return err
}

func (p *process) resumeLease(ctx context.Context) error {
	for delay := firstRetry; ; delay = min(2*delay, maxRetry) {
		err := p.lease.Resume(ctx)
		if err == nil || errors.Is(err, lease.ErrLost) || !sleep(ctx, delay) {
			return err
		}
		p.update(func(r *Report) { r.LeaseErr = err.Error() })
	}
}

func (p *process) renew(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.alive:
		}
		if !p.lease.Due() {
			continue
		}
		err := p.lease.Renew(ctx, p.recordEnd)
		if errors.Is(err, lease.ErrLost) {
			p.fail(err)
			return
		}
		p.update(func(r *Report) { r.LeaseErr = errText(err) })
	}
}

// recordEnd notes the last upload in the lease, at no extra request.
func (p *process) recordEnd(m *lease.Marker) { m.TXID = max(m.TXID, ltx.TXID(p.uploaded.Load())) }

func wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func errText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
