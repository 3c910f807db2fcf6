// Package proxy is the one way out of a sandbox: an HTTP proxy, with CONNECT for HTTPS,
// that connects only where the outbound policy lets a model go.
//
// Not for import outside this module.
package proxy

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"sync"
	"time"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/wire/netguard"
)

const (
	// maxConnections bounds the server's descriptors that one command can hold. More wait their turn.
	maxConnections = 128
	maxRefusals    = 5
	maxHostBytes   = 255
)

var quiet = log.New(io.Discard, "", 0)

// Proxy serves one command.
type Proxy struct {
	policy    netguard.Policy
	hosts     *[]string
	server    *http.Server
	transport *http.Transport
	// ctx ends with the command, and takes its tunnels with it.
	ctx  context.Context
	stop context.CancelFunc

	mu       sync.Mutex
	refusals []string
}

// Serve serves on listener until Close. Unless hosts is nil, it narrows the policy as a run's does.
func Serve(listener *net.TCPListener, policy netguard.Policy, hosts *[]string) *Proxy {
	p := &Proxy{policy: policy, hosts: hosts}
	p.ctx, p.stop = context.WithCancel(context.Background())
	p.transport = &http.Transport{
		DialContext:        func(ctx context.Context, _, address string) (net.Conn, error) { return p.dial(ctx, address) },
		DisableCompression: true, MaxIdleConns: 16, MaxResponseHeaderBytes: 1 << 20, TLSHandshakeTimeout: 15 * time.Second,
	}
	p.server = &http.Server{
		Handler: p, BaseContext: func(net.Listener) context.Context { return p.ctx },
		MaxHeaderBytes: 64 << 10, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 30 * time.Second, ErrorLog: quiet,
	}
	go func() { _ = p.server.Serve(limited{listener, make(chan struct{}, maxConnections), p.ctx.Done()}) }()
	return p
}

// Close ends every connection.
func (p *Proxy) Close() {
	p.stop()
	_ = p.server.Close()
	p.transport.CloseIdleConnections()
}

// Refusals says why the first few hosts were refused. Most clients show only the
// status of a failed CONNECT.
func (p *Proxy) Refusals() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.refusals)
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case len(r.URL.Hostname()) > maxHostBytes:
		http.Error(w, "The host's name is too long.", http.StatusBadRequest)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	case r.URL.Host != "" && (r.URL.Scheme == "http" || r.URL.Scheme == "https"):
		forwarder := httputil.ReverseProxy{
			// ReverseProxy drops the parts of a query that Go cannot parse.
			Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
			Transport: p.transport, FlushInterval: -1, ErrorLog: quiet, ErrorHandler: fail,
		}
		forwarder.ServeHTTP(w, r)
	default:
		http.Error(w, "This is the sandbox's proxy. Ask it for a whole http URL, or to CONNECT.", http.StatusBadRequest)
	}
}

// refused marks an error as a policy's decision.
type refused struct{ error }

func (p *Proxy) dial(ctx context.Context, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if err := tool.CheckHost(p.hosts, host); err != nil {
		return nil, p.refuse(err)
	}
	connection, err := p.policy.Dial(ctx, netguard.ByModel, "tcp", address)
	if refusal, ok := errors.AsType[*netguard.Refusal](err); ok {
		return nil, p.refuse(refusal)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		// Its own text names the host's resolver.
		return nil, errors.New("the name " + lookup.Name + " could not be resolved")
	}
	return connection, err
}

func (p *Proxy) refuse(why error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.refusals) < maxRefusals && !slices.Contains(p.refusals, why.Error()) {
		p.refusals = append(p.refusals, why.Error())
	}
	return refused{why}
}

func fail(w http.ResponseWriter, _ *http.Request, err error) {
	status := http.StatusBadGateway
	if _, ok := errors.AsType[refused](err); ok {
		status = http.StatusForbidden
	}
	http.Error(w, err.Error(), status)
}
