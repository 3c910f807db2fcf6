package integration

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/principal"
)

var caddyTurn = flag.Duration("caddy-turn", 0, "try the guide's Caddyfile, with a turn that is silent for this long")

// caddyOptions keep Caddy on loopback and out of this machine's trust store.
const caddyOptions = `{
	admin off
	default_bind 127.0.0.1
	auto_https disable_redirects
	local_certs
	skip_install_trust
}
`

// startCaddy runs the guide's Caddyfile in front of server, and returns a client that goes through it.
func startCaddy(t *testing.T, server *harness.Server, key principal.Key) *client.Client {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, free.Close())
	site, home := "https://"+free.Addr().String(), t.TempDir()
	caddyfile := strings.NewReplacer("agents.example.com", site, "127.0.0.1:3050", server.URL()).Replace(recipeBlocks(t, "caddyfile")[0])
	check(t, os.WriteFile(filepath.Join(home, "Caddyfile"), []byte(caddyOptions+caddyfile), 0o600))

	caddy := exec.CommandContext(t.Context(), "caddy", "run")
	caddy.Dir, caddy.Env, caddy.Stderr = home, []string{"HOME=" + home, "XDG_DATA_HOME=" + home}, t.Output()
	check(t, caddy.Start())
	t.Cleanup(func() { _ = caddy.Wait() })

	for ctx := patient(t); ; time.Sleep(100 * time.Millisecond) {
		authority, _ := os.ReadFile(filepath.Join(home, "caddy/pki/authorities/local/root.crt")) // missing at first
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(authority)
		transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
		c, err := client.New(site, key, client.WithHTTPClient(&http.Client{Transport: transport}))
		check(t, err)
		if _, err = c.Health(ctx); err == nil {
			return c
		} else if ctx.Err() != nil {
			t.Fatalf("Caddy did not start: %v", err)
		}
	}
}

func TestCaddyRecipe(t *testing.T) {
	if *caddyTurn == 0 {
		t.Skip("needs caddy and -caddy-turn")
	}
	model := startModel(t, func(r *fakemodel.Request) fakemodel.Response {
		select {
		case <-time.After(*caddyTurn):
		case <-r.Context().Done():
		}
		return echo(r)
	})
	server := newServer(t, "--allow-accounts=*", "--allow-private-network", "--trusted-proxies=127.0.0.1")
	check(t, server.Start())
	c := newChat(t, server, model)
	c.Client = startCaddy(t, server, c.key)

	feed := c.follow("sessions/"+c.sessionID, 0)
	ctx, cancel := context.WithTimeout(t.Context(), *caddyTurn+harness.Patience)
	defer cancel()
	_, err := client.Call(ctx, c.Client, c.message("hi"))
	check(t, err)
	feed.until(func(frame client.Frame) bool { return frame.Event != nil && frame.Event.Seq == 2 })
	c.wantLog("user: hi", "assistant: echo: hi")

	content := make([]byte, 100<<20)
	_, _ = rand.Read(content)
	stored := call(c.user, &api.UploadSessionAttachment{SessionID: c.sessionID, Name: "large.bin", Content: content}).Attachment
	if want := fmt.Sprintf("%x", sha256.Sum256(content)); stored.ID != want {
		t.Fatalf("the attachment arrived as %s, want %s", stored.ID, want)
	}
}
