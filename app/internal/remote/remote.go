// Package remote is a running server as the commands see it: where it is, which key
// signs for them, what a name refers to, and every page of a list.
package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/seed-agents/seed-agents/app/internal/exit"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// A busy server is asked again this often, and waited for this long each time at most.
const (
	maxRetries   = 4
	longestPause = 15 * time.Second
)

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// URL is the server named by the flag or the variable, or else this machine's.
func URL(flag string) string { return cmp.Or(flag, variable("SEED_AGENTS_SERVER_URL"), LocalURL()) }

// LocalURL is where a server with this environment listens. The other settings
// are not loaded, because they may be complete only with that server's flags.
func LocalURL() string {
	host := strings.Trim(variable("SEED_AGENTS_HTTP_HOSTNAME"), "[]")
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, cmp.Or(variable("SEED_AGENTS_HTTP_PORT"), "3050"))
}

// Server is a server for the length of one command, whose context it holds.
type Server struct {
	// URL has no password in it.
	URL     string
	Account string

	ctx    context.Context
	client *client.Client
	agents []api.AgentInfo
}

// Open makes no request.
func Open(ctx context.Context, address string, key principal.Key) (*Server, error) {
	c, err := client.New(address, key)
	if err != nil {
		return nil, exit.Usagef("%w", err)
	}
	return &Server{URL: withoutPassword(address), Account: key.String(), ctx: ctx, client: c}, nil
}

func withoutPassword(address string) string {
	shown, _ := url.Parse(strings.TrimSpace(address)) // the client has parsed it
	shown.User = nil
	return strings.TrimRight(shown.String(), "/")
}

// Call sends a request. It sends it again only if the server has asked for that,
// since only then is a write known not to take effect twice.
func Call[R any](s *Server, request api.Request[R]) (*R, error) {
	for retries := 0; ; retries++ {
		response, err := client.Call(s.ctx, s.client, request)
		refusal, refused := errors.AsType[*api.Error](err)
		if !refused || refusal.RetryAfter == 0 || refusal.RetryAfter > longestPause || retries == maxRetries {
			return response, s.explain(err)
		}
		if err := s.Pause(refusal.RetryAfter); err != nil {
			return nil, err
		}
	}
}

// CleanUp sends a request that undoes unfinished work, even after Ctrl-C.
func CleanUp[R any](s *Server, request api.Request[R]) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), longestPause)
	defer cancel()
	_, err := client.Call(ctx, s.client, request)
	return err
}

// WebhookURL has no password in it.
func (s *Server) WebhookURL(triggerID string) string {
	return withoutPassword(s.client.WebhookURL(triggerID))
}

// Deliver posts to a webhook.
func (s *Server) Deliver(triggerID, secret, key string, payload []byte) (*api.WebhookReceipt, error) {
	receipt, err := s.client.Deliver(s.ctx, triggerID, secret, key, payload)
	return receipt, s.explain(err)
}

// Pause waits, unless the command is interrupted.
func (s *Server) Pause(duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-s.ctx.Done():
		return s.ctx.Err()
	}
}

func (s *Server) explain(err error) error {
	if err != nil && s.ctx.Err() != nil {
		return s.ctx.Err()
	}
	// A refusal that is only a status line comes from a proxy or another program.
	if refusal, ok := errors.AsType[*api.Error](err); ok && strings.HasPrefix(refusal.Message, "HTTP ") {
		if refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden {
			return err
		}
		return exit.Errorf(exit.Unavailable, "no seed-agents server answers at %s: %w", s.URL, err)
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return exit.Errorf(exit.Unavailable, "no server is listening at %s; start one with `seed-agents`, or name one with --server", s.URL)
	}
	if _, network := errors.AsType[net.Error](err); network || errors.Is(err, io.ErrUnexpectedEOF) {
		return exit.Errorf(exit.Unavailable, "the server did not answer: %w", err)
	}
	return err
}
