package chat

import (
	"context"
	"fmt"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

// update is a frame, or news of the socket.
type update struct {
	frame           client.Frame
	connected, lost bool
}

// follow sends the session's frames after cursor, over as many sockets as it takes.
func (c *Conversation) follow(ctx context.Context, cursor int64, updates chan<- update) error {
	send := func(u update) {
		select {
		case updates <- u:
		case <-ctx.Done():
		}
	}
	down := false
	lose := func() {
		if !down && ctx.Err() == nil {
			down = true
			send(update{lost: true})
		}
	}
	for ctx.Err() == nil {
		var subscription *client.Subscription
		err := persist(ctx, func() (err error) {
			if subscription, err = c.subscribe(ctx, cursor); transient(err) {
				lose()
			}
			return err
		})
		if err != nil {
			return err
		}
		down = false
		send(update{connected: true})
		for frame, err := subscription.Next(ctx); err == nil; frame, err = subscription.Next(ctx) {
			if frame.Event != nil {
				cursor = frame.Event.Seq
			}
			send(update{frame: frame})
		}
		_ = subscription.Close() // it always returns nil
		lose()
		select {
		case <-time.After(firstPause):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (c *Conversation) subscribe(ctx context.Context, cursor int64) (*client.Subscription, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	subscription, err := c.Client.Subscribe(ctx, "sessions/"+c.SessionID, cursor)
	refusal := refusalOf(err)
	if err == nil || refusal != nil && refusal.Status != 0 {
		return subscription, err
	}
	// An error frame has no status to say whether it will last, but an action's has.
	if refusal != nil {
		if _, err := client.Call(ctx, c.Client, &api.GetSession{SessionID: c.SessionID, Limit: new(int64(1))}); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%w: %s", errDropped, err.Error())
}
