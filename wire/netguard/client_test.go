package netguard

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// serve starts a loopback server and counts the connections that reach it.
func serve(t *testing.T, handler http.HandlerFunc) (*httptest.Server, *atomic.Int64) {
	connections := new(atomic.Int64)
	server := httptest.NewUnstartedServer(handler)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	return server, connections
}

func answerOK(http.ResponseWriter, *http.Request) {}

func redirectTo(target string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, target, http.StatusTemporaryRedirect)
	}
}

func send(client *http.Client, method, url string) error {
	request, err := http.NewRequest(method, url, nil)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"secret"}, "X-Api-Key": {"secret"}, "Accept": {"text/plain"}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, response.Body)
	return response.Body.Close()
}

func TestClientChecksTheResolvedAddress(t *testing.T) {
	server, connections := serve(t, answerOK)
	byName := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	for _, url := range []string{server.URL, byName} {
		wantRefusal(t, send(Policy{Local: true}.Client(ByModel), "GET", url), "--allow-private-network")
		wantRefusal(t, send(Policy{}.Client(ByOwner), "GET", url), "--allow-private-hosts")
	}
	denying := Policy{Local: true, DenyHosts: list(t, "localhost")}
	wantRefusal(t, send(denying.Client(ByOwner), "GET", byName), "--outbound-deny")
	if connections.Load() != 0 {
		t.Error("a refused request reached the server")
	}
	wantRefusal(t, send(denying.Client(ByOwner), "GET", server.URL), "")
	wantRefusal(t, send(Policy{}.Client(ByOperator), "GET", server.URL), "")
}

func TestRedirectIsChecked(t *testing.T) {
	inner, connections := serve(t, answerOK)
	outer, _ := serve(t, redirectTo(inner.URL))
	policy := Policy{PrivateHosts: list(t, outer.Listener.Addr().String())}
	wantRefusal(t, send(policy.Client(ByOwner), "GET", outer.URL), "--allow-private-hosts")
	if connections.Load() != 0 {
		t.Error("the redirect reached an unlisted port")
	}
}

func TestRedirectsAreBounded(t *testing.T) {
	loop, _ := serve(t, redirectTo("/again"))
	wantRefusal(t, send(Policy{Local: true}.Client(ByOwner), "GET", loop.URL), "more than 10 times")
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	seen := make(chan http.Header, 1)
	target, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			redirectTo("/")(w, r)
			return
		}
		seen <- r.Header
	})
	elsewhere, _ := serve(t, redirectTo(target.URL+"/moved"))
	client := Policy{Local: true}.Client(ByOwner)

	if err := send(client, "POST", target.URL+"/moved"); err != nil {
		t.Fatal(err)
	}
	if header := <-seen; header.Get("X-Api-Key") != "secret" {
		t.Errorf("a redirect within the origin lost its key: %v", header)
	}
	if err := send(client, "GET", elsewhere.URL+"?token=secret"); err != nil {
		t.Fatal(err)
	}
	header := <-seen
	if header.Get("Authorization")+header.Get("X-Api-Key")+header.Get("Referer") != "" || header.Get("Accept") != "text/plain" {
		t.Errorf("another origin got %v", header)
	}
	wantRefusal(t, send(client, "POST", elsewhere.URL), "body")
}

// Go never proxies loopback, so this cannot be shown with a request.
func TestClientHasNoProxy(t *testing.T) {
	if (Policy{}).Client(ByModel).Transport.(*http.Transport).Proxy != nil {
		t.Error("a proxy would dial unchecked")
	}
}

func TestOwnAddressesIncludeLoopback(t *testing.T) {
	own, err := ownAddresses()
	if err != nil || !slices.Contains(own, netip.MustParseAddr("127.0.0.1")) {
		t.Errorf("got %v, %v", own, err)
	}
}

func TestConcurrentStreamsKeepTheirConnections(t *testing.T) {
	const streams = 256
	var arrived [2]sync.WaitGroup
	arrived[0].Add(streams)
	arrived[1].Add(streams)
	server, connections := serve(t, func(w http.ResponseWriter, r *http.Request) {
		round := &arrived[len(r.URL.RawQuery)]
		round.Done()
		round.Wait()
		_, _ = io.WriteString(w, "ok")
	})
	client := Policy{Local: true}.Client(ByOwner)
	for _, query := range []string{"", "?x"} {
		var requests sync.WaitGroup
		for range streams {
			requests.Go(func() { wantRefusal(t, send(client, "GET", server.URL+query), "") })
		}
		requests.Wait()
	}
	if got := connections.Load(); got != streams {
		t.Errorf("two rounds of %d requests used %d connections", streams, got)
	}
}
