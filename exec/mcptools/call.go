package mcptools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/mcpclient"
)

// progressInterval spaces the reports that reach subscribers.
const progressInterval = 100 * time.Millisecond

var errChanged = errors.New("it has just changed or withdrawn this tool; read ~/tools before calling it again")

// attempt is one try of a call.
type attempt struct {
	*Directory
	server server
	tool   store.McpTool
	call   tool.Call
	// prepared says that no earlier attempt can have sent the call.
	prepared bool
}

func (d *Directory) plan(s server, t store.McpTool, call tool.Call) (tool.Operation, error) {
	if err := tool.CheckHost(call.Policy.Hosts, s.host()); err != nil {
		return tool.Operation{}, tool.Refusef(tool.CodeToolError, "%v", err)
	}
	a := &attempt{Directory: d, server: s, tool: t, call: call}
	return tool.Operation{Prepare: a.prepare, Perform: a.perform}, nil
}

// host is what a run's policy must list. A plug-in can reach any, so it is listed by name.
func (s server) host() string {
	if address, err := url.Parse(s.Config.URL); err == nil && !s.Plugin {
		return address.Hostname()
	}
	return s.Name + ".plugin"
}

func (a *attempt) request() mcpclient.Request {
	return mcpclient.Request{Effect: a.call.ID, Name: a.tool.RemoteName, Arguments: a.call.Input}
}

// prepare connects before the intent is stored, so that a server that is down, or
// a crash while a plug-in starts, leaves no outcome in doubt.
func (a *attempt) prepare(ctx context.Context) ([]byte, error) {
	a.prepared = true
	if err := a.connected(ctx, func(*mcpclient.Conn) error { return nil }); err != nil {
		return nil, a.failure(err)
	}
	if a.tool.Class == string(tool.Unsafe) {
		return nil, nil
	}
	return store.JSON(a.request())
}

// connected calls fn unless the discovery on a new connection shows that the call
// was planned on a promise that the server no longer makes.
func (a *attempt) connected(ctx context.Context, fn func(*mcpclient.Conn) error) error {
	l, err := a.linkTo(ctx, a.server, a.call.AgentID)
	if err != nil {
		return err
	}
	return l.use(ctx, func(conn *mcpclient.Conn) error {
		now, err := database.Get(ctx, a.DB, func(q database.Reader) (store.McpTool, error) { return store.FindMcpTool(q, a.server.ID, a.tool.Name) })
		if err != nil {
			return err
		}
		if now.RemoteName != a.tool.RemoteName || now.Class != a.tool.Class && now.Class == string(tool.Unsafe) {
			return errChanged
		}
		return fn(conn)
	})
}

func (a *attempt) perform(ctx context.Context, stored []byte) (any, error) {
	request := a.request()
	if len(stored) > 0 {
		request = mcpclient.Request{}
		if err := json.Unmarshal(stored, &request); err != nil {
			return nil, fmt.Errorf("read the stored request: %w", err)
		}
	}
	timeout := CallTimeout
	if a.server.plugin != nil {
		timeout = a.server.plugin.Timeout
	}
	var result mcpclient.Result
	began := time.Now()
	err := a.connected(ctx, func(conn *mcpclient.Conn) (err error) {
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not answer within %.0f s", timeout.Seconds()))
		defer cancel()
		report, stop := spaced(a.call.Progress)
		defer stop()
		result, err = conn.Call(ctx, request, report)
		return err
	})
	if err != nil {
		return nil, a.failure(err)
	}
	return a.outputOf(ctx, result, time.Since(began))
}

// failure says no more than is known.
func (a *attempt) failure(cause error) error {
	err := fmt.Errorf("the MCP server %s failed: %w", a.server.Name, cause)
	_, sent := errors.AsType[mcpclient.Uncertain](cause)
	if (sent || !a.prepared) && a.tool.Class != string(tool.Repeatable) {
		return fmt.Errorf("%w. The outcome is unknown: the call may or may not have taken effect, so check before making it again", err)
	}
	return err
}

// spaced passes on the latest line at most once an interval, and none after stop.
func spaced(progress func(detail, outputTail string)) (report func(line string), stop func()) {
	lines, stopped := make(chan string, 1), make(chan struct{})
	var relay sync.WaitGroup
	relay.Go(func() {
		for {
			select {
			case line := <-lines:
				progress(line, "")
			case <-stopped:
				return
			}
			select {
			case <-time.After(progressInterval):
			case <-stopped:
				return
			}
		}
	})
	var replacing sync.Mutex
	return func(line string) {
			replacing.Lock()
			defer replacing.Unlock()
			select {
			case <-lines:
			default:
			}
			lines <- line
		}, func() {
			close(stopped)
			relay.Wait()
		}
}
