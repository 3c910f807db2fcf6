package chat

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"
)

const probeTimeout = 10 * time.Second

// LocalServer is a server that lasts as long as the chat.
type LocalServer struct {
	// Run serves until ctx ends, and calls ready with its URL.
	Run func(ctx context.Context, ready func(url string)) error
	// Folder is where it keeps its data. Empty says that it holds none yet.
	Folder string
	Empty  bool
}

// connect gives c its client, and returns what stops the server that it started,
// if it did. It may fill in choice.
func (o Options) connect(ctx context.Context, c *Conversation, choice **model, end context.CancelCauseFunc) (stop func() error, err error) {
	if o.ServerURL != "" {
		err := o.reach(ctx, c)
		if o.Local == nil || !errors.Is(err, syscall.ECONNREFUSED) {
			return func() error { return nil }, err
		}
	}
	// An empty server has no saved model, so without another it is not worth making.
	if o.Local.Empty && *choice == nil {
		if *choice, err = o.Model.discover(ctx, true); err != nil {
			return nil, err
		}
	}
	c.Screen.Note("Server   starting one for this chat, with its data in %s", o.Local.Folder)
	url, stop, err := o.Local.start(ctx, end)
	if err != nil {
		return nil, err
	}
	if c.Client, err = o.clientOf(url); err != nil {
		return nil, errors.Join(err, stop())
	}
	return stop, nil
}

// reach waits for a server that is starting, but not for one that is absent.
func (o Options) reach(ctx context.Context, c *Conversation) (err error) {
	if c.Client, err = o.clientOf(o.ServerURL); err != nil {
		return err
	}
	var problems []string
	probe := func() error {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		health, err := c.Client.Health(ctx)
		if err == nil {
			problems = health.Problems
		}
		return err
	}
	if err = probe(); refusalOf(err) != nil && transient(err) {
		c.Screen.Note("Waiting for the server (%v)", err)
		err = persist(ctx, probe)
	}
	if err != nil {
		return fmt.Errorf("no seed-agents server answers at %s: %w", withoutSecrets(o.ServerURL), err)
	}
	c.Screen.Note("Server   %s", withoutSecrets(o.ServerURL))
	// A held server, for one, takes a message and never answers it.
	for _, problem := range problems {
		c.Screen.Note("Warning  %s", problem)
	}
	return nil
}

// start calls end if the server fails later.
func (l *LocalServer) start(ctx context.Context, end context.CancelCauseFunc) (url string, stop func() error, err error) {
	// The server outlives ctx, so that a last request can stop the turn.
	serving, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ready, exited := make(chan string, 1), make(chan error, 1)
	go func() {
		err := l.Run(serving, func(url string) { ready <- url })
		if err != nil {
			end(err)
		}
		exited <- err
	}()
	stop = func() error {
		cancel()
		return <-exited
	}
	select {
	case url = <-ready:
		return url, stop, nil
	case <-ctx.Done():
		return "", nil, errors.Join(ctx.Err(), stop())
	}
}
