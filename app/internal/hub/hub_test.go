package hub

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/seed-agents/seed-agents/app/internal/auth"
	"github.com/seed-agents/seed-agents/app/internal/intake"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/envelope"
	"github.com/seed-agents/seed-agents/wire/principal"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// dial connects to a hub that pings often, and reads until the socket ends.
func dial(t *testing.T, subscribe bool, onPing func() (answer bool)) (ended <-chan error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	db := must(database.Open(ctx, filepath.Join(t.TempDir(), "db")))
	h := New(Config{
		DB: db, Auth: &auth.Authenticator{DB: db}, Bodies: intake.NewBudget(),
		Log: slog.New(slog.DiscardHandler), PingInterval: time.Second,
	})
	server := httptest.NewServer(h)
	conn, _, err := websocket.Dial(ctx, server.URL, &websocket.DialOptions{ //nolint:bodyclose // Dial owns the body
		OnPingReceived: func(context.Context, []byte) bool { return onPing() },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		h.Close(context.Background())
		server.Close()
		_ = db.Close()
	})
	if key := principal.GenerateKey(); subscribe {
		request := must(envelope.Seal(key, api.Subscribe{Key: "account/" + key.Principal().String()}))
		if err := conn.Write(ctx, websocket.MessageBinary, request); err != nil {
			t.Fatal(err)
		}
	}
	result := make(chan error, 1)
	go func() {
		for {
			if _, _, err := conn.Read(ctx); err != nil {
				result <- err
				return
			}
		}
	}()
	return result
}

func TestSubscribedSocketThatAnswersPingsStaysOpen(t *testing.T) {
	t.Parallel()
	pings := make(chan struct{}, 100)
	ended := dial(t, true, func() bool {
		pings <- struct{}{}
		return true
	})
	for range 3 {
		select {
		case <-pings:
		case err := <-ended:
			t.Fatal(err)
		}
	}
}

func TestSocketThatIgnoresPingsIsClosed(t *testing.T) {
	t.Parallel()
	if err := <-dial(t, true, func() bool { return false }); !errors.Is(err, io.EOF) {
		t.Errorf("the socket ended with %v", err)
	}
}

func TestSocketWithoutASubscriptionIsClosed(t *testing.T) {
	t.Parallel()
	if err := <-dial(t, false, func() bool { return true }); websocket.CloseStatus(err) != websocket.StatusPolicyViolation {
		t.Errorf("the socket ended with %v", err)
	}
}

func TestWaitingDeltasMergeButNeverPastAnotherFrame(t *testing.T) {
	s := &socket{format: websocket.MessageText}
	s.draining = true // as while the reader is slow
	for _, partial := range []api.PartialFrame{
		{Key: "a", PartialID: "1", Patch: api.Patch{TextDelta: "he"}},
		{Key: "a", PartialID: "1", Patch: api.Patch{TextDelta: "llo"}},
		{Key: "b", PartialID: "1", Patch: api.Patch{TextDelta: "other"}},
		{Key: "b", PartialID: "1", Patch: api.Patch{Done: true}},
		{Key: "b", PartialID: "1", Patch: api.Patch{TextDelta: "x"}},
		{Key: "b", PartialID: "2", Patch: api.Patch{TextDelta: "y"}},
	} {
		s.reply(partial)
	}
	var got []string
	for e := s.next(); e != nil; e = s.next() {
		if e.delta == nil {
			got = append(got, "(frame)")
		} else {
			got = append(got, e.delta.Patch.TextDelta+string(e.merged))
		}
	}
	if want := []string{"hello", "other", "(frame)", "x", "y"}; !slices.Equal(got, want) || s.backlog != 0 {
		t.Errorf("got %q with a backlog of %d, want %q", got, s.backlog, want)
	}
}
