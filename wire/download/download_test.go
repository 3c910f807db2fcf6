package download

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/netguard"
)

var (
	loopback = netguard.Policy{AllowPrivateNetwork: true}.Client(netguard.ByModel)
	roomy    = Limits{Bytes: 1000, Idle: time.Minute, Total: time.Minute}
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func fetch(ctx context.Context, url string, limits Limits) (*File, []byte, error) {
	file, err := Open(ctx, loopback, url, limits)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	return file, data, err
}

func send(w http.ResponseWriter, size int) {
	_, _ = w.Write(make([]byte, size))
	w.(http.Flusher).Flush()
}

func TestAFileAtTheLimitArrivesThroughARedirect(t *testing.T) {
	t.Parallel()
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/final" {
			http.Redirect(w, r, "/final", http.StatusFound)
			return
		}
		w.Header().Set("Content-Type", "image/png")
		send(w, 1000)
	})
	file, data, err := fetch(t.Context(), strings.Replace(base, "//", "//me:secret@", 1)+"/d/caf%C3%A9%2F1/?q=1", roomy)
	if err != nil || len(data) != 1000 || file.Name != "café/1" || file.FinalURL != base+"/final" || file.ContentType != "image/png" {
		t.Fatalf("got %d bytes, %+v, %v", len(data), file, err)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	impatient := Limits{Bytes: 1000, Idle: 200 * time.Millisecond, Total: time.Minute}
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		limits  Limits
		status  int
		text    string
	}{
		"missing":  {http.NotFound, roomy, 502, "HTTP 404 Not Found"},
		"declared": {func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "1001") }, roomy, 413, "1000 bytes"},
		"streamed": {func(w http.ResponseWriter, _ *http.Request) { send(w, 1001) }, roomy, 413, "1000 bytes"},
		"compressed": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			_, _ = packer.Write(make([]byte, 10_000))
			_ = packer.Close()
		}, roomy, 413, "1000 bytes"},
		"cut": {func(w http.ResponseWriter, _ *http.Request) {
			send(w, 10)
			panic(http.ErrAbortHandler)
		}, roomy, 502, "broke after 10 bytes"},
		"silent": {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, impatient, 504, "nothing arrived"},
		"stalled": {func(w http.ResponseWriter, r *http.Request) {
			send(w, 10)
			<-r.Context().Done()
		}, impatient, 504, "nothing arrived"},
		"endless": {func(w http.ResponseWriter, r *http.Request) {
			send(w, 10)
			<-r.Context().Done()
		}, Limits{Bytes: 1000, Idle: time.Minute, Total: 200 * time.Millisecond}, 504, "took longer"},
		"loop": {func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) }, roomy, 403, "redirected more than"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, _, err := fetch(t.Context(), serve(t, c.handler)+"/?token=secret", c.limits)
			got, ok := errors.AsType[*api.Error](err)
			if !ok || got.Status != c.status || !strings.Contains(got.Message, c.text) || strings.Contains(got.Message, "secret") {
				t.Errorf("got %#v, want status %d with %q", err, c.status, c.text)
			}
		})
	}
}

func TestOnlyWebURLsAreTaken(t *testing.T) {
	t.Parallel()
	for _, url := range []string{"", "notes.txt", "file:///notes.txt", "http://", "http://127.0.0.1/%zz"} {
		_, _, err := fetch(t.Context(), url, roomy)
		if got, ok := errors.AsType[*api.Error](err); !ok || got.Status != 400 {
			t.Errorf("%q gave %v", url, err)
		}
	}
}

func TestACallerThatLeavesGetsItsOwnError(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, _, err := fetch(ctx, url, roomy); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
