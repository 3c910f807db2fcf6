package client_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/principal"
)

func TestHealthSaysWhyAServerIsNotReady(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, `{"status":"standby","problems":["runs are held","the lease is held by b"]}`)
	}))
	defer server.Close()
	c, err := client.New(server.URL, principal.GenerateKey())
	if err != nil {
		t.Fatal(err)
	}
	_, err = c.Health(t.Context())
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok || refusal.Status != http.StatusServiceUnavailable || refusal.Message != "standby: runs are held; the lease is held by b" {
		t.Fatalf("got %#v", err)
	}
}
