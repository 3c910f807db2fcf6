package client

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"github.com/coder/websocket"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/envelope"
)

const (
	maxFrameBytes = 64 << 20
	// readAhead is how many frames may wait for Next before the socket is left unread.
	readAhead = 64
)

// A Subscription is the frames of one key, on a socket of its own. It does not
// reconnect: subscribe again after the last sequence number seen.
type Subscription struct {
	frames chan Frame
	stop   context.CancelFunc
	// err says why the subscription ended. It is set before frames is closed.
	err error
}

// Subscribe follows a key: account/<id>, agents/<id>, sessions/<id> or
// runs/<root run id>. Replay starts after afterSeq, so 0 replays everything.
//
// It returns once the server has confirmed the subscription, and ctx bounds
// only that wait. The caller must Close the result.
func (c *Client) Subscribe(ctx context.Context, key string, afterSeq int64) (*Subscription, error) {
	request := api.Subscribe{Key: key}
	if afterSeq != 0 {
		request.AfterSeq = &afterSeq
	}
	body, err := envelope.Seal(c.key, request, c.signing...)
	if err != nil {
		return nil, err
	}
	conn, resp, err := websocket.Dial(ctx, c.routes.socket, &websocket.DialOptions{HTTPClient: c.http}) //nolint:bodyclose // Dial owns the body
	if err != nil {
		if resp != nil && resp.StatusCode != http.StatusSwitchingProtocols {
			return nil, refusal(resp)
		}
		return nil, fmt.Errorf("subscribe to %s: %w", key, err)
	}
	conn.SetReadLimit(maxFrameBytes)
	if err := handshake(ctx, conn, body); err != nil {
		_ = conn.CloseNow()
		return nil, err
	}
	readCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Subscription{frames: make(chan Frame, readAhead), stop: stop}
	go s.read(readCtx, conn)
	return s, nil
}

func handshake(ctx context.Context, conn *websocket.Conn, body []byte) error {
	if err := conn.Write(ctx, websocket.MessageBinary, body); err != nil {
		return fmt.Errorf("send a subscription: %w", err)
	}
	for {
		frame, err := readFrame(ctx, conn)
		if err != nil || frame.Type == api.FrameSubscribed {
			return err
		}
	}
}

func readFrame(ctx context.Context, conn *websocket.Conn) (Frame, error) {
	_, data, err := conn.Read(ctx)
	if err != nil {
		return Frame{}, fmt.Errorf("read a frame: %w", err)
	}
	return decodeFrame(data)
}

// read owns the socket. Reading apart from Next answers the server's pings, and
// lets a call to Next time out without closing the socket.
func (s *Subscription) read(ctx context.Context, conn *websocket.Conn) {
	defer close(s.frames)
	defer func() { _ = conn.CloseNow() }()
	for ctx.Err() == nil {
		frame, err := readFrame(ctx, conn)
		if err != nil && ctx.Err() == nil {
			s.err = err
			return
		}
		if err == nil {
			select {
			case s.frames <- frame:
			case <-ctx.Done():
			}
		}
	}
	s.err = net.ErrClosed
}

// Next returns the next frame. If ctx ends first it returns ctx's error, and the
// subscription carries on. Any other error is final: an *api.Error when the
// server ended the subscription with one, and net.ErrClosed after Close.
func (s *Subscription) Next(ctx context.Context) (Frame, error) {
	select {
	case frame, ok := <-s.frames:
		if !ok {
			return Frame{}, s.err
		}
		return frame, nil
	case <-ctx.Done():
		return Frame{}, ctx.Err()
	}
}

// Close discards unread frames and waits until the socket is closed. It may be
// called more than once, and while Next is waiting. It always returns nil.
func (s *Subscription) Close() error {
	s.stop()
	for range s.frames {
	}
	return nil
}
