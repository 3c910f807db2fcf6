package auth

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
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

func openDB(t *testing.T) *database.DB {
	db := must(database.Open(t.Context(), filepath.Join(t.TempDir(), "db")))
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func write(t *testing.T, db *database.DB, fn func(*database.Tx) error) {
	t.Helper()
	if err := db.Write(t.Context(), fn); err != nil {
		t.Fatal(err)
	}
}

func wantRefusal(t *testing.T, err error, status int, text string) {
	t.Helper()
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Status != status || !strings.Contains(refusal.Message, text) {
		t.Errorf("got %#v, want %d %q", err, status, text)
	}
}

func TestEnvelopeVectors(t *testing.T) {
	var vectors struct {
		NowMs        int64
		Capabilities map[string]struct{ CID, BlobHex string }
		Envelopes    []struct {
			Name, EnvelopeHex string
			Expect            struct {
				OK                           bool
				Status                       int
				Message, AccountID, SignerID string
			}
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("../../../wire/envelope/testdata/envelopes.json")), &vectors); err != nil || len(vectors.Envelopes) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	site := http.NewServeMux()
	for _, c := range vectors.Capabilities {
		site.HandleFunc("GET /ipfs/"+c.CID, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(must(hex.DecodeString(c.BlobHex))) })
	}
	server := httptest.NewServer(site)
	defer server.Close()
	a := &Authenticator{DB: openDB(t), Gateway: NewGateway(server.URL, server.Client(), slog.New(slog.DiscardHandler))}

	for _, v := range vectors.Envelopes {
		t.Run(v.Name, func(t *testing.T) {
			write(t, a.DB, func(tx *database.Tx) error { return tx.Exec("DELETE FROM signers") })
			caller, err := a.openAt(t.Context(), must(hex.DecodeString(v.EnvelopeHex)), time.UnixMilli(vectors.NowMs))
			switch want := v.Expect; {
			case v.Name == "delegated-writer-path": // the reference server gives it the whole account
				wantRefusal(t, err, 401, "limited to a path")
			case !want.OK:
				wantRefusal(t, err, want.Status, want.Message)
			case err != nil || caller.AccountID != want.AccountID || caller.SignerID != want.SignerID:
				t.Errorf("got %+v, %v; want %+v", caller, err, want)
			}
		})
	}
}

func issue(account, device principal.Key, at time.Time) *envelope.Capability {
	return must(envelope.IssueCapability(account, envelope.Grant{Delegate: device.Principal(), Role: envelope.RoleAgent, Timestamp: at.UnixMilli()}))
}

func TestRevocationOutlastsAFastClockAndStopsOpenRequests(t *testing.T) {
	a, account, device := &Authenticator{DB: openDB(t)}, principal.GenerateKey(), principal.GenerateKey()
	open := func(issuedAt time.Time) (*Caller, error) {
		return a.Open(t.Context(), must(envelope.Seal(device, api.ListAgents{},
			envelope.WithAccount(account.Principal()), envelope.WithCapability(issue(account, device, issuedAt)))))
	}
	ahead := time.Now().Add(4 * time.Minute)
	caller := must(open(ahead))
	write(t, a.DB, func(tx *database.Tx) error { return caller.StillSigns(tx) })
	write(t, a.DB, func(tx *database.Tx) error {
		_, err := Revoke(tx, caller, caller.SignerID)
		return err
	})
	wantRefusal(t, a.DB.Read(t.Context(), caller.StillSigns), 401, "revoked")
	_, err := open(ahead.Add(-time.Millisecond))
	wantRefusal(t, err, 401, "revoked")
	must(open(ahead.Add(time.Millisecond)))
}

func TestSignersAreCapped(t *testing.T) {
	db, account := openDB(t), principal.GenerateKey()
	id := account.Principal().String()
	fill := func(from, to, revokedAt int) {
		write(t, db, func(tx *database.Tx) error {
			return tx.Exec("WITH n(i) AS (SELECT ?2 UNION ALL SELECT i + 1 FROM n WHERE i < ?3) "+
				"INSERT INTO signers SELECT ?1, i, '', '', '', 0, 0, ?4 FROM n", id, from, to, revokedAt)
		})
	}
	remember := func(tx *database.Tx) error {
		return Remember(tx, issue(account, principal.GenerateKey(), time.Now()), "")
	}
	revoke := func(signer string) {
		write(t, db, func(tx *database.Tx) error {
			_, err := Revoke(tx, &Caller{AccountID: id, SignerID: id}, signer)
			return err
		})
	}
	fill(1, maxActiveSigners, 0)
	wantRefusal(t, db.Write(t.Context(), remember), 403, "revoke one first")
	revoke("1")
	write(t, db, remember)

	fill(maxActiveSigners+2, maxSigners, 1)
	revoke("2") // a full table never stands in the way of that
	wantRefusal(t, db.Write(t.Context(), remember), 403, "revoked ones included")
	if all := must(database.Get(t.Context(), db, func(q database.Reader) ([]api.SignerInfo, error) { return store.ListSigners(q, id) })); len(all) != maxSigners {
		t.Errorf("there are %d signers", len(all))
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func gatewayOf(answer roundTripper) *Gateway {
	return NewGateway("http://127.0.0.1:1", &http.Client{Transport: answer}, slog.New(slog.DiscardHandler))
}

func TestGatewayIsBoundedInSize(t *testing.T) {
	gateway := gatewayOf(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: 200, Body: io.NopCloser(strings.NewReader(strings.Repeat("x", 1<<20)))}, nil
	})
	if blob := must(gateway.fetch(t.Context(), "cid")); len(blob) != envelope.MaxCapabilityBytes+1 {
		t.Errorf("read %d bytes", len(blob))
	}
}

func TestGatewayIsBoundedInTimeAndConcurrency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked atomic.Int64
		gateway := gatewayOf(func(r *http.Request) (*http.Response, error) {
			asked.Add(1)
			<-r.Context().Done()
			return nil, r.Context().Err()
		})
		began := time.Now()
		var fetching sync.WaitGroup
		for range 3 * maxFetches {
			fetching.Go(func() {
				if _, err := gateway.fetch(t.Context(), "cid"); err == nil {
					t.Error("a silent gateway gave a capability")
				}
			})
		}
		if synctest.Wait(); asked.Load() != maxFetches {
			t.Errorf("%d fetches ran at once", asked.Load())
		}
		if fetching.Wait(); time.Since(began) != fetchTime {
			t.Errorf("the fetches took %v of simulated time", time.Since(began))
		}
	})
}
