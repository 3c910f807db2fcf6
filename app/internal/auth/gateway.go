package auth

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/seed-agents/seed-agents/wire/envelope"
)

// Anyone can name a CID, so the work that it causes is bounded.
const (
	maxFetches = 8
	fetchTime  = 10 * time.Second // the wait for a turn included
)

// Gateway fetches capabilities from the site's IPFS gateway.
type Gateway struct {
	url    string
	client *http.Client
	log    *slog.Logger
	turns  *semaphore.Weighted
}

// NewGateway returns the gateway that serves /ipfs/ under url.
func NewGateway(url string, client *http.Client, log *slog.Logger) *Gateway {
	return &Gateway{url: url, client: client, log: log, turns: semaphore.NewWeighted(maxFetches)}
}

// fetch logs the cause of a failure, which the caller is not told.
func (g *Gateway) fetch(ctx context.Context, cid string) ([]byte, error) {
	blob, err := g.get(ctx, cid)
	if err != nil {
		g.log.Info("a capability could not be fetched", "cid", cid, "error", err)
	}
	return blob, err
}

// get stops one byte past the largest capability, which is enough to refuse it.
func (g *Gateway) get(ctx context.Context, cid string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTime)
	defer cancel()
	if err := g.turns.Acquire(ctx, 1); err != nil {
		return nil, fmt.Errorf("wait for other fetches: %w", err)
	}
	defer g.turns.Release(1)

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, g.url+"/ipfs/"+cid, nil)
	if err != nil {
		return nil, err
	}
	response, err := g.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the gateway answered %d", response.StatusCode)
	}
	return io.ReadAll(io.LimitReader(response.Body, envelope.MaxCapabilityBytes+1))
}
