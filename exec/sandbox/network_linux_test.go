package sandbox

import (
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/seed-agents/seed-agents/wire/netguard"
)

// site is a private server, on the host's loopback, that counts its connections.
type site struct {
	*httptest.Server
	connections atomic.Int64
}

func newSite(t *testing.T, start func(*httptest.Server)) *site {
	s := &site{Server: httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(w, "reached, with TLS:", r.TLS != nil)
	}))}
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	start(s.Server)
	t.Cleanup(s.Close)
	return s
}

func hasNoNetworkOfItsOwn(t *testing.T, b backendUnderTest) {
	private := newSite(t, (*httptest.Server).Start)
	// Its own loopback works, so that it can try a server that it has written.
	const own = `
import http.server, threading, urllib.request as u
class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(*_): pass
server = http.server.ThreadingHTTPServer(('127.0.0.1', 0), Quiet)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(u.urlopen('http://localhost:%d/' % server.server_port).status)`
	wantOutput(t, b.run(t, python(own)), "200\n")

	// 7 is curl's status for a failure to connect.
	direct := fmt.Sprintf("curl -s --noproxy '*' %s; echo $?\n", private.URL)
	proxied := fmt.Sprintf("curl -s --proxy 127.0.0.1:3128 --noproxy '' %s", private.URL)
	wantOutput(t, b.tight.run(t, shell(direct+proxied+"; echo $? $http_proxy")), "7\n7\n")
	r := b.run(t, shell(direct+proxied+" -o /dev/null -w '%{http_code} '\n"+proxied+" --proxytunnel -w '%{http_connect}'; true"))
	wantOutput(t, r, "7\n403 403")
	wantMention(t, r.Stderr, "refused by the outbound policy", "--allow-private-network")
	if private.connections.Load() != 0 {
		t.Error("the private server was reached")
	}
}

func reachesWhatThePolicyAllows(t *testing.T, b backendUnderTest) {
	plain, secure := newSite(t, (*httptest.Server).Start), newSite(t, (*httptest.Server).StartTLS)
	allowed := open(t, Config{Backend: b.config.Backend, Network: true, Outbound: netguard.Policy{AllowPrivateNetwork: true}})
	files := map[string][]byte{"ca.pem": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})}
	fill := strings.NewReplacer("PLAIN", plain.URL, "SECURE", secure.URL, "TRUSTED", FilesDir+"/ca.pem").Replace
	clients := map[Runtime]string{
		Shell: `curl -sS --cacert TRUSTED PLAIN SECURE`,
		Python: `import ssl, urllib.request as u
for url in 'PLAIN', 'SECURE': print(u.urlopen(url, context=ssl.create_default_context(cafile='TRUSTED')).read().decode(), end='')`,
		TypeScript: `for (const url of ['PLAIN', 'SECURE']) process.stdout.write(await (await fetch(url, {tls: {ca: await Bun.file('TRUSTED').text()}})).text())`,
	}

	r := allowed.run(t, Command{Runtime: Shell, Code: fill(clients[Shell]), Files: files, Hosts: &[]string{"*.example.test"}})
	wantMention(t, r.Stderr, "this run's policy keeps it from the host 127.0.0.1")
	if plain.connections.Load()+secure.connections.Load() != 0 {
		t.Error("a host outside the run's policy was reached")
	}
	for _, runtime := range allowed.Runtimes() {
		r := allowed.run(t, Command{Runtime: runtime, Code: fill(clients[runtime]), Files: files, Hosts: &[]string{"127.0.0.1"}})
		wantOutput(t, r, "reached, with TLS: false\nreached, with TLS: true\n")
	}
}
