package chat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

// Attempts are counted instead of timed, since one can last as long as a turn.
// Their pauses add up to about five minutes.
const (
	maxAttempts   = 300
	firstPause    = 50 * time.Millisecond
	longestPause  = time.Second
	maxRetryAfter = 30 * time.Second
)

// errDropped marks a socket that broke, whatever its library called that.
var errDropped = errors.New("the connection was lost")

func refusalOf(err error) *api.Error {
	refusal, _ := errors.AsType[*api.Error](err)
	return refusal
}

// transient reports whether the same request may succeed later.
func transient(err error) bool {
	refusal := refusalOf(err)
	if refusal == nil {
		_, network := errors.AsType[net.Error](err)
		return network || errors.Is(err, errDropped) || errors.Is(err, io.ErrUnexpectedEOF)
	}
	switch refusal.Status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	case http.StatusBadGateway:
		// The server's own 502 is a failed turn. A proxy's has no message but the status line.
		return strings.HasPrefix(refusal.Message, "HTTP 502")
	}
	return false
}

// persist repeats attempt while it fails transiently.
func persist(ctx context.Context, attempt func() error) error {
	for n, pause := 1, firstPause; ; n, pause = n+1, min(2*pause, longestPause) {
		err := attempt()
		if !transient(err) {
			return err
		}
		if n == maxAttempts {
			return fmt.Errorf("gave up waiting for the server: %w", err)
		}
		wait := pause
		if refusal := refusalOf(err); refusal != nil {
			wait = max(wait, min(refusal.RetryAfter, maxRetryAfter))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// call sends a request that is safe to repeat, until the server answers it.
func call[R any](ctx context.Context, c *client.Client, request api.Request[R]) (response *R, err error) {
	err = persist(ctx, func() (err error) {
		response, err = client.Call(ctx, c, request)
		return err
	})
	return response, err
}
