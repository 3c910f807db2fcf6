// Package demo shows a turn surviving the loss of its machine. Only the model is
// pretend: the server, the kill and the restore are real. It reaches nothing but
// loopback, reads none of the user's settings, and removes what it makes.
package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seed-agents/seed-agents/app/internal/chat"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/principal"
)

const (
	patience = 2 * time.Minute
	question = "Remember that the launch is on Thursday."
)

type demo struct {
	screen       *chat.Screen
	model        *scriptedModel
	machine      *machine
	conversation *chat.Conversation
}

// Run plays the demonstration, and fails unless the turn ends as promised.
func Run(ctx context.Context, screen *chat.Screen) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	folder, err := os.MkdirTemp("", "seed-agents-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()

	d := &demo{screen: screen}
	if d.model, err = startModel(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.model.server.Close()) }()
	if d.machine, err = newMachine(folder, d.model.url); err != nil {
		return err
	}
	defer d.machine.kill()

	if err = d.play(ctx); err != nil && ctx.Err() != nil {
		return fmt.Errorf("the demo did not finish: %w", context.Cause(ctx))
	}
	return err
}

func (d *demo) play(ctx context.Context) error {
	d.screen.Note("The model in this demo is scripted. The server, the crash and the restore are real.")
	d.screen.Heading("\n1. Start a server that replicates to a folder, which stands in for S3")
	if err := d.machine.start(ctx); err != nil {
		return err
	}
	d.screen.Note("process %d, disk %s, replica %s", d.machine.pid(), d.machine.disk, d.machine.replica)
	if err := d.createAgent(ctx); err != nil {
		return err
	}

	d.screen.Heading("\n2. Begin a turn")
	d.screen.Note("> %s", question)
	group, during := errgroup.WithContext(ctx)
	group.Go(func() error { return d.conversation.Say(during, question) })
	group.Go(func() error { return d.loseTheMachine(during) })
	if err := group.Wait(); err != nil {
		return err
	}
	if err := d.audit(ctx); err != nil {
		return err
	}
	d.screen.Heading("\nThe turn finished. The restored log has the message once and each tool call once.")
	d.screen.Note("To talk to a real model, run: seed-agents chat")
	return nil
}

func (d *demo) createAgent(ctx context.Context) error {
	c, err := client.New("http://127.0.0.1", principal.GenerateKey(), client.WithHTTPClient(d.machine.httpClient()))
	if err != nil {
		return err
	}
	provider := api.ModelProviderConfig{Type: "custom", BaseURL: d.model.url}
	if _, err := client.Call(ctx, c, &api.SetModelProvider{Name: "scripted", Provider: provider}); err != nil {
		return err
	}
	agent, err := client.Call(ctx, c, &api.CreateAgent{Definition: api.AgentDefinition{
		Name: "Demo", SystemPrompt: api.Prompt{Markdown: "Keep notes."}, ModelProvider: "scripted", Model: "scripted",
	}})
	if err != nil {
		return err
	}
	session, err := client.Call(ctx, c, &api.CreateSession{AgentID: agent.AgentID})
	if err != nil {
		return err
	}
	d.conversation = &chat.Conversation{Client: c, Screen: d.screen, SessionID: session.SessionID}
	return nil
}

func (d *demo) loseTheMachine(ctx context.Context) error {
	select {
	case <-d.model.stalled:
	case <-ctx.Done():
		return ctx.Err()
	}
	// A write is acknowledged once it is in the replica, along with all before it.
	// Steps that had not got there would be done again, and muddle the story.
	c := d.conversation
	if _, err := client.Call(ctx, c.Client, &api.UpdateSession{SessionID: c.SessionID, Title: "Launch"}); err != nil {
		return err
	}

	d.screen.Heading("\n3. In mid-sentence, kill -9 the server and its replicator, and delete the disk")
	killed := d.machine.pid()
	d.machine.kill()
	if err := os.RemoveAll(d.machine.disk); err != nil {
		return err
	}
	d.screen.Note("killed process group %d, deleted %s", killed, d.machine.disk)

	d.screen.Heading("\n4. Start a new server on an empty disk: it restores the replica and carries on")
	return d.machine.start(ctx)
}

func (d *demo) audit(ctx context.Context) error {
	session, err := client.Call(ctx, d.conversation.Client, &api.GetSession{SessionID: d.conversation.SessionID})
	if err != nil {
		return err
	}
	var log []string
	for _, event := range session.Events {
		p, err := event.Payload()
		if err != nil {
			return err
		}
		log = append(log, p.Role+p.Name+p.Error)
	}
	if want := []string{"user", "assistant", "write", "write", "assistant", "read", "read", "assistant"}; !slices.Equal(log, want) {
		return fmt.Errorf("the restored session's log is %q, and should be %q", log, want)
	}
	return nil
}
