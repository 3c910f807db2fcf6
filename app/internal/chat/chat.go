// Package chat is a conversation with an agent in the terminal. It is a client
// like any other, and reaches a server only through the public Go client.
//
// A message is posted once and its turn shown once, however often the connection
// breaks. No text from a model or a server reaches the terminal as a control code.
package chat

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/seed-agents/seed-agents/app/internal/display"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/principal"
)

var errInterrupted = errors.New("interrupted")

// Options say what to talk to, and through which terminal.
type Options struct {
	Key principal.Key
	// ServerURL is where to look for a server. Local, if set, starts one when
	// nothing answers there or the URL is empty.
	ServerURL string
	Local     *LocalServer

	Agent    string
	Model    ModelOptions
	Continue bool

	In, Out, Err *os.File
	// Interrupts delivers Ctrl-C, which stops a turn, or else ends the chat.
	Interrupts <-chan os.Signal
}

// Run talks until the input or ctx ends.
func Run(ctx context.Context, o Options) (err error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	c := &Conversation{Screen: NewScreen(o.Out, o.Err)}
	go func() {
		for {
			select {
			case <-o.Interrupts:
				if !c.interrupt() {
					end(errInterrupted)
				}
			case <-ctx.Done():
				return
			}
		}
	}()

	in := newInput(o.In, o.Err)
	err = o.run(ctx, c, in, end)
	c.Screen.Finish()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err == nil || errors.Is(err, errInterrupted) && in.interactive() {
		return nil
	}
	return errors.New(display.Text(err.Error()))
}

func (o Options) run(ctx context.Context, c *Conversation, in input, end context.CancelCauseFunc) (err error) {
	choice, err := o.Model.named()
	if err != nil {
		return err
	}
	c.Screen.Note("Account  %s", o.Key)
	stop, err := o.connect(ctx, c, &choice, end)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stop()) }()

	agent, err := o.prepareAgent(ctx, c.Client, choice)
	if err != nil {
		return err
	}
	c.AgentID = agent.id
	c.Screen.Note("Agent    %s, on %s", o.Agent, agent.describeModel())
	if in.interactive() {
		c.Screen.Note("Ctrl-C stops an answer, or else exits. Next time, --continue picks this conversation up.")
	}
	if o.Continue {
		if err := carryOn(c, in, c.resume(ctx)); err != nil {
			return err
		}
	}
	return converse(ctx, c, in)
}

func converse(ctx context.Context, c *Conversation, in input) error {
	for ctx.Err() == nil {
		text, err := in.read(ctx)
		if errors.Is(err, io.EOF) && c.asked != nil && !in.interactive() {
			return errUnanswered
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch text = strings.TrimSpace(text); {
		case text == "":
		case in.interactive() && (text == "/exit" || text == "/quit"):
			return nil
		default:
			if err := carryOn(c, in, c.Say(ctx, text)); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// carryOn decides what a turn's failure means. A person can try again, while the
// later lines of a script may depend on this one.
func carryOn(c *Conversation, in input, err error) error {
	if err == nil || !in.interactive() || errors.Is(err, context.Canceled) {
		return err
	}
	if errors.Is(err, errInterrupted) {
		c.Screen.Note("(stopped)")
	} else {
		c.Screen.Problem(err)
	}
	return nil
}

func (o Options) clientOf(url string) (*client.Client, error) { return client.New(url, o.Key) }
