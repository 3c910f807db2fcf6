package proxy

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/netguard"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T) *net.TCPListener {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// start returns a proxy, and a function that sends it text on a new connection.
func start(t *testing.T, policy netguard.Policy) (*Proxy, func(text string) *net.TCPConn) {
	listener := listen(t)
	p := Serve(listener, policy, nil)
	t.Cleanup(p.Close)
	return p, func(text string) *net.TCPConn {
		client, err := net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
		check(t, err)
		t.Cleanup(func() { _ = client.Close() })
		_, err = io.WriteString(client, text)
		check(t, err)
		return client
	}
}

func reply(t *testing.T, client net.Conn) string {
	response, err := http.ReadResponse(bufio.NewReader(client), nil)
	check(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

var private = netguard.Policy{AllowPrivateNetwork: true}

func TestARequestPassesUnchanged(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(http.StatusFound)
		_, _ = fmt.Fprint(w, r.Method, " ", r.RequestURI, " ", r.Header, " ", string(body))
	}))
	defer site.Close()
	_, send := start(t, private)
	got := reply(t, send("POST "+site.URL+"/a%2Fb?x=1;y=%zz HTTP/1.1\r\nHost: other\r\nProxy-Connection: keep-alive\r\nX-Key: k\r\nContent-Length: 2\r\n\r\nhi"))
	if want := "302 POST /a%2Fb?x=1;y=%zz map[Content-Length:[2] X-Key:[k]] hi"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatItWillNotServe(t *testing.T) {
	p, send := start(t, netguard.Policy{})
	far := listen(t).Addr().(*net.TCPAddr)
	for line, want := range map[string]string{
		"GET /":                                    "400",
		"GET ftp://" + far.String():                "400",
		"GET http://" + far.String():               "403 connection to 127.0.0.1 refused",
		"CONNECT " + far.String():                  "403 connection to 127.0.0.1 refused",
		fmt.Sprint("CONNECT localhost:", far.Port): "403 connection to localhost refused",
		"CONNECT 127.0.0.1":                        "502 address 127.0.0.1: missing port",
	} {
		if got := reply(t, send(line+" HTTP/1.1\r\nHost: a\r\n\r\n")); !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %q, want %q", line, got, want)
		}
	}
	if refusals := p.Refusals(); len(refusals) != 2 {
		t.Errorf("it reports %q", refusals)
	}
}

func TestATunnelCarriesEarlyBytesAndHalfCloses(t *testing.T) {
	_, send := start(t, private)
	listener := listen(t)
	client := send(fmt.Sprintf("CONNECT %s HTTP/1.1\r\n\r\nearly", listener.Addr()))
	check(t, client.CloseWrite())
	far, err := listener.Accept()
	check(t, err)
	sent, err := io.ReadAll(far)
	check(t, err)
	_, err = far.Write(append(sent, " and late"...))
	check(t, err)
	check(t, far.Close())
	if got, _ := io.ReadAll(client); !strings.HasSuffix(string(got), "\r\n\r\nearly and late") {
		t.Errorf("got %q", got)
	}
}

func TestPlacesAreReusedAndCloseEndsTunnels(t *testing.T) {
	p, send := start(t, private)
	for range 2 * maxConnections {
		client := send("GET / HTTP/1.1\r\nHost: a\r\n\r\n")
		reply(t, client)
		check(t, client.Close())
	}
	listener := listen(t)
	send(fmt.Sprintf("CONNECT %s HTTP/1.1\r\n\r\n", listener.Addr()))
	far, err := listener.Accept()
	check(t, err)
	defer func() { _ = far.Close() }()
	p.Close()
	if n, err := far.Read(make([]byte, 1)); n != 0 || err == nil {
		t.Errorf("the tunnel is open: %d, %v", n, err)
	}
}
