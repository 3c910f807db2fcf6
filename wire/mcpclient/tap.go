package mcpclient

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"golang.org/x/time/rate"
)

const cancelTimeout = 5 * time.Second

// facts are what happened to a request below mcp-go's client, whose errors do
// not tell, and whose types lose a schema's order and a number's digits.
type facts struct {
	// begun says that sending started, and written that bytes may have left.
	begun, written bool
	// status is that of the HTTP answer, and complaint the start of a refusal's body.
	status    int
	complaint string
	inSession bool
	response  *transport.JSONRPCResponse
}

// exchange collects the facts of the requests made under one context.
type exchange struct {
	mu sync.Mutex
	facts
}

type exchangeKey struct{}

func watch(ctx context.Context) (context.Context, *exchange) {
	seen := new(exchange)
	return context.WithValue(ctx, exchangeKey{}, seen), seen
}

func note(ctx context.Context, change func(*facts)) {
	if seen, ok := ctx.Value(exchangeKey{}).(*exchange); ok {
		seen.mu.Lock()
		defer seen.mu.Unlock()
		change(&seen.facts)
	}
}

func (e *exchange) read() facts {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.facts
}

// tap lies between mcp-go's client and its transport.
type tap struct {
	transport.Interface
	conn *Conn
}

type answer struct {
	response *transport.JSONRPCResponse
	err      error
}

func (t tap) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	if !t.conn.usable() {
		return nil, errClosed
	}
	note(ctx, func(f *facts) { *f = facts{begun: true, written: !t.conn.overHTTP} })
	// A write to a process that does not read would not return when ctx ends.
	answers := make(chan answer, 1)
	go func() {
		response, err := t.Interface.SendRequest(ctx, request)
		answers <- answer{response, err}
	}()
	var got answer
	select {
	case got = <-answers:
	case <-ctx.Done():
		got.err = ctx.Err()
	}
	if got.err != nil {
		if ctx.Err() != nil && request.Method == string(mcp.MethodToolsCall) {
			go t.cancel(request.ID)
		}
		return nil, got.err
	}
	note(ctx, func(f *facts) { f.response = got.response })
	// The client reads only a stateless server's tools, for the arguments that go into headers.
	if request.Method == string(mcp.MethodToolsCall) || request.Method == string(mcp.MethodToolsList) && !t.conn.modern.Load() {
		emptied := *got.response
		emptied.Result = json.RawMessage(`{"content":[],"tools":[]}`)
		return &emptied, nil
	}
	return got.response, nil
}

// cancel asks the server to stop working on a request. For a stateless server
// over HTTP, the end of the request's stream has said so.
func (t tap) cancel(id mcp.RequestId) {
	if t.conn.overHTTP && t.conn.modern.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(t.conn.life, cancelTimeout)
	defer cancel()
	_ = t.SendNotification(ctx, mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION, Notification: mcp.Notification{
		Method: string(mcp.MethodNotificationCancelled),
		Params: mcp.NotificationParams{AdditionalFields: map[string]any{"requestId": id}},
	}})
}

func (t tap) SetProtocolVersion(version string) {
	t.conn.modern.Store(mcp.IsModernProtocol(version))
	if connection, ok := t.Interface.(transport.HTTPConnection); ok {
		connection.SetProtocolVersion(version)
	}
}

// SetRequestHandler lets the client answer a server's pings. Each answer can hold a
// network connection, so a flood of requests goes unanswered.
func (t tap) SetRequestHandler(handler transport.RequestHandler) {
	connection, ok := t.Interface.(transport.BidirectionalInterface)
	if !ok {
		return
	}
	answers := rate.NewLimiter(1, 10)
	connection.SetRequestHandler(func(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
		if !answers.Allow() {
			return nil, nil
		}
		return handler(ctx, request)
	})
}
