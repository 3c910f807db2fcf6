package main

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/client"
)

const (
	// sessionTurns keeps a turn's cost from depending on how long the commit takes.
	sessionTurns = 25
	// turnPause keeps the chat from being a load of its own.
	turnPause = 20 * time.Millisecond
)

// commit times another account's turns from the code's last write until its result.
func (r *rig) commit() error {
	coder, err := r.newAccount()
	if err != nil {
		return err
	}
	talker, err := r.newAccount()
	if err != nil {
		return err
	}
	quiet, err := talker.chat(func(turns int) bool { return turns < r.calls })
	if err != nil {
		return err
	}
	r.reportTimes("chat, quiet", quiet)

	feed, err := coder.client.Subscribe(r.ctx, "sessions/"+coder.sessionID, 0)
	if err != nil {
		return err
	}
	defer func() { _ = feed.Close() }()
	calling, called := context.WithCancel(r.ctx)
	var call errgroup.Group
	call.Go(func() error {
		defer called()
		_, err := coder.fill()
		return err
	})
	for { // the tail of its output, or else the end of the call, says that the code is done
		if frame, err := feed.Next(calling); err != nil || frame.Patch.Activity != nil && frame.Patch.Activity.OutputTail != "" {
			break
		}
	}
	began := time.Now()
	busy, err := talker.chat(func(turns int) bool { return turns == 0 || calling.Err() == nil })
	if err := errors.Join(err, call.Wait()); err != nil {
		return err
	}
	r.report("commit", "%d MiB in %d files, %.1f s", r.mib, r.files, time.Since(began).Seconds())
	r.reportTimes("chat, committing", busy)
	peak, err := harness.PeakMemory(r.server.Process().PID())
	r.report("server", "%.0f MB resident at its peak", float64(peak)/1e6)
	return err
}

// chat times one whole turn after another, for as long as more says.
func (a *account) chat(more func(turns int) bool) (turns []time.Duration, err error) {
	for ; more(len(turns)); time.Sleep(turnPause) {
		if len(turns)%sessionTurns == 0 {
			if err := a.newSession(); err != nil {
				return nil, err
			}
		}
		began := time.Now()
		answer, err := client.Call(a.ctx, a.client, harness.Message(a.sessionID, "Hello?"))
		if err != nil {
			return nil, err
		}
		if answer.AssistantEventID == "" {
			return nil, errors.New("a message was not answered")
		}
		turns = append(turns, time.Since(began))
	}
	return turns, nil
}
