package manage

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/seed-agents/seed-agents/app/internal/display"
	"github.com/seed-agents/seed-agents/app/internal/exit"
)

// maxTextBytes is the server's limit for a secret, a message and an answer.
const maxTextBytes = 64 << 10

func stdinIsTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// interruptibly gives up on a read at Ctrl-C, which the command has caught.
func interruptibly[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}

// readText reads all of standard input, without a byte-order mark or the white space around it.
func (c *call) readText(what string) (string, error) {
	data, err := interruptibly(c.ctx, func() ([]byte, error) {
		return io.ReadAll(io.LimitReader(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)), maxTextBytes+1))
	})
	text := strings.TrimSpace(string(data))
	switch {
	case err != nil:
		return "", fmt.Errorf("read %s: %w", what, err)
	case len(data) > maxTextBytes:
		return "", exit.Errorf(exit.BadInput, "%s is over the limit of %d bytes", what, maxTextBytes)
	case !utf8.Valid(data):
		return "", exit.Errorf(exit.BadInput, "%s is not UTF-8 text", what)
	case text == "":
		return "", exit.Errorf(exit.BadInput, "standard input is empty, and should hold %s", what)
	}
	return text, nil
}

// textOrStdin is an argument, or standard input if that is absent or "-".
func (c *call) textOrStdin(argument, what string) (string, error) {
	if argument != "" && argument != "-" {
		return argument, nil
	}
	if stdinIsTerminal() {
		c.Note("Type %s, then Ctrl-D.", what)
	}
	return c.readText(what)
}

// readSecret takes a secret from a variable if one is named, or else from standard
// input. No secret is an argument, since other users can read a command line.
func (c *call) readSecret(variable, what string) (string, error) {
	if variable != "" {
		if value := strings.TrimSpace(os.Getenv(variable)); value != "" {
			return value, nil
		}
		// The name is not shown, since it may be the secret itself.
		return "", exit.Errorf(exit.BadInput, "the variable that should hold %s is empty or not exported; give its name, without a $", what)
	}
	if !stdinIsTerminal() {
		return c.readText(what)
	}
	stdin := int(os.Stdin.Fd())
	state, err := term.GetState(stdin)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(stdin, state) }() // Ctrl-C would leave the echo off
	_, _ = fmt.Fprintf(c.Err, "Paste %s, which is not shown: ", display.Line(what))
	typed, err := interruptibly(c.ctx, func() ([]byte, error) { return term.ReadPassword(stdin) })
	c.Note("")
	value := strings.TrimSpace(string(typed))
	if err == nil && value == "" {
		err = exit.Errorf(exit.BadInput, "%s is empty", what)
	}
	return value, err
}

// confirmed gives a command that cannot be undone the flag that confirm reads.
func confirmed(command *cobra.Command) *cobra.Command {
	command.Flags().BoolP("yes", "y", false, "do not ask first")
	return command
}

// confirm asks whether to do something, given as in "delete the agent".
func (c *call) confirm(format string, args ...any) error {
	deed := display.Line(fmt.Sprintf(format, args...))
	if c.flag("yes") == "true" {
		return nil
	}
	if !stdinIsTerminal() {
		return exit.Errorf(exit.BadInput, "this would %s; give --yes to go ahead", deed)
	}
	_, _ = fmt.Fprintf(c.Err, "This will %s. Go ahead? [y/N] ", deed)
	answer, _ := interruptibly(c.ctx, func() (string, error) { return bufio.NewReader(os.Stdin).ReadString('\n') }) // no answer is no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer == "y" || answer == "yes" {
		return nil
	}
	if err := c.ctx.Err(); err != nil {
		return err
	}
	return exit.Errorf(exit.Failure, "nothing was changed")
}

// ReadSecret is readSecret for a command that needs no server.
func ReadSecret(ctx context.Context, variable, what string) (string, error) {
	return (&call{Printer: &display.Printer{Out: os.Stdout, Err: os.Stderr}, ctx: ctx}).readSecret(variable, what)
}
