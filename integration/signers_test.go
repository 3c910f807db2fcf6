package integration

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/envelope"
	"github.com/seed-agents/seed-agents/wire/principal"
)

const notAuthorized = "Signer is not authorized for account"

func TestSignersOnAListedServer(t *testing.T) {
	t.Parallel()
	var published sync.Map
	var fetches atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		if blob, found := published.Load(r.URL.Path); found {
			_, _ = w.Write(blob.([]byte))
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(site.Close)
	key := principal.GenerateKey()
	server := startServer(t, "--allow-accounts", key.Principal().String(), "--hm-server-url", site.URL)
	owner, unlisted := userWithKey(t, server, key), newUser(t, server)
	call(owner, &api.SetSecret{Name: "mine", Value: []byte("x")})
	actsForOwner := func(device *user) {
		t.Helper()
		if secrets := call(device, &api.ListSecrets{}).Secrets; len(secrets) != 1 {
			t.Fatalf("the device sees %v", secrets)
		}
	}

	// RegisterSigner is judged by its issuer, and gives the device no account of its own.
	registered := newUser(t, server)
	refuse(deviceOf(owner, server, registered.key, nil), &api.ListAgents{}, 401, notAuthorized)
	refuse(registered, &api.RegisterSigner{Capability: grantTo(unlisted, registered.key, envelope.Grant{}).Blob}, 403, unlisted.id)
	refuse(registered, &api.RegisterSigner{Capability: grantTo(owner, unlisted.key, envelope.Grant{}).Blob}, 400, "delegate does not match")
	refuse(registered, &api.RegisterSigner{Capability: grantTo(owner, registered.key, envelope.Grant{Path: "/notes"}).Blob}, 401, "limited to a path")
	tomorrow := envelope.Grant{Timestamp: time.Now().Add(24 * time.Hour).UnixMilli()}
	refuse(registered, &api.RegisterSigner{Capability: grantTo(owner, registered.key, tomorrow).Blob}, 401, "future")
	got := call(registered, &api.RegisterSigner{Capability: grantTo(owner, registered.key, envelope.Grant{Label: "Téléphone"}).Blob})
	if got.AccountID != owner.id || got.SignerID != registered.id {
		t.Errorf("registered %+v", got)
	}
	refuse(registered, &api.ListAgents{}, 403, "--allow-accounts")

	carrying, naming := principal.GenerateKey(), principal.GenerateKey()
	actsForOwner(deviceOf(owner, server, carrying, grantTo(owner, carrying, envelope.Grant{})))

	// The site is asked only on behalf of a listed account, and only until it has answered.
	theirs := &envelope.Capability{CID: grantTo(unlisted, naming, envelope.Grant{}).CID}
	refuse(deviceOf(unlisted, server, naming, theirs), &api.ListAgents{}, 403, "--allow-accounts")
	capability := grantTo(owner, naming, envelope.Grant{})
	byName := deviceOf(owner, server, naming, &envelope.Capability{CID: capability.CID})
	refuse(byName, &api.ListAgents{}, 401, "could not be fetched")
	published.Store("/ipfs/"+capability.CID, capability.Blob)
	actsForOwner(byName)
	actsForOwner(byName)
	if fetches.Load() != 2 {
		t.Errorf("the site was asked %d times", fetches.Load())
	}

	server.Kill()
	check(t, server.Start())
	for _, device := range []principal.Key{registered.key, carrying, naming} {
		actsForOwner(deviceOf(owner, server, device, nil))
	}
	var labels []string
	for _, signer := range call(owner, &api.ListSigners{}).Signers {
		labels = append(labels, signer.Label)
	}
	if len(labels) != 3 || strings.Join(labels, "") != "Téléphone" {
		t.Errorf("the signers have the labels %q", labels)
	}
}

func TestRevokedSigners(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	owner, lost, kept := newUser(t, server), newUser(t, server), newUser(t, server)
	ago := func(d time.Duration) envelope.Grant { return envelope.Grant{Timestamp: time.Now().Add(-d).UnixMilli()} }
	older, used, newer := grantTo(owner, lost.key, ago(3*time.Hour)), grantTo(owner, lost.key, ago(2*time.Hour)), grantTo(owner, lost.key, ago(time.Hour))
	registration := holdEnvelope(lost, server, &api.RegisterSigner{Capability: used.Blob})
	registration.want(200)
	lostDevice, keptDevice := deviceOf(owner, server, lost.key, nil), deviceOf(owner, server, kept.key, grantTo(owner, kept.key, ago(0)))
	lostFeed, keptFeed := lostDevice.follow("account/"+owner.id, 0), keptDevice.follow("account/"+owner.id, 0)

	// One device may revoke another, since the web app holds no other kind of key.
	revoked := call(keptDevice, &api.RevokeSigner{SignerID: lost.id}).Signer
	if revoked.RevokedAt == 0 || revoked.Capability != used.CID {
		t.Errorf("revoked %+v", revoked)
	}
	call(owner, &api.SetModelProvider{Name: "fake", Provider: api.ModelProviderConfig{Type: "custom"}})
	call(owner, &api.CreateAgent{Definition: harness.Definition()})
	if frame, err := lostFeed.Next(patient(t)); websocket.CloseStatus(err) != websocket.StatusPolicyViolation {
		t.Errorf("the revoked signer's socket gave %+v, %v", frame, err)
	}
	_, err := keptFeed.Next(patient(t))
	check(t, err)

	server.Kill()
	check(t, server.Start())
	registration.want(200) // its first result, and nothing else
	refuse(lostDevice, &api.ListAgents{}, 401, notAuthorized)
	for _, capability := range []*envelope.Capability{older, used, newer} {
		refuse(lost, &api.RegisterSigner{Capability: capability.Blob}, 401, "revoked")
		refuse(deviceOf(owner, server, lost.key, capability), &api.ListAgents{}, 401, "revoked")
	}
	call(lost, &api.RegisterSigner{Capability: grantTo(owner, lost.key, envelope.Grant{Timestamp: revoked.RevokedAt + 1}).Blob})
	call(lostDevice, &api.ListAgents{})

	unseen := newUser(t, server)
	unused := grantTo(owner, unseen.key, ago(time.Second))
	refuse(keptDevice, &api.RevokeSigner{SignerID: unseen.id}, 404, "Signer not found")
	call(owner, &api.RevokeSigner{SignerID: unseen.id})
	refuse(unseen, &api.RegisterSigner{Capability: unused.Blob}, 401, "revoked")

	refuse(keptDevice, &api.RevokeSigner{SignerID: owner.id}, 400, "own key")
	refuse(owner, &api.RevokeSigner{SignerID: "laptop"}, 400, "signerId")
	call(newUser(t, server), &api.RevokeSigner{SignerID: kept.id}) // for that other account alone
	call(keptDevice, &api.ListAgents{})
}
